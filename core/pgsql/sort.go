package pgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
)

func sortKey(n *pg.SortBy, key *term) *term {
	using := strings.Join(withoutCatalog(syntax.Strings(n.UseOp)), ".")
	if n.SortbyDir == pg.SortByDir_SORTBY_DESC || using == ">" {
		return newTerm("sort", key).with(ordering(true, n.SortbyNulls))
	}
	return newTerm("sort", key).with(strings.TrimPrefix(using, "<") + ordering(false, n.SortbyNulls))
}

func ordering(descending bool, nulls pg.SortByNulls) string {
	direction := "asc"
	if descending {
		direction = "desc"
	}
	if nulls == pg.SortByNulls_SORTBY_NULLS_FIRST || descending && nulls != pg.SortByNulls_SORTBY_NULLS_LAST {
		return direction + " nulls first"
	}
	return direction
}

// outputNamed returns the position of the output that an unqualified name or a number stands for, or -1.
func outputNamed(n *pg.Node, outputs []output) int {
	if position := int(n.GetAConst().GetIval().GetIval()); position >= 1 && position <= len(outputs) {
		return position - 1
	}
	if names := syntax.Strings(n.GetColumnRef().GetFields()); len(names) == 1 && names[0] != "" {
		return slices.IndexFunc(outputs, func(o output) bool { return o.name == names[0] })
	}
	return -1
}

// sortExpr binds a key of ORDER BY or DISTINCT ON, where an output's name hides a column's.
func (b *binding) sortExpr(n *pg.Node, outputs []output) *term {
	if at := outputNamed(n, outputs); at >= 0 {
		b.referToOutput(n, outputs, at)
		b.retype(outputs[at].term, typing.Text)
		return outputs[at].term
	}
	if ref := n.GetColumnRef(); ref != nil {
		if len(ref.Fields) == 1 && slices.ContainsFunc(outputs, func(o output) bool { return o.rest }) && len(b.scope.leaves) == 0 {
			return b.loose(syntax.Strings(ref.Fields)[0])
		}
		t, _ := b.columnRef(ref, true)
		return t
	}
	return b.expr(n)
}
