package build

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/move"
)

// columnMatch says which column of a relation each column of its query continues.
type columnMatch struct {
	plan *Plan
	step *Step
	want built.Columns
	// before and now describe the columns of the last build and of this one, by name.
	before, now map[string]built.RecordedColumn

	// renamed and discovery go by a column's old name.
	renamed, discovery map[string]string
	refills            []refill
	// unclear are the entries of renamed_columns that could not be followed, and ambiguous the columns that several could continue.
	unclear   []model.Renaming
	ambiguous []string
}

// refill is a rename that cannot be made in place, since both columns are to stay or both are there.
type refill struct {
	from, to, discovery string
	// sources are the columns whose first value that is not NULL goes into to.
	sources []string
	// adds is the column to, if the table lacks it.
	adds *built.Column
}

func (p *Plan) matchColumns(step *Step, described built.Description) *columnMatch {
	c := &columnMatch{plan: p, step: step, want: described.Columns, renamed: map[string]string{}, discovery: map[string]string{},
		before: map[string]built.RecordedColumn{}, now: map[string]built.RecordedColumn{}}
	traced := step.model.Columns()
	for i, column := range c.want {
		t := traced.Column(column.Name)
		if !slices.Contains(traced.Names(), column.Name) && traced.Complete() && len(traced.Known) == len(c.want) {
			t = traced.Known[i] // the server has named it
		}
		recorded := built.RecordedColumn{Name: column.Name, Type: column.SQL, Lineage: t.Lineage, Expression: t.Expression, Repeats: t.Repeats}
		if table, attribute := described.Source(i); table != 0 && !p.relations[table] {
			recorded.Source = fmt.Sprint(table, ".", attribute)
		}
		c.now[column.Name] = recorded
	}
	if prior := step.lineage.Prior; prior != nil {
		for _, column := range prior.Columns {
			c.before[column.Name] = column
		}
	}
	if !step.lineage.Fresh && step.have != nil {
		c.followDeclared()
		c.discover()
		c.resolveCollisions()
	}
	return c
}

func (c *columnMatch) selected(name string) bool {
	_, ok := c.now[name]
	return ok
}

func (c *columnMatch) stored(name string) bool {
	_, ok := c.step.have.Find(name)
	return ok
}

// unchanged reports whether the query selects a column as it did before.
func (c *columnMatch) unchanged(name string) bool {
	before, known := c.before[name]
	return known && !before.Gone && c.selected(name) && before.Lineage == c.now[name].Lineage
}

// wentEarlier reports whether the last build is known not to have selected a column.
func (c *columnMatch) wentEarlier(name string) bool {
	before, known := c.before[name]
	return before.Gone || !known && len(c.before) > 0
}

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
		r.sources, r.adds = []string{from}, &built.Column{Name: to, Type: column.Type}
	case !known || before.Gone || c.unchanged(to) || c.continued(to):
	case before.Lineage == c.before[to].Lineage:
		r.sources = []string{from, to}
	default: // it holds something else
		r.sources = []string{from}
	}
	c.refills = append(c.refills, r)
}

// continued reports whether a rename or a refill gives a column its history.
func (c *columnMatch) continued(name string) bool {
	return c.formerName(name) != "" || slices.ContainsFunc(c.refills, func(r refill) bool { return r.to == name })
}

func (c *columnMatch) formerName(name string) string {
	for from, to := range c.renamed {
		if to == name {
			return from
		}
	}
	return ""
}

// predecessor describes the column of the last build that a column continues.
func (c *columnMatch) predecessor(name string) built.RecordedColumn {
	if from := c.formerName(name); from != "" || c.renamed[name] != "" {
		return c.before[from]
	}
	return c.before[name]
}

// keepsSelectList reports whether the query selects the same expressions in the same order, each into the column that had it.
func (c *columnMatch) keepsSelectList() bool {
	before := slices.DeleteFunc(slices.Clone(c.step.lineage.Prior.Columns), func(column built.RecordedColumn) bool { return column.Gone })
	return slices.EqualFunc(before, c.want, func(old built.RecordedColumn, w built.Column) bool {
		refilled := slices.ContainsFunc(c.refills, func(r refill) bool { return r.from == old.Name && r.to == w.Name })
		return old.Lineage == c.now[w.Name].Lineage && (refilled || c.predecessor(w.Name).Name == old.Name)
	})
}

func (c *columnMatch) earlierType(name string) string { return c.predecessor(name).Type }

func (c *columnMatch) changes() (changes []built.ColumnChange) {
	for _, column := range c.step.have {
		if to := c.renamed[column.Name]; to != "" {
			changes = append(changes, built.ColumnChange{Change: built.Renamed, Column: to, From: column.Name, Discovery: c.discovery[column.Name]})
		}
	}
	return changes
}

// recorded describes the query's columns, and those of the relation that it no longer selects.
func (c *columnMatch) recorded(relation built.Columns) (columns []built.RecordedColumn) {
	for _, name := range c.want.Names() {
		column := c.now[name]
		former := append(slices.Clone(c.predecessor(name).FormerNames), c.formerName(name))
		for _, r := range c.step.model.RenamedColumns {
			if r.To == name {
				former = append(former, r.From)
			}
		}
		slices.Sort(former)
		column.FormerNames = without(slices.Compact(former), []string{"", name})
		column.Redefined = c.step.goesOn() && c.redefined(name)
		columns = append(columns, column)
	}
	for _, name := range relation.Names() {
		if column, known := c.before[name]; known && !c.selected(name) {
			column.Gone = true
			columns = append(columns, column)
		}
	}
	return columns
}

// redefined reports whether any stored row may have a column from another expression or type than the query's.
func (c *columnMatch) redefined(name string) bool {
	prior, before := c.step.lineage.Prior, c.predecessor(name)
	if prior != nil && prior.Columns == nil {
		return !c.stored(cmp.Or(c.formerName(name), name)) || c.step.changed() || prior.Version == "" || prior.Unsettled.Until != ""
	}
	return before.Redefined || before.Gone || before.Lineage != c.now[name].Lineage || before.Type != c.now[name].Type
}

// steady lists the columns that every stored row has as the query gives them: plain ones, never
// redefined, of the same source row as the cursor. Where such a column differs, the rows do.
func (c *columnMatch) steady() []string {
	traced := c.step.model.Columns()
	cursor := traced.Column(c.step.model.Cursor)
	return slices.DeleteFunc(c.want.Names(), func(name string) bool {
		column := traced.Column(name)
		return c.redefined(name) || column.Computed || column.Table == "" || column.Table != cursor.Table
	})
}

// refusal is for a table with history: it stops a build that would most likely strand or mix a column's values.
func (c *columnMatch) refusal(resume bool) *diag.Refusal {
	m := c.step.model
	gone, arrived := c.gone(false), c.arrived()
	for _, r := range c.unclear {
		if len(gone) > 0 && len(arrived) > 0 && (slices.Contains(gone, r.From) || slices.Contains(arrived, r.To)) {
			return diag.Refuse(ColumnUnclear, "renamed_columns has %s %s, but the table of %s loses %s and its query adds %s",
				r.From, r.To, m.Name, strings.Join(gone, ", "), strings.Join(arrived, ", ")).
				At(m.Place("renamed_columns")).WithHint("correct that entry, or remove it if no column is renamed")
		}
	}
	for _, r := range c.refills {
		from, _ := c.step.have.Find(r.from)
		if to, ok := c.step.have.Renamed(c.renamed).Find(r.to); ok && !sameFamily(from.Type, to.Type) {
			return diag.Refuse(ColumnUnclear, "%s cannot take the values of %s, since %s already has such a column, of the type %s", r.to, r.from, c.step.Relation, to.SQL).
				At(m.Place("renamed_columns")).WithHint("choose another name, or rename the table's old column %s by hand", r.to)
		}
	}
	for from, to := range c.shifted() {
		if c.takesExpressionOf(from, to) && !resume {
			return diag.Refuse(ColumnUnclear, "%s and %s of %s have swapped their expressions, so each would go on with the other's values", from, to, m.Name).
				At(m.Place("renamed_columns")).WithHint("if they swap names, add renamed_columns [%s %s, %[2]s %[1]s]; if the old rows are to stay as they are, build with --resume %[3]s", from, to, m.Name)
		}
	}
	return nil
}

// doubts are the renames that there may be, and that are not made.
func (c *columnMatch) doubts() (warnings []diag.Advisory) {
	m := c.step.model
	warn := func(code diag.Code, from, to string) {
		warning := diag.Warn(code, "%s of %s may be %s renamed, but takes none of its values", to, m.Name, from).
			WithHint("if it is, add renamed_columns [%s %s]", from, to)
		warning.Place = m.Place("renamed_columns")
		warnings = append(warnings, warning)
	}
	for _, from := range c.gone(false) {
		old, _ := c.step.have.Find(from)
		alike := slices.DeleteFunc(c.arrived(), func(name string) bool {
			column, _ := c.want.Find(name)
			return !sameFamily(old.Type, column.Type)
		})
		if len(alike) > 0 && slices.Contains(c.ambiguous, from) {
			warn(move.Ambiguous, from, alike[0])
		} else if len(alike) > 0 {
			warn(ColumnUnclear, from, alike[0])
		}
	}
	for from, to := range c.shifted() {
		warn(ColumnUnclear, from, to)
	}
	return warnings
}

func sameFamily(a, b built.Type) bool {
	return a.OID == b.OID || a.Category == b.Category && slices.Contains([]string{built.Numbers, built.Times, built.Strings}, a.Category)
}
