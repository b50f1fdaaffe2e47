package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// checkRemovals puts checks before the actions that take a column, an index or a replica identity from a table in use.
// They depend on the whole window: what the script drops later anyway, or puts right, is no loss.
func (m *migration) checkRemovals() {
	removals := map[int]*ops.Removal{}
	var order []int
	// reidentified gives the first action that takes each table's replica identity away.
	reidentified := map[schema.ID]int{}
	var tables []schema.ID
	outlasts := map[schema.ID]bool{}
	isLeft := func(id schema.ID) bool { left, changed := outlasts[id]; return left || !changed }
	for i := range m.actions {
		a := &m.actions[i]
		removal := &ops.Removal{Outlasts: isLeft}
		for change := range m.changes(a) {
			outlasts[change.Element().ID] = change.After != nil
			old := change.Before
			if old == nil || a.opaque || len(a.steps) == 0 || !m.existed(old.ID) {
				continue
			}
			if table := losesIdentity(change); table != 0 && !slices.Contains(tables, table) {
				tables, reidentified[table] = append(tables, table), i
				removals[i] = removal
			}
			switch {
			case change.After != nil, len(a.rebuilt) > 0: // a move of rows has its own checks
			case old.Kind == schema.KindColumn:
				removal.Columns, removals[i] = append(removal.Columns, old), removal
			case isUnique(old):
				removal.Indexes, removals[i] = append(removal.Indexes, old), removal
			}
		}
		if removals[i] != nil {
			order = append(order, i)
		}
	}
	for _, id := range tables {
		end := m.after(&m.actions[len(m.actions)-1])
		if table := end.Get(id); table != nil && !table.IsPartitioned() {
			removal := removals[reidentified[id]]
			removal.Identities = append(removal.Identities, ops.RowIdentityOf(end, table))
		}
	}
	for _, i := range order {
		m.checkRemoval(&m.actions[i], removals[i])
	}
}

// losesIdentity returns the table whose replica identity a change may take away, if any.
func losesIdentity(change schema.Change) schema.ID {
	old, now := change.Before, change.After
	if now == nil && old.Kind == schema.KindPrimaryKey {
		return old.Parent
	}
	if now != nil && old.Kind == schema.KindTable &&
		(old.Table().ReplicaIdentity != now.Table().ReplicaIdentity || old.Table().ReplicaIndex != now.Table().ReplicaIndex) {
		return old.ID
	}
	return 0
}

func (m *migration) checkRemoval(a *action, removal *ops.Removal) {
	isOfNoTable := func(e *schema.Element) bool {
		return !removal.Outlasts(e.Parent) || m.history.Catalog.Last(e.Parent).Kind != schema.KindTable
	}
	removal.Columns, removal.Indexes = slices.DeleteFunc(removal.Columns, isOfNoTable), slices.DeleteFunc(removal.Indexes, isOfNoTable)
	if len(removal.Columns)+len(removal.Indexes)+len(removal.Identities) == 0 {
		return
	}
	c := m.before(a)
	// An action may create what it then drops. The check of a column covers its copies in child tables.
	isAbsent := func(e *schema.Element) bool { return c.Get(e.ID) == nil }
	removal.Indexes = slices.DeleteFunc(removal.Indexes, isAbsent)
	removal.Columns = slices.DeleteFunc(removal.Columns, func(e *schema.Element) bool { return isAbsent(e) || len(c.Origins(e)) > 0 })
	removal.Identities = slices.DeleteFunc(removal.Identities, func(next ops.RowIdentity) bool { return c.Get(next.Table) == nil })
	checks := removal.Checks(c)
	if len(checks) == 0 {
		return
	}
	a.steps, a.atomic = append(m.describe(a, checks), a.steps...), true
	for _, form := range []*onlineForm{a.online, a.staged} {
		if form == nil {
			continue
		}
		first := m.describe(a, checks)
		for i := range first {
			first[i].apart = true
		}
		form.before = append(first, form.before...)
	}
}
