package pgsql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

func (b *binding) join(n *pg.JoinExpr) (*term, namespace) {
	leftTerm, left := b.fromItem(n.Larg)
	natural := -1
	if n.IsNatural {
		natural = b.claim(func(i int) bool { return b.Get(i).Is("natural") && !b.Get(i-1).IsAny(".", "as") })
	}
	var rightTerm, condition *term
	var right namespace
	b.seeing(b.scope.plus(left), func() { rightTerm, right = b.fromItem(n.Rarg) })
	both, using := left.plus(right), syntax.Strings(n.UsingClause)
	if n.IsNatural {
		using = b.freezeNatural(natural, left, right)
	}
	if len(using) > 0 {
		condition, both = b.using(n, using, left, right)
	} else {
		b.seeing(both, func() { condition = b.exprAs(n.Quals, typing.Boolean) })
	}
	b.noteJoin(n, natural, using, left, right, both.columns)
	if condition != nil && condition.op == constantOp && condition.detail == "true" {
		condition = nil
	}
	if n.Alias != nil {
		s := b.showAs(n.Alias.Aliasname, both.columns, both.leaves)
		for _, c := range s.columns[:min(len(n.Alias.Colnames), len(s.columns))] {
			c.use()
		}
		b.alias(s, n.Alias)
		both.named, both.columns = []*source{s}, s.columns
	}
	return newTerm("join "+strconv.Itoa(int(n.Jointype)), leftTerm, rightTerm, condition), both
}

// showAs makes the source of a join's alias.
func (b *binding) showAs(name string, columns []*column, joined []*source) *source {
	s := &source{name: name, place: "join", joined: joined}
	b.sources = append(b.sources, s)
	for _, under := range columns {
		c := *under
		c.id, c.source, c.under = 0, s, under
		s.columns, s.open = append(s.columns, &c), s.open || c.rest
	}
	return s
}

// freezeNatural rewrites a natural join with USING, as PostgreSQL stores it, and returns the names in common.
func (b *binding) freezeNatural(natural int, left, right namespace) []string {
	isRest := func(c *column) bool { return c.rest }
	if slices.ContainsFunc(left.columns, isRest) || slices.ContainsFunc(right.columns, isRest) {
		b.formless, b.scope.mergesUnknown = true, true
		if !b.Trusting {
			b.fail(needsServer("the columns of a NATURAL JOIN").WithHint("name them with USING"))
		}
		return nil
	}
	var names, quoted []string
	for _, c := range left.columns {
		if b.pick(right.columns, c.name) != nil {
			names, quoted = append(names, c.name), append(quoted, Ident(c.name))
		}
	}
	clause := " USING (" + strings.Join(quoted, ", ") + ")"
	if len(names) == 0 {
		clause = " ON true"
	}
	b.replace(natural, natural+2, b.Get(natural+1).Text)
	end := b.clauseEnd(b.Until(natural, "join")+1, "natural", "cross", "inner", "left", "right", "full", "join", "using")
	b.late = append(b.late, schema.Ref{Form: textRef, At: b.Get(end - 1).End(), Text: clause})
	return names
}

// using merges the columns that a join names. Their names are kept through any rename.
func (b *binding) using(n *pg.JoinExpr, names []string, left, right namespace) (*term, namespace) {
	both, condition := left.plus(right), newTerm("using")
	var merged []*column
	for _, name := range names {
		l, r := b.usingColumn(left, name), b.usingColumn(right, name)
		keep(l)
		keep(r)
		reserve(both.leaves, name)
		both.columns = slices.DeleteFunc(both.columns, func(c *column) bool { return c == l || c == r })
		merged, condition.args = append(merged, b.merge(n.Jointype, l, r)), append(condition.args, l.term, r.term)
	}
	both.columns = append(merged, both.columns...)
	if n.JoinUsingAlias != nil {
		both.named = append(both.named, b.showAs(n.JoinUsingAlias.Aliasname, merged, nil))
	}
	return condition, both
}

func (b *binding) usingColumn(side namespace, name string) *column {
	if c := b.pick(side.columns, name); c != nil {
		return c
	}
	if at := slices.IndexFunc(side.columns, func(c *column) bool { return c.rest }); at >= 0 {
		b.scope.mergesUnknown = true
		return b.unknownColumn(side.columns[at].source, name)
	}
	b.lacks(b.reach, true, name)
	return &column{name: name, term: b.noColumn(Ident(name)+", named in USING,", side.columns)}
}

// merge returns the column that stands for two: one of them, unless it takes a cast or a FULL JOIN's COALESCE.
func (b *binding) merge(kind syntax.JoinType, left, right *column) *column {
	common := b.commonType([]*term{b.typed(left.term), b.typed(right.term)})
	fits := func(c *column) bool { return common.IsZero() || c.term.typ == common }
	switch {
	case (kind == syntax.JOIN_INNER || kind == syntax.JOIN_LEFT) && fits(left):
		return left
	case (kind == syntax.JOIN_INNER || kind == syntax.JOIN_RIGHT) && fits(right):
		return right
	}
	b.scope.merged = append(b.scope.merged, left.name)
	return &column{name: left.name, term: newTerm("merged", left.term, right.term).as(common)}
}
