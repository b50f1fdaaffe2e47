package ops

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// rowMove is how rows move for a moveEdit, in one direction.
type rowMove struct {
	// remade are tables that keep their identity, and that PostgreSQL can change only by recreating them.
	remade []schema.ID
	// reads are the tables that the rows come from. Those that the steps also change are locked more strongly.
	reads []schema.ID
	// retyped are columns that stay in place and take new values.
	retyped   []schema.ID
	guards    []guard
	transfers []transfer
	// loses, imposes and breaks are as in Step.
	loses, imposes string
	breaks         []string
}

// movePlan writes the steps for a moveEdit. It locks and checks, drops the dependents that are in the way, creates the new
// tables and columns without constraints, moves the rows, drops the old ones, and builds the rest on the loaded rows.
type movePlan struct {
	*Tx
	rowMove
	// net is each edited element, before and after.
	net []schema.Change
	// dropped and fresh are the tables, columns and sequences that PostgreSQL drops and makes. One that moves is both.
	dropped, created storageSet
	// obstacles are the other elements that are dropped first; those that survive the op are recreated last.
	obstacles rebuildSet

	flows      []flow
	successors []successor
	remaking   *Remaking
	rivals     []rivalKeys

	targets map[schema.ID]target
	// counters lists, for a column, the sequences that its values came from.
	counters map[schema.ID][]ddl.Text
	// uncounted holds the columns that also take values which none of those sequences gave.
	uncounted map[schema.ID]bool
	// numbered holds the new columns that take all their values from their own sequence.
	numbered map[schema.ID]bool
	// moves and drops are rendered before the edits, under the old names, and run after the new tables are created.
	moves, drops *Script
	// replaces holds the new tables and sequences whose names an old one had to give up.
	replaces map[schema.ID]bool
}

// storageSet is a set of tables, columns and sequences, in a stable order.
type storageSet struct {
	list []*schema.Element
	has  map[schema.ID]bool
}

func (p *storageSet) of(kinds schema.Kind) []*schema.Element {
	return slices.DeleteFunc(slices.Clone(p.list), func(e *schema.Element) bool { return !e.Kind.Is(kinds) })
}

const stored = schema.KindTable | schema.KindColumn | schema.KindSequence

func newMovePlan(tx *Tx, m rowMove, journal []schema.Change) *movePlan {
	return &movePlan{
		Tx: tx, rowMove: m, net: schema.NetChanges(journal),
		counters: map[schema.ID][]ddl.Text{}, uncounted: map[schema.ID]bool{}, numbered: map[schema.ID]bool{}, replaces: map[schema.ID]bool{},
	}
}

// findCreated runs on the catalog after the edits, and findDropped on the one before.
func (t *movePlan) findCreated() {
	t.created = t.onlyHere(func(ch schema.Change) (here, there *schema.Element) { return ch.After, ch.Before })
}

func (t *movePlan) findDropped() {
	t.dropped = t.onlyHere(func(ch schema.Change) (here, there *schema.Element) { return ch.Before, ch.After })
}

func (tx *Tx) movePlan(mark int, m rowMove) error {
	journal := slices.Clone(tx.changes[mark:])
	t := newMovePlan(tx, m, journal)
	t.findCreated()
	first := 0
	tx.write(func(w *Script) { first = len(w.steps) })
	tx.write(t.noteTargets)
	tx.write(t.noteSuccessors)

	tx.Undo(journal)
	t.findDropped()
	err := t.findObstacles()
	if err == nil {
		tx.write(t.writeBeforeEdits)
	}
	for _, change := range journal {
		tx.Apply(change)
	}
	if err == nil {
		tx.write(func(w *Script) {
			t.writeAfterEdits(w)
			if own := w.steps[first:]; !w.skipsOnline && t.keepsRows() && len(own) > 0 && own[0].Move != nil {
				own[0].Move.inPlace = t.inPlace(w, own)
			}
		})
	}
	return err
}

// onlyHere returns the objects that exist in PostgreSQL on only one side of the edits. The catalog must be on that
// side.
func (t *movePlan) onlyHere(sides func(schema.Change) (here, there *schema.Element)) storageSet {
	p := storageSet{has: map[schema.ID]bool{}}
	var add func(e *schema.Element)
	add = func(e *schema.Element) {
		if p.has[e.ID] {
			return
		}
		p.has[e.ID], p.list = true, append(p.list, e)
		for _, column := range t.Columns(e.ID) {
			add(column)
		}
		for _, sequence := range t.Dependents(e.ID, schema.KindSequence) {
			if sequence.Sequence().Identity {
				add(sequence)
			}
		}
	}
	for _, id := range t.remade {
		add(t.Get(id))
	}
	for _, change := range t.net {
		if here, there := sides(change); here != nil && here.Kind.Is(stored) && (there == nil || here.Parent != there.Parent) {
			add(here)
		}
	}
	return p
}

func (t *movePlan) findObstacles() error {
	t.obstacles = rebuildSet{tx: t.Tx, has: map[schema.ID]bool{}}
	for id := range t.dropped.has {
		t.obstacles.has[id] = true
	}
	var errs []error
	add := func(e *schema.Element, cause schema.ID) { errs = append(errs, t.obstacles.add(e, cause)) }
	for _, e := range t.dropped.list {
		for _, part := range t.Children(e.ID, schema.AnyKind&^stored) {
			add(part, 0)
		}
		for _, dependent := range t.Dependents(e.ID, schema.AnyKind&^schema.KindSequence) {
			add(dependent, e.ID)
		}
	}
	for _, change := range t.net {
		if change.Before != nil && !change.Before.Kind.Is(stored) {
			add(change.Before, 0)
			for _, fk := range t.mayBeTiedTo(change.Before) {
				add(fk, 0)
			}
		}
	}
	for _, id := range t.retyped {
		for _, dependent := range t.retypeObstacles(t.Get(id)) {
			add(dependent, id)
		}
	}
	for _, transfer := range t.transfers {
		if updates, ok := transfer.(updater); ok {
			for _, constraint := range updates.rechecks(t) {
				add(constraint, 0)
			}
		}
	}
	return cmp.Or(errs...)
}

// mayBeTiedTo returns the foreign keys that point to a key's columns. Where two keys have the same columns,
// PostgreSQL has tied them to whichever was built first.
func (t *movePlan) mayBeTiedTo(key *schema.Element) []*schema.Element {
	if key.Key() == nil {
		return nil
	}
	columns := slices.Sorted(slices.Values(key.Key().Columns))
	return slices.DeleteFunc(t.Dependents(key.Parent, schema.KindForeignKey), func(fk *schema.Element) bool {
		return !slices.Equal(columns, slices.Sorted(slices.Values(fk.ForeignKey().References)))
	})
}

// clearHazards takes the hazards off steps on tables that the op's locks already account for, or that it makes.
func clearHazards(steps []*Step, tables map[schema.ID]bool) {
	for _, step := range steps {
		step.Imposes, step.Online, step.Staged = "", nil, nil
		if tables[step.Table] {
			*step = Step{SQL: step.SQL, Purpose: step.Purpose, Also: step.Also, About: step.About, Frees: step.Frees}
		}
		step.Also = slices.DeleteFunc(step.Also, func(held TableLock) bool { return tables[held.Table] })
	}
}

// broken names what clients can no longer use.
func (t *movePlan) broken() string {
	var names []string
	for _, change := range t.net {
		old, now := change.Before, change.After
		switch {
		case old == nil:
		case old.Kind == schema.KindTable && now == nil && t.Find(old.Parent, schema.KindTable, old.Name) == nil && !t.dropped.has[old.Table().PartitionOf]:
			names = append(names, old.Name)
		case old.Kind == schema.KindColumn && t.dropped.has[old.ID] && !t.dropped.has[old.Parent] && !old.Inherited:
			names = append(names, t.PathOf(old))
		}
	}
	all := t.breaks
	if subscribers := t.subscribersLose(); subscribers != "" {
		all = append(slices.Clip(all), subscribers)
	}
	if len(names) > 0 {
		all = append([]string{"clients that use " + strings.Join(names, ", ")}, all...)
	}
	return strings.Join(all, "; ")
}
