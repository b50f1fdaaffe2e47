package ingest

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/syntax"
)

// scalar returns the value of a query of one column.
func (im *importer) scalar(query *syntax.SelectStmt, scope []row) string {
	if len(query.TargetList) != 1 {
		return im.refuseCondition()
	}
	target, found := query.TargetList[0].GetResTarget().Val, im.matches(query, scope)
	if call := target.GetFuncCall(); call != nil && last(syntax.Strings(call.Funcname)) == "count" {
		return strconv.Itoa(len(found))
	} else if len(found) == 0 {
		return null
	}
	return im.value(target, found[0])
}

// matches returns the scope of each row that a query finds.
func (im *importer) matches(query *syntax.SelectStmt, outer []row) [][]row {
	if query.Larg != nil || query.WithClause != nil || query.HavingClause != nil || len(query.GroupClause) > 0 || query.LimitOffset != nil {
		im.refuseCondition()
	}
	var tables []*syntax.RangeVar
	conditions := conjuncts(query.WhereClause)
	for from := slices.Clone(query.FromClause); len(from) > 0; from = from[1:] {
		switch join := from[0].GetJoinExpr(); {
		case from[0].GetRangeVar() != nil:
			tables = append(tables, from[0].GetRangeVar())
		case join != nil && join.Jointype == syntax.JOIN_INNER && !join.IsNatural && len(join.UsingClause) == 0:
			from, conditions = append(from, join.Larg, join.Rarg), append(conditions, conjuncts(join.Quals)...)
		default:
			im.refuseCondition()
		}
	}
	if im.mayFindSystemRows(tables, conditions, outer) {
		im.needsObserve("a condition in the DO block is not limited to your schemas, and may also find one of PostgreSQL's own objects")
	}
	found := [][]row{outer}
	for _, table := range tables {
		// A table is cut down by its own conditions before it is joined.
		r, kinds := im.blankRow(table)
		pinned := map[string]string{}
		if im.mayFindImplicitRows(table.Relname, r, conditions) {
			im.needsObserve("a condition in the DO block may also find a constraint or trigger that PostgreSQL adds by itself")
		}
		if slices.Contains([]string{"columns", "table_constraints", "triggers"}, table.Relname) {
			pinned["isStandard"] = yes
		}
		for _, c := range conditions {
			n := c.GetAExpr()
			isConstant := n.GetRexpr().GetAConst() != nil || n.GetRexpr().GetTypeCast().GetArg().GetAConst() != nil
			if isConstant && r.fact(n.Lexpr) != "" && n.Kind == syntax.AEXPR_OP && constant(n.Name[0]) == "=" {
				pinned[r.fact(n.Lexpr)] = asFact(r.fact(n.Lexpr), im.value(n.Rexpr, nil))
			}
		}
		var joined [][]row
		for _, r.element = range im.elementsWith(kinds, pinned) {
			for _, scope := range found {
				joined = append(joined, append(slices.Clip(scope), r))
			}
		}
		found = joined
	}
	return slices.DeleteFunc(found, func(scope []row) bool {
		return slices.ContainsFunc(conditions, func(c *syntax.Node) bool { return im.value(c, scope) != yes })
	})
}

func conjuncts(n *syntax.Node) []*syntax.Node {
	switch {
	case n == nil:
		return nil
	case n.GetBoolExpr() != nil && n.GetBoolExpr().Boolop == syntax.AND_EXPR:
		return slices.Clone(n.GetBoolExpr().Args)
	}
	return []*syntax.Node{n}
}
