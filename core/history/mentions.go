package history

import (
	"regexp"
	"slices"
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

// SourcesThroughBodies is Sources that also looks into routines whose bodies are strings.
func SourcesThroughBodies(c *schema.Catalog, ids []schema.ID) []schema.ID {
	found := Sources(c, ids)
	for i := 0; i < len(found); i++ {
		routine := c.Last(found[i]).Routine()
		if routine == nil || routine.Body == "" {
			continue
		}
		var named []schema.ID
		for _, e := range NamedIn(c, routine.Body) {
			named = append(named, e.ID)
			if e.Kind == schema.KindTable {
				named = append(named, ColumnsNamedIn(c, routine.Body, e.ID)...)
			}
		}
		found = append(found, slices.DeleteFunc(Sources(c, named), func(id schema.ID) bool { return slices.Contains(found, id) })...)
	}
	return found
}
