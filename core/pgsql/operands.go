package pgsql

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// operand is an argument of an operator or a function, or a branch of a CASE or the like.
type operand struct {
	// from and to are its place in the text.
	from, to int
	// typ is the type that it is read as, and implicit says that PostgreSQL casts it to that.
	typ      schema.Type
	implicit bool
}

// operandLog collects the operands of one walk.
type operandLog struct {
	nodes map[*term]*pg.Node
	// silent are the arguments of TRIM, SUBSTRING and the like, on which PostgreSQL prints no cast.
	silent map[*pg.Node]bool
	list   []operand
	lists  []inList
}

// inList is an IN (…) that PostgreSQL stores as a comparison with an array.
type inList struct {
	// from and opened enclose the words up to the first item, and closed is the place of the last parenthesis.
	from, opened, closed int
	negated, ofVarchar   bool
	items                []operand
}

// operandsOf walks a clause. It finds nothing in one that does not bind.
func (b Binder) operandsOf(site Site, text string) *operandLog {
	b.operands = &operandLog{nodes: map[*term]*pg.Node{}, silent: map[*pg.Node]bool{}}
	if _, err := b.Bind(site, text); err != nil {
		return &operandLog{}
	}
	return b.operands
}

func (b *binding) logOperand(t *term, want typing.Type) {
	if o, ok := b.operand(t, want); ok {
		b.operands.list = append(b.operands.list, o)
	}
}

func (b *binding) logList(n *pg.A_Expr, left *term, items []*term) {
	common := b.rules.Common(typesOf(append([]*term{left}, items...))).Bare()
	if len(items) < 2 || left.op == rowOp || common.Array {
		return
	}
	start := b.Index(n.Location - b.offset)
	open := b.Find(start, "(")
	list := inList{from: b.Get(start).At, opened: b.Get(open).End(), closed: b.Get(b.Next(open) - 1).At, negated: b.Get(start).Is("not"), ofVarchar: common == typing.Varchar}
	for _, item := range items {
		o, ok := b.operand(item, common)
		if !ok || item.reads != 0 {
			return
		}
		list.items = append(list.items, o)
	}
	b.operands.lists = append(b.operands.lists, list)
}

func (b *binding) operand(t *term, want typing.Type) (operand, bool) {
	n := b.operands.nodes[t]
	if n == nil || want.IsZero() || t.typ.IsZero() || b.operands.silent[n] {
		return operand{}, false
	}
	from, to := b.extent(n)
	return operand{b.Get(from).At, b.Get(to - 1).End(), b.declared(want), t.typ.Bare() != want}, from < to
}

// extent returns the tokens of an expression, or an empty range. The tree tells only where its parts start.
func (b *binding) extent(n *pg.Node) (from, to int) {
	at := func(location int32) int { return b.Index(max(location-b.offset, 0)) }
	call := func(location int32) (int, int) { return at(location), b.Next(b.NameEnd(at(location))) }
	switch v := n.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return at(v.ColumnRef.Location), b.NameEnd(at(v.ColumnRef.Location))
	case *pg.Node_AConst:
		from = at(v.AConst.Location)
		if v.AConst.Location < b.offset {
			return 0, 0 // the grammar made it up
		} else if b.Get(from).Is("-") {
			return from, b.Next(from + 1)
		}
		return from, from + 1
	case *pg.Node_SqlvalueFunction:
		from = at(v.SqlvalueFunction.Location)
		if b.Get(from + 1).Is("(") {
			return from, b.Next(from + 1)
		}
		return from, from + 1
	case *pg.Node_FuncCall:
		// AT TIME ZONE and ESCAPE are calls too, and OVER and FILTER follow the parentheses.
		from, to = call(v.FuncCall.Location)
		if v.FuncCall.Location >= b.offset && b.Get(b.NameEnd(from)).Is("(") && !b.Get(from).IsAny("like", "ilike", "overlaps") && !b.Get(to).IsAny("over", "filter", "within") {
			return from, to
		}
	case *pg.Node_CoalesceExpr:
		return call(v.CoalesceExpr.Location)
	case *pg.Node_MinMaxExpr:
		return call(v.MinMaxExpr.Location)
	case *pg.Node_TypeCast:
		if b.Get(at(v.TypeCast.Location)).Is("cast") {
			return call(v.TypeCast.Location)
		}
		from, to = b.extent(v.TypeCast.Arg)
		if typeAt := at(v.TypeCast.TypeName.Location); from < to {
			return b.balanced(min(from, typeAt), max(to, b.TypeEnd(typeAt)))
		}
	case *pg.Node_AExpr:
		if v.AExpr.Kind == syntax.AEXPR_NULLIF {
			return call(v.AExpr.Location)
		}
		from, to = at(v.AExpr.Location), at(v.AExpr.Location)+1
		if v.AExpr.Lexpr != nil {
			from, to = b.extent(v.AExpr.Lexpr)
		}
		if right, end := b.extent(v.AExpr.Rexpr); from < to && right < end && v.AExpr.Kind == pg.A_Expr_Kind_AEXPR_OP {
			return b.balanced(from, end)
		}
	}
	return 0, 0
}

// balanced widens a range to the parentheses that its first and last parts are in.
func (b *binding) balanced(from, to int) (int, int) {
	depth, lowest := 0, 0
	for i := from; i < to; i++ {
		if b.Get(i).Is("(") {
			depth++
		} else if b.Get(i).Is(")") {
			depth--
		}
		lowest = min(lowest, depth)
	}
	return from + lowest, to + depth - lowest
}
