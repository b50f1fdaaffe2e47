package core

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/schema"
)

// LosesRows is the code of the warning that an op's SQL destroys rows or values.
const LosesRows diag.Code = "loses-rows"

// AddOp appends an op, given as an author types it. A CreateSchema registers its schema.
func (d *Draft) AddOp(kind string, args []ops.Arg) (*Draft, error) {
	op, err := newOp(kind)
	if err != nil {
		return nil, err
	}
	if err := checkSlotNames(op, args); err != nil {
		return nil, err
	}
	command := addCommand(op.About().Kind, args)
	if created, starts := op.(*ops.CreateSchema); starts {
		if err := (ops.Scope{Catalog: schema.NewCatalog()}).Fill(op, args); err != nil {
			return nil, err
		}
		return d.startSchema(command, created.Name)
	}
	if _, err := d.ValidHistory(); err != nil {
		return nil, err
	}
	scope, err := d.Scope()
	if err != nil {
		return nil, err
	}
	if scope.Schema == 0 {
		name := d.pinned().name
		return nil, diag.Refuse(ops.RuleExists, "the oplog of %s is empty", name).WithHint("start it with retrofit op add CreateSchema %s", text.Command(name))
	}
	if err := scope.Fill(op, args); err != nil {
		return nil, err
	}
	if err := scope.Complete(op); err != nil {
		return nil, err
	}
	return d.AddOps(command, op)
}

func addCommand(kind string, args []ops.Arg) []string {
	command := []string{"op", "add", kind}
	for _, arg := range args {
		command = append(command, arg.String())
	}
	return command
}

func checkSlotNames(op ops.Op, args []ops.Arg) error {
	var names []string
	for _, slot := range ops.SlotsOf(op) {
		names = append(names, slot.Name)
	}
	for _, arg := range args {
		kind := op.About().Kind
		if !slices.Contains(names, arg.Slot) {
			return diag.Refuse(ops.BadArgument, "%s has no slot %q", kind, arg.Slot).WithHint("%s", text.Suggest(arg.Slot, names, "see retrofit op info "+kind))
		}
	}
	return nil
}

// AddOps appends ops whose elements are bound already. If the decision is made again on changed files,
// they keep their opids and ElementIDs, so the decisions that build on them still hold.
func (d *Draft) AddOps(command []string, list ...ops.Op) (*Draft, error) {
	acts := make([]ops.Act, len(list))
	for i, op := range list {
		acts[i].Op = op
	}
	return d.Decide(Decision{Command: command, Apply: func(e *Edit) error {
		before := e.History()
		return e.Append(func(author *history.Author) error {
			for i, act := range acts {
				act.Op = ops.Copy(act.Op)
				advisories := warnOfLoss(author, act.Op)
				id, err := author.AppendAct(act)
				if err != nil {
					return err
				}
				if act.ID == 0 {
					acts[i] = ops.Act{ID: id, Op: ops.Copy(act.Op)}
				}
				e.Advise(advisories...)
			}
			return e.followRenames(before, author)
		})
	}})
}

// warnOfLoss does a dry run of an op, and warns if it loses rows. Whether the op is valid is checked later, when it is
// added.
func warnOfLoss(author *history.Author, op ops.Op) []diag.Advisory {
	outcome, _ := ops.NewTx(author.Catalog, author.Engine).Explain(ops.Copy(op))
	author.Catalog.Undo(outcome.Changes)
	advisories := outcome.Advisories
	for _, step := range outcome.Steps {
		if step.Loses != "" {
			advisories = append(advisories, diag.Warn(LosesRows, "when it is applied, this loses %s", step.Loses))
		}
	}
	return advisories
}

// startSchema runs op add CreateSchema. The schema is the one selected by name or path, or else the one that the op
// names.
func (d *Draft) startSchema(command []string, name string) (*Draft, error) {
	key := name
	if d.name+d.options.File != "" {
		if selected, err := d.Schema(); err == nil {
			if log, err := d.Log(selected.Name); err == nil && log.Len() == 0 {
				key = selected.Name
			}
		} else if project.FoldName(d.name) != project.FoldName(name) {
			return nil, err
		}
	}
	if log, err := d.Log(key); err == nil && log.Len() > 0 && d.createsAnew(name) {
		// That log holds the renamed schema, so this one gets another.
		next, err := d.AddOps(command, &ops.CreateSchema{Name: name})
		if err != nil {
			return nil, err
		}
		logs := next.History().Logs
		return next.Select(logs[len(logs)-1].Name), nil
	}
	begin := d.schemaRoot(name)
	next, err := d.Decide(Decision{Command: command, Apply: func(e *Edit) error {
		if err := e.EnsureSchema(key); err != nil {
			return err
		}
		return e.begin(key, begin)
	}})
	if err != nil {
		return nil, err
	}
	return next.Select(key), nil
}

// Revert appends the ops that take an earlier one back. What a drop destroyed comes back empty, as a new element.
func (d *Draft) Revert(opid string) (*Draft, error) {
	h, err := d.ValidHistory()
	if err != nil {
		return nil, err
	}
	i, err := d.FindOp(opid)
	if err != nil {
		return nil, err
	}
	outcome, err := h.CursorAt(i).Up(i)
	switch {
	case err != nil:
		return nil, err
	case outcome.NoInverse != nil:
		return nil, diag.From(outcome.NoInverse).At(h.Place(i))
	case len(outcome.Inverse) == 0:
		return nil, diag.Refuse(ops.BadArgument, "%s changes no schema, so there is nothing to revert", h.Title(i)).At(h.Place(i)).
			WithHint("an unsealed op can be dropped with retrofit op remove %s", h.Entries[i].ID)
	}
	inverse, err := reconcile.InverseAtHead(h, i, outcome.Inverse)
	if err != nil {
		return nil, err
	}
	author := h.Author()
	author.Engine = h.Logs[h.Entries[i].Log].Engine
	if err := drift.AppendInverse(author, inverse); err != nil {
		return nil, err
	}
	var list []ops.Op
	for _, entry := range author.Added() {
		list = append(list, entry.Op())
	}
	return d.AddOps([]string{"op", "revert", h.Entries[i].ID.String()}, list...)
}
