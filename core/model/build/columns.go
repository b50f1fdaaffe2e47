package build

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// columnMatch pairs the query's columns with the relation's, so that a renamed column keeps its values.
type columnMatch struct {
	plan         *Plan
	step         *Step
	queryColumns state.Columns
	// before and now describe the columns of the last build and of this one, by name.
	before, now map[string]state.RecordedColumn
	// readsUnbuiltEdit is whether an unselected model upstream has been edited since its last build.
	readsUnbuiltEdit bool

	// renamed and discovery are keyed by a column's old name.
	renamed, discovery map[string]string
	refills            []refill
	// unclear are the entries of renamed_columns that could not be applied. ambiguous are the old columns that match several new ones.
	unclear   []model.Renaming
	ambiguous []string
}

// refill is a rename that cannot be made in place, since both columns are to stay or both are there.
type refill struct {
	from, to, discovery string
	// sources are the columns whose first value that is not NULL goes into to.
	sources []string
	// adds is the column to, if the table lacks it.
	adds *state.Column
	// empties is set where the query gives the name from to another column, which starts with no values.
	empties bool
}

func (p *Plan) matchColumns(step *Step, described state.Description) *columnMatch {
	c := &columnMatch{plan: p, step: step, queryColumns: described.Columns, renamed: map[string]string{}, discovery: map[string]string{},
		before: map[string]state.RecordedColumn{}, now: map[string]state.RecordedColumn{}}
	for i, column := range c.queryColumns {
		t := c.traced(step.model.Columns(), i)
		recorded := state.RecordedColumn{Name: column.Name, Type: column.SQL, Lineage: t.Lineage, Expression: t.Expression, RowSets: t.RowSets, Repeats: t.Repeats}
		table, attribute := described.Source(i)
		if table != 0 && !p.relations[table] {
			recorded.Source = fmt.Sprint(table, ".", attribute)
		}
		if step.Kind.HoldsHistory() {
			recorded.Computation = state.Computation{Formula: t.Formula, Arithmetic: t.Arithmetic, Origin: t.Origin}
		}
		c.now[column.Name] = recorded
	}
	c.readsUnbuiltEdit = slices.ContainsFunc(p.unselectedUpstream(step), p.hasUnbuiltEdit)
	c.traceUnbuiltEdits()
	if prior := step.lineage.Prior; prior != nil {
		for _, column := range prior.Columns {
			c.before[column.Name] = column
		}
	}
	if !step.lineage.Fresh && step.storedColumns != nil {
		c.updateLineages()
		c.followDeclared()
		c.followReusedNames()
		c.discover()
		c.resolveCollisions()
		c.emptyReusedColumns()
	}
	return c
}

// traced finds the query's i-th column in a trace.
func (c *columnMatch) traced(columns pgsql.ModelColumns, i int) pgsql.ModelColumn {
	if !slices.Contains(columns.Names(), c.queryColumns[i].Name) && columns.Complete() && len(columns.Known) == len(c.queryColumns) {
		return columns.Known[i] // the server has named it
	}
	return columns.Column(c.queryColumns[i].Name)
}

func (c *columnMatch) selected(name string) bool {
	_, ok := c.now[name]
	return ok
}

func (c *columnMatch) stored(name string) bool {
	_, ok := c.step.storedColumns.Find(name)
	return ok
}

// removedEarlier reports whether the last build is known not to have selected a column.
func (c *columnMatch) removedEarlier(name string) bool {
	before, known := c.before[name]
	return before.Gone || !known && len(c.before) > 0
}

// inheritsValues reports whether a column gets stored values from a rename or a refill.
func (c *columnMatch) inheritsValues(name string) bool {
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

// predecessor is the last build's record of a column, under the name that it had then.
func (c *columnMatch) predecessor(name string) state.RecordedColumn {
	if from := c.formerName(name); from != "" || c.renamed[name] != "" {
		return c.before[from]
	}
	return c.before[name]
}

// keepsSelectList reports whether the query selects the same expressions in the same order, each into the column that had it.
func (c *columnMatch) keepsSelectList() bool {
	before := slices.DeleteFunc(slices.Clone(c.step.lineage.Prior.Columns), func(column state.RecordedColumn) bool { return column.Gone })
	return slices.EqualFunc(before, c.queryColumns, func(old state.RecordedColumn, w state.Column) bool {
		refilled := slices.ContainsFunc(c.refills, func(r refill) bool { return r.from == old.Name && r.to == w.Name })
		return c.before[old.Name].Lineage == c.now[w.Name].Lineage && (refilled || c.predecessor(w.Name).Name == old.Name)
	})
}

func (c *columnMatch) earlierType(name string) string { return c.predecessor(name).Type }

func (c *columnMatch) changes() (changes []state.ColumnChange) {
	for _, column := range c.step.storedColumns {
		if to := c.renamed[column.Name]; to != "" {
			changes = append(changes, state.ColumnChange{Change: state.Renamed, Column: to, From: column.Name, Discovery: c.discovery[column.Name]})
		}
	}
	return changes
}

// recorded describes the query's columns, and those of the relation that it no longer selects.
func (c *columnMatch) recorded(relation state.Columns) (columns []state.RecordedColumn) {
	for _, name := range c.queryColumns.Names() {
		column := c.now[name]
		former := append(slices.Clone(c.predecessor(name).FormerNames), c.formerName(name))
		for _, r := range c.step.model.RenamedColumns {
			if r.To == name {
				former = append(former, r.From)
			}
		}
		slices.Sort(former)
		column.FormerNames = without(slices.Compact(former), []string{"", name})
		column.Redefined = c.step.keepsRows() && c.redefined(name)
		column.Edited = c.step.keepsRows() && !slices.Contains(c.step.model.Tracked(), name) && c.edited(name, false)
		if c.step.keepsRows() && c.awaitsUpstream(name) {
			column.Computation = c.predecessor(name).Computation
		}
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
		return !c.stored(cmp.Or(c.formerName(name), name)) || c.step.changed() || prior.Version == "" || prior.Unmatchable.Until != ""
	}
	// A merge never recognizes rows by computed columns.
	if c.step.timeZoneChanged() && c.step.model.Strategy != model.Merge && c.plan.mayBeComputed(c.now[name]) {
		return true
	}
	return before.Redefined || before.Gone || before.Lineage != c.now[name].Lineage || before.Type != c.now[name].Type
}

// stable lists the columns whose stored values are surely those that the query gives: not computed, never
// redefined, and from the cursor's source table. Two rows that differ in such a column are different rows.
func (c *columnMatch) stable() []string {
	traced := c.step.model.Columns()
	cursor := traced.Column(c.step.model.Cursor)
	return slices.DeleteFunc(c.queryColumns.Names(), func(name string) bool {
		column := traced.Column(name)
		return c.redefined(name) || column.Computed || column.Table == "" || column.Table != cursor.Table
	})
}

func sameFamily(a, b state.Type) bool {
	return a.OID == b.OID || a.Category == b.Category && slices.Contains([]string{state.Numbers, state.Times, state.Strings}, a.Category)
}
