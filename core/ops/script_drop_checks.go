package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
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

// RowIdentity is what logical replication records of a table's old rows.
type RowIdentity struct {
	Table schema.ID
	// Kind is as in schema.Table, and Columns are those of the key or index that it stands for, if any.
	Kind    string
	Columns []schema.ID
	// Publications names those that the oplog has the table in.
	Publications []string
}

// RowIdentityOf returns a table's replica identity.
func RowIdentityOf(c *schema.Catalog, table *schema.Element) RowIdentity {
	identity := RowIdentity{Table: table.ID, Kind: table.Table().ReplicaIdentity}
	if key := c.PrimaryKey(table.ID); key != nil && identity.Kind == "" {
		identity.Columns = key.Key().Columns
	} else if index := c.Get(table.Table().ReplicaIndex); index != nil {
		identity.Columns = indexBehind(index).Index().Keys.PlainColumns()
	}
	for _, home := range c.Children(0, schema.KindSchema) {
		for _, e := range c.Children(home.ID, schema.KindVerbatim) {
			if pgsql.IsPublication(e) && publishes(c, pgsql.ReadPublication(e), table) {
				identity.Publications = append(identity.Publications, e.Name)
			}
		}
	}
	return identity
}

// publishes reports whether a publication has a table, its schema, or a table above it.
func publishes(c *schema.Catalog, p pgsql.Publication, table *schema.Element) bool {
	return p.AllTables ||
		slices.ContainsFunc(p.Members, func(m pgsql.PublicationMember) bool { return m.ID == table.ID || m.ID == table.Parent }) ||
		slices.ContainsFunc(table.Table().Parents(), func(id schema.ID) bool { return publishes(c, p, c.Get(id)) })
}

// Checks returns the steps that go before the op, and stop the script if the op would harm something that the oplog lacks.
func (r Removal) Checks(c *schema.Catalog) []Step {
	w := newScript(c)
	for _, column := range r.Columns {
		w.stopAtUnrecordedUsers(column, r.Outlasts)
	}
	w.stopAtUnrecordedReplicaIndex(r.Indexes)
	w.stopAtUnrecordedPublishers(r.Identities)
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

// stopAtUnrecordedPublishers stops the script at a publication that the oplog lacks, and that a table's next replica identity does not
// suit. PostgreSQL accepts the change, and then refuses the table's every UPDATE and DELETE.
func (w *Script) stopAtUnrecordedPublishers(identities []RowIdentity) {
	if len(identities) == 0 {
		return
	}
	rows := ddl.Join(identities, ",\n        ", func(next RowIdentity) ddl.Text {
		// A column that is yet to be added is in no list or filter.
		columns := ddl.List(next.Columns, func(id schema.ID) ddl.Text {
			if column := w.Get(id); column != nil {
				return ddl.Literal(column.Name)
			}
			return "''"
		})
		// Where only the primary key changes, an identity that was set by hand stays.
		onlyKey := next.Kind == "" && w.Get(next.Table).Table().ReplicaIdentity == ""
		return w.F("(%v, %v, %v, ARRAY[%v]::name[], ARRAY[%v]::name[])", w.regclass(next.Table), onlyKey, next.Kind == "full", columns, ddl.List(next.Publications, ddl.Literal))
	})
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg(DISTINCT format('publication %%I of %%s', p.pubname, id), ', ') INTO lacking
    FROM (VALUES %v) identities (id, only_key, is_full, columns, recorded)
    JOIN pg_class c ON c.oid = id AND (relreplident = 'd' OR NOT only_key)
    JOIN pg_publication_tables t ON format('%%I.%%I', schemaname, tablename) IN (
        SELECT (pg_identify_object('pg_class'::regclass, above, 0)).identity FROM (SELECT id UNION SELECT pg_partition_ancestors(id)) tree (above))
    JOIN pg_publication p ON p.pubname = t.pubname AND (pubupdate OR pubdelete) AND p.pubname <> ALL (recorded)
    LEFT JOIN pg_publication_rel r ON (prpubid, prrelid) = (p.oid, id)
    WHERE NOT is_full AND columns = '{}'
        OR to_jsonb(r) ->> 'prattrs' IS NOT NULL AND (is_full OR NOT to_jsonb(t) -> 'attnames' @> to_jsonb(columns))
        OR NOT is_full AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = id AND attname <> ALL (columns)
            AND strpos(to_jsonb(r) ->> 'prqual', ':varattno ' || attnum || ' ') > 0)`, rows),
		"and with this change of replica identity it would make every UPDATE and DELETE fail"))
	step.Purpose = "stop at a publication that the oplog lacks, and that needs the replica identity"
}
