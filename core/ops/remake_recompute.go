package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// PostgreSQL trusts that an IMMUTABLE function's results never change. If they do, the values computed with it go stale.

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

// immutableCallers returns each immutable routine that calls one at any depth, and if asked that one itself.
func (w *Script) immutableCallers(routine *schema.Element, withItself bool) []*schema.Element {
	var immutable []*schema.Element
	for _, home := range w.Children(0, schema.KindSchema) {
		immutable = append(immutable, slices.DeleteFunc(w.Children(home.ID, schema.KindFunction), func(e *schema.Element) bool { return !isImmutable(e) || e.ID == routine.ID })...)
	}
	found := []*schema.Element{routine}
	for i := 0; i < len(found); i++ {
		immutable = slices.DeleteFunc(immutable, func(e *schema.Element) bool {
			calls := e.Routine().SQLBody.Mentions(found[i].ID) || pgsql.HasWord(e.Routine().Body, found[i].Name)
			if calls {
				found = append(found, e)
			}
			return calls
		})
	}
	if !withItself {
		return found[1:]
	}
	return found
}

// recompute brings up to date the indexes and generated columns that a changed routine has filled, and checks the rules that call it.
// rebuilt are those that the op makes again in any case.
func (tx *Tx) recompute(old, now *schema.Element, rebuilt []schema.ID) error {
	if tx.script == nil || !changesResults(old, now) {
		return nil
	}
	w := tx.script
	routines := w.immutableCallers(now, isImmutable(old) || isImmutable(now) || slices.ContainsFunc(tx.Dependents(now.ID, schema.AnyKind), storesResults))
	var users, obstacles []*schema.Element
	for _, routine := range routines {
		users = append(users, tx.Dependents(routine.ID, schema.KindIndex|schema.KindExclusion|schema.KindCheck|schema.KindColumn|schema.KindTable)...)
	}
	slices.SortFunc(users, schema.ByRank)
	users = slices.DeleteFunc(slices.Compact(users), func(e *schema.Element) bool {
		return slices.Contains(rebuilt, e.ID) || e.Inherited || e.AttachedTo != 0
	})
	for _, e := range users {
		// An index is dropped and recreated, since REINDEX may use the old body that the session has inlined.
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
				w.step(e, w.F("LOCK TABLE %v IN SHARE MODE", e)).locking(Share).imposing("every row of " + e.Name + " is still within the bound of its partition")
			case e.Kind == schema.KindCheck && tx.Get(e.Parent).Kind == schema.KindDomain && !e.Check().NotValid && !tx.isInContainer(e.Parent):
				w.validate(e)
			}
		}
		w.stopAtStaleRows(routines)
		return nil
	})
}

// Recompute follows the creation of a routine that replaces a dropped one, and refreshes what calls it by name. It is never
// in an oplog.
type Recompute struct {
	Old *schema.Element
	On  schema.ID
}

func (*Recompute) About() About {
	return About{"Recompute", CategoryRaw, "Brings up to date what a replaced routine has computed."}
}
func (*Recompute) Slots(*Slots) {}

func (o *Recompute) Run(tx *Tx) error { return tx.recompute(o.Old, tx.Get(o.On), nil) }

// storesResults reports whether an element could be made only while its routines were immutable. They need not have stayed so.
func storesResults(e *schema.Element) bool {
	return e.Kind.Is(schema.AnyIndexed|schema.KindTable) || e.Kind == schema.KindColumn && !e.Column().Generated.IsZero()
}

// isInContainer reports whether a domain is in an array or in another type, where PostgreSQL cannot check its values.
func (tx *Tx) isInContainer(domain schema.ID) bool {
	return slices.ContainsFunc(tx.Dependents(domain, columnOrDomain|schema.KindRange), func(user *schema.Element) bool {
		return user.Kind != schema.KindColumn || user.Column().Type.IsArray() || tx.Get(user.Parent).Kind == schema.KindComposite
	})
}

// usersQuery starts a query with users (class, id, col): all that the database knows to use some routines, through operators and other routines too.
func (w *Script) usersQuery(routines []*schema.Element) ddl.Text {
	return w.F(`WITH RECURSIVE users (class, id, col) AS (
            SELECT class::oid, id, 0 FROM (VALUES %v) routines (class, id, col)
            UNION SELECT classid, objid, objsubid FROM users JOIN pg_depend ON (refclassid, refobjid) = (class, id)
            WHERE class IN ('pg_proc'::regclass, 'pg_operator'::regclass))`, ReferencedRows(w.Catalog, schema.IDs(routines)))
}

// reindexUnrecorded runs while the indexes that the oplog knows to call some routines are absent.
// The RESET changes nothing, and makes the session forget a body that it has inlined.
func (w *Script) reindexUnrecorded(routines []*schema.Element) {
	if len(routines) == 0 {
		return
	}
	step := w.step(nil, ddl.Housekeeping("stale regclass;", w.F(`
    FOR stale IN %v
        SELECT DISTINCT c.oid FROM users JOIN pg_class c ON (c.tableoid, c.oid) = (class, id) AND relkind = 'i'
    LOOP EXECUTE format('ALTER INDEX %%s RESET (no_option); REINDEX INDEX %%1$s', stale); END LOOP`, w.usersQuery(routines))))
	step.About, step.Purpose = schema.IDs(routines), "rebuild any other index that uses this function"
}

// stopAtStaleRows stops the script at a row that a check, a stored generated column or a partition's bound no longer agrees with.
func (w *Script) stopAtStaleRows(routines []*schema.Element) {
	if len(routines) == 0 {
		return
	}
	step := w.step(nil, ddl.Housekeeping("rule record; broken boolean;", w.F(`
    FOR rule IN %v
        SELECT conrelid::regclass AS relation, 'check ' || conname AS name, pg_get_expr(conbin, conrelid) AS holds
        FROM users JOIN pg_constraint c ON (c.tableoid, c.oid) = (class, id) AND contype = 'c' AND convalidated AND conrelid <> 0
        UNION SELECT adrelid, 'generated column ' || attname, format('%%I::text IS NOT DISTINCT FROM (%%s)::%%s::text', attname, pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod))
        FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) AND attgenerated = 's'
        JOIN users ON (class, id) = (d.tableoid, d.oid) OR (class, id, col) = ('pg_class'::regclass, adrelid, adnum)
        UNION SELECT relid, 'the partition bound', coalesce(pg_get_partition_constraintdef(relid), 'true')
        FROM users JOIN pg_class c ON (c.tableoid, c.oid, 0) = (class, id, col) AND relkind = 'p', pg_partition_tree(c.oid) WHERE isleaf
    LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM ONLY %%s WHERE NOT (%%s))', rule.relation, rule.holds) INTO broken;
        IF broken THEN RAISE EXCEPTION 'with the new function, rows of %% no longer agree with %%', rule.relation, rule.name; END IF;
    END LOOP;
    FOR rule IN %v
        SELECT contypid::regtype AS domain, conname FROM users JOIN pg_constraint c ON (c.tableoid, c.oid) = (class, id) AND contypid <> 0 AND convalidated
    LOOP
        BEGIN EXECUTE format('ALTER DOMAIN %%s VALIDATE CONSTRAINT %%I', rule.domain, rule.conname);
        EXCEPTION WHEN feature_not_supported THEN NULL; END;
    END LOOP`, w.usersQuery(routines), w.usersQuery(routines))))
	step.About, step.Purpose = schema.IDs(routines), "stop at a row that was checked, computed or placed by the old function"
}

func (w *Script) computeAgain(column *schema.Element) {
	if w.engine >= 17 && len(w.ChildTables(column.Parent)) == 0 {
		w.step(column, w.F("%v SET EXPRESSION AS (%v)", w.AlterColumn(column, false), column.Column().Generated)).Rewrites = true
		return
	}
	w.withoutTriggers(column.Parent, nil, func() {
		// PostgreSQL computes a column again only where one that it reads is assigned.
		assignments := w.F("%v = DEFAULT", column)
		for _, read := range w.Columns(column.Parent) {
			if column.Column().Generated.Mentions(read.ID) && read.Column().Identity != "always" {
				assignments += w.F(", %v = %v", read, read)
			}
		}
		step := w.step(column, w.F("UPDATE %v SET %v", column.Parent, assignments)).locking(RowExclusive)
		step.Rewrites, step.OnlyForRows = true, true
	})
}
