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
	lookups := slices.DeleteFunc(slices.Clone(a.lookups), func(l lookup) bool {
		return !slices.ContainsFunc(wanted, func(w pgsql.Wanted) bool { return l.gives.has(w.ID) })
	})
	alias := func(n int) string { return ownAlias + strconv.Itoa(n+2) }
	out.Write("SELECT")
	for i, w := range wanted {
		if i > 0 {
			out.Write(",")
		}
		column := a.columns.to(w.ID)
		switch n := slices.IndexFunc(lookups, func(l lookup) bool { return l.gives.has(w.ID) }); {
		case n >= 0 && lookups[n].repeats:
			column = lookups[n].gives[w.ID]
			out.Write(" (SELECT " + alias(n) + ".").Column(column).Write(" FROM ").Relation(lookups[n].table).Write(" " + alias(n) + " WHERE ")
			lookups[n].equal(out, ownAlias, alias(n)).Write(" LIMIT 1)")
		case n >= 0:
			column = lookups[n].gives[w.ID]
			out.Write(" " + alias(n) + ".").Column(column)
		case len(lookups) > 0:
			out.Write(" " + ownAlias + ".").Column(column)
		default:
			out.Write(" ").Column(column)
		}
		out.As(column, w.Name)
	}
	out.Write(" FROM ").Relation(a.table)
	if len(lookups)+len(a.where) > 0 {
		out.Write(" " + ownAlias)
	}
	for n, l := range lookups {
		if !l.repeats {
			l.equal(out.Write(" LEFT JOIN ").Relation(l.table).Write(" "+alias(n)+" ON "), ownAlias, alias(n))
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
