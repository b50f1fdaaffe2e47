package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

var identities = map[string]string{"a": "always", "d": "by_default"}

// defineColumn adds a column, without the constraints that are elements of their own.
func (im *importer) defineColumn(table schema.ID, def *syntax.ColumnDef, before schema.ID) {
	im.focus = int(def.Location)
	op := &im.spareColumn
	if !im.discardsOps {
		op = new(ops.AddColumn)
	}
	*op = ops.AddColumn{Birth: ops.Birth{In: table, Name: def.Colname}, Before: before}
	if def.TypeName != nil {
		op.Def.Type = im.typeOf(def.TypeName)
	} else {
		op.Def.Type = im.column(table, def.Colname).Column().Type
	}
	op.Def.Collation = im.collationOf(def.CollClause)
	for i, node := range def.Constraints {
		switch c := node.GetConstraint(); c.Contype {
		case syntax.CONSTR_NOTNULL:
			op.Def.NotNull, op.Def.NotNullName = true, im.notNullName(table, def.Colname, c)
		case syntax.CONSTR_DEFAULT:
			op.Def.Default = im.defaultOf(op.Def.Type, c.RawExpr, im.defaultText(def.Constraints, i, def.CollClause))
		case syntax.CONSTR_GENERATED:
			op.Def.Generated = im.bindAt(pgsql.Site{Clause: pgsql.RowExpr, On: table, Type: op.Def.Type}, im.ts.Inside(im.keyword(c)), c.RawExpr)
			op.Def.Virtual = im.Has(c, syntax.Virtual)
		case syntax.CONSTR_IDENTITY:
			op.Def.Identity, op.Sequence = identities[c.GeneratedWhen], im.ownedSequence(c.Options)
		}
	}
	column := im.addOrMerge(op)
	for _, node := range def.Constraints {
		if c := node.GetConstraint(); c.Contype == syntax.CONSTR_IDENTITY {
			im.setIdentityLogging(column, c)
		}
	}
	if slices.ContainsFunc(def.Constraints, func(n *syntax.Node) bool {
		return n.GetConstraint().Contype == syntax.CONSTR_NOTNULL && n.GetConstraint().IsNoInherit
	}) {
		im.do(&ops.SetNotNullInherit{On: column})
	}
	// DEFAULT NULL sets an inherited default aside.
	if op.Def.Default.IsZero() && slices.ContainsFunc(def.Constraints, func(n *syntax.Node) bool { return n.GetConstraint().Contype == syntax.CONSTR_DEFAULT }) {
		im.setDefault(im.Get(column), nil, "", len(im.ChildTables(table)) > 0)
	}
	im.setColumnSetting(column, "storage", def.StorageName)
	im.setColumnSetting(column, "compression", def.Compression)
}

// addOrMerge adds a column or, where the table has it from a parent, what the definition adds to it.
func (im *importer) addOrMerge(op *ops.AddColumn) schema.ID {
	e := im.Child(op.In, schema.KindColumn, op.Name)
	if e == nil || len(im.Origins(e)) == 0 || im.Stmt.Tree.GetCreateStmt() == nil {
		im.do(op)
		return op.ID
	}
	if !e.Column().Type.Same(op.Def.Type) {
		im.invalid("%s differs in type from the column that it inherits", im.Describe(e))
	}
	if op.Def.NotNull && !e.Column().NotNull {
		im.do(&ops.AddNotNull{On: e.ID, Name: op.Def.NotNullName})
	}
	if !op.Def.Default.IsZero() && !op.Def.Default.Same(e.Column().Default) {
		im.do(&ops.SetDefault{On: e.ID, Expr: op.Def.Default})
	}
	if op.Def.Identity != "" {
		im.unsupported("an inherited column with an identity of its own")
	}
	if own := op.Def.Generated; !own.IsZero() && !own.Same(e.Column().Generated) {
		im.do(&ops.SetGeneratedExpression{On: e.ID, Expr: own})
	}
	return e.ID
}

// keyword returns the token that says what kind a constraint is.
func (im *importer) keyword(c *syntax.Constraint) int {
	at := im.ts.Index(c.Location)
	if im.ts.Get(at).Is("constraint") {
		return at + 2
	}
	return at
}

// defaultText cuts the expression of a DEFAULT, which ends where the definition's next clause starts.
func (im *importer) defaultText(constraints []*syntax.Node, i int, collate *syntax.CollateClause) string {
	start := im.keyword(constraints[i].GetConstraint()) + 1
	end := im.ts.Until(start, ",", "cascade", "restrict")
	if i+1 < len(constraints) {
		end = im.ts.Index(constraints[i+1].GetConstraint().Location)
	}
	if at := im.ts.Index(collate.GetLocation()); collate != nil && at > start {
		end = min(end, at)
	}
	return im.ts.Cut(start, end)
}

// defaultOf binds a default. PostgreSQL keeps a NULL only where a length or a domain has to be applied to it.
func (im *importer) defaultOf(t schema.Type, expr *syntax.Node, text string) schema.SQL {
	// A dump writes a NULL that is kept with its type, and a bare one for a partition that lacks its parent's default.
	if im.fromDump && expr.GetAConst().GetIsnull() {
		return schema.SQL{}
	}
	isNull := expr.GetAConst().GetIsnull()
	if cast := expr.GetTypeCast(); cast != nil && cast.Arg.GetAConst().GetIsnull() {
		isNull = im.typeOf(cast.TypeName).Same(t)
	}
	if domain := im.Get(t.Element); isNull && t.Parts().Modifiers == "" && (domain == nil || domain.Kind != schema.KindDomain) {
		return schema.SQL{}
	}
	return im.bindAt(pgsql.Site{Clause: pgsql.Default, Type: t}, text, expr)
}

// setColumnSetting sets a column's statistics, storage or compression; "" changes nothing.
func (im *importer) setColumnSetting(column schema.ID, name, value string) {
	old, had := im.Get(column).Column().Settings.Get(name)
	value = strings.ToLower(value)
	switch value {
	case "", old:
	case "default", "-1":
		if had {
			im.do(&ops.SetOptions{On: column, Reset: []string{name}})
		}
	default:
		im.do(&ops.SetOptions{On: column, Set: schema.Options{{Name: name, Value: value}}})
	}
}
