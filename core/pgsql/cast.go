package pgsql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

func (b *binding) typeCast(n *pg.TypeCast) (*term, label) {
	if b.Match(b.token(n.Location), "at", "local") {
		arg := b.expr(n.Arg)
		t, _ := b.resolve(callOp("timezone"), typing.Functions("timezone"), typing.Call{}, []*term{arg})
		return t.with(sqlSyntax), label{name: "timezone"}
	}
	to, typeLabel := b.typeName(n.TypeName)
	if items := n.Arg.GetAArrayExpr(); items != nil && b.rules.Underlying(to).Array {
		item := to.Item()
		if !to.Array {
			item = b.rules.Underlying(to).Item()
		}
		return b.cast(b.array(items, item), to), label{name: "array"}
	}
	arg, l := b.labelled(n.Arg)
	b.unsure = b.unsure || arg.typ.IsZero() || to.Base == "interval" && to.Modifiers != ""
	return b.cast(arg, to), l.or(typeLabel)
}

// typeName binds the name of a type inside a clause.
func (b *binding) typeName(n *pg.TypeName) (typing.Type, label) {
	names := syntax.Strings(n.Names)
	t := typing.Of(schema.Type{Text: `"` + last(names) + `"`})
	t.Array = t.Array || len(n.ArrayBounds) > 0
	modifiers := make([]string, len(n.Typmods))
	for i, modifier := range n.Typmods {
		modifiers[i] = ConstantText(modifier) + strings.Join(syntax.Strings(modifier.GetColumnRef().GetFields()), ".")
	}
	t.Modifiers = strings.ToLower(strings.Join(modifiers, ","))
	i := b.token(n.Location)
	switch {
	case t.Base == "numeric" && len(modifiers) == 1:
		t.Modifiers += ",0"
	case t.Base == "interval" && len(modifiers) > 0:
		t.Modifiers = b.intervalFields(i)
	}
	id, err := b.typeNamed(names, t.Base)
	switch {
	case err != nil:
		b.fail(err)
	case id != 0:
		t = typing.Type{Element: id, Array: len(n.ArrayBounds) > 0}
		b.refer(nameRef, i, b.NameEnd(i), id)
	case b.referToMember("type", names, t.Base, i):
	case !typing.IsBuiltin(t.Base):
		b.lacksObject(i, names)
		fallthrough
	default:
		b.referToSchema(i)
	}
	return t, label{name: last(names), follows: id}
}

// intervalFields reads the modifiers of `interval day to hour`, or of `interval '1' day`.
func (b *binding) intervalFields(i int) string {
	if b.Get(i+1).Kind == syntax.StringToken {
		rest := syntax.Tokenize("interval " + b.Words(i+2, min(i+9, b.Len())))
		return schema.Type{Text: rest.Cut(0, rest.TypeEnd(0))}.Parts().Modifiers
	}
	return schema.Type{Text: b.Words(i, b.TypeEnd(i))}.Parts().Modifiers
}

// collation binds the name of a collation that starts at a token.
func (b *binding) collation(i int) (schema.ID, string) { return b.verbatimName(i, "COLLATION") }

// verbatimName binds a name that may be a verbatim element's. It returns the element, or else the normalized name.
func (b *binding) verbatimName(i int, class string) (schema.ID, string) {
	if found := b.findVerbatim(b.Names(i), class); len(found) > 0 {
		b.refer(nameRef, i, b.NameEnd(i), found[0].ID)
		return found[0].ID, ""
	}
	b.referToSchema(i)
	return 0, b.foreignName(b.Names(i))
}
