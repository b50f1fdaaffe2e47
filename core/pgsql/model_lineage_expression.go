package pgsql

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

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

func selectsAll(target *pg.ResTarget) bool {
	fields := target.Val.GetColumnRef().GetFields()
	return len(fields) > 0 && last(fields).GetAStar() != nil
}

// expression describes a part of a query. outputs holds the names in it that stand for a column of the select list.
func (t *tracer) expression(root syntax.Tree, scope *traceScope, outputs map[*pg.ColumnRef]ModelColumn) (c ModelColumn) {
	if node, ok := root.(*pg.Node); ok && node.GetColumnRef() != nil {
		return t.column(node.GetColumnRef(), scope)
	}
	var lineages, expressions, formulas, arithmetic []string
	c.Constant = true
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
			c.Constant = false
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
		c.Constant = c.Constant && leaf.Constant
		c.RowSets = sortedUnion(c.RowSets, leaf.RowSets)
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

// implicitColumnName is the name that PostgreSQL gives a select list's item that has no alias, and the
// column reference that it is taken from, if any. It is empty for the forms that are not known here.
func implicitColumnName(node *pg.Node) (string, *pg.ColumnRef) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return last(syntax.Strings(n.ColumnRef.Fields)), n.ColumnRef
	case *pg.Node_FuncCall:
		return last(syntax.Strings(n.FuncCall.Funcname)), nil
	case *pg.Node_CoalesceExpr:
		return "coalesce", nil
	case *pg.Node_TypeCast:
		return implicitColumnName(n.TypeCast.Arg)
	case *pg.Node_CollateClause:
		return implicitColumnName(n.CollateClause.Arg)
	case *pg.Node_CaseExpr:
		return implicitColumnName(n.CaseExpr.Defresult)
	case *pg.Node_AIndirection:
		for _, field := range slices.Backward(syntax.Strings(n.AIndirection.Indirection)) {
			if field != "" {
				return field, nil
			}
		}
		return implicitColumnName(n.AIndirection.Arg)
	case *pg.Node_SubLink:
		if list := n.SubLink.Subselect.GetSelectStmt().GetTargetList(); n.SubLink.SubLinkType == pg.SubLinkType_EXPR_SUBLINK && len(list) > 0 {
			name, _ := implicitColumnName(list[0].GetResTarget().Val)
			return cmp.Or(list[0].GetResTarget().Name, name), nil
		}
	}
	return "", nil
}
