package tail

import (
	"errors"
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// DryRun is the replay of a chain that is being considered.
type DryRun struct {
	*history.History
	// Log is the chain's place in History.Logs.
	Log int
}

// Entry returns the index in Entries of the op at a position of the chain, or their count for the chain's end.
func (t DryRun) Entry(position int) int {
	for i := position; i < len(t.Entries); i++ {
		if t.Entries[i].Log == t.Log && t.Entries[i].Position == position {
			return i
		}
	}
	return len(t.Entries)
}

// Scope is where names are shown from: the chain's schema, at the end.
func (t DryRun) Scope() ops.Scope {
	return ops.Scope{Catalog: t.Catalog, Schema: t.Root(t.Log), Engine: t.Logs[t.Log].Engine}
}

// Obstacle returns the element that the entry at an index failed on, or zero.
func (t DryRun) Obstacle(i int) schema.ID {
	if violation, ok := errors.AsType[*ops.Violation](t.Entries[i].Fault); ok {
		return violation.Element
	}
	return 0
}

// Twins reports whether a later entry fails because an earlier one of its kind has made the element already.
func (t DryRun) Twins(earlier, later int) bool {
	a, b := t.Entries[earlier], t.Entries[later]
	return isRivalry(b.Fault) && a.Kind() == b.Kind() && slices.Contains(ops.Mints(a.Op()), t.Obstacle(later))
}

// Colliders maps each faulty entry to the earlier one that it collides with, where there is one: the op that gave a rival
// its name, or else the last to change, or fail to make, what it failed on. It is one pass, however many fail.
func (t DryRun) Colliders() map[int]int {
	type authors struct{ namer, last int } // indexes plus one
	obstacles := map[schema.ID]*authors{}
	for _, i := range t.Faults() {
		obstacles[t.Obstacle(i)] = &authors{}
	}
	colliders := map[int]int{}
	for i := 0; i < len(t.Entries) && len(obstacles) > 0; i++ {
		entry := &t.Entries[i]
		for _, change := range entry.Changes {
			if by := obstacles[change.Element().ID]; by != nil {
				by.last = i + 1
				if before, after := change.Before, change.After; after != nil && (before == nil || before.Name != after.Name || before.Parent != after.Parent) {
					by.namer = i + 1
				}
			}
		}
		if entry.Fault == nil || !entry.Readable() {
			continue
		}
		if by := obstacles[t.Obstacle(i)]; isRivalry(entry.Fault) && by.namer > 0 {
			colliders[i] = by.namer - 1
		} else if by.last > 0 {
			colliders[i] = by.last - 1
		}
		for _, id := range ops.Mints(entry.Op()) {
			if by := obstacles[id]; by != nil {
				by.last = i + 1
			}
		}
	}
	return colliders
}

func isRivalry(fault error) bool {
	return diag.Is(fault, ops.RuleUniqueName) || diag.Is(fault, ops.RuleOnePrimary)
}

// Explain is the refusal for a faulty entry, naming it and the op that it collides with.
func (t DryRun) Explain(i int, colliders map[int]int) *diag.Refusal {
	refusal := *t.Refusal(i)
	refusal.Message = fmt.Sprintf("%s: %s", t.Title(i), refusal.Message)
	if other, ok := colliders[i]; ok {
		refusal.Message += fmt.Sprintf(" (after %s, op %s)", t.Title(other), t.Entries[other].ID)
	}
	return &refusal
}

// faulty lists the opids of the faulty entries.
func (t DryRun) faulty() map[oplog.OpID]bool {
	ids := map[oplog.OpID]bool{}
	for _, i := range t.Faults() {
		ids[t.Entries[i].ID] = true
	}
	return ids
}
