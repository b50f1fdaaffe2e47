package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// carryOver keeps the owners and privileges that the database has on objects that one action drops and another
// recreates.
func (m *migration) carryOver() error {
	for i := range m.actions {
		for _, r := range m.actions[i].replaces {
			from, to := &m.actions[r.from], &m.actions[i]
			switch {
			case r.what.aspect != byName || from.opaque || to.opaque:
			case r.old.Kind == schema.KindTable && r.now.Kind == schema.KindTable:
				// A move of rows has its own checks.
				c := m.before(from)
				if table := c.Get(r.old.ID); table != nil && table.ID != r.now.ID && m.existed(table.ID) && len(from.rebuilt) == 0 {
					m.prepend(from, ops.StopAtUnrecorded(c, table, r.dropped))
				}
			case !r.isNew:
				if err := m.recompute(to, r); err != nil {
					return err
				}
			case pgsql.IsPublication(r.old) && r.dropped:
				m.alterPublication(r)
			case ops.IsRemade(r.old, r.now):
				remaking, steps := ops.BeginReplacing(m.before(from), r.old, r.now)
				if r.dropped {
					from.frees = append(from.frees, r.old.ID)
				}
				m.prepend(from, steps)
				m.append(to, remaking.Finish(m.after(to)))
				if err := m.recompute(to, r); err != nil {
					return err
				}
			case r.dropped && m.existed(r.old.ID) && inheritsSettings(r.old, r.now):
				if steps := ops.StopAtUnrecorded(m.before(from), r.old, true); len(steps) > 0 {
					m.prepend(from, steps)
				}
			}
		}
	}
	return nil
}

// inheritsSettings reports whether a new part of a table is expected to work as the dropped one did. A trigger with
// another name and another routine may have nothing to do with it.
func inheritsSettings(old, now *schema.Element) bool {
	if old.Kind == schema.KindTrigger {
		return old.Name == now.Name || slices.Equal(routinesOf(old), routinesOf(now))
	}
	return old.Kind == schema.KindVerbatim || old.Kind == schema.KindPolicy && old.Name == now.Name
}

// recompute adds, after a routine is replaced, the steps that refresh what was computed with it.
func (m *migration) recompute(a *action, r *replacement) error {
	if r.old.Routine() == nil || r.now.Routine() == nil {
		return nil
	}
	c := m.after(a)
	outcome, err := ops.NewTx(c, m.history.Logs[m.history.Entries[a.first].Log].Engine).Explain(&ops.Recompute{Old: r.old, On: r.now.ID})
	if err != nil {
		return err
	}
	c.Undo(outcome.Changes)
	for _, step := range outcome.Steps {
		a.touched = append(a.touched, step.On, step.Table)
	}
	m.append(a, outcome.Steps)
	return nil
}

// alterPublication turns the drop of a publication and the creation of another with the same name into ALTER PUBLICATION
// steps.
func (m *migration) alterPublication(r *replacement) {
	changed := map[schema.ID]bool{}
	for i := r.from + 1; i < r.to; i++ {
		for _, id := range m.actions[i].rebuilt {
			changed[id] = true
		}
		for change := range m.changes(&m.actions[i]) {
			if change.Before != nil && !onlyRenames(change) {
				changed[change.Before.ID] = true
				if change.Before.Kind == schema.KindColumn {
					changed[change.Before.Parent] = true
				}
			}
		}
	}
	from, to, p := &m.actions[r.from], &m.actions[r.to], ops.PublicationChange{Old: r.old, New: r.now}
	from.steps = m.describe(from, p.InPlaceOfDrop(m.before(from), changed))
	to.steps = m.describe(to, p.InPlaceOfCreate(m.after(to)))
	from.atomic, to.atomic = true, true
}

// freeModelViews drops the models' views before each action that they could block, and recreates them once everything they read is back.
func (m *migration) freeModelViews() {
	first, last := -1, -1
	for i := range m.actions {
		a := &m.actions[i]
		if len(a.frees) > 0 && m.ModelStateTable != "" {
			if steps := ops.DropModelViews(m.before(a), a.frees, m.ModelStateTable); steps != nil {
				m.prepend(a, steps)
				if first < 0 {
					first = i
				}
				m.link(first, i)
				last = max(last, i)
				for _, r := range a.replaced {
					last = max(last, r.to)
				}
			}
		}
		if i == last {
			m.link(first, i)
			m.append(a, ops.CreateModelViews())
			first = -1
		}
	}
}

func (m *migration) prepend(a *action, steps []ops.Step) {
	a.surround(m.describe(a, steps), nil)
}

func (m *migration) append(a *action, steps []ops.Step) {
	a.surround(nil, m.describe(a, steps))
}

// surround adds steps that must commit with an action's own. Of the online forms, only a move's swap is one transaction.
func (a *action) surround(before, after []Step) {
	a.steps, a.atomic = slices.Concat(before, a.steps, after), true
	if a.online == nil || !a.online.isMove {
		a.online, a.staged = nil, nil
		return
	}
	a.online.swap = slices.Concat(before, a.online.swap, after)
	a.staged.swap = a.online.swap
}

func (m *migration) listRemadeAndDropped() {
	const depended = schema.AnyRelation | schema.KindColumn | schema.AnyRoutine | schema.AnyType | schema.KindSequence
	for i := range m.actions {
		a := &m.actions[i]
		m.script.Remade = append(m.script.Remade, a.frees...)
		for change := range m.changes(a) {
			old, now := change.Before, change.After
			if old == nil || !old.Kind.Is(depended) || a.opaque || m.ages[old.ID] != inUse || slices.Contains(a.frees, old.ID) || slices.Contains(a.frees, old.Parent) {
				continue
			}
			if now == nil || old.Kind == schema.KindColumn && now.Parent != old.Parent {
				m.script.Dropped = append(m.script.Dropped, old.ID)
			}
		}
	}
}
