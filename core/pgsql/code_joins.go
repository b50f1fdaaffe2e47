package pgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/schema"
)

// joinRewrite turns a statement's USING and NATURAL joins into joins with ON, which survive a rename on one side.
// A view gets a list of column aliases instead. A string cannot, since that depends on the order of a database's columns.
type joinRewrite struct {
	splices []Splice
	// merged gives the SQL for each column that a join merges.
	merged map[*column]string
	joins  []namedJoin
	// impossible is set where a side has no name to write before its columns.
	impossible bool
}

// namedJoin is a join by names, with the columns of both its sides.
type namedJoin struct {
	names   []string
	columns []schema.ID
	natural bool
}

// isNeeded reports whether a rename or a new column changes which columns one of the joins compares.
func (j *joinRewrite) isNeeded(then, now *schema.Catalog) bool {
	return !j.impossible && slices.ContainsFunc(j.joins, func(join namedJoin) bool {
		return slices.ContainsFunc(join.columns, func(id schema.ID) bool {
			was, is := then.Last(id).Name, nameIn(now, then, id)
			twin := func(other schema.ID) bool { return other != id && nameIn(now, then, other) == is }
			gainsTwin := func(other schema.ID) bool { return isNewColumn(then, now, then.Last(other).Parent, is) }
			return (join.natural || slices.Contains(join.names, is)) && slices.ContainsFunc(join.columns, gainsTwin) ||
				was != is && (slices.Contains(join.names, was) || slices.Contains(join.names, is) || join.natural && slices.ContainsFunc(join.columns, twin))
		})
	})
}

func (j *joinRewrite) qualified(c *column) string {
	if sql, found := j.merged[c]; found {
		return sql
	}
	if c == nil || c.source == nil || c.source.name == "" {
		j.impossible = true
		return ""
	}
	if c.rest {
		return Ident(c.source.name) + ".*"
	}
	return Ident(c.source.name) + "." + Ident(c.name)
}

// noteJoin records how to write a join by names with ON. natural is the token of that word, and merged are the join's first columns.
func (b *binding) noteJoin(n *pg.JoinExpr, natural int, names []string, left, right namespace, merged []*column) {
	if b.code == nil || len(names) == 0 && !n.IsNatural {
		return
	}
	j, join := &b.code.joins, namedJoin{names: names, natural: n.IsNatural}
	for _, c := range slices.Concat(left.columns, right.columns) {
		if c.id != 0 {
			join.columns = append(join.columns, c.id)
		}
	}
	j.joins, j.impossible = append(j.joins, join), j.impossible || n.JoinUsingAlias != nil || n.Alias != nil || n.IsNatural && b.scope.mergesUnknown
	if j.merged == nil {
		j.merged = map[*column]string{}
	}
	var conditions []string
	for i, name := range names {
		l, r := j.qualified(b.usingColumn(left, name)), j.qualified(b.usingColumn(right, name))
		conditions = append(conditions, l+" = "+r)
		if merged[i].source == nil {
			j.merged[merged[i]] = "COALESCE(" + l + ", " + r + ")"
		} else {
			j.merged[merged[i]] = j.qualified(merged[i])
		}
	}
	on := "ON " + strings.Join(conditions, " AND ")
	if len(names) == 0 {
		on = "ON true"
	}
	switch {
	case j.impossible:
	case n.IsNatural:
		end := last(b.late).At
		j.splices = append(j.splices, Splice{b.Get(natural).At, b.Get(natural + 1).At, ""}, Splice{end, end, " " + on})
	default:
		using := b.claim(func(i int) bool { return b.Match(i, "using", "(") && b.Get(i+2).Name() == names[0] })
		j.splices = append(j.splices, Splice{b.Get(using).At, b.Get(b.Next(using+1) - 1).End(), on})
	}
}

// noteMerged qualifies a column at a token, if a join merges it.
func (b *binding) noteMerged(c *column, token int) {
	if b.code != nil && b.code.joins.merged[c] != "" {
		b.code.joins.splices = append(b.code.joins.splices, Splice{b.Get(token).At, b.Get(token).End(), b.code.joins.merged[c]})
	}
}

// noteMergedOutput keeps the name of an output that noteMerged has just turned into a COALESCE.
func (b *binding) noteMergedOutput(n *pg.ResTarget, o output) {
	if b.code != nil && n.Name == "" && o.term.op == "merged" && len(b.code.joins.splices) > 0 && b.code.consumer != expression {
		b.code.joins.splices[len(b.code.joins.splices)-1].Text += " AS " + Ident(o.name)
	}
}

// noteMergedStar lists the columns of a * at a token, if a join merges any: with ON it would show those twice.
func (b *binding) noteMergedStar(columns []*column, token int) {
	if b.code == nil || !slices.ContainsFunc(columns, func(c *column) bool { return b.code.joins.merged[c] != "" }) {
		return
	}
	j, items := &b.code.joins, make([]string, len(columns))
	for i, c := range columns {
		items[i], j.impossible = j.qualified(c), j.impossible || c.rest
		if c.source == nil {
			items[i] += " AS " + Ident(c.name)
		}
	}
	j.splices = append(j.splices, Splice{b.Get(token).At, b.Get(token).End(), strings.Join(items, ", ")})
}
