package data

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// family finds the keys and triggers that apply to a table's rows, including those that a partition inherits.
type family struct{ ddl.Writer }

// lineage returns a table and the partitioned tables above it.
func (f family) lineage(id schema.ID) (tables []schema.ID) {
	for e := f.Get(id); e != nil && e.Kind == schema.KindTable; e = f.Get(e.Table().PartitionOf) {
		tables = append(tables, e.ID)
	}
	return tables
}

// root returns the topmost partitioned table above a table, or the table itself.
func (f family) root(id schema.ID) schema.ID {
	if tables := f.lineage(id); len(tables) > 0 {
		return tables[len(tables)-1]
	}
	return id
}

// inForce returns the foreign keys or triggers that hold for a table's rows.
func (f family) inForce(table schema.ID, kinds schema.Kind) (found []*schema.Element) {
	for _, id := range f.lineage(table) {
		found = append(found, f.Children(id, kinds)...)
	}
	return found
}

func (f family) parents(table schema.ID) (roots []schema.ID) {
	for _, key := range f.inForce(table, schema.KindForeignKey) {
		roots = append(roots, f.root(key.ForeignKey().Table))
	}
	return roots
}

// triggers returns those that fire when rows are inserted.
func (f family) triggers(table schema.ID) []*schema.Element {
	return slices.DeleteFunc(f.inForce(table, schema.KindTrigger), func(e *schema.Element) bool {
		return e.Trigger().Firing == "disabled" || e.Trigger().Firing == "replica" || !slices.Contains(e.Trigger().Events, "insert")
	})
}

func (f family) refersToItself(table schema.ID) bool {
	return slices.Contains(f.parents(table), f.root(table))
}

// isReferenced reports whether a foreign key points at a table, or at one below it.
func (f family) isReferenced(table schema.ID) bool {
	return slices.ContainsFunc(f.Dependents(table, schema.KindForeignKey), func(key *schema.Element) bool { return key.ForeignKey().Table == table }) ||
		slices.ContainsFunc(f.ChildTables(table), func(child *schema.Element) bool { return f.isReferenced(child.ID) })
}
