package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// dependentKinds are the elements that keep PostgreSQL from dropping a table which they use.
const dependentKinds = schema.AnyView | schema.AnyRoutine | schema.KindForeignKey | schema.KindPolicy | schema.KindTrigger | schema.KindVerbatim

// stopAtUnrecordedDependents stops the script, ahead of the copy, at what the oplog lacks and would make a DROP of the swap fail.
// The swap makes the models' views again by itself, so those do not count.
func (s *shadowPlan) stopAtUnrecordedDependents(r ShadowRequest) []Step {
	w := s.on(s.before)
	var going []schema.ID
	var recorded []ddl.Text
	for _, e := range s.dropped.of(schema.KindTable | schema.KindColumn) {
		if !s.dropped.has[e.Parent] {
			going = append(going, e.ID)
		}
	}
	for _, id := range s.obstacles.whole {
		e := w.Get(id)
		if e.Kind.Is(schema.AnyView | schema.AnyRoutine) {
			going = append(going, id)
		}
		if e.Kind.Is(dependentKinds &^ schema.KindVerbatim) {
			recorded = append(recorded, w.F("(%v, %v)", ddl.Literal(w.Get(e.Parent).Name), ddl.Literal(e.Name)))
		}
	}
	rows := ReferencedRows(s.before, going)
	if rows == "" {
		return nil
	}
	unlessModel := w.If(r.ModelStateTable != "", `
        IF v.state IS NOT NULL THEN %v; CONTINUE WHEN built; END IF;`, findBuiltModel)
	// A table's row type and the array of that go with it. A view that stays is followed, since it may be a model's.
	step := w.step(nil, ddl.Housekeeping("v record; built boolean; lacking text;", w.F(`
    IF to_regclass(%v) IS NOT NULL THEN RETURN; END IF;
    FOR v IN WITH RECURSIVE going (class, id, col) AS (
            SELECT * FROM (VALUES %v) named
            UNION SELECT CASE WHEN ev_class IS NULL THEN classid ELSE 'pg_class'::regclass END::regclass, coalesce(ev_class, objid), '' FROM going
            JOIN pg_depend ON (refclassid, refobjid) = (class, id) AND %[3]v
            LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid, rulename) = (classid, objid, '_RETURN')
            WHERE ev_class IS NOT NULL OR deptype = 'i' AND classid = 'pg_type'::regclass
        ), users (class, id) AS (
            SELECT DISTINCT CASE WHEN ev_class IS NULL THEN classid ELSE 'pg_class'::regclass END, coalesce(ev_class, objid) FROM going
            JOIN pg_depend d ON (refclassid, refobjid, deptype) = (class, id, 'n') AND %[3]v
            LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid, rulename) = (classid, objid, '_RETURN')
            WHERE (classid = ANY ('{pg_rewrite,pg_proc,pg_policy,pg_trigger}'::regclass[])
                    OR EXISTS (SELECT FROM pg_constraint WHERE (tableoid, oid, contype, conparentid) = (classid, objid, 'f', 0)))
                AND NOT EXISTS (SELECT FROM pg_depend part JOIN going ON (part.refclassid, part.refobjid) = (class, id)
                    WHERE (part.classid, part.objid, part.deptype) = (d.classid, d.objid, 'a')))
        SELECT pg_describe_object(class, id, 0) AS description, relname, %v AS state
        FROM users LEFT JOIN pg_class c ON (c.tableoid, c.oid, relkind) = (class, id, 'v'), pg_identify_object_as_address(class, id, 0),
            LATERAL (VALUES (object_names[cardinality(object_names) - 1], object_names[cardinality(object_names)])) names (parent, name)
        WHERE NOT ARRAY[parent, name] && ARRAY[%v]::text[]%v ORDER BY 1
    LOOP%v
        lacking := concat_ws(', ', lacking, v.description);
    END LOOP;`, s.literal("swapped"), rows, ddl.Text("(col = '' OR refobjsubid = (SELECT attnum FROM pg_attribute WHERE attrelid = id AND attname = col))"),
		modelStateOf(r.ModelStateTable), ddl.List(s.unsureNames(r.Earlier), ddl.Literal),
		w.If(len(recorded) > 0, " AND (parent, name) NOT IN (%v)", commas(recorded)), unlessModel)+
		raiseIfAny(oplogLacks+"and the swap could not drop what it depends on", recordOrRemove)))
	step.Purpose = "stop now at a view, foreign key or other dependent that the oplog lacks"
	return w.finish()
}

// unsureNames lists the dependents that are known by name alone, and the tables and schemas whose dependents cannot be told.
// The copy may start ahead of the earlier changes, while the database still has what they drop or rename.
func (s *shadowPlan) unsureNames(earlier []schema.Change) (names []string) {
	for _, id := range s.obstacles.whole {
		if e := s.before.Get(id); e.Kind == schema.KindVerbatim {
			names = append(names, e.Name)
		}
	}
	for _, change := range earlier {
		old, now := change.Before, change.After
		if old != nil && (old.Kind.Is(dependentKinds) || old.Kind == schema.KindTable && (now == nil || now.Name != old.Name)) {
			names = append(names, old.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
