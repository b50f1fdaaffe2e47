package pgsql

import (
	"fmt"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// result is a bound query.
type result struct {
	term    *term
	outputs []output
}

// output is one column of a query.
type output struct {
	name string
	term *term
	// origin is the element that the output is, when it is no more than a column.
	origin schema.ID
	// follows is the element whose name it takes. Only code has such outputs: stored SQL keeps every name.
	follows schema.ID
	// rest stands for the columns of a star that are not known.
	rest bool
}

func (b *binding) viewQuery(n *pg.Node) (*term, []schema.Output) {
	query := b.query(n.GetSelectStmt())
	outputs := make([]schema.Output, len(query.outputs))
	for i, o := range query.outputs {
		if o.rest && !b.Trusting {
			b.fail(needsServer("the columns of * over a relation or function that no oplog holds").WithHint("list the columns, or import with --observe"))
		}
		outputs[i] = (schema.Output{Name: o.name, Source: o.origin})
		if o.origin == 0 {
			outputs[i].Type = b.declared(o.term.typ)
		}
	}
	return query.term, outputs
}

// query binds a whole query, whose untyped constants are text.
func (b *binding) query(n *pg.SelectStmt) result { return b.asText(b.selection(n, nil)) }

func (b *binding) asText(r result) result {
	for _, o := range r.outputs {
		b.retype(o.term, typing.Text)
	}
	return r
}

// retype gives a type to an untyped constant that is already part of a term.
func (b *binding) retype(t *term, to typing.Type) {
	if t.typ == typing.Untyped {
		before := *t
		*t = *b.cast(&before, to.Bare())
	}
}

// selection binds a query, and leaves its untyped outputs so. A recursive WITH query learns its columns from the first arm.
func (b *binding) selection(n *pg.SelectStmt, recursive *cte) result {
	defer b.push()()
	if n.IntoClause != nil {
		b.fail(diag.Refuse(syntax.SyntaxError, "a stored query cannot have INTO").WithHint("remove the INTO clause"))
	}
	with := b.with(n.WithClause)
	var r result
	switch {
	case n.Larg != nil:
		r = b.setOperation(n, recursive)
	case len(n.ValuesLists) > 0:
		r = b.values(n.ValuesLists)
	default:
		r = b.selectFrom(n)
	}
	order := make([]*term, len(n.SortClause))
	for i, key := range n.SortClause {
		order[i] = sortKey(key.GetSortBy(), b.sortExpr(key.GetSortBy().Node, r.outputs))
	}
	if len(n.GroupClause) > 0 && n.Larg == nil {
		b.dependOnKeys(r.term, order)
	}
	limit := newTerm("limit", b.limit(n.LimitCount), b.limit(n.LimitOffset)).with(strconv.FormatBool(n.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES))
	if values := b.onlyValues(n, r); values != nil {
		r.term = values
		return r
	}
	r.term = newTerm(queryOp, with, r.term, newTerm("order", order...), limit, b.locking(n.LockingClause))
	return r
}

func (b *binding) limit(n *pg.Node) *term {
	if t := b.exprAs(n, typing.Bigint); t != nil && t.op != nullOp {
		return b.stored(t, typing.Bigint)
	}
	return nil
}

// The places of a select term's arguments.
const (
	selectTargets = iota
	selectGroups
	selectHaving
	selectSources
)

func (b *binding) selectFrom(n *pg.SelectStmt) result {
	from := b.from(n.FromClause)
	for _, window := range n.WindowClause {
		if b.scope.windows == nil {
			b.scope.windows = map[string]*term{}
		}
		b.scope.windows[window.GetWindowDef().Name] = b.window(window.GetWindowDef())
	}
	targets, outputs := b.targets(n.TargetList)
	where, having := b.exprAs(n.WhereClause, typing.Boolean), b.exprAs(n.HavingClause, typing.Boolean)
	groups := newTerm("group", b.groups(n.GroupClause, outputs, true)...).with(strconv.FormatBool(n.GroupDistinct))
	var distinct *term
	for _, key := range n.DistinctClause {
		if distinct == nil {
			distinct = newTerm("distinct on")
		}
		distinct.args = append(distinct.args, b.sortExpr(key, outputs))
	}
	return result{newTerm("select", targets, groups, having, from, where, distinct), outputs}
}

func (b *binding) setOperation(n *pg.SelectStmt, recursive *cte) result {
	left := b.selection(n.Larg, nil)
	if recursive != nil {
		recursive.name(b.asText(left).outputs)
	}
	right := b.selection(n.Rarg, nil)
	r := result{term: newTerm(fmt.Sprint("set operation ", int(n.Op), n.All), left.term, right.term)}
	for i, o := range left.outputs {
		var common typing.Type
		if i < len(right.outputs) {
			common = b.commonType([]*term{b.typed(o.term), b.typed(right.outputs[i].term)})
			b.retype(o.term, common)
			b.retype(right.outputs[i].term, common)
		}
		r.outputs = append(r.outputs, output{name: o.name, follows: o.follows, rest: o.rest, term: newTerm("output").with(strconv.Itoa(i)).as(common)})
	}
	return r
}

func (b *binding) locking(clauses []*pg.Node) *term {
	t := newTerm("locking")
	for _, n := range clauses {
		clause, locked := n.GetLockingClause(), b.scope.leaves
		if len(clause.LockedRels) > 0 {
			locked = nil
		}
		for _, relation := range clause.LockedRels {
			if s := b.findSource(namesOf(relation.GetRangeVar())); s != nil {
				at := b.token(relation.GetRangeVar().Location)
				b.referToSource(s, at, at+1)
				locked = append(locked, s)
			}
		}
		for _, s := range locked {
			t.args = append(t.args, b.loose(fmt.Sprint(s.place, int(clause.Strength), int(clause.WaitPolicy))))
		}
	}
	return t
}
