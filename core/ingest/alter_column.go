package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (a *alteration) columnCommand(c command) bool {
	switch c.Subtype {
	case syntax.AT_AddColumn:
		def := c.Def.GetColumnDef()
		if c.MissingOk && a.Child(a.table, schema.KindColumn, def.Colname) != nil {
			return true
		}
		a.defineColumn(a.table, def, 0)
		for _, constraint := range withoutRepeats(constraintsOf(def)) {
			a.schedule(constraint)
		}
	case syntax.AT_DropColumn:
		if a.only && len(a.ChildTables(a.table)) > 0 {
			a.needsObserve("ALTER TABLE ONLY leaves a dropped column in the tables that inherit it")
		}
		a.dropColumn(c)
	case syntax.AT_AlterColumnType:
		a.planCast(a.column(a.table, c.Name), c)
	case syntax.AT_ColumnDefault:
		a.setDefault(a.column(a.table, c.Name), c.Def, a.ts.Cut(a.ts.Find(c.from, "set", "default")+2, c.to), a.only && len(a.ChildTables(a.table)) > 0)
	case syntax.AT_SetNotNull, syntax.AT_DropNotNull:
		a.setNotNullInFamily(a.column(a.table, c.Name), c.Subtype == syntax.AT_SetNotNull)
	case syntax.AT_SetExpression:
		a.setExpression(a.column(a.table, c.Name), a.insideAfter(c.from, "as"))
	case syntax.AT_DropExpression:
		if e := a.column(a.table, c.Name); !c.MissingOk || !e.Column().Generated.IsZero() {
			a.do(&ops.DropGeneratedExpression{On: e.ID})
		}
	default:
		return a.identityCommand(c) || a.settingCommand(c)
	}
	return true
}

func (a *alteration) dropColumn(c command) {
	e := a.child(a.table, schema.KindColumn, c.Name, c.MissingOk)
	if e == nil {
		return
	}
	drop := func() { a.drop([]*schema.Element{e}, c.Behavior) }
	// A USING of the same statement still reads the column.
	if slices.ContainsFunc(a.casts, func(cast ops.CastColumn) bool { return cast.On != e.ID && cast.Using.Mentions(e.ID) }) {
		a.queue[passAfterCasts] = append(a.queue[passAfterCasts], drop)
	} else {
		drop()
	}
}

// setExpression handles SET EXPRESSION. Under ONLY, the tables that inherit the column keep the expressions that they have.
func (a *alteration) setExpression(e *schema.Element, text string) {
	copies := a.WithCopies(e)[1:]
	site := pgsql.Site{Clause: pgsql.RowExpr, On: a.table, Type: e.Column().Type}
	a.do(&ops.SetGeneratedExpression{On: e.ID, Expr: a.bindAt(site, text, nil)})
	for _, copied := range copies {
		if own := copied.Column().Generated; a.only && !own.Same(a.Get(copied.ID).Column().Generated) {
			a.do(&ops.SetGeneratedExpression{On: copied.ID, Expr: own})
		}
	}
}

func (im *importer) setDefault(e *schema.Element, expr *syntax.Node, text string, only bool) {
	var sql schema.SQL
	if expr != nil {
		sql = im.defaultOf(im.TypeOf(e), expr, text)
	}
	switch {
	case !sql.IsZero():
		im.do(&ops.SetDefault{On: e.ID, Expr: sql, Only: only})
	case !e.Column().Default.IsZero() || !only && len(im.Copies(e)) > 0:
		im.do(&ops.DropDefault{On: e.ID, Only: only})
	}
}

// setNotNullInFamily reaches the child tables even where their parent needs no change, as PostgreSQL does.
func (a *alteration) setNotNullInFamily(e *schema.Element, wanted bool) {
	family := a.WithCopies(e)
	differs := func(member *schema.Element) bool { return member.Column().NotNull != wanted }
	// A dump's ONLY comes before the child tables exist, or is followed by a statement for each.
	if a.only && !a.fromDump && differs(e) && slices.ContainsFunc(family[1:], differs) {
		a.needsObserve("ALTER TABLE ONLY leaves the column as it is in the tables that inherit it")
	}
	if a.only || !wanted && a.author.Engine >= 18 { // from 18, a child table keeps a NOT NULL of its own
		family = family[:1]
	}
	for _, member := range family {
		a.setNotNull(a.Get(member.ID), wanted)
	}
}

func (im *importer) setNotNull(e *schema.Element, wanted bool) {
	switch validated := im.dropUnvalidated(e); {
	case validated != nil && wanted:
		im.do(validated)
	case e.Column().NotNull == wanted:
	case wanted:
		im.do(&ops.AddNotNull{On: e.ID})
	default:
		im.do(&ops.DropNotNull{On: e.ID})
	}
}

func (a *alteration) identityCommand(c command) bool {
	switch c.Subtype {
	case syntax.AT_AddIdentity:
		n := c.Def.GetConstraint()
		a.do(&ops.AddIdentity{On: a.column(a.table, c.Name).ID, Identity: identities[n.GeneratedWhen], Sequence: a.ownedSequence(n.Options), KeepCounter: a.keepsCounters()})
		a.setIdentityLogging(a.column(a.table, c.Name).ID, n)
	case syntax.AT_DropIdentity:
		if e := a.column(a.table, c.Name); !c.MissingOk || e.Column().Identity != "" {
			a.do(&ops.DropIdentity{On: e.ID})
		}
	case syntax.AT_SetIdentity:
		e, options := a.column(a.table, c.Name), c.Def.GetList().Items
		if e.Column().Identity == "" {
			a.invalid("%s is not an identity column", a.Describe(e))
		}
		if generated := option(options, "generated"); generated != nil {
			a.do(&ops.SetIdentityGeneration{On: e.ID, Identity: identities[string(rune(a.integer(generated.Arg)))]})
		}
		a.changeSequence(a.OwnedSequence(e.ID), options)
	default:
		return false
	}
	return true
}

var settingNames = map[syntax.AlterTableType]string{
	syntax.AT_SetStatistics: "statistics", syntax.AT_SetStorage: "storage", syntax.AT_SetCompression: "compression",
}

func (a *alteration) settingCommand(c command) bool {
	if a.Get(a.table).Kind.Is(schema.AnyIndexed) {
		if c.Subtype == syntax.AT_SetStatistics {
			a.setIndexStatistics(c)
		}
		return c.Subtype == syntax.AT_SetStatistics
	}
	if c.Subtype == syntax.AT_SetOptions || c.Subtype == syntax.AT_ResetOptions {
		a.setOptions(a.column(a.table, c.Name).ID, c, c.Subtype == syntax.AT_ResetOptions)
		return true
	}
	name, ok := settingNames[c.Subtype]
	if !ok {
		return false
	}
	family := a.WithCopies(a.column(a.table, c.Name))
	if a.only || c.Subtype == syntax.AT_SetCompression {
		family = family[:1]
	}
	for _, e := range family {
		a.setColumnSetting(e.ID, name, constant(c.Def))
	}
	return true
}
