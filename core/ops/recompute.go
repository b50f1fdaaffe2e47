package ops

import (
	"slices"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/schema"
)

// PostgreSQL takes an IMMUTABLE function at its word. When its results change, what was computed with it stays as it was.

// changesResults reports whether a new version of a routine may give other results than stored ones.
func changesResults(old, now *schema.Element) bool {
	a, b := old.Routine(), now.Routine()
	hints := func(trait string) bool {
		return len(trait) > 4 && slices.Contains([]string{"COST", "ROWS", "PARA", "LEAK"}, trait[:4])
	}
	return !Alike(&schema.Element{Kind: old.Kind, Def: &schema.Routine{Params: a.Params, Language: a.Language, Body: a.Body, Symbol: a.Symbol, SQLBody: a.SQLBody}},
		&schema.Element{Kind: old.Kind, Def: &schema.Routine{Params: b.Params, Language: b.Language, Body: b.Body, Symbol: b.Symbol, SQLBody: b.SQLBody}}) ||
		!slices.Equal(slices.DeleteFunc(slices.Clone(a.Traits), hints), slices.DeleteFunc(slices.Clone(b.Traits), hints))
}

// immutableCallers returns a routine, if it is immutable, and each immutable one that calls it at any depth.
func (w *Script) immutableCallers(routine *schema.Element) []*schema.Element {
	var immutable []*schema.Element
	for _, home := range w.Children(0, schema.KindSchema) {
		immutable = append(immutable, slices.DeleteFunc(w.Children(home.ID, schema.KindFunction), func(e *schema.Element) bool { return !isImmutable(e) || e.ID == routine.ID })...)
	}
	found := []*schema.Element{routine}
	for i := 0; i < len(found); i++ {
		immutable = slices.DeleteFunc(immutable, func(e *schema.Element) bool {
			calls := e.Routine().SQLBody.Mentions(found[i].ID) || holdsWord(e.Routine().Body, found[i].Name)
			if calls {
				found = append(found, e)
			}
			return calls
		})
	}
	if !isImmutable(routine) {
		return found[1:]
	}
	return found
}

// recompute brings up to date the indexes and generated columns that a changed routine has filled, and checks the rules that call it.
// rebuilt are those that the op makes again in any case.
func (tx *Tx) recompute(old *schema.Element, rebuilt []schema.ID) error {
	if tx.script == nil || !changesResults(old, tx.Get(old.ID)) {
		return nil
	}
	w := tx.script
	routines := w.immutableCallers(old)
	var users, obstacles []*schema.Element
	for _, routine := range routines {
		users = append(users, tx.Dependents(routine.ID, schema.KindIndex|schema.KindExclusion|schema.KindCheck|schema.KindColumn|schema.KindTable)...)
	}
	slices.SortFunc(users, schema.ByRank)
	users = slices.DeleteFunc(slices.Compact(users), func(e *schema.Element) bool {
		return slices.Contains(rebuilt, e.ID) || e.Inherited || e.AttachedTo != 0
	})
	for _, e := range users {
		// An index is made anew: a session may go on using the old body, inlined, for a REINDEX.
		if e.Kind.Is(schema.AnyIndexed) || e.Kind == schema.KindCheck && tx.Get(e.Parent).Kind == schema.KindTable && !e.Check().NotValid {
			obstacles = append(obstacles, e)
		}
	}
	return tx.rebuilding(obstacles, func() error {
		w.reindexUnrecorded(routines)
		for _, e := range users {
			switch {
			case e.Kind == schema.KindColumn && !e.Column().Generated.IsZero() && !e.Column().Virtual:
				w.computeAgain(e)
			case e.Kind == schema.KindTable && e.IsPartitioned():
				w.checkPartitions(e)
			case e.Kind == schema.KindCheck && tx.Get(e.Parent).Kind == schema.KindDomain && !e.Check().NotValid && !tx.isInContainer(e.Parent):
				w.validate(e)
			}
		}
		return nil
	})
}

// isInContainer reports whether a domain is in an array or in another type, where PostgreSQL cannot check its values.
func (tx *Tx) isInContainer(domain schema.ID) bool {
	return slices.ContainsFunc(tx.Dependents(domain, columnOrDomain|schema.KindRange), func(user *schema.Element) bool {
		return user.Kind != schema.KindColumn || user.Column().Type.IsArray() || tx.Get(user.Parent).Kind == schema.KindComposite
	})
}

// reindexUnrecorded runs while the oplog's own indexes on some routines are absent.
func (w *Script) reindexUnrecorded(routines []*schema.Element) {
	if len(routines) == 0 {
		return
	}
	step := w.step(nil, ddl.Housekeeping("stale regclass;", w.F(`
    FOR stale IN SELECT DISTINCT c.oid FROM (VALUES %v) routines (class, id, col) JOIN pg_depend ON (refclassid, refobjid) = (class, id)
        JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid) AND relkind = 'i'
    LOOP EXECUTE 'REINDEX INDEX ' || stale; END LOOP`, ReferencedRows(w.Catalog, schema.IDs(routines)))))
	step.About, step.Purpose = schema.IDs(routines), "rebuild any index on this function that the oplog lacks"
}

func (w *Script) computeAgain(column *schema.Element) {
	if w.engine >= 17 && len(w.Heirs(column.Parent)) == 0 {
		w.step(column, w.F("%v SET EXPRESSION AS (%v)", w.AlterColumn(column, false), column.Column().Generated)).Rewrites = true
		return
	}
	w.withoutTriggers(column.Parent, nil, func() {
		step := w.step(column, w.F("UPDATE %v SET %v = DEFAULT", column.Parent, column)).locking(RowExclusive)
		step.Rewrites, step.OnlyForRows = true, true
	})
}

// checkPartitions stops the script if a partition key that calls a changed function now puts a row elsewhere.
func (w *Script) checkPartitions(table *schema.Element) {
	step := w.step(table, w.F("LOCK TABLE %v IN SHARE MODE", table)).locking(Share)
	step.imposing("every row of " + table.Name + " is still within the bound of its partition")
	w.step(nil, ddl.Housekeeping("leaf regclass; strays boolean;", w.F(`
    FOR leaf IN SELECT relid FROM pg_partition_tree(%v) WHERE isleaf LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM %%s WHERE NOT (%%s))', leaf, coalesce(pg_get_partition_constraintdef(leaf), 'true')) INTO strays;
        IF strays THEN RAISE EXCEPTION 'with the new function, rows of %% belong in another partition', leaf; END IF;
    END LOOP`, w.regclass(table.ID)))).OnlyForRows = true
}
