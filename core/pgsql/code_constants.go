package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// Some strings in code are names although their type is text: those compared with TG_TABLE_NAME, and those that PL/pgSQL converts to an enum.

// firedTable returns the relation whose name a string is, where that is compared with TG_TABLE_NAME.
func (b *binding) firedTable(token int) schema.ID {
	if b.code == nil || b.Get(token).Kind != syntax.StringToken {
		return 0
	}
	i := token - 1
	for b.Get(i).Is(",") && b.Get(i-1).Kind == syntax.StringToken {
		i -= 2
	}
	subject := -1
	switch {
	case b.Get(i).IsAny("=", "<>", "!=") && i == token-1:
		subject = i - 1
	case b.Match(i-4, "=", "any", "(", "array", "["), b.Match(i-4, "<>", "all", "(", "array", "["), b.Match(i-4, "!=", "all", "(", "array", "["):
		subject = i - 5
	case b.Match(i-2, "not", "in", "("):
		subject = i - 3
	case b.Match(i-1, "in", "("):
		subject = i - 2
	}
	if b.Get(subject - 1).Is("::") {
		subject -= 2
	}
	compared := b.code.tableNames || b.Get(subject).IsAny("tg_table_name", "tg_relname")
	if next := b.Get(token + 1); !compared || next.Kind == syntax.OperatorToken || b.Get(subject-1).Kind == syntax.OperatorToken {
		return 0
	}
	// A partitioned table's row triggers fire under its partitions' names.
	for tables := slices.Clone(b.code.reader.Site.Fired); len(tables) > 0; tables = tables[1:] {
		e := b.Catalog.Get(tables[0])
		if e != nil && e.Name == wordOf(b.Get(token)) {
			return e.ID
		}
		if e != nil && e.IsPartitioned() {
			tables = append(tables, schema.IDs(b.Catalog.Partitions(e.ID))...)
		}
	}
	return 0
}

// markLabels finds the strings that can be the value of an expression which is assigned to an enum, or to an array of one.
// The branches of a CASE are text if all are strings, and PL/pgSQL converts the one that is taken.
func (b *binding) markLabels(value *pg.Node, to typing.Type) {
	to = b.rules.Underlying(to)
	var branches []*pg.Node
	switch v := value.GetNode().(type) {
	case *pg.Node_AConst:
		if text := v.AConst.GetSval(); text != nil && !to.Array && b.rules.Kind(to) == schema.KindEnum && b.Catalog.Child(to.Element, schema.KindEnumValue, text.Sval) != nil {
			b.code.labels[v.AConst] = to
		}
	case *pg.Node_CaseExpr:
		for _, when := range v.CaseExpr.Args {
			branches = append(branches, when.GetCaseWhen().Result)
		}
		branches = append(branches, v.CaseExpr.Defresult)
	case *pg.Node_CoalesceExpr:
		branches = v.CoalesceExpr.Args
	case *pg.Node_AArrayExpr:
		branches, to = v.AArrayExpr.Elements, to.Item()
	}
	for _, branch := range branches {
		b.markLabels(branch, to)
	}
}

// markOutputLabels is markLabels for the outputs of a SELECT that go into variables.
func (b *binding) markOutputLabels(tree *pg.Node, types []typing.Type) {
	b.code.labels = map[*pg.A_Const]typing.Type{}
	for i, target := range tree.GetSelectStmt().GetTargetList() {
		value := target.GetResTarget().Val
		parts := slices.Concat(value.GetColumnRef().GetFields(), value.GetAIndirection().GetIndirection())
		if i >= len(types) || slices.ContainsFunc(parts, func(part *pg.Node) bool { return part.GetAStar() != nil }) {
			return
		}
		if !types[i].IsZero() {
			b.markLabels(value, types[i])
		}
	}
}
