package state

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// Column is a column of a relation or of a query's result.
type Column struct {
	Name string
	Type
	Generated bool
}

// Type is a column's type. For a domain it is the base type, as a query's description gives it.
type Type struct {
	OID      uint32
	Modifier int32
	Category string // pg_type.typcategory
	SQL      string
}

// Columns are in the relation's order.
type Columns []Column

// Find returns the column of that name.
func (cs Columns) Find(name string) (Column, bool) {
	if i := slices.IndexFunc(cs, func(c Column) bool { return c.Name == name }); i >= 0 {
		return cs[i], true
	}
	return Column{}, false
}

// Names lists the columns' names.
func (cs Columns) Names() []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.Name
	}
	return names
}

// Stored leaves out the generated columns, which take no values.
func (cs Columns) Stored() Columns {
	return slices.DeleteFunc(slices.Clone(cs), func(c Column) bool { return c.Generated })
}

// Renamed returns a copy with these renames applied simultaneously.
func (cs Columns) Renamed(to map[string]string) Columns {
	cs = slices.Clone(cs)
	for i, c := range cs {
		cs[i].Name = cmp.Or(to[c.Name], c.Name)
	}
	return cs
}

// Placeholder is a query that has these columns, for other queries to be compiled against.
func (cs Columns) Placeholder() string {
	items := make([]string, len(cs))
	for i, c := range cs {
		items[i] = "NULL::" + c.SQL + " AS " + pgsql.Ident(c.Name)
	}
	return "SELECT " + strings.Join(items, ", ")
}

// List quotes names and joins them with commas, each after the prefix.
func List(prefix string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = prefix + pgsql.Ident(name)
	}
	return strings.Join(quoted, ", ")
}

// ColumnsOf reads the columns of each relation in one round trip.
func ColumnsOf(tx *Tx, relations ...model.Name) []Columns {
	names := make([]string, len(relations))
	for i, relation := range relations {
		names[i] = relation.SQL()
	}
	all := make([]Columns, len(relations))
	var i int
	var c Column
	tx.Scan([]any{&i, &c.Name, &c.OID, &c.Modifier, &c.Category, &c.SQL, &c.Generated}, func() { all[i] = append(all[i], c) }, `
		WITH RECURSIVE typed AS (
			SELECT wanted.i, a.attnum, a.attname, a.attgenerated, a.atttypid AS type, a.atttypmod AS modifier
			FROM unnest($1::text[]::regclass[]) WITH ORDINALITY wanted (relation, i)
			JOIN pg_attribute a ON a.attrelid = wanted.relation AND a.attnum > 0 AND NOT a.attisdropped
			UNION ALL
			SELECT i, attnum, attname, attgenerated, t.typbasetype, t.typtypmod
			FROM typed JOIN pg_type t ON t.oid = typed.type AND t.typtype = 'd')
		SELECT i - 1, attname, type, modifier, t.typcategory::text, format_type(type, modifier), attgenerated <> ''
		FROM typed JOIN pg_type t ON t.oid = typed.type AND t.typtype <> 'd' ORDER BY i, attnum`, names)
	return all
}
