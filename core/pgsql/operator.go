package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
)

var equals = []string{"="}

// operation binds an operator. It rewrites IN, BETWEEN and row comparisons as PostgreSQL does.
func (b *binding) operation(n *pg.A_Expr) *term {
	name, left := syntax.Strings(n.Name), b.expr(n.Lexpr)
	switch n.Kind {
	case syntax.AEXPR_IN:
		items := b.exprs(n.Rexpr.GetList().Items)
		if b.operands != nil {
			b.logList(n, left, items)
		}
		return b.in(name, left, items)
	case syntax.AEXPR_BETWEEN, syntax.AEXPR_NOT_BETWEEN, syntax.AEXPR_BETWEEN_SYM, syntax.AEXPR_NOT_BETWEEN_SYM:
		bounds := b.exprs(n.Rexpr.GetList().Items)
		return b.between(n.Kind, left, bounds[0], bounds[1])
	}
	right := b.expr(n.Rexpr)
	switch n.Kind {
	case syntax.AEXPR_OP_ANY:
		return b.quantified("any", name, left, right)
	case syntax.AEXPR_OP_ALL:
		return b.quantified("all", name, left, right)
	case syntax.AEXPR_DISTINCT, syntax.AEXPR_NOT_DISTINCT:
		return b.distinct(left, right, n.Kind == syntax.AEXPR_NOT_DISTINCT)
	case syntax.AEXPR_NULLIF:
		t, choice := b.resolveOperator(equals, left, right)
		t.op, t.typ = "nullif", left.typ
		if choice.Sure && choice.Wants[0] != left.typ.Bare() {
			t.typ = choice.Wants[0]
		}
		return t
	}
	if left == nil {
		return b.operator(name, right)
	}
	return b.operator(name, left, right)
}

func (b *binding) operator(name []string, args ...*term) *term {
	if len(args) == 2 && areRows(args[0], args[1]) {
		return b.rowComparison(name, args[0], args[1])
	}
	t, _ := b.resolveOperator(name, args...)
	return t
}

func (b *binding) resolveOperator(name []string, args ...*term) (*term, typing.Choice) {
	for _, own := range b.findVerbatim(name, "OPERATOR") {
		b.depend(own.ID)
	}
	t, choice := b.resolve("operator "+last(name), typing.Operators(last(name)), typing.Call{Operator: true}, args)
	if choice.Sure {
		b.dependOnOperator(name, choice.Signature)
	}
	if t.typ.IsZero() && slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, last(name)) {
		t.typ = typing.Boolean
	}
	return t, choice
}

func areRows(left, right *term) bool {
	return left.op == rowOp && right.op == rowOp && len(left.args) == len(right.args)
}

func (b *binding) rowComparison(name []string, left, right *term) *term {
	pairs := make([]*term, len(left.args))
	for i := range pairs {
		pairs[i], _ = b.resolveOperator(name, left.args[i], right.args[i])
	}
	switch last(name) {
	case "=":
		return logical(syntax.AND_EXPR, pairs...)
	case "<>":
		return logical(syntax.OR_EXPR, pairs...)
	}
	return newTerm("compare rows", pairs...).as(typing.Boolean)
}

// quantified binds `left op ANY (array)`, where the operator is that for the array's items.
func (b *binding) quantified(quantifier string, name []string, left, array *term) *term {
	choose := func(types []typing.Type) typing.Choice {
		item := b.rules.Underlying(types[1]).Item()
		return b.rules.Choose(typing.Operators(last(name)), typing.Call{Args: []typing.Type{types[0], item}, Operator: true})
	}
	args := []*term{left, array}
	if choice := choose(typesOf(args)); choice.Sure {
		wants := []typing.Type{choice.Wants[0], choice.Wants[1].ArrayOf()}
		args = b.coerceArgs(args, wants, func(types []typing.Type) bool { return choose(types).Same(choice) })
	} else {
		b.unsure = true
	}
	return newTerm(quantifier+" "+last(name), args...).as(typing.Boolean)
}

// in makes one array of the items that read no column, and compares the others one by one.
func (b *binding) in(name []string, left *term, items []*term) *term {
	quantifier, junction := "any", syntax.OR_EXPR
	if last(name) == "<>" {
		quantifier, junction = "all", syntax.AND_EXPR
	}
	var tests []*term
	varies := func(item *term) bool { return item.reads&(1<<b.scope.depth) != 0 }
	fixed := slices.DeleteFunc(slices.Clone(items), varies)
	if len(fixed) > 1 && left.op != rowOp {
		common := b.commonType(append([]*term{left}, fixed...)).Bare()
		if unknown := slices.Contains(typesOf(fixed), typing.Type{}) || left.typ.IsZero(); !common.Array && (unknown || !common.IsZero()) {
			tests = append(tests, b.quantified(quantifier, name, left, b.arrayOf(fixed, common)))
			items = slices.DeleteFunc(items, func(item *term) bool { return !varies(item) })
		}
	}
	for _, item := range items {
		tests = append(tests, b.operator(name, left, item))
	}
	return logical(junction, tests...)
}

func (b *binding) between(kind syntax.A_Expr_Kind, value, low, high *term) *term {
	inner, outer, above, below := syntax.AND_EXPR, syntax.OR_EXPR, ">=", "<="
	if kind == syntax.AEXPR_NOT_BETWEEN || kind == syntax.AEXPR_NOT_BETWEEN_SYM {
		inner, outer, above, below = syntax.OR_EXPR, syntax.AND_EXPR, "<", ">"
	}
	test := func(low, high *term) *term {
		return logical(inner, b.operator([]string{above}, value, low), b.operator([]string{below}, value, high))
	}
	if kind == syntax.AEXPR_BETWEEN || kind == syntax.AEXPR_NOT_BETWEEN {
		return test(low, high)
	}
	return logical(outer, test(low, high), test(high, low))
}

func (b *binding) distinct(left, right *term, negated bool) *term {
	switch {
	case right.op == nullOp && right.typ == typing.Untyped && left.op != rowOp && !b.rules.IsRow(left.typ):
		return nullTest(left, negated)
	case left.op == nullOp && left.typ == typing.Untyped && right.op != nullOp:
		return b.distinct(right, left, negated)
	case negated:
		return logical(syntax.NOT_EXPR, b.distinct(left, right, false))
	case areRows(left, right):
		pairs := make([]*term, len(left.args))
		for i := range pairs {
			pairs[i] = b.distinct(left.args[i], right.args[i], false)
		}
		return logical(syntax.OR_EXPR, pairs...)
	}
	t, _ := b.resolveOperator(equals, left, right)
	t.op = "distinct"
	return t
}

func nullTest(arg *term, isNull bool) *term {
	if isNull {
		return newTerm("is null", arg).as(typing.Boolean)
	}
	return newTerm("is not null", arg).as(typing.Boolean)
}

// logical flattens AND within AND, and OR within OR.
func logical(kind syntax.BoolExprType, args ...*term) *term {
	op := [...]string{syntax.AND_EXPR: "and", syntax.OR_EXPR: "or", syntax.NOT_EXPR: "not"}[kind]
	if kind == syntax.NOT_EXPR {
		return newTerm(op, args...).as(typing.Boolean)
	}
	if len(args) == 1 {
		return args[0]
	}
	var flat []*term
	for _, arg := range args {
		if arg.op == op {
			flat = append(flat, arg.args...)
		} else {
			flat = append(flat, arg)
		}
	}
	return newTerm(op, flat...).as(typing.Boolean)
}
