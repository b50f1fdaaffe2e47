package pgsql

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
)

// cte is one query of a WITH.
type cte struct {
	node    *pg.CommonTableExpr
	scope   *scope
	place   string
	term    *term
	outputs []output
	// recursive says that it is in scope for itself and for those before it.
	recursive, started bool
}

func (b *binding) with(n *pg.WithClause) *term {
	if n == nil {
		return nil
	}
	list := make([]*cte, len(n.Ctes))
	for i, node := range n.Ctes {
		list[i] = &cte{node: node.GetCommonTableExpr(), scope: b.scope, place: fmt.Sprint("with ", b.scope.depth, i), recursive: n.Recursive}
	}
	t := newTerm("with")
	for i, query := range list {
		b.scope.ctes = list[:i]
		if n.Recursive {
			b.scope.ctes = list
		}
		b.cteOutputs(query)
		t.args = append(t.args, query.term)
	}
	b.scope.ctes = list
	return t
}

func (b *binding) findCTE(names []string) *cte {
	for s := b.scope; s != nil && len(names) == 1; s = s.parent {
		for _, query := range s.ctes {
			if query.node.Ctename == names[0] {
				return query
			}
		}
	}
	return nil
}

// cteOutputs binds a WITH query if that has not begun, since a recursive one may name a later one.
func (b *binding) cteOutputs(query *cte) []output {
	if query.started {
		return query.outputs
	}
	inner := b.scope
	query.started, b.scope = true, query.scope
	var r result
	if selection := query.node.Ctequery.GetSelectStmt(); selection == nil {
		r = b.modification(query.node.Ctequery)
	} else if query.recursive && selection.Larg != nil {
		r = b.selection(selection, query)
	} else {
		r = b.selection(selection, nil)
	}
	query.name(b.asText(r).outputs)
	query.term, b.scope = newTerm("cte", r.term).with(fmt.Sprint(int(query.node.Ctematerialized))), inner
	if search := query.node.SearchClause; search != nil {
		query.term.detail += fmt.Sprint(" search ", syntax.Strings(search.SearchColList), search.SearchBreadthFirst)
		b.checkOutputs(query, search.SearchColList, search.Location)
	}
	if cycle := query.node.CycleClause; cycle != nil {
		marks, _ := b.unify(b.exprs([]*pg.Node{cycle.CycleMarkValue, cycle.CycleMarkDefault}))
		query.term.args = append(query.term.args, newTerm("cycle", marks...).with(fmt.Sprint(syntax.Strings(cycle.CycleColList))))
		b.checkOutputs(query, cycle.CycleColList, cycle.Location)
	}
	return query.outputs
}

// checkOutputs makes the columns that SEARCH or CYCLE names part of the meaning of code, where a * may give them other names.
func (b *binding) checkOutputs(query *cte, names []*pg.Node, location int32) {
	if b.code == nil || slices.ContainsFunc(query.outputs, func(o output) bool { return o.rest }) {
		return
	}
	for _, name := range syntax.Strings(names) {
		at := slices.IndexFunc(query.outputs, func(o output) bool { return o.name == name })
		if at < 0 {
			b.lacks(b.token(location), true, name)
		}
		query.term.detail += fmt.Sprint(" column ", at)
	}
}

// name sets the query's columns: its outputs under their aliases, and those that SEARCH and CYCLE add.
func (c *cte) name(outputs []output) {
	c.outputs = slices.Clone(outputs)
	for i, name := range syntax.Strings(c.node.Aliascolnames) {
		if i < len(c.outputs) && c.outputs[i].rest {
			c.outputs = slices.Insert(c.outputs, i, output{term: newTerm(looseOp)})
		}
		if i < len(c.outputs) {
			c.outputs[i].name, c.outputs[i].follows = name, 0
		}
	}
	add := func(name string, typ typing.Type) {
		c.outputs = append(c.outputs, output{name: name, term: newTerm("output").as(typ)})
	}
	if search := c.node.SearchClause; search != nil {
		add(search.SearchSeqColumn, typing.Type{})
	}
	if cycle := c.node.CycleClause; cycle != nil {
		add(cycle.CycleMarkColumn, typing.Type{})
		add(cycle.CyclePathColumn, typing.Record.ArrayOf())
	}
}
