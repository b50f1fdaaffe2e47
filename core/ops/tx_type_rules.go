package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// The checks in this file refuse what PostgreSQL is known to refuse for a column's type. They accept a type that is not known
// offline.

// NeverRuns is the code for an op whose SQL would fail on any database.
const NeverRuns diag.Code = "op-never-runs"

func (o *CastColumn) admitConversion(c *schema.Catalog) error {
	e := c.Get(o.On)
	if e == nil || e.Column() == nil || e.Column().Type.IsZero() {
		return nil
	}
	from, to := e.Column().Type, pgsql.TypeName(c, o.Type)
	if o.Using.IsZero() && lacksConversion(c, from, o.Type) {
		return diag.Refuse(NeverRuns, "no value of %s converts from %s to %s", c.PathOf(e), pgsql.TypeName(c, from), to).
			WithHint("say what the new value is with using=, and the way back with down=")
	}
	if o.Collation != "" && !(typing.Rules{Catalog: c}).MayCollate(typing.Of(o.Type)) {
		return diag.Refuse(NeverRuns, "the type %s takes no collation", to).WithHint("leave collation= out")
	}
	return nil
}

func (o *CastColumn) admit(scope Scope) error {
	c := scope.Catalog
	e := c.Get(o.On)
	if err := o.admitConversion(c); err != nil || e.Column().Type.IsZero() {
		return err
	}
	if err := admitDefault(c, c.PathOf(e), e.Column().Default, o.Type); err != nil {
		return diag.From(err).WithHint("first take the default away with DropDefault, and set a new one after the cast")
	}
	for _, user := range c.Dependents(o.On, schema.AnyIndexed|schema.KindForeignKey) {
		var err error
		if fk := user.ForeignKey(); fk != nil {
			err = admitReference(c, fk, func(id schema.ID) schema.Type {
				if id == o.On {
					return o.Type
				}
				return c.Get(id).Column().Type
			})
		} else if slices.Contains(btreeColumns(user), o.On) {
			err = admitBtree(c, e, o.Type)
		}
		if err != nil {
			return diag.From(err).WithHint("first drop %s, and add it again once the types fit", c.Describe(user))
		}
	}
	return o.admitUsers(c)
}

func (o *SetDefault) admit(scope Scope) error {
	c := scope.Catalog
	return admitDefault(c, c.Path(o.On), o.Expr, c.TypeOf(c.Get(o.On)))
}

func (o *AddColumn) admit(scope Scope) error {
	c := scope.Catalog
	return admitDefault(c, o.Name, o.Def.Default, o.Def.Type)
}

func (o *AddForeignKey) admit(scope Scope) error {
	c := scope.Catalog
	fk := o.Def
	if key := c.PrimaryKey(fk.Table); key != nil && len(fk.References) == 0 {
		fk.References = key.Key().Columns
	}
	return admitReference(c, &fk, func(id schema.ID) schema.Type { return c.Get(id).Column().Type })
}

func (o *AddKey) admit(scope Scope) error {
	c := scope.Catalog
	return admitIndex(c, o.element(schema.KindUnique, &o.Def))
}

func (o *CreateIndex) admit(scope Scope) error {
	c := scope.Catalog
	return admitIndex(c, indexElement(&o.Birth, schema.KindIndex, &o.Def))
}

// lacksConversion reports whether PostgreSQL has no cast, and the text of no value of one type is that of a value of the other.
func lacksConversion(c *schema.Catalog, from, to schema.Type) bool {
	from, to = Underlying(c, from), Underlying(c, to)
	a, b := from.Parts(), to.Parts()
	isFreeText := func(p schema.TypeParts) bool {
		return !p.Array && slices.Contains(slices.Concat(stringTypes, textLike, []string{"jsonb", "bytea", "tsvector"}), p.Base)
	}
	rules := typing.Rules{Catalog: c}
	if !rules.Understands(typing.Of(from)) || !rules.Understands(typing.Of(to)) || isFreeText(a) || isFreeText(b) {
		return false
	}
	return a.Array != b.Array || isBits(b) && !isBits(a) && !slices.Contains(stringTypes, a.Base)
}

func admitDefault(c *schema.Catalog, column string, expr schema.SQL, to schema.Type) error {
	rules, target := typing.Rules{Catalog: c}, typing.Of(to)
	given := evidentTypes(c, expr)
	fits := func(t typing.Type) bool { return !rules.Understands(t) || rules.Assignable(t, target) }
	if len(given) == 0 || !rules.Understands(target) || slices.ContainsFunc(given, fits) || hasVerbatim(c, "CAST") {
		return nil
	}
	return diag.Refuse(NeverRuns, "the default of %s, %s, is no value of the type %s", column, pgsql.Render(c, expr), pgsql.TypeName(c, to)).
		WithHint("give an expression of that type, or cast it")
}

// evidentTypes returns the types that an expression may have, where it is a number, a boolean, a cast or a call of a built-in function.
func evidentTypes(c *schema.Catalog, expr schema.SQL) (types []typing.Type) {
	ts := syntax.Tokenize(expr.Text)
	switch first, cast := ts.Get(0), outermostCast(ts); {
	case ts.Len() == 1 && first.Kind == syntax.NumberToken:
		return []typing.Type{typing.Integer, typing.Numeric}
	case ts.Len() == 1 && first.IsAny("true", "false"):
		return []typing.Type{typing.Boolean}
	case cast != "":
		named := schema.Type{Text: cast}
		for _, ref := range expr.Refs {
			if e := c.Last(ref.Target); e != nil && e.Kind.Is(schema.AnyType) && ref.At >= strings.LastIndex(expr.Text, cast) {
				named.Element = e.ID
			}
		}
		return []typing.Type{typing.Of(named)}
	case first.IsName() && ts.Get(1).Is("(") && ts.Next(1) == ts.Len():
		for _, ref := range expr.Refs {
			if e := c.Last(ref.Target); e != nil && e.Kind.Is(schema.AnyRoutine) {
				return nil
			}
		}
		for _, signature := range typing.Functions(first.Name()) {
			if signature.IsPolymorphic() {
				return nil
			}
			types = append(types, signature.Result)
		}
	}
	return types
}

// outermostCast returns the last type of a constant, a call or a parenthesis that is followed by casts and nothing else, or "".
func outermostCast(ts syntax.Tokens) string {
	at := 0
	for ts.Get(at).IsName() && ts.Get(at+1).Is(".") {
		at += 2
	}
	if ts.Get(at).IsName() && ts.Get(at+1).Is("(") {
		at++
	}
	last := 0
	for at = ts.Next(at); ts.Get(at).Is("::"); at = ts.TypeEnd(last) {
		last = at + 1
	}
	if last == 0 || at != ts.Len() {
		return ""
	}
	return ts.Cut(last, at)
}

// hasVerbatim reports whether the project has objects of a class, which may give a type what PostgreSQL does not.
func hasVerbatim(c *schema.Catalog, class string) bool { return len(verbatimOfClass(c, class)) > 0 }

func verbatimOfClass(c *schema.Catalog, class string) (found []*schema.Element) {
	for _, home := range c.Children(0, schema.KindSchema) {
		for _, e := range c.Children(home.ID, schema.KindVerbatim) {
			if e.Verbatim().Class == class {
				found = append(found, e)
			}
		}
	}
	return found
}

// comparedAcross are the groups of types that one operator family compares.
var comparedAcross = [][]string{integerLadder[:3], floatLadder[1:], timeLadder}

func admitReference(c *schema.Catalog, fk *schema.ForeignKey, typeOf func(schema.ID) schema.Type) error {
	rules := typing.Rules{Catalog: c}
	for i := range min(len(fk.Columns), len(fk.References)) {
		here, there := rules.Underlying(typing.Of(typeOf(fk.Columns[i]))), rules.Underlying(typing.Of(typeOf(fk.References[i])))
		oneFamily := slices.ContainsFunc(comparedAcross, func(family []string) bool {
			return slices.Contains(family, here.Base) && slices.Contains(family, there.Base)
		})
		// The key's operator class may be that of a type which both become, as text is for varchar.
		bothText := rules.Implicit(here, typing.Text) && rules.Implicit(there, typing.Text)
		if !rules.Understands(here) || !rules.Understands(there) || oneFamily || bothText || rules.Implicit(here, there) || fk.Period ||
			rules.IsRelabeled(here, there) || rules.IsRelabeled(there, here) || hasVerbatim(c, "CAST") {
			continue
		}
		return diag.Refuse(NeverRuns, "a foreign key cannot compare %s, of the type %s, with %s, of the type %s",
			c.Path(fk.Columns[i]), pgsql.TypeName(c, typeOf(fk.Columns[i])), c.Path(fk.References[i]), pgsql.TypeName(c, typeOf(fk.References[i]))).
			WithHint("first give the two columns one type with CastColumn")
	}
	return nil
}

// unordered are the built-in types with no btree operator class.
var unordered = []string{"json", "jsonpath", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle", "xid", "cid", "pg_snapshot", "txid_snapshot"}

// btreeColumns returns the columns that a key or index sorts as they are.
func btreeColumns(e *schema.Element) []schema.ID {
	if key := e.Key(); key != nil {
		return key.Columns
	}
	if e.Index().Method != "" {
		return nil
	}
	return keyColumns(e.Index())
}

func admitIndex(c *schema.Catalog, e *schema.Element) error {
	for _, id := range btreeColumns(e) {
		if column := c.Get(id); column != nil {
			if err := admitBtree(c, column, c.TypeOf(column)); err != nil {
				return err
			}
		}
	}
	return nil
}

func admitBtree(c *schema.Catalog, column *schema.Element, t schema.Type) error {
	t = Underlying(c, t)
	if parts := t.Parts(); t.Element != 0 || parts.Array || !slices.Contains(unordered, parts.Base) || hasVerbatim(c, "OPERATOR CLASS") {
		return nil
	}
	return diag.Refuse(NeverRuns, "a btree index cannot sort %s as %s", c.PathOf(column), t.Text).
		WithHint("index an expression on it, or use another type or method=")
}
