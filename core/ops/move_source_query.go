package ops

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// sourceQuery is a query that gives a table's rows from wherever they are kept, as a UNION ALL of its branches. It
// loads a new table from the old ones, and replaces an old table in the views that read it.
type sourceQuery []unionBranch

type unionBranch struct {
	table schema.ID
	// columns maps a wanted column to the table's own.
	columns mapping
	lookups []lookup
	where   []condition
}

// lookup is another table that holds some of the wanted columns.
type lookup struct {
	table schema.ID
	link
	// gives maps a wanted column to the one there.
	gives mapping
	// repeats says that several rows there may match, all with the same values.
	repeats bool
}

// condition is a predicate, or its opposite: that the predicate is false or NULL.
type condition struct {
	predicate schema.SQL
	holds     bool
}

const ownAlias = "t"

// sourceColumn returns the column that a wanted one is read from.
func (r sourceQuery) sourceColumn(wanted schema.ID) schema.ID {
	for _, l := range r[0].lookups {
		if l.gives.has(wanted) {
			return l.gives[wanted]
		}
	}
	return r[0].columns.to(wanted)
}

func (r sourceQuery) query(wanted []pgsql.Wanted) schema.SQL {
	var out pgsql.Composer
	for i, a := range r {
		if i > 0 {
			out.Write(" UNION ALL ")
		}
		a.write(&out, wanted)
	}
	return out.SQL()
}

func (a unionBranch) write(out *pgsql.Composer, wanted []pgsql.Wanted) {
	a.lookups = slices.DeleteFunc(slices.Clone(a.lookups), func(l lookup) bool {
		return !slices.ContainsFunc(wanted, func(w pgsql.Wanted) bool { return l.gives.has(w.ID) })
	})
	out.Write("SELECT")
	for i, w := range wanted {
		if i > 0 {
			out.Write(",")
		}
		out.As(a.writeValue(out.Write(" "), w.ID), w.Name)
	}
	a.writeFrom(out)
}

func lookupAlias(n int) string { return ownAlias + strconv.Itoa(n+2) }

func (a unionBranch) lookupOf(wanted schema.ID) int {
	return slices.IndexFunc(a.lookups, func(l lookup) bool { return l.gives.has(wanted) })
}

// writeValue writes the value of a wanted column, and returns the column that it is read from.
func (a unionBranch) writeValue(out *pgsql.Composer, wanted schema.ID) schema.ID {
	n := a.lookupOf(wanted)
	if n < 0 {
		a.writeOwn(out, a.columns.to(wanted))
		return a.columns.to(wanted)
	}
	l, alias := a.lookups[n], lookupAlias(n)
	if l.repeats {
		out.Write("(SELECT " + alias + ".").Column(l.gives[wanted]).Write(" FROM ").Relation(l.table).Write(" " + alias + " WHERE ")
		l.equal(out, ownAlias, alias).Write(" LIMIT 1)")
	} else {
		out.Write(alias + ".").Column(l.gives[wanted])
	}
	return l.gives[wanted]
}

// writeOwn writes a column of the branch's own table.
func (a unionBranch) writeOwn(out *pgsql.Composer, column schema.ID) *pgsql.Composer {
	if len(a.lookups) > 0 {
		out.Write(ownAlias + ".")
	}
	return out.Column(column)
}

func (a unionBranch) writeFrom(out *pgsql.Composer) {
	out.Write(" FROM ").Relation(a.table)
	if len(a.lookups)+len(a.where) > 0 {
		out.Write(" " + ownAlias)
	}
	for n, l := range a.lookups {
		if !l.repeats {
			l.equal(out.Write(" LEFT JOIN ").Relation(l.table).Write(" "+lookupAlias(n)+" ON "), ownAlias, lookupAlias(n))
		}
	}
	for i, c := range a.where {
		if i == 0 {
			out.Write(" WHERE (")
		} else {
			out.Write(" AND (")
		}
		out.EmbedRow(c.predicate, ownAlias).Write(")")
		if !c.holds {
			out.Write(" IS NOT TRUE")
		}
	}
}
