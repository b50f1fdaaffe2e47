package pgsql

import (
	"maps"
	"slices"
	"strconv"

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
	// again is set where a part of the query is traced a second time.
	again bool
}

func (q *ModelQuery) newTracer(upstream func(i int) ModelColumns) *tracer {
	return &tracer{ModelQuery: q, upstream: upstream, ctes: map[string]ModelColumns{}, reads: map[string]int{}}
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
	conditions := scope.all.conditions + t.conditions(s.WhereClause, scope)
	switch {
	case s.Larg != nil:
		left, leftOutline := t.query(s.Larg, outer)
		right, rightOutline := t.query(s.Rarg, outer)
		columns, parts = unionColumns(left, right), append(parts, leftOutline, rightOutline)
		conditions = left.conditions + right.conditions
	case s.ValuesLists != nil:
		for i := range s.ValuesLists[0].GetList().GetItems() {
			columns = columns.With("column" + strconv.Itoa(i+1))
		}
	default:
		for i, node := range s.TargetList {
			item := t.target(node.GetResTarget(), scope)
			if len(item.Known) == 1 && !selectsAll(node.GetResTarget()) {
				c, overGroup := &item.Known[0], s.GroupClause != nil && t.computedOverGroup(s, i)
				c.Aggregated = c.Aggregated || overGroup
				if windows, aggregates := t.aggregates(node, s, scope); aggregates || overGroup {
					c.RowSets = sortedUnion(c.RowSets, []string{shortHash(append(windows, strconv.FormatUint(conditions, 16))...)})
				}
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
	columns.conditions = conditions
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
			c.Constant = c.Constant && other.Constant
			c.RowSets, c.filters = sortedUnion(c.RowSets, other.RowSets), shortHash(c.filters, other.filters)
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
