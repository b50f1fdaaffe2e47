package ops

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// RowIdentity is what logical replication records of a table's old rows.
type RowIdentity struct {
	Table schema.ID
	// Kind is as in schema.Table, and Columns are those of the key or index that it stands for, if any.
	Kind    string
	Columns []schema.ID
	// Adapted names the publications that the script itself goes on to fit to this identity.
	Adapted []string
}

// RowIdentityOf returns a table's replica identity. PostgreSQL does not use a deferrable key as one.
func RowIdentityOf(c *schema.Catalog, table *schema.Element) RowIdentity {
	identity := RowIdentity{Table: table.ID, Kind: table.Table().ReplicaIdentity}
	if key := c.PrimaryKey(table.ID); key != nil && identity.Kind == "" && !key.Deferral().Deferrable {
		identity.Columns = key.Key().Columns
	} else if index := c.Get(table.Table().ReplicaIndex); index != nil {
		identity.Columns = plainColumns(index)
	}
	return identity
}

// plainColumns returns the columns of a key or an index, or nil if it has an expression.
func plainColumns(e *schema.Element) []schema.ID {
	if key := e.Key(); key != nil {
		return key.Columns
	}
	return e.Index().Keys.PlainColumns()
}

// IsNone reports whether nothing identifies the table's rows.
func (r RowIdentity) IsNone() bool { return r.Kind != "full" && len(r.Columns) == 0 }

// Adapts reports whether a publication of the table changes for the sake of this identity: it no longer publishes the table's
// updates and deletes, or has another column list or row filter for it. now is nil if the publication is dropped.
func (r RowIdentity) Adapts(end *schema.Catalog, old, now *schema.Element) bool {
	if now == nil {
		return true
	}
	was, is := pgsql.ReadPublication(old), pgsql.ReadPublication(now)
	actions := strings.ToLower(cmp.Or(is.Options["publish"], "update"))
	if !publishes(end, is, end.Get(r.Table)) || !strings.Contains(actions, "update") && !strings.Contains(actions, "delete") {
		return true
	}
	from, to := memberAt(was.Members, r.Table), memberAt(is.Members, r.Table)
	if r.IsNone() || from < 0 {
		return false
	}
	return to < 0 || was.Members[from].Columns.Text != is.Members[to].Columns.Text || was.Members[from].Where.Text != is.Members[to].Where.Text
}

// Publishes reports whether a publication has a table.
func Publishes(c *schema.Catalog, publication, table *schema.Element) bool {
	return publishes(c, pgsql.ReadPublication(publication), table)
}

// publishes reports whether a publication has a table, its schema, or a table above it.
func publishes(c *schema.Catalog, p pgsql.Publication, table *schema.Element) bool {
	return p.AllTables ||
		slices.ContainsFunc(p.Members, func(m pgsql.PublicationMember) bool { return m.ID == table.ID || m.ID == table.Parent }) ||
		slices.ContainsFunc(table.Table().Parents(), func(id schema.ID) bool { return publishes(c, p, c.Get(id)) })
}

// stopAtPublishers stops the script at a publication, recorded or not, that a table's next replica identity does not
// suit. PostgreSQL accepts the change, and then refuses the table's every UPDATE and DELETE.
func (w *Script) stopAtPublishers(identities []RowIdentity) {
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
		return w.F("(%v, %v, %v, ARRAY[%v]::name[], ARRAY[%v]::name[])", w.regclass(next.Table), onlyKey, next.Kind == "full", columns, ddl.List(next.Adapted, ddl.Literal))
	})
	step := w.step(nil, stopIfAny(w.F(`SELECT string_agg(DISTINCT format('publication %%I of %%s', p.pubname, id), ', ') INTO lacking
    FROM (VALUES %v) identities (id, only_key, is_full, columns, adapted)
    JOIN pg_class c ON c.oid = id AND (relreplident = 'd' OR NOT only_key)
    JOIN pg_publication_tables t ON format('%%I.%%I', schemaname, tablename) IN (
        SELECT (pg_identify_object('pg_class'::regclass, above, 0)).identity FROM (SELECT id UNION SELECT pg_partition_ancestors(id)) tree (above))
    JOIN pg_publication p ON p.pubname = t.pubname AND (pubupdate OR pubdelete) AND p.pubname <> ALL (adapted)
    LEFT JOIN pg_publication_rel r ON (prpubid, prrelid) = (p.oid, id)
    WHERE NOT is_full AND columns = '{}'
        OR to_jsonb(r) ->> 'prattrs' IS NOT NULL AND (is_full OR NOT to_jsonb(t) -> 'attnames' @> to_jsonb(columns))
        OR NOT is_full AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = id AND attname <> ALL (columns)
            AND strpos(to_jsonb(r) ->> 'prqual', ':varattno ' || attnum || ' ') > 0)`, rows),
		"this change of replica identity would make every UPDATE and DELETE fail",
		"In the same migration, give the table a replica identity that the publication can use (SetReplicaIdentity, AddPrimaryKey), or take it out of the publication."))
	step.Purpose = "stop at a publication that needs the replica identity"
}

// LeafPartitions returns the partitions that hold a partitioned table's rows, at any depth.
func LeafPartitions(c *schema.Catalog, table schema.ID) (leaves []*schema.Element) {
	for _, e := range c.Partitions(table) {
		if e.IsPartitioned() {
			leaves = append(leaves, LeafPartitions(c, e.ID)...)
		} else {
			leaves = append(leaves, e)
		}
	}
	return leaves
}

// StopAtKeylessPartition returns the step that goes before a partition with no replica identity joins a table. It stops the script
// if a publication, recorded or not, has the table's updates or deletes, and those work so far. adapted is as in RowIdentity.
func StopAtKeylessPartition(c *schema.Catalog, parent schema.ID, partition *schema.Element, adapted []string) []Step {
	w := newScript(c)
	var schemas []ddl.Text
	if home := c.Get(partition.Parent); home != nil {
		schemas = append(schemas, ddl.Literal(home.Name))
	}
	// A table that is being attached may have got an identity by hand.
	var unlessIdentified ddl.Text
	const identified = "(relreplident = 'f' OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND (indisreplident OR indisprimary AND indimmediate AND relreplident = 'd')))"
	if c.Get(partition.ID) != nil {
		unlessIdentified = w.F("\n        AND NOT EXISTS (SELECT FROM pg_class c WHERE oid = %v AND %v)", w.regclass(partition.ID), ddl.Text(identified))
	}
	w.step(nil, stopIfAny(w.F(`SELECT string_agg(format('publication %%I of %%s', pubname, %[1]v), ', ') INTO lacking FROM pg_publication p
    WHERE (pubupdate OR pubdelete) AND pubname <> ALL (ARRAY[%[2]v]::name[])
        AND (puballtables OR EXISTS (SELECT FROM %[3]v WHERE pub = p.oid AND (class, id) IN (
            SELECT tableoid, oid FROM pg_namespace WHERE nspname = ANY (ARRAY[%[4]v]::name[])
            UNION ALL SELECT * FROM (SELECT unnest(ARRAY[tableoid, 'pg_namespace'::regclass::oid]), unnest(ARRAY[oid, relnamespace])
                FROM pg_class WHERE oid IN (SELECT pg_partition_ancestors(%[1]v))) above)))
        AND EXISTS (SELECT FROM pg_partition_tree(pg_partition_root(%[1]v)) JOIN pg_class c ON c.oid = relid WHERE %[5]v)%[6]v`,
		w.regclass(parent), ddl.List(adapted, ddl.Literal), publicationMembers, commas(schemas), ddl.Text(identified), unlessIdentified),
		"the partition "+strings.ReplaceAll(partition.Name, "%", "%%")+" would have no replica identity, so every UPDATE and DELETE that reaches it would fail",
		"PostgreSQL does not hand a replica identity down. In the same migration, give the partition its own with SetReplicaIdentity.")).
		Purpose = "stop at a publication that needs the partition to have a replica identity"
	return w.finish()
}
