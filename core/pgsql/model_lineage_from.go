package pgsql

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// from adds an item's relations to the scope, and returns what it contributes to *.
func (t *tracer) from(node *pg.Node, scope *traceScope) (columns ModelColumns, outline string) {
	add := func(alias *pg.Alias, table string) {
		columns = t.aliased(columns, alias.GetColnames())
		scope.items = append(scope.items, fromItem{alias.GetAliasname(), table, columns})
	}
	switch n := node.Node.(type) {
	case *pg.Node_RangeVar:
		var table string
		columns, table, outline = t.relation(n.RangeVar)
		add(n.RangeVar.Alias, table)
	case *pg.Node_RangeSubselect:
		sees := scope.outer
		if n.RangeSubselect.Lateral {
			sees = scope.soFar()
		}
		columns, outline = t.query(n.RangeSubselect.Subquery.GetSelectStmt(), sees)
		columns = within(n.RangeSubselect.Alias.GetAliasname(), columns)
		add(n.RangeSubselect.Alias, outline)
	case *pg.Node_RangeTableSample:
		columns, outline = t.from(n.RangeTableSample.Relation, scope)
		outline = shortHash(outline, t.expression(node, scope, nil).Lineage)
	case *pg.Node_JoinExpr:
		columns, outline = t.join(n.JoinExpr, scope)
		if n.JoinExpr.Alias != nil {
			add(n.JoinExpr.Alias, outline)
		}
	default: // a function, XMLTABLE or the like
		outline = t.expression(node, scope.soFar(), nil).Lineage
		columns = tableColumns(outline)
		add(node.GetRangeFunction().GetAlias(), outline)
	}
	return columns, outline
}

// within keeps apart the expressions that read alike in two CTEs or subqueries.
func within(relation string, columns ModelColumns) ModelColumns {
	return columns.mapped(func(c ModelColumn) ModelColumn {
		c.Expression = shortHash(relation, c.Expression)
		return c
	})
}

func (t *tracer) relation(r *pg.RangeVar) (columns ModelColumns, table, outline string) {
	if i := slices.IndexFunc(t.Refs, func(ref ModelCall) bool { return ref.Start == int(r.Location) }); i >= 0 {
		position := "ref " + strconv.Itoa(i)
		return t.upstream(i).mapped(func(c ModelColumn) ModelColumn {
			c.Expression, c.Repeats, c.Ref = shortHash(c.Name), c.Name, i+1
			return c.readAs(position)
		}), position, position
	}
	table = strings.Join(namesOf(r), ".")
	nth := t.reads[table]
	t.reads[table]++
	columns, isCTE := t.ctes[r.Relname]
	if nth > 0 {
		table += " " + strconv.Itoa(nth)
	}
	if isCTE {
		columns = within(table, columns)
	} else {
		columns = t.former.columns(strings.Join(namesOf(r), "."))
	}
	if nth > 0 {
		columns = columns.mapped(func(c ModelColumn) ModelColumn { return c.readAs(strconv.Itoa(nth)) })
	}
	return columns, table, shortHash(table, strconv.FormatBool(r.Inh))
}

func (t *tracer) join(j *pg.JoinExpr, scope *traceScope) (ModelColumns, string) {
	first := len(scope.items)
	left, leftOutline := t.from(j.Larg, scope)
	firstRight := len(scope.items)
	right, rightOutline := t.from(j.Rarg, scope)
	both := left.concat(right)
	on := t.expression(&pg.JoinExpr{Jointype: j.Jointype, IsNatural: j.IsNatural, Quals: j.Quals},
		&traceScope{items: slices.Clip(scope.items[first:]), all: both, outer: scope.outer}, nil)
	parts, shared := []string{leftOutline, rightOutline, on.Lineage}, syntax.Strings(j.UsingClause)
	if j.IsNatural {
		t.dependsOnNames(both)
		parts = append(parts, both.Names()...)
		shared = slices.DeleteFunc(left.Names(), func(name string) bool { return !slices.Contains(right.Names(), name) })
	}
	var merged ModelColumns
	for _, name := range shared {
		sides := []ModelColumn{left.Column(name), right.Column(name)}
		t.dependsOnNames(ModelColumns{Known: sides})
		merged.Known, parts = append(merged.Known, sides[0]), append(parts, sides[0].Lineage, sides[1].Lineage)
	}
	condition := shortHash(parts[2:]...)
	if j.Jointype == pg.JoinType_JOIN_RIGHT || j.Jointype == pg.JoinType_JOIN_FULL {
		left = joinItems(scope.items[first:firstRight], left, condition)
	}
	if j.Jointype != pg.JoinType_JOIN_RIGHT {
		right = joinItems(scope.items[firstRight:], right, condition)
	}
	both = left.concat(right)
	if j.Jointype == pg.JoinType_JOIN_LEFT { // the right side's conditions remove no row
		both.conditions = left.conditions
	}
	both.Known = slices.DeleteFunc(both.Known, func(c ModelColumn) bool { return slices.Contains(shared, c.Name) })
	return merged.concat(both), shortHash(parts...)
}

// joinItems marks one side of a join: its relations, and what it contributes to *.
func joinItems(items []fromItem, all ModelColumns, condition string) ModelColumns {
	for i := range items {
		items[i].columns = items[i].columns.joinedOn(condition)
	}
	return all.joinedOn(condition)
}

// aliased applies a list of column aliases, which goes by position.
func (t *tracer) aliased(columns ModelColumns, aliases []*pg.Node) ModelColumns {
	if len(aliases) == 0 {
		return columns
	}
	if !columns.Complete() {
		t.dependsOnNames(columns)
		renamed := ModelColumns{unknown: columns.unknown, former: columns.former, conditions: columns.conditions}
		for i, name := range syntax.Strings(aliases) {
			c := columns.Column("\x00" + strconv.Itoa(i))
			renamed.Known = append(renamed.Known, ModelColumn{Name: name, Lineage: c.Lineage, Expression: c.Lineage, Formula: c.Formula, Arithmetic: c.Arithmetic})
		}
		return renamed
	}
	columns.Known = slices.Clone(columns.Known)
	for i, name := range syntax.Strings(aliases[:min(len(aliases), len(columns.Known))]) {
		columns.Known[i].Name, columns.Known[i].renaming = name, false
	}
	return columns
}
