package reconcile

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// These rules are broken by an order of blocks, though each of its ops replays.

// RuleOnce is broken by an op that replays after another block's, and would change rows that that one has changed already.
const RuleOnce diag.Code = "rule-rows-change-once"

// changedTwice lists the ops of an order that break it: a cast whose using= was written for values that an earlier block
// recodes, and a raw script that an earlier block runs too.
func (j *judge) changedTwice(order Order) (conflicts []Conflict) {
	type change struct {
		column schema.ID
		script string
	}
	dryRun, first := order.DryRun, map[change]int{}
	for i := order.First; i < len(dryRun.Entries); i++ {
		entry := &dryRun.Entries[i]
		if entry.Fault != nil || entry.Log != dryRun.Log && j.own[entry.ID].ID == 0 {
			continue
		}
		var keys []change
		message := "its using= was written for the values as they were before that"
		if raw, is := history.As[*ops.RunRawScript](entry); is {
			keys, message = []change{{script: raw.SQL}}, "it would run twice"
		}
		for _, cast := range entry.Casts() {
			if cast.Recodes() {
				keys = append(keys, change{column: cast.On})
			}
		}
		for _, key := range keys {
			if earlier, found := first[key]; !found {
				first[key] = i
			} else if op, with := j.op(dryRun, i), j.op(dryRun, earlier); op.Side != with.Side {
				conflicts = append(conflicts, Conflict{Op: op, Rule: RuleOnce, Message: message, With: &with, SameAct: tail.SameAct(with.Decoded(), op.Decoded())})
				break
			}
		}
	}
	return conflicts
}

// RuleNeeds is broken by an order of blocks that is the reverse of the one that another schema's log has them in.
const RuleNeeds diag.Code = "rule-needs-come-first"

// againstNeeds finds an op that cannot wait for one that it needs, because that one in turn waits for a later op of its own log.
func (j *judge) againstNeeds(order Order) []Conflict {
	dryRun := order.DryRun
	if len(dryRun.Logs) == 1 || j.blockOf == nil || slices.ContainsFunc(j.logs.All, func(log *oplog.Log) bool { return log != j.logs.Log() && !log.Linear() }) {
		return nil
	}
	for i := range dryRun.Entries {
		for _, need := range dryRun.Entries[i].Needs {
			at, found := dryRun.Find(need)
			if found && at > i && (j.own[need].ID != 0 || j.own[dryRun.Entries[i].ID].ID != 0) {
				return []Conflict{{Op: j.op(dryRun, i), Rule: RuleNeeds, Message: "it comes after " + j.op(dryRun, at).String() + ", and the other schema's log has the branches in the reverse order"}}
			}
		}
	}
	return nil
}

// RuleNoCycle is broken where each block makes a view read another, and together they read each other.
const RuleNoCycle diag.Code = "rule-views-form-no-cycle"

// viewCycles finds a view that a later block replaces, and that then reads itself through others, though it did not in its own block.
func (j *judge) viewCycles(order Order) (conflicts []Conflict) {
	dryRun := order.DryRun
	for i := order.First; i < len(dryRun.Entries); i++ {
		op, replaces := history.As[*ops.ReplaceView](&dryRun.Entries[i])
		own := j.own[dryRun.Entries[i].ID]
		if !replaces || own.ID == 0 || j.blockOf[own.ID] == order.blocks[0] || !readsItself(dryRun.Catalog, op.On) {
			continue
		}
		if !readsItself(own.dryRun.CursorAt(own.entry+1).Seek(own.entry+1), op.On) {
			conflicts = append(conflicts, Conflict{Op: own, Rule: RuleNoCycle, Message: "with the other side's views, it would read itself"})
		}
	}
	return conflicts
}

func readsItself(c *schema.Catalog, view schema.ID) bool {
	seen := map[schema.ID]bool{}
	for pending := []schema.ID{view}; len(pending) > 0; pending = pending[1:] {
		for _, reader := range c.Dependents(pending[0], schema.AnyView) {
			if !seen[reader.ID] {
				seen[reader.ID], pending = true, append(pending, reader.ID)
			}
		}
	}
	return seen[view]
}
