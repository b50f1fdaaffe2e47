package pgsql

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/schema"
)

// groups binds the items of GROUP BY or of a grouping set. At the top, (a, b) is a and b.
func (b *binding) groups(items []*pg.Node, outputs []output, top bool) []*term {
	var terms []*term
	for _, n := range items {
		set, row := n.GetGroupingSet(), n.GetRowExpr()
		switch {
		case set != nil:
			terms = append(terms, newTerm("grouping set "+strconv.Itoa(int(set.Kind)), b.groups(set.Content, outputs, false)...))
		case row.GetRowFormat() != pg.CoercionForm_COERCE_IMPLICIT_CAST:
			if t := b.groupExpr(n, outputs); !top || !slices.ContainsFunc(terms, t.equal) {
				terms = append(terms, t)
			}
		case top:
			terms = append(terms, b.groups(row.Args, outputs, true)...)
		default:
			terms = append(terms, newTerm(rowOp, b.groups(row.Args, outputs, true)...))
		}
	}
	return terms
}

// groupExpr binds one key of GROUP BY, where a column's name hides an output's.
func (b *binding) groupExpr(n *pg.Node, outputs []output) *term {
	at := outputNamed(n, outputs)
	if name := n.GetColumnRef(); at >= 0 && name != nil {
		if b.pick(b.scope.columns, outputs[at].name) != nil {
			return b.expr(n)
		}
		b.yield(b.token(name.Location), strconv.Itoa(at+1))
	}
	if at >= 0 {
		return b.sortExpr(n, outputs)
	}
	return b.expr(n)
}

// dependOnKeys records the primary keys that let a grouped query read columns that it does not group by.
func (b *binding) dependOnKeys(selection *term, order []*term) {
	groups := selection.args[selectGroups].args
	for _, s := range b.scope.leaves {
		if s.relation == 0 {
			continue
		}
		key := b.Catalog.PrimaryKey(s.relation)
		ungrouped := func(id schema.ID) bool {
			return !slices.ContainsFunc(groups, (&term{op: columnOp, detail: s.place, id: id}).equal)
		}
		switch {
		case !readsUngrouped(s, groups, append([]*term{selection.args[selectTargets], selection.args[selectHaving]}, order...), false):
		case key == nil || slices.ContainsFunc(key.Key().Columns, ungrouped):
			b.mayLack(0, groupWord)
		default:
			b.depend(key.ID)
		}
	}
}

// readsUngrouped looks past the aggregates of a subquery, which are not those of the grouped query.
func readsUngrouped(s *source, groups, terms []*term, inSubquery bool) bool {
	return slices.ContainsFunc(terms, func(t *term) bool {
		if t == nil || t.aggregate && !inSubquery || slices.ContainsFunc(groups, t.equal) {
			return false
		}
		return (t.op == columnOp || t.op == wholeRowOp) && t.detail == s.place || readsUngrouped(s, groups, t.args, inSubquery || t.op == queryOp)
	})
}
