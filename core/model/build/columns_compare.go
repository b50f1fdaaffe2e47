package build

import "slices"

// unchanged reports whether the query selects a column as it did before.
func (c *columnMatch) unchanged(name string) bool {
	before, known := c.before[name]
	return known && !before.Gone && c.selected(name) && before.Lineage == c.now[name].Lineage
}

// continues is like unchanged, but also holds where the column now passes through other models.
func (c *columnMatch) continues(name string) bool {
	return c.unchanged(name) || !c.before[name].Gone && c.computedAlike(name, name)
}

// sameExpression reports whether to has the expression that from had, through whichever models.
func (c *columnMatch) sameExpression(from, to string) bool {
	return c.before[from].Lineage == c.now[to].Lineage || c.computedAlike(from, to)
}

// computedAlike reports whether to is computed as from was, from the same rows of the same source table.
// Unlike a lineage, that holds when a staging model is added or inlined.
func (c *columnMatch) computedAlike(from, to string) bool {
	before, now := c.before[from], c.now[to]
	return before.Origin != "" && before.Origin == now.Origin && slices.Equal(before.RowSets, now.RowSets) && c.sameFormula(from, to)
}

// sameFormula is weaker than computedAlike: it also holds for the two sides of a self-join, and where the text does not name the table.
func (c *columnMatch) sameFormula(from, to string) bool {
	before, now := c.before[from], c.now[to]
	if before.Formula == "" || before.Type != now.Type || before.Origin != "" && now.Origin != "" && before.Origin != now.Origin {
		return false
	}
	return before.Formula == c.formerFormula(to)
}

// formerFormula is a selected column's formula under the names that the source's columns had at the last build.
func (c *columnMatch) formerFormula(name string) string {
	if former := c.step.former; former != nil {
		return c.traced(former.Columns, slices.Index(c.queryColumns.Names(), name)).Formula
	}
	return c.now[name].Formula
}

// rowsReplaced reports whether to is read through another join than from was, or aggregated over other rows.
// The same expression then gives other values.
func (c *columnMatch) rowsReplaced(from, to string) bool {
	before, now := c.before[from].RowSets, c.now[to].RowSets
	return len(without(before, now)) > 0 && len(without(now, before)) > 0
}

// onlyConstantAlike reports whether to is a constant while from has stored values of an earlier expression.
// A retired column and a planned one may both be NULL or 0, so that is no evidence of a rename.
func (c *columnMatch) onlyConstantAlike(from, to string) bool {
	return c.before[from].Edited && c.traced(c.step.model.Columns(), slices.Index(c.queryColumns.Names(), to)).Constant
}
