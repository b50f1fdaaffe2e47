package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// RowChanges says what an op does to stored values, so that they can be worked out without running it.
// What follows from the catalog alone, such as a new column's default, is not here.
type RowChanges struct {
	Guards []Guard
	// Loads apply in order.
	Loads []Load
	// Sets all read the old row.
	Sets []Assignment
}

// Guard stops the op if its query finds a row.
type Guard struct {
	Table   schema.ID
	Query   schema.SQL
	Message string
}

// Load gives a table's rows after a move, from the tables as they were.
type Load struct {
	Table schema.ID
	Query func([]pgsql.Wanted) schema.SQL
	// Routes says that the rows are inserted, and so each needs a partition if the table has any.
	Routes bool

	rows sourceQuery
}

// Assignment gives a column a value. Its SQL has the names from before the op.
type Assignment struct {
	Column schema.ID
	// Where is set for an UPDATE.
	Value, Where ddl.Text
	// Computes says that Value is more than a conversion, and Exact that it keeps every value as it is.
	Computes, Exact bool
}

func (l load) describe(_ *movePlan, rows *RowChanges) {
	rows.Loads = append(rows.Loads, Load{l.into, l.rows.query, true, l.rows})
}

func (r route) describe(t *movePlan, rows *RowChanges) {
	var earlier []condition
	for _, o := range r.outlets {
		if !o.where.IsZero() {
			own := append(slices.Clip(earlier), condition{o.where, true})
			load{o.into, sourceQuery{{table: r.from, columns: o.columns, where: own}}}.describe(t, rows)
			earlier = append(earlier, condition{o.where, false})
		}
	}
	rest := unionBranch{table: r.from, where: earlier}
	if r.rest() < 0 {
		rows.Guards = append(rows.Guards, Guard{r.from, sourceQuery{rest}.query(nil), "a row meets none of the predicates"})
		return
	}
	rest.columns = r.outlets[r.rest()].columns
	load{r.outlets[r.rest()].into, sourceQuery{rest}}.describe(t, rows)
}

func (f fill) describe(t *movePlan, rows *RowChanges) {
	there := lookup{table: f.from, link: f.link, gives: zip(f.columns, f.columns), repeats: !(&moveEdit{Tx: t.Tx}).isUnique(f.from, f.there)}
	rows.lookUp(f.into, there)
}

func (c recode) describe(_ *movePlan, rows *RowChanges) {
	there := lookup{table: c.parent, link: c.link, gives: mapping{}}
	for _, value := range c.values {
		there.gives[value.column] = value.source
	}
	rows.lookUp(c.table, there)
}

// lookUp notes that a table keeps its rows, and takes some values from another.
func (c *RowChanges) lookUp(table schema.ID, there lookup) {
	rows := sourceQuery{{table: table, lookups: []lookup{there}}}
	c.Loads = append(c.Loads, Load{Table: table, Query: rows.query, rows: rows})
}
