package tail

import (
	"cmp"
	"errors"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Revise gives some slots of the unsealed op at a position again. The op keeps its opid and the ids that it mints.
// Names mean what they did just before the op; in a fork, on its own side.
func (l Logs) Revise(at int, args []ops.Arg, acceptDirty bool) (Change, error) {
	log := l.Log()
	if err := cmp.Or(l.Editable(), log.CheckUnsealed(at)); err != nil {
		return Change{}, err
	}
	line := log.Lines()[at]
	act, err := ops.Decode(line)
	if err != nil {
		return Change{}, diag.From(err).At(log.Place(line))
	}
	line.Payload, err = l.workspaceAfter(log.Ancestors(at), act.Needs).revise(line, act, args, acceptDirty)
	if err != nil {
		return Change{}, err
	}
	if line == log.Lines()[at] {
		return Change{Logs: l}, nil
	}
	lines := slices.Clone(log.Lines())
	lines[at] = line
	return Change{Logs: l.With(log.WithLines(lines))}, nil
}

// workspace is the schema at the end of a chain, on which further ops are written and run.
type workspace struct {
	ops.Scope
	tx *ops.Tx
	// logs are all the logs, whole.
	logs []*oplog.Log
	// heads holds, for each other schema, the last op of its log that has run.
	heads map[schema.ID]oplog.OpID
}

// workspaceAfter takes each other log as far as the op that is needed of it, or else up to its first op that needs a later one of this log.
func (l Logs) workspaceAfter(chain []oplog.Line, needs []oplog.OpID) *workspace {
	whole := l.All
	if len(l.All) > 1 {
		later := idsOf(l.Log().Lines())
		for _, line := range chain {
			delete(later, line.ID)
		}
		for at, log := range l.All {
			if at != l.At {
				l = l.withAt(at, log.Truncate(visible(log, needs, later)))
			}
		}
	}
	dryRun := l.replay(chain, true)
	b := &workspace{Scope: ops.Scope{Catalog: dryRun.Catalog.Clone(), Schema: dryRun.Root(dryRun.Log), Engine: dryRun.Logs[dryRun.Log].Engine}, logs: whole, heads: map[schema.ID]oplog.OpID{}}
	b.tx = ops.NewTx(b.Catalog, l.Log().Engine())
	for at, log := range dryRun.Logs {
		if at != dryRun.Log && len(log.Lines) > 0 {
			b.heads[dryRun.Root(at)] = log.Lines[len(log.Lines)-1].ID
		}
	}
	return b
}

// enter makes the schema that a line creates the one in which names are looked up: with no Seal, a tail starts before it exists.
func (b *workspace) enter(line oplog.Line) {
	if b.Catalog.Get(b.Schema) != nil {
		return
	}
	act, _ := ops.Decode(line)
	if op, creates := act.Op.(*ops.CreateSchema); creates {
		b.Schema = op.ID
	}
}

func visible(log *oplog.Log, needs []oplog.OpID, later map[oplog.OpID]bool) int {
	for at, line := range log.Lines() {
		if slices.Contains(needs, line.ID) {
			return at + 1
		}
		if mayNeed(line) {
			if act, _ := ops.Decode(line); slices.ContainsFunc(act.Needs, func(id oplog.OpID) bool { return later[id] }) {
				return at
			}
		}
	}
	return log.Len()
}

// revise runs the op with its new arguments, and returns its payload: the line's own if nothing has changed.
func (b *workspace) revise(line oplog.Line, act ops.Act, args []ops.Arg, acceptDirty bool) (string, error) {
	revised, err := b.Revise(act.Op, args)
	if err != nil {
		return "", err
	}
	if err := b.checkPlaces(line, act.Op, revised); err != nil {
		return "", err
	}
	before := act.Line(0).Payload
	act.Op = revised
	after, err := b.run(act)
	if renamed := b.withFreshName(revised, args, err); renamed != nil {
		act.Op = renamed
		after, err = b.run(act)
	}
	switch {
	case after == before:
		return line.Payload, nil
	case err != nil && !acceptDirty:
		return "", err
	}
	return after, nil
}

// withFreshName handles an op that fails on a name that was generated for it, as a serial column's sequence has:
// it returns the op with that name generated again, or nil.
func (b *workspace) withFreshName(op ops.Op, given []ops.Arg, failure error) ops.Op {
	violation, ok := errors.AsType[*ops.Violation](failure)
	if !ok || violation.Code != ops.RuleUniqueName {
		return nil
	}
	gives := func(args []ops.Arg, slot string) bool {
		return slices.ContainsFunc(args, func(arg ops.Arg) bool { return arg.Slot == slot })
	}
	for _, arg := range b.Args(op) {
		if rival := b.Catalog.Get(violation.Element); arg.Slot == "name" || gives(given, arg.Slot) || rival == nil || arg.Text != rival.Name {
			continue
		}
		if cleared, err := b.Revise(op, []ops.Arg{{Slot: arg.Slot}}); err == nil {
			changes, err := b.tx.Replay(cleared)
			b.tx.Undo(changes)
			if err == nil && gives(b.Args(cleared), arg.Slot) {
				return cleared
			}
		}
	}
	return nil
}

// run replays an act, which fills in its ids and generated names, and returns its payload even if it fails.
func (b *workspace) run(act ops.Act) (string, error) {
	_, err := b.tx.Replay(act.Op)
	for _, id := range ops.Reads(act.Op) {
		if home := b.Catalog.SchemaOf(id); home != nil && b.heads[home.ID] != 0 && !slices.Contains(act.Needs, b.heads[home.ID]) {
			act.Needs = append(slices.Clip(act.Needs), b.heads[home.ID])
		}
	}
	return act.Line(0).Payload, err
}
