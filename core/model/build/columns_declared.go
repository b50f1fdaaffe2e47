package build

import (
	"maps"
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// pendingRenames are the entries of renamed_columns that no build has seen, and those whose rename has since been undone.
func (c *columnMatch) pendingRenames() (pending []model.Renaming) {
	var seen []model.Renaming
	if prior := c.step.lineage.Prior; prior != nil {
		seen = slices.Clone(prior.Renames)
	}
	var undone []model.Renaming
	for _, r := range c.step.model.RenamedColumns {
		i := slices.Index(seen, r)
		if i < 0 {
			pending = append(pending, r)
			continue
		}
		seen = slices.Delete(seen, i, i+1)
		if c.stored(r.From) && !c.selected(r.From) && c.selected(r.To) && !c.stored(r.To) {
			undone = append(undone, r)
		}
	}
	return append(pending, undone...)
}

// followDeclared applies the entries of renamed_columns in order. Where a new name is still taken
// and a later entry frees it, the two count as simultaneous, which allows a swap.
func (c *columnMatch) followDeclared() {
	columnNamed, waiting := map[string]string{}, map[string]string{} // the table's column that has each name
	for _, name := range c.step.storedColumns.Names() {
		columnNamed[name] = name
	}
	final, pending := map[string]string{}, c.pendingRenames()
	for i, r := range pending {
		column, found := columnNamed[r.From]
		if !found {
			if columnNamed[r.To] == "" {
				c.unclear = append(c.unclear, r)
			}
			continue
		}
		delete(columnNamed, r.From)
		final[column] = r.To
		freed := slices.ContainsFunc(pending[i+1:], func(later model.Renaming) bool { return later.From == r.To })
		if columnNamed[r.To] != "" && freed && c.selected(r.To) {
			waiting[r.To] = column
		} else if columnNamed[r.To] == "" || !freed {
			columnNamed[r.To] = column
		}
		if waiting[r.From] != "" && !slices.ContainsFunc(pending[i+1:], func(later model.Renaming) bool { return later.From == r.From }) {
			columnNamed[r.From] = waiting[r.From]
		}
	}
	for _, from := range slices.Sorted(maps.Keys(final)) {
		to := final[from]
		switch {
		case from == to:
		case !c.selected(to):
			c.unclear = append(c.unclear, model.Renaming{From: from, To: to})
		case c.continues(from) && c.stored(to) && !c.removedEarlier(to): // both go on as they were
		case c.continues(from):
			c.refill(from, to, move.Manual)
		default:
			c.renamed[from], c.discovery[from] = to, move.Manual
		}
	}
}

// resolveCollisions turns a rename to a name that the table keeps into a refill.
func (c *columnMatch) resolveCollisions() {
	for again := true; again; {
		again = false
		for _, from := range slices.Sorted(maps.Keys(c.renamed)) {
			to := c.renamed[from]
			rival := slices.ContainsFunc(slices.Collect(maps.Keys(c.renamed)), func(other string) bool { return other < from && c.renamed[other] == to })
			if rival || c.stored(to) && c.renamed[to] == "" {
				delete(c.renamed, from)
				c.refill(from, to, c.discovery[from])
				again = true
			}
		}
	}
}

func (c *columnMatch) refill(from, to, discovery string) {
	r := refill{from: from, to: to, discovery: discovery, sources: []string{to, from}}
	before, known := c.before[from]
	switch {
	case !c.inheritsValues(to) && (!c.stored(to) || c.renamed[to] != ""):
		column, _ := c.step.storedColumns.Find(from)
		r.sources, r.adds = []string{from}, &state.Column{Name: to, Type: column.Type}
	case !known || before.Gone || c.continues(to) || c.inheritsValues(to):
	case before.Lineage == c.before[to].Lineage:
		r.sources = []string{from, to}
	default: // it holds something else
		r.sources = []string{from}
	}
	c.refills = append(c.refills, r)
}

// emptyReusedColumns clears a refill's source column where the query now uses that name for another
// expression. Otherwise the old values would be in both columns.
func (c *columnMatch) emptyReusedColumns() {
	for i, r := range c.refills {
		_, known := c.before[r.from]
		if !known || !c.selected(r.from) || c.sameExpression(r.from, r.from) {
			continue
		}
		c.refills[i].empties = !c.inheritsValues(r.from)
		for j, next := range c.refills {
			if next.to == r.from && c.formerName(r.from) == "" {
				c.refills[j].sources = without(slices.Clone(next.sources), []string{r.from})
			}
		}
	}
}
