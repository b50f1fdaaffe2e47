package emit

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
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
	var publications []publicationChange
	outlasts := make(map[schema.ID]bool, m.countOps())
	isLeft := func(id schema.ID) bool { left, changed := outlasts[id]; return left || !changed }
	for i := range m.actions {
		a := &m.actions[i]
		removal := &ops.Removal{Outlasts: isLeft}
		for change := range m.changes(a) {
			outlasts[change.Element().ID] = change.After != nil
			old := change.Before
			if pgsql.IsPublication(change.Element()) {
				publications = append(publications, publicationChange{change, i})
			}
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
	tables = slices.DeleteFunc(tables, func(id schema.ID) bool { return !isLeft(id) })
	var end *schema.Catalog
	if len(tables) > 0 {
		end = m.after(&m.actions[len(m.actions)-1]).Clone()
	}
	for _, id := range tables {
		at := reidentified[id]
		if next, changes := m.nextIdentity(end, id, at, publications); changes {
			removals[at].Identities = append(removals[at].Identities, next)
		}
	}
	for _, i := range order {
		m.checkRemoval(&m.actions[i], removals[i])
	}
	m.checkNewPartitions(publications)
}

// publicationChange is a change to a publication, and the action that makes it.
type publicationChange struct {
	schema.Change
	action int
}

// nextIdentity returns the replica identity that a table ends with, after an action has taken its present one away. The later actions
// that fit a publication to it commit with that one.
func (m *migration) nextIdentity(end *schema.Catalog, id schema.ID, at int, publications []publicationChange) (next ops.RowIdentity, changes bool) {
	c := m.before(&m.actions[at])
	table := c.Get(id)
	if table == nil {
		return next, false
	}
	present := ops.RowIdentityOf(c, table)
	now := end.Get(id)
	if now == nil || now.IsPartitioned() {
		return next, false
	}
	next = ops.RowIdentityOf(end, now)
	if present.Kind == next.Kind && len(present.Columns)+len(next.Columns) == 0 {
		return next, false
	}
	next.Adapted = m.adapt(end, next, table, at, publications)
	return next, true
}

// adapt names the publications of a table that the actions from one on fit to an identity, and has those actions commit together.
func (m *migration) adapt(end *schema.Catalog, next ops.RowIdentity, table *schema.Element, at int, publications []publicationChange) (adapted []string) {
	c := m.before(&m.actions[at])
	var changing []*schema.Element
	for _, p := range publications {
		if old := c.Get(p.Element().ID); old != nil && p.action >= at && ops.Publishes(c, old, table) && !slices.Contains(changing, old) {
			changing = append(changing, old)
		}
	}
	for _, old := range changing {
		// One that is dropped and created again is altered.
		now, until := end.Get(old.ID), at
		for _, p := range publications {
			if e := p.Element(); e.ID == old.ID || e.Name == old.Name {
				now, until = cmp.Or(now, end.Get(e.ID)), p.action
			}
		}
		if next.Adapts(end, old, now) {
			adapted = append(adapted, old.Name)
			m.link(at, until)
		}
	}
	return adapted
}

// losesIdentity returns the table whose replica identity a change may take away, if any.
func losesIdentity(change schema.Change) schema.ID {
	old, now := change.Before, change.After
	if old.Kind == schema.KindPrimaryKey && (now == nil || now.Deferral().Deferrable && !old.Deferral().Deferrable) {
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
	m.checkFirst(a, removal.Checks(c))
}

// checkFirst puts some checks ahead of each of an action's forms.
func (m *migration) checkFirst(a *action, checks []ops.Step) {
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
