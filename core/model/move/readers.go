package move

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// Reader is a view or a materialized view on a relation.
type Reader struct {
	Name model.Name
	Kind state.RelationKind
	// Columns are those of the relation that it uses.
	Columns []string
	// Replaceable is whether the role may change its query.
	Replaceable bool

	of      model.Name
	query   string
	visible bool // whether the search path finds the relation
}

// Readers lists the views on each relation, in one round trip.
func Readers(tx *state.Tx, relations ...model.Name) [][]Reader {
	all, names := make([][]Reader, len(relations)), make([]string, len(relations))
	for i, relation := range relations {
		names[i] = relation.SQL()
	}
	var i int
	var r Reader
	tx.Scan([]any{&i, &r.Name.Schema, &r.Name.Name, &r.Kind, &r.Columns, &r.Replaceable, &r.query, &r.visible}, func() {
		r.of = relations[i]
		all[i] = append(all[i], r)
	}, `
		SELECT i - 1, n.nspname, c.relname, `+state.KindSQL+`, coalesce(columns, '{}'), `+replaceableSQL+`, pg_get_viewdef(c.oid), pg_table_is_visible(r.oid)
		FROM unnest($1::text[]::regclass[]) WITH ORDINALITY r (oid, i), LATERAL (
			SELECT w.ev_class, array_agg(attname::text) FILTER (WHERE attname IS NOT NULL) AS columns
			FROM pg_depend d JOIN pg_rewrite w ON w.oid = d.objid AND w.rulename = '_RETURN' AND w.ev_class <> r.oid
			LEFT JOIN pg_attribute ON attrelid = r.oid AND attnum = d.refobjsubid
			WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_class'::regclass AND d.refobjid = r.oid GROUP BY 1) used
		JOIN pg_class c ON c.oid = used.ev_class JOIN pg_namespace n ON n.oid = c.relnamespace ORDER BY 1, 2, 3`, names)
	return all
}

const replaceableSQL = `pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE')`

// QueryOn is the view's query with another relation, given as SQL, in the place of the one that it reads.
func (r Reader) QueryOn(relation string) (string, error) {
	return pgsql.Repoint(r.query, r.of.Schema, r.of.Name, r.visible, relation)
}

// LeaveOrigin points the views on a renamed model's old relation at its new one, if follow is set.
// It warns of everything that still uses the old relation, which no build will fill again.
func LeaveOrigin(tx *state.Tx, origin, destination model.Name, follow bool, viewMayStay func(view model.Name) bool) {
	why := map[model.Name]string{}
	for _, reader := range Readers(tx, origin)[0] {
		if !follow || reader.Kind != state.View || viewMayStay(reader.Name) {
			continue
		}
		query, err := reader.QueryOn(destination.SQL())
		if err != nil {
			why[reader.Name] = ": " + diag.From(err).Message
			continue
		}
		tx.Exclusive()
		if failure := tx.Try(func() { ReplaceView(tx, reader.Name, query) }, state.DoesNotCompile); failure != nil {
			why[reader.Name] = ": " + failure.Message
		}
	}
	for _, d := range dependents(tx, origin)[0] {
		if !d.mayStay(viewMayStay) {
			tx.Advise(diag.Warn(LeftBehind, "%s stays with %s, which is now built as %s%s", d.description, origin, destination, why[d.name]).
				WithHint("recreate it for %s", destination))
		}
	}
}
