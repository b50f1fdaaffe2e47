package reconcile

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// valueDifferences lists what the order of two sides' entries decides although both orders end in the same schema.
func valueDifferences(h *history.History, ours, theirs []int) (found []string) {
	for _, sides := range [][2][]int{{ours, theirs}, {theirs, ours}} {
		for _, i := range sides[0] {
			found = append(append(found, copiesOfRecoded(h, i, sides[1])...), textsOfRenamedValue(h, i, sides[1])...)
		}
		found = append(found, namesTaken(h, sides[0], sides[1])...)
	}
	return found
}

// copiesOfRecoded names the entries, among some, that copy a column to which entry i gives other values.
func copiesOfRecoded(h *history.History, i int, others []int) (found []string) {
	for _, column := range h.Entries[i].RecodedColumns() {
		for _, other := range others {
			ofColumn, copiesColumn := history.As[*ops.CopyColumn](&h.Entries[other])
			ofTable, copiesTable := history.As[*ops.CopyTable](&h.Entries[other])
			if copiesColumn && ofColumn.On == column.ID || copiesTable && ofTable.On == column.Parent {
				found = append(found, fmt.Sprintf("%s copies the values of %s from before or after %s", h.Title(other), h.Catalog.DescribeWithSchema(column), h.Title(i)))
			}
		}
	}
	return found
}

// textsOfRenamedValue names the entries, among some, that compare a column as text with the enum value that entry i renames.
func textsOfRenamedValue(h *history.History, i int, others []int) (found []string) {
	for _, rename := range h.Entries[i].Changes {
		value := rename.Before
		if value == nil || rename.After == nil || value.Kind != schema.KindEnumValue || value.Name == rename.After.Name {
			continue
		}
		addsText := func(c schema.Change) bool {
			return hasAsText(h.Catalog, c.After, value) && !hasAsText(h.Catalog, c.Before, value)
		}
		for _, other := range others {
			if slices.ContainsFunc(h.Entries[other].Changes, addsText) {
				found = append(found, fmt.Sprintf("%s has the text %s, which in neither order follows %s: revise it", h.Title(other), pgsql.Literal(value.Name), h.Title(i)))
			}
		}
	}
	return found
}

// hasAsText reports whether an element's SQL reads a column of an enum, and has one of its values in a string that is not bound to it.
func hasAsText(c *schema.Catalog, e, value *schema.Element) (has bool) {
	if e == nil {
		return false
	}
	isOfEnum := func(ref schema.Ref) bool {
		column := c.Last(ref.Target)
		return column != nil && column.Column() != nil && ops.Underlying(c, column.Column().Type).Element == value.Parent
	}
	e.Walk(&schema.Walker{SQL: func(sql *schema.SQL) {
		if !slices.ContainsFunc(sql.Refs, isOfEnum) {
			return
		}
		for t := range syntax.Scan(sql.Text) {
			isBound := func(ref schema.Ref) bool { return ref.At == t.At && ref.Len > 0 }
			has = has || t.Text == pgsql.Literal(value.Name) && !slices.ContainsFunc(sql.Refs, isBound)
		}
	}})
	return has
}

// valueDifferences compares the two sides of a step: the block that it adds, and those before it.
func (j *judge) valueDifferences(order *Order, added int) []string {
	var ours, theirs []int
	for i := order.First; i < len(order.DryRun.Entries); i++ {
		block, inFork := j.blockOf[order.DryRun.Entries[i].ID]
		switch {
		case inFork && block == added:
			theirs = append(theirs, i)
		case inFork && slices.Contains(order.blocks, block):
			ours = append(ours, i)
		}
	}
	return valueDifferences(order.DryRun.History, ours, theirs)
}
