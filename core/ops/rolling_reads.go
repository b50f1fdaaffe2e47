package ops

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// readBeyondRow lists the tables and their columns that an expression on a table's row reads in subqueries, views and routines.
// Where a subquery selects from that table itself, every column that the expression names counts.
func readBeyondRow(c *schema.Catalog, table schema.ID, expr schema.SQL) (read []*schema.Element) {
	seen := map[schema.ID]bool{}
	var visit func(id schema.ID)
	visit = func(id schema.ID) {
		e := c.Get(id)
		if e == nil || seen[id] {
			return
		}
		seen[id] = true
		var used []schema.ID
		switch {
		case e.Kind == schema.KindTable, e.Kind == schema.KindColumn && c.Get(e.Parent).Kind == schema.KindTable:
			read = append(read, e)
		case e.Routine() != nil:
			used = usedInBody(c, e)
		case e.Kind.Is(schema.KindView | schema.KindMaterializedView):
			used = e.Uses()
		}
		for _, id := range used {
			visit(id)
		}
	}
	named := refTargets(expr)
	joinsItself := hasSubquery(expr) && slices.Contains(named, table)
	for _, id := range named {
		if e := c.Get(id); e != nil && (joinsItself || e.ID != table && e.Parent != table) {
			visit(e.ID)
		}
	}
	return read
}
