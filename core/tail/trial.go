package tail

import (
	"errors"
	"fmt"
	"slices"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Trial is the replay of a chain that is being considered.
type Trial struct {
	*history.History
	// Log is the chain's place in History.Logs.
	Log int
}

// Entry returns the index in Entries of the op at a position of the chain, or their count for the chain's end.
func (t Trial) Entry(position int) int {
	for i := position; i < len(t.Entries); i++ {
		if t.Entries[i].Log == t.Log && t.Entries[i].Position == position {
			return i
		}
	}
	return len(t.Entries)
}

// Scope is where names are shown from: the chain's schema, at the end.
func (t Trial) Scope() ops.Scope { return ops.Scope{Catalog: t.Catalog, Schema: t.Root(t.Log)} }

// Obstacle returns the element that the entry at an index tripped on, or zero.
func (t Trial) Obstacle(i int) schema.ID {
	if violation, ok := errors.AsType[*ops.Violation](t.Entries[i].Fault); ok {
		return violation.Element
	}
	return 0
}

// Twins reports whether a later entry fails because an earlier one of its kind has made the element already.
func (t Trial) Twins(earlier, later int) bool {
	a, b := t.Entries[earlier], t.Entries[later]
	return (diag.Is(b.Fault, ops.RuleUniqueName) || diag.Is(b.Fault, ops.RuleOnePrimary)) && a.Op != nil &&
		a.Op.About().Kind == b.Op.About().Kind && slices.Contains(ops.Mints(a.Op), t.Obstacle(later))
}

// Collider returns the earlier entry that a faulty one collides with: its twin, or else the last to change what it tripped on.
func (t Trial) Collider(i int) (int, bool) {
	culprit, found := t.Culprit(i)
	if !found || !diag.Is(t.Entries[i].Fault, ops.RuleUniqueName) && !diag.Is(t.Entries[i].Fault, ops.RuleOnePrimary) {
		return culprit, found
	}
	// Of the ops that changed the rival, the one at odds with this one is that which gave it its name.
	rival := t.Obstacle(i)
	for j := culprit; j >= 0; j-- {
		for _, change := range t.Entries[j].Changes {
			if change.After != nil && change.After.ID == rival &&
				(change.Before == nil || change.Before.Name != change.After.Name || change.Before.Parent != change.After.Parent) {
				return j, true
			}
		}
	}
	return culprit, true
}

// Explain is the refusal for a faulty entry, naming it and the op that it collides with.
func Explain(h *history.History, i int) *diag.Refusal {
	refusal := *h.Refusal(i)
	refusal.Message = fmt.Sprintf("%s: %s", h.Title(i), refusal.Message)
	if other, ok := (Trial{History: h}).Collider(i); ok {
		refusal.Message += fmt.Sprintf(" (after %s, op %s)", h.Title(other), h.Entries[other].ID)
	}
	return &refusal
}

// faulty lists the opids of the faulty entries.
func (t Trial) faulty() map[oplog.OpID]bool {
	ids := map[oplog.OpID]bool{}
	for _, i := range t.Faults() {
		ids[t.Entries[i].ID] = true
	}
	return ids
}
