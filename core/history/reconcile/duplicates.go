package reconcile

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/schema"
)

const constraintOrIndex = schema.AnyConstraint | schema.KindIndex

// droppedDuplicates lists where each side drops one of two equivalent constraints or indexes, and keeps the other, so that none is left.
func (j *judge) droppedDuplicates(order *Order, added int) (found []string) {
	c, theirs := order.DryRun.Catalog, j.editsAlone(added)
	for _, block := range order.blocks {
		if block == added {
			continue
		}
		ours := j.editsAlone(block)
		for _, a := range droppedAlone(ours, theirs) {
			likeIt := func(e *schema.Element) bool { return equivalent(a.before, e) }
			if c.Get(a.before.Parent) == nil || slices.ContainsFunc(c.Children(a.before.Parent, constraintOrIndex), likeIt) {
				continue
			}
			for _, b := range droppedAlone(theirs, ours) {
				if likeIt(b.before) {
					found = append(found, fmt.Sprintf("%s and %s each drop one of two that do the same, so none is left: leave one out with --drop",
						a.steps[len(a.steps)-1].op, b.steps[len(b.steps)-1].op))
				}
			}
		}
	}
	return found
}

// droppedAlone lists the constraints and indexes that one side drops and the other keeps.
func droppedAlone(side, other *edits) (found []*edit) {
	for _, id := range side.ids {
		e := side.byID[id]
		if e.before != nil && e.after == nil && e.before.Kind.Is(constraintOrIndex) && (other.byID[id] == nil || other.byID[id].after != nil) {
			found = append(found, e)
		}
	}
	return found
}

// equivalent reports whether two constraints or indexes make the same columns unique, or else differ only in name and comment.
func equivalent(a, b *schema.Element) bool {
	if columns := a.UniqueColumns(); columns != nil {
		return slices.Equal(slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(b.UniqueColumns())))
	}
	return !slices.ContainsFunc(schema.ChangedProperties(a, b), func(p string) bool { return p != "ID" && p != "Name" && p != "Comment" })
}
