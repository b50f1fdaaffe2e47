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

// followDeclared takes the entries in order, as a history of names. Where a new name is still taken
// and a later entry frees it, they are read as happening at once, which allows a swap.
func (c *columnMatch) followDeclared() {
	holders, waiting := map[string]string{}, map[string]string{} // the table's column that has each name
	for _, name := range c.step.have.Names() {
		holders[name] = name
	}
	final, pending := map[string]string{}, c.pendingRenames()
	for i, r := range pending {
		column, found := holders[r.From]
		if !found {
			if holders[r.To] == "" {
				c.unclear = append(c.unclear, r)
			}
			continue
		}
		delete(holders, r.From)
		final[column] = r.To
		freed := slices.ContainsFunc(pending[i+1:], func(later model.Renaming) bool { return later.From == r.To })
		if holders[r.To] != "" && freed && c.selected(r.To) {
			waiting[r.To] = column
		} else if holders[r.To] == "" || !freed {
			holders[r.To] = column
		}
		if waiting[r.From] != "" && !slices.ContainsFunc(pending[i+1:], func(later model.Renaming) bool { return later.From == r.From }) {
			holders[r.From] = waiting[r.From]
		}
	}
	for _, from := range slices.Sorted(maps.Keys(final)) {
		switch to := final[from]; {
		case from == to:
		case !c.selected(to):
			c.unclear = append(c.unclear, model.Renaming{From: from, To: to})
		case c.unchanged(from) && c.stored(to) && !c.wentEarlier(to): // both go on as they were
		case c.unchanged(from):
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
	case !c.continued(to) && (!c.stored(to) || c.renamed[to] != ""):
		column, _ := c.step.have.Find(from)
		r.sources, r.adds = []string{from}, &state.Column{Name: to, Type: column.Type}
	case !known || before.Gone || c.unchanged(to) || c.continued(to):
	case before.Lineage == c.before[to].Lineage:
		r.sources = []string{from, to}
	default: // it holds something else
		r.sources = []string{from}
	}
	c.refills = append(c.refills, r)
}

// emptyReusedColumns is for a refill that stands for a rename, while the query gives the old name to
// another expression. The values that have moved must not stay under that name too.
func (c *columnMatch) emptyReusedColumns() {
	for i, r := range c.refills {
		before, known := c.before[r.from]
		if !known || !c.selected(r.from) || before.Lineage == c.now[r.from].Lineage {
			continue
		}
		c.refills[i].empties = !c.continued(r.from)
		for j, next := range c.refills {
			if next.to == r.from && c.formerName(r.from) == "" {
				c.refills[j].sources = without(slices.Clone(next.sources), []string{r.from})
			}
		}
	}
}
