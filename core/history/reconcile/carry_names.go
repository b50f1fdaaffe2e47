package reconcile

import (
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Renamer returns an op whose body or trigger call has the names of now instead of those of then, or nil if it needs no change.
// Only the elements that the entries change count, and head has the triggers that call a routine.
type Renamer func(op ops.Op, then, now, head *schema.Catalog, entries []history.Entry) (ops.Op, error)

// statesCode tells the ops that hold names as plain text.
func statesCode(kind string) bool {
	switch ops.Prototype(kind).(type) {
	case *ops.CreateFunction, *ops.ReplaceFunction, *ops.CreateTrigger, *ops.ReplaceTrigger:
		return true
	}
	return false
}

// renaming takes code from the history in which it was written to one that lacks some of those ops, or has them revised.
type renaming struct {
	rename Renamer
	head   *schema.Catalog
	lacked []history.Entry
}

// newRenaming returns nil where no name can differ.
func newRenaming(written, now tail.DryRun, rename Renamer) *renaming {
	if rename == nil {
		return nil
	}
	r := &renaming{rename: rename, head: written.Catalog}
	for i, entry := range written.Entries {
		if at, kept := now.Find(entry.ID); !kept || !written.Line(i).SameAct(now.Line(at)) {
			r.lacked = append(r.lacked, entry)
		}
	}
	if r.lacked == nil {
		return nil
	}
	return r
}

// ofOwnCode returns an op with the present names, or nil if it has them. It is not ok if the op cannot be given them.
// then is the schema that its author had just after it, and now, on which tx runs, is the one just before it.
func (r *renaming) ofOwnCode(then *schema.Catalog, tx *ops.Tx, now *schema.Catalog, act ops.Act) (op ops.Op, ok bool) {
	if !statesCode(act.Op.About().Kind) {
		return nil, true
	}
	changes, err := tx.Replay(act.Op)
	if err != nil {
		return nil, true // validate reports an op that fails
	}
	defer tx.Undo(changes)
	op, err = r.rename(act.Op, then, now, r.head, r.lacked)
	// A raw script runs its own text, whatever its recorded effect says.
	return op, err == nil && (op == nil || act.EffectOf == 0)
}

// ofDefinition is Definition with the present names, where it can be given them.
func (r *renaming) ofDefinition(then, now *schema.Catalog, id schema.ID) ops.Op {
	op := Definition(then, then.Get(id))
	if r == nil {
		return op
	}
	if renamed, _ := r.rename(op, then, now, r.head, r.lacked); renamed != nil {
		return renamed
	}
	return op
}
