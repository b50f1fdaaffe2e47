package ingest

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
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
	if a.castsInteract() {
		a.do(&ops.CastColumns{On: a.table, Casts: a.casts, ResetsKeys: resetsKeys})
	} else {
		for i := range a.casts {
			a.do(&a.casts[i])
		}
	}
	for i, e := range before {
		a.keepConstantTypes(e, &a.casts[i])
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

// keepConstantTypes follows a cast of a column. PostgreSQL typed the constants of the column's default, checks and indexes
// when they were made, and keeps those types; the oplog's text gets casts that say so.
func (a *alteration) keepConstantTypes(e *schema.Element, op *ops.CastColumn) {
	old := e.Column()
	if old.Type.SameBase(op.Type) {
		return
	}
	if isBareConstant(old.Default.Text) {
		text := pgsql.Render(a.Catalog, old.Default) + "::" + a.typeWithoutModifiers(old.Type)
		a.do(&ops.SetDefault{On: e.ID, Expr: a.bindAt(pgsql.Site{Clause: pgsql.Default, Type: op.Type}, text, nil)})
	}
	p := constantCaster{column: e.Name, was: a.typeWithoutModifiers(old.Type), now: a.typeWithoutModifiers(op.Type)}
	for _, user := range a.Dependents(e.ID, schema.KindCheck|schema.KindIndex) {
		if user.Parent == a.table && len(a.Origins(user)) == 0 {
			a.addConstantCasts(user, p)
		}
	}
}

func (a *alteration) addConstantCasts(e *schema.Element, p constantCaster) {
	changed := false
	withCasts := func(sql schema.SQL, clause pgsql.Clause, before, after string) schema.SQL {
		if sql.IsZero() {
			return sql
		}
		stmt := syntax.Stmt{Text: before + pgsql.Render(a.Catalog, sql) + after}
		a.check(stmt.Parse())
		text := p.rewrite(&stmt)
		changed = changed || text != stmt.Text
		return a.bind(clause, a.table, text[len(before):len(text)-len(after)])
	}
	op := &ops.Respell{On: e.ID}
	if check := e.Check(); check != nil {
		op.Expr = withCasts(check.Expr, pgsql.RowExpr, "SELECT ", "")
	} else {
		op.Keys = withCasts(e.Index().Keys, pgsql.IndexKeys, "CREATE INDEX ON t (", ")")
		op.Expr = withCasts(e.Index().Where, pgsql.RowExpr, "SELECT ", "")
	}
	if changed {
		a.do(op)
	}
}

// constantCaster writes casts after the constants that took their type from a column, and after a varchar column that was read as text.
type constantCaster struct {
	column, was, now string
	ts               syntax.Tokens
	edits            []textEdit
}

type textEdit struct {
	from, to int
	text     string
}

var (
	comparisons = []string{"=", "<>", "<", "<=", ">", ">="}
	matches     = []string{"~", "~*", "!~", "!~*", "~~", "~~*", "!~~", "!~~*"}
)

func (p constantCaster) rewrite(stmt *syntax.Stmt) string {
	p.ts = syntax.Tokenize(stmt.Text)
	syntax.Walk(stmt.Tree, func(t syntax.Tree) bool {
		switch n := t.(type) {
		case *syntax.A_Expr:
			p.operator(n)
			p.readAsText(n.Lexpr)
			p.readAsText(n.Rexpr)
		case *syntax.FuncCall:
			p.call(n)
		case *syntax.CoalesceExpr:
			if slices.ContainsFunc(n.Args, p.isColumn) {
				p.constants(p.was, n.Args...)
			}
		}
		return true
	})
	slices.SortStableFunc(p.edits, func(a, b textEdit) int { return cmp.Or(b.from-a.from, b.to-a.to) })
	text := stmt.Text
	for _, edit := range p.edits {
		text = text[:edit.from] + edit.text + text[edit.to:]
	}
	return text
}

func (p *constantCaster) isColumn(n *syntax.Node) bool {
	return n.GetColumnRef() != nil && last(syntax.Strings(n.GetColumnRef().Fields)) == p.column
}

// readAsText keeps the cast by which a varchar column reached an operator or function for text.
// Without it, the new type may choose another, as citext does, or find none.
func (p *constantCaster) readAsText(n *syntax.Node) {
	if p.was == "character varying" && operand(p.now) != "text" && p.isColumn(n) {
		end := p.ts.Get(p.ts.NameEnd(p.ts.Index(n.GetColumnRef().Location)) - 1).End()
		p.edits = append(p.edits, textEdit{end, end, "::text"})
	}
}

func (p *constantCaster) call(n *syntax.FuncCall) {
	if n.Funcformat == syntax.COERCE_SQL_SYNTAX {
		return // PostgreSQL writes no cast inside TRIM, SUBSTRING and the like
	}
	for i, arg := range n.Args {
		takesText := func(s typing.Signature) bool { return i < len(s.Params) && s.Params[i] == typing.Text }
		if slices.ContainsFunc(typing.Functions(last(syntax.Strings(n.Funcname))), takesText) {
			p.readAsText(arg)
		}
	}
}

// operand is the type that an operator gives to a constant beside a column of some type.
func operand(t string) string {
	switch t {
	case "character varying":
		return "text"
	case "real":
		return "double precision"
	}
	return t
}

func (p *constantCaster) operator(n *syntax.A_Expr) {
	list := n.Rexpr.GetList().GetItems()
	switch {
	case n.Kind == syntax.AEXPR_IN && len(list) > 1 && p.isColumn(n.Lexpr):
		p.anyOf(n, list)
	case operand(p.was) == operand(p.now):
	case list != nil && p.isColumn(n.Lexpr):
		p.constants(operand(p.was), list...)
	case slices.Contains(comparisons, last(syntax.Strings(n.Name))) && (p.isColumn(n.Lexpr) || p.isColumn(n.Rexpr)):
		p.constants(operand(p.was), n.Lexpr, n.Rexpr)
	case slices.Contains(matches, last(syntax.Strings(n.Name))) && operand(p.was) == "text" && p.isColumn(n.Lexpr):
		p.constants("text", n.Rexpr)
	}
}

// anyOf rewrites IN (…) as the array that PostgreSQL made of it.
func (p *constantCaster) anyOf(n *syntax.A_Expr, list []*syntax.Node) {
	if slices.ContainsFunc(list, func(item *syntax.Node) bool { return !p.takesType(item) }) {
		return
	}
	start := p.ts.Index(n.Location)
	open := p.ts.Find(start, "(")
	end := p.ts.Get(p.ts.Next(open) - 1)
	opening, closing := "= ANY (ARRAY[", "])"
	if p.ts.Get(start).Is("not") {
		opening = "<> ALL (ARRAY["
	}
	if p.was == "character varying" {
		closing = "]::text[])"
	}
	p.edits = append(p.edits, textEdit{p.ts.Get(start).At, p.ts.Get(open).End(), opening}, textEdit{end.At, end.End(), closing})
	p.constants(p.was, list...)
}

// takesType reports whether an expression is a constant that was converted to the column's old type.
func (p *constantCaster) takesType(n *syntax.Node) bool {
	c := n.GetAConst()
	isNumber := c.GetIval() != nil || c.GetFval() != nil
	return c.GetSval() != nil || isNumber && (p.was == "numeric" || operand(p.was) == "double precision")
}

func (p *constantCaster) constants(t string, nodes ...*syntax.Node) {
	for _, n := range nodes {
		if !p.takesType(n) {
			continue
		}
		first := p.ts.Index(n.GetAConst().Location)
		end := first + 1
		if p.ts.Get(first).Is("-") {
			end++
		}
		text := p.ts.Cut(first, end)
		if n.GetAConst().GetSval() == nil {
			text = "(" + text + ")"
		}
		p.edits = append(p.edits, textEdit{p.ts.Get(first).At, p.ts.Get(end - 1).End(), text + "::" + t})
	}
}

// isBareConstant reports whether an expression is a string or NULL with no type of its own.
func isBareConstant(text string) bool {
	ts := syntax.Tokenize(strings.Trim(text, "() "))
	return ts.Len() == 1 && (ts.Get(0).Kind == syntax.StringToken || ts.Get(0).Is("null"))
}

// typeWithoutModifiers formats a type without its length or precision.
func (im *importer) typeWithoutModifiers(t schema.Type) string {
	if parts := t.Parts(); t.Element == 0 && parts.Modifiers != "" {
		t.Text = map[string]string{"character": "bpchar", "bit": `"bit"`}[parts.Base]
		if t.Text == "" {
			t.Text = parts.Base
		}
		if parts.Array {
			t.Text += "[]"
		}
	}
	return pgsql.TypeName(im.Catalog, t)
}
