package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// classifyOutputs finds the statement's own outputs, and the others whose names nothing reads.
func (c *codeBinding) classifyOutputs(tree *pg.Node) {
	c.outermost, c.unnamed = map[*pg.ResTarget]bool{}, map[*pg.ResTarget]bool{}
	mark := func(set map[*pg.ResTarget]bool, n *pg.SelectStmt) {
		for n.GetLarg() != nil {
			n = n.Larg
		}
		for _, target := range n.GetTargetList() {
			set[target.GetResTarget()] = true
		}
	}
	if created := tree.GetCreateTableAsStmt(); created != nil || tree.GetSelectStmt().GetIntoClause() != nil {
		c.consumer = named
		mark(c.outermost, created.GetQuery().GetSelectStmt())
	}
	if view := tree.GetViewStmt(); view != nil {
		c.consumer = named
		mark(c.outermost, view.Query.GetSelectStmt())
	}
	mark(c.outermost, tree.GetSelectStmt())
	mark(c.outermost, &pg.SelectStmt{TargetList: slices.Concat(
		tree.GetInsertStmt().GetReturningList(), tree.GetUpdateStmt().GetReturningList(), tree.GetDeleteStmt().GetReturningList())})
	var scalars []*pg.SelectStmt
	derived := false
	syntax.Walk(tree, func(node syntax.Tree) bool {
		switch n := node.(type) {
		case *pg.SubLink:
			if n.SubLinkType == syntax.EXPR_SUBLINK {
				scalars = append(scalars, n.Subselect.GetSelectStmt())
			} else {
				mark(c.unnamed, n.Subselect.GetSelectStmt())
			}
		case *pg.InsertStmt:
			mark(c.unnamed, n.SelectStmt.GetSelectStmt())
		case *pg.SelectStmt:
			mark(c.unnamed, n.Rarg)
		case *pg.RangeSubselect, *pg.CommonTableExpr:
			derived = true
		}
		return true
	})
	// A scalar subquery gives its output's name to the column that it is.
	for _, scalar := range scalars {
		if !derived && c.consumer <= positional {
			mark(c.unnamed, scalar)
		}
	}
}

// nameMayChange reports whether an output of code can take a renamed column's new name.
func (b *binding) nameMayChange(n *pg.ResTarget) bool {
	c := b.code
	if c == nil {
		return false
	}
	return c.outermost[n] && c.consumer == expression || c.caution == namesOnly && (c.unnamed[n] || c.outermost[n] && c.consumer == positional)
}

// keepsStar reports whether a * in code stays as it is written, so that it takes in the columns that are added later.
// n is nil for one inside a row.
func (b *binding) keepsStar(n *pg.ResTarget) bool {
	switch c := b.code; {
	case c == nil:
		return false
	case n == nil || c.unnamed[n]:
		return true
	case c.outermost[n]:
		return c.consumer <= positional || c.caution < keepOutputs
	default:
		return c.caution < listStars
	}
}

// following makes the outputs of a * that stays take their columns' names, whatever those become.
func (b *binding) following(outputs []output, ids []schema.ID, n *pg.ResTarget, token int) []output {
	for i, id := range ids {
		outputs[i].follows = id
		if id != 0 && !slices.Contains(b.code.expanded, b.Catalog.Last(id).Parent) {
			b.code.expanded = append(b.code.expanded, b.Catalog.Last(id).Parent)
		}
		if id != 0 && !(b.code.whole && b.code.outermost[n]) {
			b.code.starred = append(b.code.starred, Use{ID: id, At: b.code.at + b.Get(token).At})
		}
	}
	return outputs
}

// followingFields is following for the fields of a row's value.
func (b *binding) followingFields(fields []output, n *pg.ResTarget, token int) []output {
	if b.code == nil {
		return fields
	}
	ids := make([]schema.ID, len(fields))
	for i, field := range fields {
		ids[i] = field.origin
	}
	return b.following(fields, ids, n, token)
}

// noteAlias records the AS of an output that would otherwise take a column's name.
func (b *binding) noteAlias(n *pg.ResTarget, l label) {
	if b.code == nil || n.Name == "" || l.follows == 0 || l.weak {
		return
	}
	if end := b.clauseEnd(b.Index(n.Location - b.offset)); b.Get(end - 2).Is("as") {
		b.code.aliases = append(b.code.aliases, aliasUse{b.Get(end - 3).End(), b.Get(end - 1).End(), n.Name, l.follows})
	}
}

// referToOutput binds a key of ORDER BY or GROUP BY that names an output whose name may change.
func (b *binding) referToOutput(n *pg.Node, outputs []output, at int) {
	ref := n.GetColumnRef()
	if b.code == nil || ref == nil {
		return
	}
	if token := b.token(ref.Location); outputs[at].follows != 0 {
		b.refer(columnRef, token, token+1, outputs[at].follows)
	}
	if slices.ContainsFunc(outputs, func(o output) bool { return o.name == outputs[at].name && !o.term.equal(outputs[at].term) }) {
		b.code.problems++ // PostgreSQL finds the name ambiguous
	}
}
