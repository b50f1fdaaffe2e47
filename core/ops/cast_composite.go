package ops

import (
	"slices"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/schema"
)

// attributesOf returns the names of a composite type's attributes, and none for any other type.
func attributesOf(c *schema.Catalog, t schema.Type) []string {
	return c.Names(schema.IDs(c.Columns(underlying(c, t).Element)))
}

// reshuffles reports whether two composite types have an attribute in common and not the same list of them.
// A cast through text goes by position, and would give one attribute another's value.
func reshuffles(c *schema.Catalog, from, to schema.Type) bool {
	old, now := attributesOf(c, from), attributesOf(c, to)
	return !slices.Equal(old, now) && slices.ContainsFunc(old, func(name string) bool { return slices.Contains(now, name) })
}

// attributesByName is a column's value in another composite type, each attribute taking that of its name.
func (w *Script) attributesByName(column *schema.Element, to schema.Type) ddl.Text {
	old := attributesOf(w.Catalog, column.Column().Type)
	values := ddl.List(attributesOf(w.Catalog, to), func(name string) ddl.Text {
		if slices.Contains(old, name) {
			return w.F("(%v).%v", column, name)
		}
		return "NULL"
	})
	return w.F("CASE WHEN num_nonnulls(%v) = 1 THEN ROW(%v)::text::%v END", column, values, to)
}
