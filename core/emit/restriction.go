package emit

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// linkRestrictions keeps the creation of a table, a view or a SECURITY DEFINER routine together with the later ops that
// restrict it. At a commit between them, clients could reach rows that neither end of the window shows them. Going
// down, the restrictions stay until the drop.
func (m *migration) linkRestrictions() {
	if m.fromNothing {
		return
	}
	madeBy := map[schema.ID]int{}
	for n := range m.actions {
		i := n
		if m.Down {
			i = len(m.actions) - 1 - n
		}
		for change := range m.changes(&m.actions[i]) {
			old, now := change.Before, change.After
			if m.Down {
				old, now = now, old
			}
			if now == nil {
				continue
			}
			// A table that a move makes is no more open than its source.
			if old == nil && (now.Kind.Is(schema.AnyView|schema.AnyRoutine) || now.Kind == schema.KindTable && m.actions[i].created != nil) {
				madeBy[now.ID] = i
			}
			if made, isNew := madeBy[restricted(old, now)]; isNew {
				m.link(min(made, i), max(made, i))
			}
		}
	}
}

// unrecordedRevoke returns the changes of a Revoke in a database that has granted all that it names, so that it commits with
// the same ops as any other. It returns nil if the oplog has granted all that too, and for other ops.
func unrecordedRevoke(h *history.History, entry *history.Entry) []schema.Change {
	if entry.Kind() != "Revoke" || len(entry.Changes) == 0 {
		return nil
	}
	op, _ := history.As[*ops.Grant](entry)
	unrecorded := op.Unrecorded(entry.Changes[0].Before, h.Logs[entry.Log].Engine)
	if len(unrecorded) == 0 {
		return nil
	}
	changes, granted := slices.Clone(entry.Changes), entry.Changes[0].Before.Clone()
	for _, g := range unrecorded {
		granted.Grants = schema.WithGrant(granted.Grants, g)
	}
	changes[0].Before = granted
	return changes
}

// revokeAgain returns the steps that follow the reverse of the entry at an index, if that is a drop.
func (m *migration) revokeAgain(i int) (steps []ops.Step) {
	h := m.history
	if entry := &h.Entries[i]; !history.Is[*ops.Drop](entry) && entry.Kind() != "DropIdentity" || entry.EffectOf != 0 {
		return nil
	}
	if m.revokesOn == nil {
		m.revokesOn = map[schema.ID][]int{}
		for n := range h.Entries {
			if entry := &h.Entries[n]; entry.Kind() == "Revoke" && len(entry.Changes) > 0 {
				id := entry.Changes[0].Before.ID
				m.revokesOn[id] = append(m.revokesOn[id], n)
			}
		}
	}
	for _, change := range h.Entries[i].Changes {
		// Default privileges do not apply to columns.
		if change.After != nil || change.Before.Kind == schema.KindColumn {
			continue
		}
		var revokes []*ops.Grant
		for _, n := range m.revokesOn[change.Before.ID] {
			op, _ := history.As[*ops.Grant](&h.Entries[n])
			revokes = append(revokes, op)
		}
		if revokes != nil {
			steps = append(steps, ops.RevokingAgain(m.cursor.Seek(i), h.Logs[h.Entries[i].Log].Engine, change.Before, revokes)...)
		}
	}
	return steps
}

// restricted returns the relation or routine through which a change lets clients do less, or 0.
func restricted(old, now *schema.Element) schema.ID {
	switch {
	case now.Kind == schema.KindPolicy && now.Policy().Restrictive, old != nil && now.Kind == schema.KindColumn && losesGrant(old, now):
		return now.Parent
	case old != nil && isRestricted(old, now):
		return now.ID
	}
	return 0
}

func isRestricted(old, now *schema.Element) bool {
	// A view and a SECURITY DEFINER routine act with their owner's privileges.
	switch {
	case now.Kind == schema.KindTable:
		return losesGrant(old, now) || gainsGuard(old, now)
	case now.Kind == schema.KindView:
		return losesGrant(old, now) || old.Owner != now.Owner || gainsGuard(old, now)
	case now.Routine() != nil:
		was, is := old.Routine().Traits, now.Routine().Traits
		return slices.Contains(was, "SECURITY DEFINER") && (losesGrant(old, now) || old.Owner != now.Owner || !slices.Equal(was, is))
	}
	return losesGrant(old, now)
}

func losesGrant(old, now *schema.Element) bool {
	return slices.ContainsFunc(old.Grants, func(had schema.Grant) bool { return !hasGrant(now, had) })
}

func hasGrant(e *schema.Element, g schema.Grant) bool {
	return slices.ContainsFunc(e.Grants, func(has schema.Grant) bool { return has.Role == g.Role && has.Privilege == g.Privilege })
}
