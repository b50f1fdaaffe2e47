package pgsql

import (
	"hash/fnv"
	"slices"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// builtinAggregates are needed where there is no GROUP BY, since a call's syntax does not tell an aggregate from a function.
var builtinAggregates = []string{
	"any_value", "array_agg", "avg", "bit_and", "bit_or", "bit_xor", "bool_and", "bool_or", "corr", "count", "covar_pop", "covar_samp",
	"every", "json_agg", "json_object_agg", "jsonb_agg", "jsonb_object_agg", "max", "min", "range_agg", "range_intersect_agg",
	"regr_avgx", "regr_avgy", "regr_count", "regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy", "regr_syy",
	"stddev", "stddev_pop", "stddev_samp", "string_agg", "sum", "var_pop", "var_samp", "variance", "xmlagg",
}

// aggregates reports whether an item of the select list calls an aggregate or a window function, and hashes the named windows that it uses.
func (t *tracer) aggregates(target *pg.Node, s *pg.SelectStmt, scope *traceScope) (windows []string, found bool) {
	syntax.Walk(target, func(node syntax.Tree) bool {
		switch n := node.(type) {
		case *pg.SelectStmt:
			return false
		case *pg.FuncCall:
			found = found || n.AggStar || n.AggDistinct || n.AggFilter != nil || n.AggOrder != nil || n.Over != nil ||
				slices.Contains(builtinAggregates, last(syntax.Strings(n.Funcname)))
			for _, window := range namedWindows(n.Over, s) {
				windows = append(windows, t.formulaAgain(window, scope))
			}
		}
		return true
	})
	return windows, found
}

// namedWindows lists the entries of the WINDOW clause that an OVER builds on. An entry can only name an earlier one.
func namedWindows(over *pg.WindowDef, s *pg.SelectStmt) (windows []*pg.Node) {
	name := over.GetName() + over.GetRefname()
	for _, node := range slices.Backward(s.WindowClause) {
		if window := node.GetWindowDef(); window.Name == name {
			windows, name = append(windows, node), window.Refname
		}
	}
	return windows
}

// conditions adds up the hashes of the terms that AND joins.
func (t *tracer) conditions(where *pg.Node, scope *traceScope) (sum uint64) {
	if where == nil {
		return 0
	}
	if and := where.GetBoolExpr(); and.GetBoolop() == pg.BoolExprType_AND_EXPR {
		for _, term := range and.Args {
			sum += t.conditions(term, scope)
		}
		return sum
	}
	hash := fnv.New64a()
	hash.Write([]byte(t.formulaAgain(where, scope)))
	return hash.Sum64()
}

// formulaAgain traces a part of a clause, and leaves the tracer as it was for the clause as a whole.
func (t *tracer) formulaAgain(node *pg.Node, scope *traceScope) string {
	if t.again { // or each level of subqueries would double the work
		return ""
	}
	second := *t
	second.again, second.renaming, second.reads = true, nil, map[string]int{}
	return second.expression(node, scope, nil).Formula
}
