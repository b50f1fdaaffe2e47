package core

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// A hotfix and a database's pending ops are two branches from the ops that it has. The hotfix is recorded as the database has it,
// so that the next deploy finds it there. Further ops then bring back the pending edits, and give its code the pending names.

// hotfix is the changes that drift found in a database with ops pending.
type hotfix struct {
	database string
	// base is the schema of the ops that the database has, planned adds the pending ops, and actual adds the hotfix instead.
	base, planned, actual *schema.Catalog
	pending, entries      []history.Entry
	// head has appended the entries after the pending ops.
	head *history.Author
}

// keepPending appends the ops that combine a hotfix with the pending ops. It refuses where one of those would be undone.
func (f *hotfix) keepPending() (notes []diag.Advisory, err error) {
	merged := map[schema.ID]bool{}
	for _, id := range f.definitions() {
		before := f.head.Catalog.Get(id)
		if merged[id] || before == nil {
			continue
		}
		merged[id] = true
		op, err := f.combine(id)
		if err != nil {
			return nil, err
		}
		if op == nil {
			continue
		}
		added, err := f.append(f.entries[0].ID.Derive(id.String()), op)
		if err != nil {
			return nil, err
		}
		if before.Kind.Is(schema.AnyRoutine) && schema.SameElement(before, f.head.Catalog.Get(id)) {
			f.head.Rewind(len(f.head.Added()) - 1)
			continue
		}
		notes = append(notes, diag.Note(reconcile.CodeTextMerged, "%s is recorded as %s has it, and then again with the changes of the pending ops", f.head.Catalog.Describe(f.head.Catalog.Get(id)), f.database).
			WithHint("`retrofit op show %s` shows the result", added))
	}
	return notes, f.checkNothingUndone(merged)
}

// definitions lists the elements that the hotfix defines, and the functions of its triggers, which now read another table's columns.
func (f *hotfix) definitions() (ids []schema.ID) {
	for i := range f.entries {
		e := f.actual.Get(definedBy(f.entries[i].Op()))
		if e == nil {
			continue
		}
		ids = append(ids, e.ID)
		for _, id := range e.Uses() {
			if used := f.actual.Get(id); e.Kind == schema.KindTrigger && used != nil && used.Kind.Is(schema.AnyRoutine) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// definedBy returns the element whose definition an op gives whole, or zero.
func definedBy(op ops.Op) schema.ID {
	switch op := op.(type) {
	case *ops.CreateFunction:
		return op.ID
	case *ops.CreateTrigger:
		return op.ID
	case *ops.ReplaceTrigger:
		return op.On
	}
	return history.RestatedBy(op)
}

// combine returns the op that gives an element the hotfix's definition with the pending changes, or nil if it has that already.
func (f *hotfix) combine(id schema.ID) (ops.Op, error) {
	own, renamed, err := underNewNames(f.actual, f.head.Catalog, f.pending, id)
	if err != nil {
		return nil, err
	}
	if was, planned := f.base.Get(id), f.planned.Get(id); was != nil && was.Kind != schema.KindTrigger {
		base, _, err := underNewNames(f.base, f.planned, f.pending, id)
		if err != nil {
			return nil, err
		}
		scope := ops.Scope{Catalog: f.head.Catalog, Schema: f.head.Catalog.SchemaOf(id).ID}
		merged, clean := reconcile.MergeDefinition(scope, f.head.Engine, base, reconcile.Definition(f.planned, planned), own)
		if !clean {
			return nil, f.undoes(id, planned.IsOfDefinition)
		}
		if merged != nil {
			return merged, nil
		}
	}
	if renamed {
		return own, nil
	}
	return nil, nil
}

// underNewNames states the definition that an element has in a catalog, with the names that some entries give in a later one.
func underNewNames(c, now *schema.Catalog, entries []history.Entry, id schema.ID) (op ops.Op, renamed bool, err error) {
	e := c.Get(id)
	op = reconcile.Definition(c, e)
	if e.Kind == schema.KindTrigger {
		op = &ops.ReplaceTrigger{On: id, Call: e.Trigger().Call}
	}
	restated, err := code.Renamed(op, c, now, c, entries)
	if restated == nil {
		return op, false, err
	}
	return restated, true, nil
}

// append adds an op to the transaction of the first pending rename that it follows, since code is broken between a rename and its repair.
func (f *hotfix) append(id oplog.OpID, op ops.Op) (oplog.OpID, error) {
	f.head.KeepOrder = true
	id, err := f.head.AppendAct(ops.Act{ID: id, Op: op})
	if err != nil {
		return 0, err
	}
	for i := range f.pending {
		if _, renamed, _ := underNewNames(f.actual, f.head.Catalog, f.pending[i:i+1], definedBy(op)); renamed {
			f.head.JoinTransaction(len(f.head.Added())-1, history.TransactionOf(f.pending[i].ID))
			break
		}
	}
	return id, nil
}

// checkNothingUndone refuses where the hotfix sets a property that a pending op set, or replaces an element that one changed.
func (f *hotfix) checkNothingUndone(merged map[schema.ID]bool) error {
	for i := range f.pending {
		for _, change := range f.pending[i].Changes {
			id := change.Element().ID
			was, planned, actual, result := f.base.Get(id), f.planned.Get(id), f.actual.Get(id), f.head.Catalog.Get(id)
			switch {
			case planned == nil || schema.SameElement(was, planned):
			case result == nil && f.isMadeAgain(planned):
				return f.undoes(id, func(string) bool { return true })
			case was != nil && actual != nil && result != nil:
				lost := schema.Overwritten(was, planned, actual, result)
				if merged[id] && was.Kind != schema.KindTrigger && was.Kind != schema.KindTable {
					lost = slices.DeleteFunc(lost, was.IsOfDefinition)
				}
				if len(lost) > 0 {
					return f.undoes(id, func(property string) bool { return slices.Contains(lost, property) })
				}
			}
		}
	}
	return nil
}

// isMadeAgain reports whether the hotfix, which drops an element, puts a new one in its place or in that of its parent.
func (f *hotfix) isMadeAgain(e *schema.Element) bool {
	for ; e != nil && f.head.Catalog.Get(e.ID) == nil; e = f.planned.Get(e.Parent) {
		was := f.base.Get(e.ID)
		if was != nil && slices.ContainsFunc(f.head.Catalog.Children(was.Parent, was.Kind), func(made *schema.Element) bool {
			return made.Name == was.Name && f.planned.Get(made.ID) == nil
		}) {
			return true
		}
	}
	return false
}

// undoes is the refusal that names the last pending op to change some properties of an element.
func (f *hotfix) undoes(id schema.ID, lost func(property string) bool) error {
	sets := func(c schema.Change) bool {
		return c.Element().ID == id && (c.Before == nil || c.After == nil || slices.ContainsFunc(schema.ChangedProperties(c.Before, c.After), lost))
	}
	last := len(f.pending) - 1
	for last > 0 && !slices.ContainsFunc(f.pending[last].Changes, sets) {
		last--
	}
	op := &f.pending[last]
	return diag.Refuse(drift.NoWay, "%s has changed %s, and recording that would undo its pending %s (op %s)", f.database, f.planned.Describe(f.planned.Get(id)), op.Kind(), op.ID).
		WithHint("to keep the database's change, run `retrofit op remove %s`, or `op revert` if it is sealed, and drift again; to take it away, use retrofit migrate --target %s --repair", op.ID, f.database)
}
