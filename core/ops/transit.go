package ops

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/schema"
)

// motion is how rows travel across a reshaping, in one direction.
type motion struct {
	// remade are tables that keep their identity, and that PostgreSQL can change only by making them anew.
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

// transit writes the steps that take a database across some edits: it locks and checks, takes away what is in the way,
// makes the new tables and columns bare, moves the rows, drops what is old, and builds the rest on the loaded rows.
type transit struct {
	*Tx
	motion
	// net is each edited element, before and after.
	net []schema.Change
	// gone and fresh are the tables, columns and sequences that PostgreSQL drops and makes. One that moves is both.
	gone, fresh physical
	// obstacles are the other elements that are dropped first; those that live on are made again last.
	obstacles rebuildSet

	targets map[schema.ID]target
	// counters lists, for a column, the sequences that its values came from.
	counters map[schema.ID][]ddl.Text
	// uncounted holds the columns that also take values which none of those sequences gave.
	uncounted map[schema.ID]bool
	// moves and drops are spelled before the edits, and run after the bare tables are made.
	moves, drops *Script
	// replaces holds the new tables and sequences whose names an old one had to give up.
	replaces map[schema.ID]bool
}

// physical is a set of tables, columns and sequences, in a stable order.
type physical struct {
	list []*schema.Element
	has  map[schema.ID]bool
}

func (p *physical) of(kinds schema.Kind) []*schema.Element {
	return slices.DeleteFunc(slices.Clone(p.list), func(e *schema.Element) bool { return !e.Kind.Is(kinds) })
}

const stored = schema.KindTable | schema.KindColumn | schema.KindSequence

func (tx *Tx) transit(mark int, m motion) error {
	journal := slices.Clone(tx.changes[mark:])
	t := &transit{
		Tx: tx, motion: m, net: netChanges(journal),
		counters: map[schema.ID][]ddl.Text{}, uncounted: map[schema.ID]bool{}, replaces: map[schema.ID]bool{},
	}
	t.fresh = t.onlyHere(func(ch schema.Change) (here, there *schema.Element) { return ch.After, ch.Before })
	tx.write(t.noteTargets)

	tx.Undo(journal)
	t.gone = t.onlyHere(func(ch schema.Change) (here, there *schema.Element) { return ch.Before, ch.After })
	err := t.findObstacles()
	if err == nil {
		tx.write(t.clear)
	}
	for _, change := range journal {
		tx.Apply(change)
	}
	if err == nil {
		tx.write(t.arrive)
	}
	return err
}

func netChanges(journal []schema.Change) []schema.Change {
	var net []schema.Change
	at := map[schema.ID]int{}
	for _, change := range journal {
		if i, seen := at[change.Element().ID]; seen {
			net[i].After = change.After
		} else {
			at[change.Element().ID], net = len(net), append(net, change)
		}
	}
	return slices.DeleteFunc(net, func(ch schema.Change) bool { return ch.Before == ch.After })
}

// onlyHere returns what exists in PostgreSQL on one side of the edits alone. The catalog stands on that side.
func (t *transit) onlyHere(sides func(schema.Change) (here, there *schema.Element)) physical {
	p := physical{has: map[schema.ID]bool{}}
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

func (t *transit) findObstacles() error {
	t.obstacles = rebuildSet{tx: t.Tx, has: map[schema.ID]bool{}}
	for id := range t.gone.has {
		t.obstacles.has[id] = true
	}
	var errs []error
	add := func(e *schema.Element, cause schema.ID) { errs = append(errs, t.obstacles.add(e, cause)) }
	for _, e := range t.gone.list {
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
func (t *transit) mayBeTiedTo(key *schema.Element) []*schema.Element {
	if key.Key() == nil {
		return nil
	}
	columns := slices.Sorted(slices.Values(key.Key().Columns))
	return slices.DeleteFunc(t.Dependents(key.Parent, schema.KindForeignKey), func(fk *schema.Element) bool {
		return !slices.Equal(columns, slices.Sorted(slices.Values(fk.ForeignKey().References)))
	})
}

// clear writes all that is spelled under the old names.
func (t *transit) clear(w *Script) {
	t.lock(w)
	for _, g := range t.guards {
		g.write(w)
	}
	for _, table := range t.gone.of(schema.KindTable) {
		if table.Table().PartitionOf == 0 && len(t.transfers) > 0 {
			w.abortIf(w.F("(SELECT count(*) FROM pg_attribute WHERE attrelid = %v AND attnum > 0 AND NOT attisdropped) > %v", w.regclass(table.ID), len(t.Columns(table.ID))),
				table.Name+" has a column that the oplog lacks, whose values would be lost; retrofit drift shows it")
		}
	}
	first := len(w.steps)
	for _, unit := range slices.Backward(w.Plan(t.obstacles.request())) {
		if e := unit.Element; !t.gone.has[e.Parent] || !e.Kind.Is(schema.AnyIndexed|schema.KindCheck) || t.usesObstacle(e) {
			w.noteFilled(e)
			w.dropStep(e, unit.Drop...)
		}
	}
	for _, column := range t.gone.of(schema.KindColumn) {
		for _, sequence := range t.Dependents(column.ID, schema.KindSequence) {
			if !t.gone.has[sequence.ID] {
				w.step(nil, w.OwnedBy(sequence, 0))
			}
		}
	}
	aside := t.stepAside(w)
	quiet(w.steps[first:], t.gone.has)

	t.moves, t.drops = newScript(t.Catalog), newScript(t.Catalog)
	for _, transfer := range t.transfers {
		transfer.write(t, t.moves)
	}
	t.dropOld(t.drops)
	t.Undo(aside)
}

// usesObstacle reports whether a part of a table that is going holds on to something that must go before it.
func (t *transit) usesObstacle(e *schema.Element) bool {
	return slices.ContainsFunc(e.Uses(), func(id schema.ID) bool { return t.obstacles.has[id] && t.Get(id).Kind.Is(schema.AnyRoutine) })
}

// lock takes the strongest lock first, so that no step has to wait for a stronger one.
func (t *transit) lock(w *Script) {
	altered := slices.Clone(t.remade)
	for _, change := range t.net {
		if e := change.Element(); e.Kind == schema.KindColumn {
			altered = append(altered, e.Parent)
		}
		if e := change.Before; e != nil && e.Kind.Is(schema.KindColumn|schema.AnyConstraint|schema.KindIndex) {
			altered = append(altered, e.Parent)
		} else if e != nil && e.Kind == schema.KindTable {
			altered = append(altered, e.ID)
		}
	}
	var locked []schema.ID
	for _, id := range slices.Concat(t.reads, altered) {
		table := t.Get(id)
		if table == nil || table.Kind != schema.KindTable || slices.Contains(locked, id) || slices.Contains(locked, table.Table().PartitionOf) {
			continue
		}
		lock := Share
		if locked = append(locked, id); slices.Contains(altered, id) {
			lock = AccessExclusive
		}
		w.step(table, w.F("LOCK TABLE %v IN %v MODE", table, ddl.Text(lock.String()))).locking(lock).Moves = true
	}
}

// stepAside renames the old tables and sequences whose names the new ones need, in the catalog too.
func (t *transit) stepAside(w *Script) []schema.Change {
	var renames []schema.Change
	for _, e := range t.fresh.of(schema.KindTable | schema.KindSequence) {
		old := t.Find(e.Parent, schema.KindTable|schema.KindSequence, e.Name)
		if old == nil || !t.gone.has[old.ID] {
			continue
		}
		aside := old.Clone()
		aside.Name = "retrofit_old_" + old.ID.String()
		w.step(old, w.F("%v RENAME TO %v", w.Alter(old.ID), aside.Name))
		renames, t.replaces[e.ID] = append(renames, t.Put(aside)), true
	}
	return renames
}

func (t *transit) dropOld(w *Script) {
	var dropped []schema.ID
	for _, table := range t.gone.of(schema.KindTable) {
		if !t.gone.has[table.Table().PartitionOf] {
			dropped = append(dropped, table.ID)
		}
	}
	if len(dropped) > 0 {
		w.step(t.Get(dropped[0]), w.F("DROP TABLE %v", dropped)).Loses = t.loses
	}
	// A generated column goes before the columns that it reads.
	for _, generated := range []bool{true, false} {
		for _, column := range t.gone.of(schema.KindColumn) {
			if !t.gone.has[column.Parent] && !column.Inherited && column.Column().Generated.IsZero() != generated {
				w.step(column, w.Drop(column))
			}
		}
	}
}

// quiet takes the hazards off steps on tables that the op's locks already account for, or that it makes.
func quiet(steps []*Step, tables map[schema.ID]bool) {
	for _, step := range steps {
		if step.Imposes, step.Online = "", nil; tables[step.Table] {
			*step = Step{SQL: step.SQL, Also: step.Also}
		}
		step.Also = slices.DeleteFunc(step.Also, func(held Held) bool { return tables[held.Table] })
	}
}

// broken names what clients can no longer use.
func (t *transit) broken() string {
	var names []string
	for _, change := range t.net {
		old, now := change.Before, change.After
		switch {
		case old == nil:
		case old.Kind == schema.KindTable && now == nil && t.Find(old.Parent, schema.KindTable, old.Name) == nil && !t.gone.has[old.Table().PartitionOf]:
			names = append(names, old.Name)
		case old.Kind == schema.KindColumn && t.gone.has[old.ID] && !t.gone.has[old.Parent] && !old.Inherited:
			names = append(names, t.PathOf(old))
		}
	}
	all := t.breaks
	if len(names) > 0 {
		all = append([]string{"clients that use " + strings.Join(names, ", ")}, all...)
	}
	return strings.Join(all, "; ")
}
