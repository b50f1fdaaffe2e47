package move

import (
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// dependent is something that uses a relation and is not copied with it.
type dependent struct {
	description string
	kind        state.RelationKind // of a view or a materialized view
	name        model.Name
	query       string
}

// dependentsSQL lists what uses the relation r.oid from outside, and the triggers, rules and
// publications that are attached to it. Only the former would stop a DROP.
const dependentsSQL = `
	SELECT DISTINCT
		CASE WHEN c.oid IS NULL THEN pg_describe_object(d.classid, d.objid, 0) ELSE pg_describe_object(c.tableoid, c.oid, 0) END AS description,
		` + state.KindSQL + ` AS kind, coalesce(n.nspname, '') AS schema, coalesce(c.relname, '') AS name, c.oid AS reader,
		d.classid NOT IN ('pg_trigger'::regclass, 'pg_publication_rel'::regclass) AND w.ev_class IS DISTINCT FROM r.oid AS outside
	FROM pg_depend d
	LEFT JOIN pg_rewrite w ON d.classid = 'pg_rewrite'::regclass AND w.oid = d.objid
	LEFT JOIN pg_class c ON c.oid = w.ev_class AND w.rulename = '_RETURN'
	LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = r.oid AND c.oid IS DISTINCT FROM r.oid AND CASE d.classid
		WHEN 'pg_constraint'::regclass THEN (SELECT conrelid <> r.oid FROM pg_constraint WHERE oid = d.objid)
		WHEN 'pg_policy'::regclass THEN (SELECT polrelid <> r.oid FROM pg_policy WHERE oid = d.objid)
		WHEN 'pg_trigger'::regclass THEN (SELECT NOT tgisinternal FROM pg_trigger WHERE oid = d.objid)
		ELSE d.classid IN ('pg_rewrite'::regclass, 'pg_proc'::regclass, 'pg_publication_rel'::regclass) END`

func dependents(tx *state.Tx, of model.Name) (all []dependent) {
	var d dependent
	tx.Scan([]any{&d.description, &d.kind, &d.name.Schema, &d.name.Name, &d.query}, func() { all = append(all, d) }, `
		SELECT description, kind, schema, name, CASE kind WHEN 'view' THEN pg_get_viewdef(reader) ELSE '' END
		FROM (SELECT $1::text::regclass AS oid) r, LATERAL (`+dependentsSQL+`) d ORDER BY 1`, of.SQL())
	return all
}

// HasUnmovableDependents reports whether a swap would leave something behind, such as a materialized view,
// a trigger, or a view that only another role may point at the new table.
func HasUnmovableDependents(tx *state.Tx, table model.Name) bool {
	return state.Value[bool](tx, `SELECT EXISTS (SELECT FROM (SELECT $1::text::regclass AS oid) r, LATERAL (`+dependentsSQL+`) d
		WHERE kind <> 'view' OR (SELECT NOT (`+replaceableSQL+`) FROM pg_class WHERE oid = reader))`, table.SQL())
}
