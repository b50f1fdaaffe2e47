package history

import (
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Raw scripts and routines' bodies have no bindings, so what they may use is judged by the names in them.

// NamedIn returns the tables, views and routines whose names some SQL has.
func NamedIn(c *schema.Catalog, sql string) (found []*schema.Element) {
	for _, home := range c.Children(0, schema.KindSchema) {
		for _, e := range c.Children(home.ID, schema.KindTable|schema.AnyView|schema.AnyRoutine) {
			if pgsql.HasWord(sql, e.Name) {
				found = append(found, e)
			}
		}
	}
	return found
}

// ColumnsNamedIn returns the columns of a table that some SQL may use.
func ColumnsNamedIn(c *schema.Catalog, sql string, table schema.ID) (found []schema.ID) {
	usesAll := strings.Contains(sql, "*") || syntax.Tokenize(sql).UsesWholeRow(c.Last(table).Name)
	for _, column := range c.Columns(table) {
		if usesAll || pgsql.HasWord(sql, column.Name) {
			found = append(found, column.ID)
		}
	}
	return found
}
