package pgsql

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// label is the name that an expression gives to an output column that has no alias.
type label struct {
	name string
	// follows is the element that the name comes from.
	follows schema.ID
	// weak is the label of a cast or a CASE, which an outer one replaces.
	weak bool
	// lost says that rendering does not write the name.
	lost bool
}

func (l label) or(fallback label) label {
	if l.name == "" || l.weak {
		fallback.weak = true
		return fallback
	}
	return l
}

// expr binds an expression, and returns nil for none.
func (b *binding) expr(n *pg.Node) *term {
	t, _ := b.labelled(n)
	if b.operands != nil {
		b.operands.nodes[t] = n
	}
	return t
}

func (b *binding) exprs(nodes []*pg.Node) []*term {
	terms := make([]*term, len(nodes))
	for i, n := range nodes {
		terms[i] = b.expr(n)
	}
	return terms
}

// exprAs binds an expression that is used as some type, such as a condition.
func (b *binding) exprAs(n *pg.Node, to typing.Type) *term {
	if n.GetNode() == nil {
		return nil
	}
	return b.assigned(b.expr(n), to)
}

func (b *binding) labelled(n *pg.Node) (*term, label) {
	switch v := n.GetNode().(type) {
	case nil:
		return nil, label{}
	case *pg.Node_AConst:
		return b.constant(n), label{}
	case *pg.Node_ColumnRef:
		t, l := b.columnRef(v.ColumnRef, false)
		return b.typed(t), l
	case *pg.Node_ParamRef:
		b.token(v.ParamRef.Location)
		return b.param(int(v.ParamRef.Number)), label{}
	case *pg.Node_TypeCast:
		return b.typeCast(v.TypeCast)
	case *pg.Node_CollateClause:
		arg, l := b.labelled(v.CollateClause.Arg)
		t := newTerm(collateOp, arg).as(arg.typ)
		t.id, t.detail = b.collation(b.token(v.CollateClause.Location) + 1)
		return t, l
	case *pg.Node_AIndirection:
		return b.indirection(v.AIndirection.Arg, v.AIndirection.Indirection)
	case *pg.Node_FuncCall:
		return b.call(v.FuncCall)
	case *pg.Node_AExpr:
		if v.AExpr.Kind == syntax.AEXPR_NULLIF {
			return b.operation(v.AExpr), label{name: "nullif"}
		}
		return b.operation(v.AExpr), label{}
	case *pg.Node_BoolExpr:
		args := make([]*term, len(v.BoolExpr.Args))
		for i, arg := range v.BoolExpr.Args {
			args[i] = b.exprAs(arg, typing.Boolean)
		}
		return logical(v.BoolExpr.Boolop, args...), label{}
	case *pg.Node_NullTest:
		return nullTest(b.expr(v.NullTest.Arg), v.NullTest.Nulltesttype == syntax.IS_NULL), label{}
	case *pg.Node_BooleanTest:
		return newTerm(fmt.Sprint("is ", int(v.BooleanTest.Booltesttype)), b.exprAs(v.BooleanTest.Arg, typing.Boolean)).as(typing.Boolean), label{}
	case *pg.Node_SubLink:
		return b.subLink(v.SubLink)
	case *pg.Node_CaseExpr:
		return b.caseExpr(v.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return b.unified("coalesce", v.CoalesceExpr.Args)
	case *pg.Node_MinMaxExpr:
		if v.MinMaxExpr.Op == pg.MinMaxOp_IS_GREATEST {
			return b.unified("greatest", v.MinMaxExpr.Args)
		}
		return b.unified("least", v.MinMaxExpr.Args)
	case *pg.Node_AArrayExpr:
		return b.array(v.AArrayExpr, typing.Type{}), label{name: "array"}
	case *pg.Node_RowExpr:
		return newTerm(rowOp, b.spread(v.RowExpr.Args)...).as(typing.Record), label{name: "row"}
	case *pg.Node_SqlvalueFunction:
		return b.valueFunction(v.SqlvalueFunction)
	case *pg.Node_GroupingFunc:
		return newTerm("grouping", b.exprs(v.GroupingFunc.Args)...).as(typing.Integer), label{name: "grouping"}
	case *pg.Node_SetToDefault:
		return newTerm("default"), label{}
	}
	return b.otherSyntax(n)
}

func (b *binding) unified(name string, nodes []*pg.Node) (*term, label) {
	args, common := b.unify(b.exprs(nodes))
	return newTerm(name, args...).as(common), label{name: name}
}

func (b *binding) caseExpr(n *pg.CaseExpr) (*term, label) {
	subject := b.expr(n.Arg)
	if subject != nil && subject.typ == typing.Untyped {
		subject = b.cast(subject, typing.Text)
	}
	otherwise, l := b.labelled(n.Defresult)
	if otherwise == nil {
		otherwise = newTerm(nullOp).as(typing.Untyped)
	}
	results := []*term{otherwise}
	var tests []*term
	for _, when := range n.Args {
		test := when.GetCaseWhen().Expr
		if subject == nil {
			tests = append(tests, b.exprAs(test, typing.Boolean))
		} else {
			tests = append(tests, b.operator(equals, subject, b.expr(test)))
		}
		results = append(results, b.expr(when.GetCaseWhen().Result))
	}
	results, common := b.unify(results)
	return newTerm("case", append(tests, results...)...).as(common), l.or(label{name: "case"})
}

// array binds ARRAY[…]. Under a cast its items go straight to the cast's element type.
func (b *binding) array(n *pg.A_ArrayExpr, item typing.Type) *term {
	items := make([]*term, len(n.Elements))
	for i, element := range n.Elements {
		if inner := element.GetAArrayExpr(); inner != nil {
			items[i] = b.array(inner, item)
		} else {
			items[i] = b.expr(element)
		}
	}
	if item.IsZero() {
		item = b.commonType(items).Item().Bare()
	}
	return b.arrayOf(items, item)
}

var valueFunctionTypes = map[string]string{
	"current_date": "date", "current_time": "time with time zone", "current_timestamp": "timestamp with time zone",
	"localtime": "time without time zone", "localtimestamp": "timestamp without time zone",
}

func (b *binding) valueFunction(n *pg.SQLValueFunction) (*term, label) {
	i := b.token(n.Location)
	name := b.Get(i).Name()
	t := newTerm(name).as(typing.Type{Base: "name"})
	if base, ok := valueFunctionTypes[name]; ok {
		t.typ.Base = base
	}
	if b.Get(i + 1).Is("(") {
		t.detail, t.typ.Modifiers = b.Get(i+2).Text, b.Get(i+2).Text
	}
	return t, label{name: name}
}
