package history

import (
	"regexp"
	"strings"

	"example.com/retrofit/core/schema"
)

// Raw scripts and routines' bodies have no bindings, so what they may use is judged by the names in them.

// Mentions looks in strings too, where a block or dynamic SQL has its names.
func Mentions(sql, name string) bool {
	return name != "" && strings.Contains(strings.ToLower(sql), strings.ToLower(name)) &&
		regexp.MustCompile(`(?i)(^|[^\pL\pN_])`+regexp.QuoteMeta(name)+`($|[^\pL\pN_])`).MatchString(sql)
}

// NamedIn returns the tables, views and routines whose names some SQL has.
func NamedIn(c *schema.Catalog, sql string) (found []*schema.Element) {
	for _, home := range c.Children(0, schema.KindSchema) {
		for _, e := range c.Children(home.ID, schema.KindTable|schema.AnyView|schema.AnyRoutine) {
			if Mentions(sql, e.Name) {
				found = append(found, e)
			}
		}
	}
	return found
}

// ColumnsNamedIn returns the columns of a table that some SQL may use.
func ColumnsNamedIn(c *schema.Catalog, sql string, table schema.ID) (found []schema.ID) {
	for _, column := range c.Columns(table) {
		if strings.Contains(sql, "*") || Mentions(sql, column.Name) {
			found = append(found, column.ID)
		}
	}
	return found
}
