package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// writeBeforeEdits writes the steps that use the old names.
func (t *movePlan) writeBeforeEdits(w *Script) {
	locking := len(w.steps)
	t.lock(w)
	if len(w.steps) > locking {
		w.steps[locking].Move = &Move{rowMove: t.rowMove}
	}
	for _, g := range t.guards {
		g.write(w)
	}
	t.stopAtExtraColumns(w)
	t.beginRemaking(w)
	first := len(w.steps)
	t.dropObstacles(w)
	aside := t.renameOld(w)
	clearHazards(w.steps[first:], t.dropped.has)

	t.moves, t.drops = newScript(t.Catalog), newScript(t.Catalog)
	for _, transfer := range t.transfers {
		transfer.write(t, t.moves)
		transfer.describe(t, &w.rows)
	}
	t.dropOld(t.drops)
	t.Undo(aside)
}

func (t *movePlan) stopAtExtraColumns(w *Script) {
	for _, table := range t.dropped.of(schema.KindTable) {
		if table.Table().PartitionOf == 0 && len(t.transfers) > 0 {
			w.stopAtUnrecordedColumns(table)
		}
	}
}

// dropObstacles also frees the sequences that outlive their columns.
func (t *movePlan) dropObstacles(w *Script) {
	for _, unit := range slices.Backward(w.Plan(t.obstacles.request())) {
		if e := unit.Element; !t.dropped.has[e.Parent] || !e.Kind.Is(schema.AnyIndexed|schema.KindCheck) || t.usesObstacle(e) {
			w.noteFilled(e)
			w.dropStep(e, unit.Drop...).Rebuilds = true
		}
	}
	for _, column := range t.dropped.of(schema.KindColumn) {
		for _, sequence := range t.Dependents(column.ID, schema.KindSequence) {
			if !t.dropped.has[sequence.ID] {
				w.step(nil, w.OwnedBy(sequence, 0))
			}
		}
	}
}

// usesObstacle reports whether a part of a table that is being dropped depends on something that must be dropped
// first.
func (t *movePlan) usesObstacle(e *schema.Element) bool {
	return slices.ContainsFunc(e.Uses(), func(id schema.ID) bool { return t.obstacles.has[id] && t.Get(id).Kind.Is(schema.AnyRoutine) })
}

// lock takes the strongest lock first, so that no step has to wait for a stronger one.
func (t *movePlan) lock(w *Script) {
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
		locked = append(locked, id)
		if slices.Contains(altered, id) {
			lock = AccessExclusive
		}
		w.step(table, w.F("LOCK TABLE %v IN %v MODE", table, ddl.Text(lock.String()))).locking(lock).Moves = true
	}
}

// renameOld renames the old tables and sequences whose names the new ones need, in the catalog too.
func (t *movePlan) renameOld(w *Script) []schema.Change {
	var renames []schema.Change
	for _, e := range t.created.of(schema.KindTable | schema.KindSequence) {
		old := t.Find(e.Parent, schema.KindTable|schema.KindSequence, e.Name)
		if old == nil || !t.dropped.has[old.ID] {
			continue
		}
		aside := old.Clone()
		aside.Name = "retrofit_old_" + old.ID.String()
		w.step(old, w.F("%v RENAME TO %v", w.Alter(old.ID), aside.Name))
		renames, t.replaces[e.ID] = append(renames, t.Put(aside)), true
	}
	return renames
}

func (t *movePlan) dropOld(w *Script) {
	var dropped []schema.ID
	for _, table := range t.dropped.of(schema.KindTable) {
		if !t.dropped.has[table.Table().PartitionOf] {
			dropped = append(dropped, table.ID)
		}
	}
	if len(dropped) > 0 {
		w.step(t.Get(dropped[0]), w.F("DROP TABLE %v", dropped)).Loses = t.loses
	}
	// A generated column goes before the columns that it reads.
	for _, generated := range []bool{true, false} {
		for _, column := range t.dropped.of(schema.KindColumn) {
			if !t.dropped.has[column.Parent] && !column.Inherited && column.Column().Generated.IsZero() != generated {
				w.step(column, w.Drop(column))
			}
		}
	}
}
