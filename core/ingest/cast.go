package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// planCast reads an ALTER COLUMN TYPE against the table as the statement finds it.
func (a *alteration) planCast(e *schema.Element, c command) {
	def := c.Def.GetColumnDef()
	op := ops.CastColumn{On: e.ID, Type: a.typeOf(def.TypeName), Collation: a.collationOf(def.CollClause)}
	if def.RawDefault != nil {
		op.Using = a.bind(pgsql.RowExpr, a.table, a.ts.Cut(a.ts.Find(c.from, "using")+1, c.to))
	}
	earlier := slices.IndexFunc(a.casts, func(cast ops.CastColumn) bool { return cast.On == e.ID })
	switch {
	case earlier < 0:
		a.casts = append(a.casts, op)
	case a.casts[earlier].Type.Same(e.Column().Type):
		a.casts[earlier] = op
	default:
		a.invalid("the type of %s cannot be altered twice in one statement", a.Describe(e))
	}
}

// castAll makes the statement's casts: each as an op of its own, unless it matters that PostgreSQL makes them at once.
func (a *alteration) castAll() {
	var before []*schema.Element
	resetsKeys := false
	for i, cast := range a.casts {
		e := a.Get(cast.On)
		if e == nil {
			a.invalid("%s is dropped by the same statement", a.Describe(a.Last(cast.On)))
		}
		a.forgetIndexAnnotations(e)
		a.resetIndexColumnNames(e)
		a.casts[i].ResetsKeys = ops.KeysNameDefaults(a.Catalog, e)
		resetsKeys = resetsKeys || a.casts[i].ResetsKeys
		before = append(before, e)
	}
	spellings := a.spellingsBeforeCasts()
	if a.castsInteract() {
		a.do(&ops.CastColumns{On: a.table, Casts: a.casts, ResetsKeys: resetsKeys})
	} else {
		for i := range a.casts {
			a.do(&a.casts[i])
		}
	}
	for i, e := range before {
		a.keepDefaultType(e, &a.casts[i])
	}
	for _, s := range spellings {
		a.respell(s)
	}
}

// castsInteract reports whether a USING reads another column that is cast, or two such columns meet in a constraint, index or view.
func (a *alteration) castsInteract() bool {
	if len(a.casts) < 2 || a.Get(a.table).Kind != schema.KindTable {
		return false
	}
	used := map[schema.ID]bool{}
	for _, cast := range a.casts {
		if slices.ContainsFunc(a.casts, func(other ops.CastColumn) bool { return other.On != cast.On && other.Using.Mentions(cast.On) }) {
			return true
		}
		for _, user := range a.Dependents(cast.On, schema.AnyKind) {
			if used[user.ID] && (user.Index() == nil || !isPlainIndex(user)) {
				return true
			}
			used[user.ID] = true
		}
	}
	return false
}

// isPlainIndex reports whether an index takes any values in its columns.
func isPlainIndex(e *schema.Element) bool {
	index := e.Index()
	return e.Kind == schema.KindIndex && !index.Unique && index.Where.IsZero() && index.Keys.PlainColumns() != nil
}

// keepDefaultType follows a cast of a column. PostgreSQL typed a constant default when it was set, and keeps that type.
func (a *alteration) keepDefaultType(e *schema.Element, op *ops.CastColumn) {
	if old := e.Column(); !old.Type.SameBase(op.Type) && isBareConstant(old.Default.Text) {
		text := pgsql.Render(a.Catalog, old.Default) + "::" + pgsql.TypeWithoutModifiers(a.Catalog, old.Type)
		a.do(&ops.SetDefault{On: e.ID, Expr: a.bindAt(pgsql.Site{Clause: pgsql.Default, Type: op.Type}, text, nil)})
	}
}

// isBareConstant reports whether an expression is a string or NULL with no type of its own.
func isBareConstant(text string) bool {
	ts := syntax.Tokenize(strings.Trim(text, "() "))
	return ts.Len() == 1 && (ts.Get(0).Kind == syntax.StringToken || ts.Get(0).Is("null"))
}
