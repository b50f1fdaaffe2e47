package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Element returns the DDL of one element with its parts. For a part, it is the DDL of its parent.
func Element(c *schema.Catalog, e *schema.Element) string {
	for parent := c.Get(e.Parent); parent != nil && parent.Kind != schema.KindSchema; parent = c.Get(e.Parent) {
		e = parent
	}
	elements := []*schema.Element{e}
	if e.Kind != schema.KindSchema {
		elements = slices.AppendSeq(elements, c.Tree(e.ID))
	}
	for _, column := range c.Columns(e.ID) {
		elements = append(elements, c.Dependents(column.ID, schema.KindSequence)...)
	}
	var out strings.Builder
	for _, unit := range (ddl.Writer{Catalog: c}).Plan(ddl.Request{Elements: elements}) {
		for _, sql := range unit.Create {
			out.WriteString(string(sql) + ";\n")
		}
	}
	return out.String()
}
