package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// typedTablesWith returns the tables that have a column because it is an attribute of their type.
func typedTablesWith(c *schema.Catalog, e *schema.Element) []*schema.Element {
	if e.Kind != schema.KindColumn || c.Last(e.Parent).Kind != schema.KindComposite {
		return nil
	}
	return slices.DeleteFunc(c.Dependents(e.Parent, schema.KindVerbatim), func(table *schema.Element) bool { return !table.IsTypedTable() })
}

// inTypedTables extends a step that changes an attribute to the tables of its type. CASCADE has no other effect on
// these statements.
func (w *Script) inTypedTables(e *schema.Element, step *Step) *Step {
	for i, table := range typedTablesWith(w.Catalog, e) {
		if i == 0 {
			step.SQL, step.Table, step.Lock = step.SQL+" CASCADE", table.ID, AccessExclusive
		}
		step.alsoLocking(table.ID, AccessExclusive)
	}
	return step
}

// notNamedByTypedTable refuses to rename or drop an attribute that SQL names as a typed table's column, since no binding records that.
func (tx *Tx) notNamedByTypedTable(e *schema.Element) error {
	for _, table := range typedTablesWith(tx.Catalog, e) {
		for _, user := range append(tx.Dependents(table.ID, schema.AnyKind), table) {
			names := false
			user.Walk(&schema.Walker{SQL: func(sql *schema.SQL) { names = names || pgsql.HasWord(sql.Text, e.Name) }})
			if names {
				return violation(RuleFollows, user.ID, "%s cannot follow: it names %s as a column of a typed table", tx.Describe(user), e.Name)
			}
		}
	}
	return nil
}
