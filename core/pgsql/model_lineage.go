package pgsql

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// ModelTrace is what a query means, whatever its columns are called.
type ModelTrace struct {
	Columns ModelColumns
	// Outline is a hash of the query that, unlike Shape, leaves out column names. Body leaves out the select list too.
	Outline, Body string
}

// Trace follows each column of the query to where it comes from. upstream gives the columns of the i-th of Refs.
func (q *ModelQuery) Trace(upstream func(i int) ModelColumns) ModelTrace {
	return q.TraceBefore(nil, upstream)
}

// TraceBefore gives the hashes that the query had before some columns of its sources were renamed.
func (q *ModelQuery) TraceBefore(former FormerNames, upstream func(i int) ModelColumns) ModelTrace {
	t := q.newTracer(upstream)
	t.former = former
	traced := t.trace(q.tree, nil)
	for _, at := range slices.Sorted(maps.Keys(q.newer)) {
		traced.Outline, traced.Body = shortHash(traced.Outline, q.newer[at]), shortHash(traced.Body, q.newer[at])
	}
	return traced
}

// tracer resolves the column names of one query, by PostgreSQL's scoping rules and with no catalog.
type tracer struct {
	*ModelQuery
	upstream func(i int) ModelColumns
	ctes     map[string]ModelColumns
	// reads counts how often each table or CTE has been read, to tell the sides of a self-join apart.
	reads map[string]int
	// renaming is set where the query is traced to follow a rename upstream.
	renaming *upstreamRenaming
	former   FormerNames
}

func (q *ModelQuery) newTracer(upstream func(i int) ModelColumns) *tracer {
	return &tracer{ModelQuery: q, upstream: upstream, ctes: map[string]ModelColumns{}, reads: map[string]int{}}
}

// fromItem is a relation of a FROM clause. number is what the tree calls it, and table what it reads.
type fromItem struct {
	number, table string
	columns       ModelColumns
}

// traceScope is what the expressions of one SELECT can see.
type traceScope struct {
	items []fromItem
	// all is what * stands for.
	all ModelColumns
	// from is a hash of the FROM clause.
	from  string
	outer *traceScope
}

func (t *tracer) query(s *pg.SelectStmt, outer *traceScope) (columns ModelColumns, outline string) {
	traced := t.trace(s, outer)
	return traced.Columns, traced.Outline
}

func (t *tracer) trace(s *pg.SelectStmt, outer *traceScope) ModelTrace {
	var columns ModelColumns
	var parts, selected []string
	for _, node := range s.WithClause.GetCtes() {
		parts = append(parts, t.cte(node.GetCommonTableExpr(), s.WithClause.Recursive, outer))
	}
	scope := &traceScope{outer: outer}
	for i, item := range s.FromClause {
		first := len(scope.items)
		item, outline := t.from(item, scope)
		if i > 0 {
			item = joinItems(scope.items[first:], item, "")
		}
		scope.all, scope.from = scope.all.concat(item), shortHash(scope.from, outline)
	}
	switch {
	case s.Larg != nil:
		left, leftOutline := t.query(s.Larg, outer)
		right, rightOutline := t.query(s.Rarg, outer)
		columns, parts = unionColumns(left, right), append(parts, leftOutline, rightOutline)
	case s.ValuesLists != nil:
		for i := range s.ValuesLists[0].GetList().GetItems() {
			columns = columns.With("column" + strconv.Itoa(i+1))
		}
	default:
		for i, node := range s.TargetList {
			item := t.target(node.GetResTarget(), scope)
			if len(item.Known) == 1 && s.GroupClause != nil && !selectsAll(node.GetResTarget()) {
				item.Known[0].Aggregated = item.Known[0].Aggregated || t.computedOverGroup(s, i)
			}
			columns = columns.concat(item)
			for _, c := range item.Known {
				selected = append(selected, c.Lineage)
			}
			if !item.Complete() {
				selected = append(selected, item.Column("\x00").Lineage)
			}
		}
	}
	outputs := outputReferences(s, scope, columns)
	rest := t.expression(&pg.SelectStmt{
		DistinctClause: s.DistinctClause, WhereClause: s.WhereClause, GroupClause: s.GroupClause, GroupDistinct: s.GroupDistinct,
		HavingClause: s.HavingClause, WindowClause: s.WindowClause, ValuesLists: s.ValuesLists, SortClause: s.SortClause,
		LimitOffset: s.LimitOffset, LimitCount: s.LimitCount, LimitOption: s.LimitOption, LockingClause: s.LockingClause, Op: s.Op, All: s.All,
	}, scope, outputs)
	if len(scope.items) > 1 || s.WhereClause != nil || s.HavingClause != nil || s.DistinctClause != nil || s.LimitCount != nil {
		columns = columns.filteredBy(shortHash(scope.from, rest.Lineage), len(s.FromClause) > 1)
	}
	body := shortHash(append(parts, scope.from, rest.Lineage)...)
	return ModelTrace{columns, shortHash(append(selected, body)...), body}
}

func (t *tracer) cte(cte *pg.CommonTableExpr, recursive bool, outer *traceScope) (outline string) {
	body := cte.Ctequery.GetSelectStmt()
	if recursive && body.Larg != nil {
		first, _ := t.query(body.Larg, outer)
		t.ctes[cte.Ctename] = t.aliased(first, cte.Aliascolnames)
	}
	columns, outline := t.query(body, outer)
	t.ctes[cte.Ctename] = t.aliased(columns, cte.Aliascolnames)
	if cte.SearchClause != nil || cte.CycleClause != nil {
		t.dependsOnNames(columns)
		outline = shortHash(outline, t.Shape)
	}
	return outline
}

// unionColumns takes its names from the left.
func unionColumns(left, right ModelColumns) ModelColumns {
	return left.mapped(func(c ModelColumn) ModelColumn {
		if i := slices.Index(left.Names(), c.Name); left.Complete() && right.Complete() && i < len(right.Known) {
			other := right.Known[i]
			c.Lineage, c.Expression = shortHash(c.Lineage, other.Lineage), shortHash(c.Expression, other.Expression)
			c.Aggregated, c.Table = c.Aggregated || other.Aggregated, ""
			c.Joins, c.filters = sortedUnion(c.Joins, other.Joins), shortHash(c.filters, other.filters)
			if c.Formula != other.Formula {
				c.Formula = shortHash(c.Formula, other.Formula)
			}
			if c.Arithmetic != other.Arithmetic {
				c.Arithmetic = shortHash(c.Arithmetic, other.Arithmetic)
			}
		}
		return c
	})
}

func selectsAll(target *pg.ResTarget) bool {
	fields := target.Val.GetColumnRef().GetFields()
	return len(fields) > 0 && last(fields).GetAStar() != nil
}

func (t *tracer) target(target *pg.ResTarget, scope *traceScope) ModelColumns {
	if selectsAll(target) {
		fields := target.Val.GetColumnRef().Fields
		if len(fields) == 1 {
			return scope.all
		}
		if item, _ := scope.item(fields[0].GetString_().GetSval()); item != nil {
			return item.columns
		}
		return tableColumns(strings.Join(syntax.Strings(fields), "."))
	}
	c := t.expression(target.Val, scope, nil)
	if steps := target.Val.GetAIndirection().GetIndirection(); len(steps) > 0 && last(steps).GetAStar() != nil {
		return tableColumns(c.Lineage)
	}
	name, source := implicitColumnName(target.Val)
	if target.Name != "" {
		name, source = target.Name, nil
	}
	t.noteImplicitName(target, source)
	c.Name, c.renaming = name, false
	if len(t.newer) > 0 {
		ts := syntax.Tokenize(t.text)
		for _, token := range ts.List[ts.Index(target.Location):itemEnd(ts, target)] {
			if form := t.newer[int32(token.At)]; form != "" {
				c.Lineage, c.Expression, c.Formula = shortHash(c.Lineage, form), shortHash(c.Expression, form), shortHash(c.Formula, form)
			}
		}
	}
	return ModelColumns{Known: []ModelColumn{c}}
}

// expression describes a part of a query. outputs holds the names in it that stand for a column of the select list.
func (t *tracer) expression(root syntax.Tree, scope *traceScope, outputs map[*pg.ColumnRef]ModelColumn) (c ModelColumn) {
	if node, ok := root.(*pg.Node); ok && node.GetColumnRef() != nil {
		return t.column(node.GetColumnRef(), scope)
	}
	var lineages, expressions, formulas, arithmetic []string
	skeleton := appendTree(nil, reflect.ValueOf(root), func(node any) bool {
		var leaf ModelColumn
		switch n := node.(type) {
		case *pg.ColumnRef:
			if output, ok := outputs[n]; ok {
				leaf = output
				t.noteUse(n, leaf, "")
			} else {
				leaf = t.column(n, scope)
			}
		case *pg.SelectStmt:
			if syntax.Tree(n) == root {
				return false
			}
			_, outline := t.query(n, scope)
			leaf = ModelColumn{Lineage: outline, Expression: outline, Formula: outline, Arithmetic: outline}
		case *pg.A_Expr:
			arithmetic = append(arithmetic, syntax.Strings(n.Name)...)
			return false
		case *pg.FuncCall:
			c.Computed, c.Aggregated = true, c.Aggregated || n.AggStar || n.Over != nil
			return false
		default:
			return false
		}
		if lineages == nil {
			c.Table = leaf.Table
		} else if c.Table != leaf.Table {
			c.Table = ""
		}
		lineages, expressions = append(lineages, leaf.Lineage), append(expressions, leaf.Expression)
		formulas, arithmetic = append(formulas, leaf.Formula), append(arithmetic, leaf.Arithmetic)
		c.Computed, c.Aggregated = c.Computed || leaf.Computed, c.Aggregated || leaf.Aggregated
		c.Joins = sortedUnion(c.Joins, leaf.Joins)
		if leaf.filters != "" {
			c.filters = shortHash(c.filters, leaf.filters)
		}
		if c.Origin == "" {
			c.Origin = leaf.Origin
		}
		return true
	})
	c.Formula, c.Arithmetic = formula(root, skeleton, formulas), shortHash(arithmetic...)
	if len(arithmetic) == 1 {
		c.Arithmetic = arithmetic[0]
	}
	if lineages == nil { // count(*) of one table is not that of another
		for _, item := range scope.items {
			lineages = append(lineages, item.table)
		}
		expressions = lineages[:min(1, len(lineages))]
	}
	c.Lineage, c.Expression = shortHash(append(lineages, string(skeleton))...), shortHash(append(slices.Clip(expressions), string(skeleton))...)
	return c
}

// formula hashes an expression without its outermost cast. leaves are the formulas of its columns and subqueries.
func formula(root syntax.Tree, skeleton []byte, leaves []string) string {
	if node, ok := root.(*pg.Node); ok && node.GetTypeCast() != nil {
		operand := node.GetTypeCast().Arg
		if operand.GetColumnRef() != nil {
			return leaves[0]
		}
		skeleton = appendTree(nil, reflect.ValueOf(operand), func(node any) bool {
			switch node.(type) {
			case *pg.ColumnRef, *pg.SelectStmt:
				return true
			}
			return false
		})
	}
	return shortHash(append(leaves, string(skeleton))...)
}

func (s *traceScope) item(number string) (*fromItem, *traceScope) {
	for ; s != nil; s = s.outer {
		if i := slices.IndexFunc(s.items, func(item fromItem) bool { return item.number == number }); i >= 0 {
			return &s.items[i], s
		}
	}
	return nil, nil
}

func (t *tracer) column(ref *pg.ColumnRef, scope *traceScope) ModelColumn {
	names := syntax.Strings(ref.Fields)
	if len(names) == 1 {
		return t.unqualified(ref, names[0], scope)
	}
	item, level := scope.item(names[0])
	switch {
	case item == nil:
		return t.former.column(strings.Join(names[:len(names)-1], "."), last(names))
	case last(ref.Fields).GetAStar() != nil:
		return t.wholeRow(item)
	}
	c := item.columns.Column(names[1])
	t.noteUse(ref, c, "")
	if len(level.items) > 1 && c.Repeats != "" {
		c.Expression = shortHash(item.table, c.Expression)
	}
	return c
}

func (t *tracer) unqualified(ref *pg.ColumnRef, name string, scope *traceScope) ModelColumn {
	var guess *ModelColumn // from a nearer table, which may or may not have such a column
	for level := scope; level != nil; level = level.outer {
		if c, ok := level.all.known(name); ok {
			t.noteUnqualifiedUse(ref, c, scope, level, guess != nil)
			if guess == nil {
				return c
			}
		}
		if guess == nil && !level.all.Complete() {
			guess = new(level.all.Column(name))
			if len(level.all.unknown) > 1 {
				guess.Joins = level.possibleJoins(name)
			}
		}
	}
	for level := scope; level != nil; level = level.outer {
		if i := slices.IndexFunc(level.items, func(item fromItem) bool { return t.aliases[item.number] == name }); i >= 0 {
			row := t.wholeRow(&level.items[i])
			if guess == nil || len(level.items[i].columns.Known) > 0 {
				return row
			}
		}
	}
	if guess == nil {
		guess = new(baseColumn("", name))
	}
	t.noteUse(ref, *guess, "")
	return *guess
}

// possibleJoins lists the joins of each relation that may have a column of that name.
func (s *traceScope) possibleJoins(name string) (joins []string) {
	for _, item := range s.items {
		if !item.columns.Complete() {
			joins = sortedUnion(joins, item.columns.Column(name).Joins)
		}
	}
	return joins
}

// wholeRow depends on the names of the row's columns, which to_jsonb, for one, writes out.
func (t *tracer) wholeRow(item *fromItem) ModelColumn {
	t.dependsOnNames(item.columns)
	hash := shortHash(append(item.columns.Names(), item.table)...)
	return ModelColumn{Lineage: hash, Expression: hash, Formula: hash, Arithmetic: hash}
}
