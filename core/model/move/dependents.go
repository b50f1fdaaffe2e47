package move

import (
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// dependent is something that uses a relation and is not copied with it.
type dependent struct {
	description string
	kind        state.RelationKind // of a view or a materialized view
	name        model.Name         // of that, or of a relation with a column of the row type
	query       string
	// attached is whether it would go with the relation rather than stop a DROP.
	attached bool
}

// dependentsSQL lists what uses the relation r.oid or its row type, its parents and its children, and the triggers,
// rules and publications that are attached to it. Those marked outside would notice a DROP.
const dependentsSQL = `
	SELECT description, kind, schema, name, reader, attached, NOT attached AS outside FROM (SELECT DISTINCT
		CASE WHEN c.oid IS NULL THEN pg_describe_object(d.classid, d.objid, 0) ELSE pg_describe_object(c.tableoid, c.oid, 0) END AS description,
		` + state.KindSQL + ` AS kind, coalesce(n.nspname, '') AS schema, coalesce(c.relname, '') AS name, c.oid AS reader,
		d.classid IN ('pg_trigger'::regclass, 'pg_publication_rel'::regclass) OR w.ev_class IS NOT DISTINCT FROM r.oid AS attached
	FROM pg_depend d
	LEFT JOIN pg_rewrite w ON d.classid = 'pg_rewrite'::regclass AND w.oid = d.objid
	LEFT JOIN pg_class c ON c.oid = w.ev_class AND w.rulename = '_RETURN'
	LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = r.oid AND c.oid IS DISTINCT FROM r.oid AND CASE d.classid
		WHEN 'pg_constraint'::regclass THEN (SELECT conrelid <> r.oid FROM pg_constraint WHERE oid = d.objid)
		WHEN 'pg_policy'::regclass THEN (SELECT polrelid <> r.oid FROM pg_policy WHERE oid = d.objid)
		WHEN 'pg_trigger'::regclass THEN (SELECT NOT tgisinternal FROM pg_trigger WHERE oid = d.objid)
		ELSE d.classid IN ('pg_rewrite'::regclass, 'pg_proc'::regclass, 'pg_publication_rel'::regclass) END) direct
	UNION
	SELECT pg_describe_object(d.classid, d.objid, d.objsubid), '` + string(state.Other) + `', coalesce(n.nspname, ''), coalesce(c.relname, ''), NULL::oid, false, true
	FROM pg_type t JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid IN (t.oid, t.typarray) AND d.deptype = 'n'
	LEFT JOIN pg_class c ON d.classid = 'pg_class'::regclass AND c.oid = d.objid
	LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE t.oid = (SELECT reltype FROM pg_class WHERE oid = r.oid) AND d.classid IN ('pg_proc'::regclass, 'pg_type'::regclass, 'pg_class'::regclass)
		AND (c.oid IS NULL OR d.objsubid > 0 AND c.relkind NOT IN ('i', 'I'))
	UNION
	SELECT 'the parent table ' || inhparent::regclass, '` + string(state.Other) + `', '', '', NULL, true, true FROM pg_inherits WHERE inhrelid = r.oid
	UNION
	SELECT 'the child table ' || inhrelid::regclass, '` + string(state.Other) + `', '', '', NULL, false, true
	FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = r.oid AND NOT relispartition`

// dependents lists those of each relation, in one round trip.
func dependents(tx *state.Tx, relations ...model.Name) [][]dependent {
	all, names := make([][]dependent, len(relations)), make([]string, len(relations))
	for i, relation := range relations {
		names[i] = relation.SQL()
	}
	var i int
	var d dependent
	tx.Scan([]any{&i, &d.description, &d.kind, &d.name.Schema, &d.name.Name, &d.query, &d.attached}, func() { all[i] = append(all[i], d) }, `
		SELECT r.i - 1, description, kind, schema, name, CASE kind WHEN 'view' THEN pg_get_viewdef(reader) ELSE '' END, attached
		FROM unnest($1::text[]::regclass[]) WITH ORDINALITY r (oid, i), LATERAL (`+dependentsSQL+`) d ORDER BY 2`, names)
	return all
}

func (d dependent) isView() bool { return d.kind == state.View || d.kind == state.MaterializedView }

// mayStay reports whether the dependent is a relation, or a column of one, that may be left on an old relation.
func (d dependent) mayStay(relationMayStay func(model.Name) bool) bool {
	return d.kind != state.MaterializedView && d.name.Name != "" && relationMayStay(d.name)
}

// Staying describes, for each relation, what stays with it when another takes its place. Readers lists the views.
func Staying(tx *state.Tx, viewMayStay func(model.Name) bool, relations ...model.Name) [][]string {
	all := make([][]string, len(relations))
	for i, users := range dependents(tx, relations...) {
		for _, d := range users {
			if !d.isView() && !d.mayStay(viewMayStay) {
				all[i] = append(all[i], d.description)
			}
		}
	}
	return all
}

// HasUnmovableDependents reports whether a swap would leave something behind, such as a materialized view,
// a trigger, or a view that only another role may point at the new table.
func HasUnmovableDependents(tx *state.Tx, table model.Name) bool {
	return state.Value[bool](tx, `SELECT EXISTS (SELECT FROM (SELECT $1::text::regclass AS oid) r, LATERAL (`+dependentsSQL+`) d
		WHERE kind <> 'view' OR (SELECT NOT (`+replaceableSQL+`) FROM pg_class WHERE oid = reader))`, table.SQL())
}
