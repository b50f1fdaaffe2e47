package reconcile

import (
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// definitionMerge is the outcome for an element that a block states again after an earlier block has changed it.
type definitionMerge struct {
	slotMerge
	// base and earlier state the definition as the block's author found it, and as the earlier blocks leave it.
	base, earlier ops.Op
	// last is the block's last op that states it.
	last oplog.OpID
	// failed is set where that op is left as it was written, and so undoes the earlier edit.
	failed bool
}

// blockElement is one element in one block.
type blockElement struct {
	block int
	id    schema.ID
}

// rebase gives the ops of an order that state a whole definition the edits of the blocks ahead of them, and replays it again.
func (j *judge) rebase(order *Order) {
	if !j.restatesSharedElement(order) {
		return
	}
	dryRun := order.DryRun
	scope := ops.Scope{Catalog: dryRun.CursorAt(order.First).Seek(order.First), Schema: dryRun.Root(dryRun.Log)}
	tx := ops.NewTx(scope.Catalog, 0)
	order.lines, order.merges = slices.Clone(order.lines), map[blockElement]*definitionMerge{}
	order.revised = map[oplog.OpID]string{}
	for i := order.First; i < len(dryRun.Entries); i++ {
		entry := &dryRun.Entries[i]
		act := entry.Act()
		if act.Op == nil {
			continue
		}
		tx.Engine = dryRun.Logs[entry.Log].Engine
		if block, inFork := j.blockOf[entry.ID]; inFork && slices.Index(order.blocks, block) > 0 && scope.Catalog.Get(history.RestatedBy(act.Op)) != nil {
			if merged := j.mergeInto(order, block, scope, act); merged != nil {
				act.Op = merged
				if entry.Log == dryRun.Log {
					order.lines[entry.Position].Payload = act.Line(0).Payload
				} else {
					order.revised[entry.ID] = act.Line(0).Payload
				}
				order.Merged = append(order.Merged, j.own[entry.ID])
			}
		}
		_, _ = tx.Replay(act.Op) // the replay below has the faults
	}
	if len(order.Merged) > 0 {
		order.DryRun = j.logsInOrder(order.blocks).WithPayloads(order.revised).Replay(order.lines)
		order.First = order.DryRun.Entry(len(j.base))
	}
}

// restatesSharedElement reports whether a later block states again an element that another changes, or one with parts that it does.
func (j *judge) restatesSharedElement(order *Order) bool {
	changed := map[schema.ID]bool{}
	for _, block := range order.blocks {
		own := j.Blocks[block].AllOps()
		for _, op := range own {
			if len(changed) > 0 && statesDefinition(op.Line.Kind) && changed[history.RestatedBy(op.Decoded())] {
				return true
			}
		}
		for _, op := range own {
			for _, change := range op.replayed().Changes {
				changed[change.Element().ID], changed[change.Element().Parent] = true, true
			}
		}
	}
	return false
}

// mergeInto returns an op with the earlier blocks' edits of its definition, or nil if it stays as it is.
func (j *judge) mergeInto(order *Order, block int, scope ops.Scope, act ops.Act) ops.Op {
	key := blockElement{block, history.RestatedBy(act.Op)}
	merge := order.merges[key]
	if merge == nil {
		own := j.own[act.ID]
		found := own.dryRun.CursorAt(own.entry).Seek(own.entry)
		if found.Get(key.id) == nil {
			return nil
		}
		merge = &definitionMerge{base: Definition(found, found.Get(key.id)), earlier: Definition(scope.Catalog, scope.Catalog.Get(key.id))}
		order.merges[key] = merge
	}
	merged := merge.into(scope, j.logs.Log().Engine(), act, j.labels(order, block))
	// A Seal of this log gives way to the order, but one of another log stays, and its op cannot be rewritten.
	if _, inThisLog := j.logs.Log().Index(act.ID); merged != nil && !inThisLog {
		if _, sealed, _ := j.logs.Find(act.ID); sealed {
			merge.failed = true
			return nil
		}
	}
	return merged
}

// into returns an op with the earlier edits in it, or nil if it stays as it is. The scope is the schema just before it.
func (merge *definitionMerge) into(scope ops.Scope, engine int, act ops.Act, labels [2]string) ops.Op {
	merge.last, merge.slotMerge = act.ID, mergeSlots(scope, merge.base, merge.earlier, act.Op, labels)
	// A raw script runs its own text, whatever its recorded effect says.
	merge.failed = len(merge.texts) > 0 || len(merge.args) > 0 && act.EffectOf != 0
	if merge.failed || len(merge.args) == 0 {
		return nil
	}
	merged, err := scope.Revise(act.Op, merge.args)
	if err == nil {
		tx := ops.NewTx(scope.Catalog, engine)
		var changes []schema.Change
		changes, err = tx.Replay(merged)
		tx.Undo(changes)
	}
	if err == nil {
		return merged
	}
	// The lines merge, and the result is no valid definition: a person must look at all of it.
	merge.failed = true
	for _, arg := range merge.args {
		merge.texts = append(merge.texts, Text{arg.Slot, [2]string{slotText(scope, merge.earlier, arg.Slot), slotText(scope, act.Op, arg.Slot)}, arg.Text})
	}
	merge.args = nil
	return nil
}

// MergeDefinition returns the later of two definitions with the earlier one's edits in it, or nil if it has them. The scope is the schema just before it.
func MergeDefinition(scope ops.Scope, engine int, base, earlier, later ops.Op) (merged ops.Op, clean bool) {
	merge := definitionMerge{base: base, earlier: earlier}
	merged = merge.into(scope, engine, ops.Act{Op: later}, [2]string{"earlier", "later"})
	return merged, !merge.failed
}

func slotText(scope ops.Scope, op ops.Op, slot string) string {
	for _, arg := range scope.Args(op) {
		if arg.Slot == slot {
			return arg.Text
		}
	}
	return ""
}

// labels names the blocks ahead of one in an order, and that one.
func (j *judge) labels(order *Order, block int) [2]string {
	return [2]string{strings.Join(order.Sides[:slices.Index(order.blocks, block)], ", "), j.Blocks[block].Name}
}
