package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Removal is what an op takes from tables that stay. PostgreSQL does not say what else that costs them.
type Removal struct {
	// Columns and Indexes are dropped. Indexes include keys.
	Columns, Indexes []*schema.Element
	// Outlasts reports whether an element is still there when the script ends.
	Outlasts func(schema.ID) bool
	// Identities holds the replica identities that tables end with, where the op takes the present one away.
	Identities []RowIdentity
}

// Checks returns the steps that go before the op, and stop the script if the op would harm a publication, or something that the oplog lacks.
func (r Removal) Checks(c *schema.Catalog) []Step {
	w := newScript(c)
	for _, column := range r.Columns {
		w.stopAtUnrecordedUsers(column, r.Outlasts)
	}
	w.stopAtUnrecordedReplicaIndex(r.Indexes)
	w.stopAtPublishers(r.Identities)
	return w.finish()
}

// stopAtUnrecordedUsers stops the script at what PostgreSQL would drop with a column, and the rest of the table relies on: an
// index, constraint or statistics object that also has a column that stays, a generated column, or a replica identity.
func (w *Script) stopAtUnrecordedUsers(column *schema.Element, outlasts func(schema.ID) bool) {
	var recorded, leaving []string
	for _, e := range closureOf(w.Catalog, column).list {
		if e.Kind != schema.KindColumn {
			recorded = append(recorded, e.Name)
		}
	}
	for _, e := range w.Columns(column.Parent) {
		if !outlasts(e.ID) {
			leaving = append(leaving, e.Name)
		}
	}
	slices.Sort(recorded)
	name := ddl.Literal(column.Name)
	// A constraint's index has the dependencies of its expressions. A copy on a partition is checked through its original.
	step := w.step(nil, stopIfLacking(w.F(`WITH RECURSIVE tables (id) AS (
        SELECT %v::oid UNION SELECT inhrelid FROM tables JOIN pg_inherits ON inhparent = id
        JOIN pg_attribute ON (attrelid, attname) = (inhrelid, %v) AND attinhcount = 1 AND NOT attislocal
    ), users (class, id, sub) AS (
        SELECT coalesce(whole.refclassid, d.classid), coalesce(whole.refobjid, d.objid), d.objsubid
        FROM tables JOIN pg_attribute ON attrelid = id
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid, d.deptype) = ('pg_class'::regclass, id, attnum, 'a')
        LEFT JOIN pg_depend whole ON (whole.classid, whole.objid, whole.deptype) = (d.classid, d.objid, 'i')
        GROUP BY 1, 2, 3 HAVING bool_or(attname = %v) AND (d.objsubid > 0 OR bool_or(attname <> ALL (ARRAY[%v]::name[])))
        UNION SELECT 'pg_class'::regclass, indexrelid, 0
        FROM tables JOIN pg_index ON indrelid = id AND indisreplident JOIN pg_attribute ON (attrelid, attname) = (id, %v) AND attnum = ANY (indkey)
    ) SELECT string_agg(DISTINCT pg_describe_object(class, id, sub), ', ') INTO lacking FROM users, pg_identify_object_as_address(class, id, sub)
    WHERE object_names[cardinality(object_names)] <> ALL (ARRAY[%v]::text[])
        AND NOT EXISTS (SELECT FROM pg_constraint WHERE (tableoid, oid) = (class, id) AND conparentid <> 0)
        AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (class, id) AND deptype IN ('i', 'P') AND sub = 0)`,
		w.regclass(column.Parent), name, name, ddl.List(leaving, ddl.Literal), name, ddl.List(slices.Compact(recorded), ddl.Literal)), "and this change would lose it"))
	step.Purpose = "stop if something that the oplog lacks would go with the column"
}
