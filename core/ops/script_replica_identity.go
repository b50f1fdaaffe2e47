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
		identity.Columns = indexBehind(index).Index().Keys.PlainColumns()
	}
	return identity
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
