package pgsql

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
)

func (b *binding) subLink(n *pg.SubLink) (*term, label) {
	left := b.expr(n.Testexpr)
	inner := b.query(n.Subselect.GetSelectStmt())
	var first output
	if len(inner.outputs) > 0 && n.SubLinkType != syntax.EXISTS_SUBLINK {
		first = inner.outputs[0]
		first.term = b.typed(first.term)
	} else {
		first.term = newTerm(looseOp)
	}
	switch n.SubLinkType {
	case syntax.EXISTS_SUBLINK:
		return newTerm("exists", inner.term).as(typing.Boolean), label{name: "exists"}
	case syntax.ARRAY_SUBLINK:
		return newTerm("array of", inner.term).as(first.term.typ.ArrayOf()), label{name: "array"}
	case syntax.EXPR_SUBLINK:
		return newTerm("scalar", inner.term).as(first.term.typ), label{name: first.name}
	}
	name, right := syntax.Strings(n.OperName), newTerm("output").as(first.term.typ)
	if len(name) == 0 {
		name = equals
	}
	if left.op == rowOp {
		right = newTerm(rowOp)
		for _, o := range inner.outputs {
			right.args = append(right.args, newTerm("output").as(b.typed(o.term).typ))
		}
	}
	quantifier := "any of"
	if n.SubLinkType == syntax.ALL_SUBLINK {
		quantifier = "all of"
	}
	return newTerm(quantifier, b.operator(name, left, right), inner.term).as(typing.Boolean), label{}
}
