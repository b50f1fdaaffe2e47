package pgsql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

func (b *binding) constant(n *pg.Node) *term {
	c := n.GetAConst()
	t := &term{op: constantOp, detail: ConstantText(n), typ: typing.Untyped, token: b.token(c.Location)}
	if table := b.firedTable(t.token); table != 0 {
		b.referInConstant(t, schema.Ref{Form: labelRef, Target: table})
		return &term{op: "table name", id: table, typ: typing.Text}
	}
	if b.code != nil && !b.code.labels[c].IsZero() {
		return b.typedConstant(t, b.code.labels[c])
	}
	switch c.Val.(type) {
	case nil:
		t.op = nullOp
	case *pg.A_Const_Ival:
		t.typ = typing.Integer
	case *pg.A_Const_Boolval:
		t.typ = typing.Boolean
	case *pg.A_Const_Bsval:
		return b.typedConstant(t, typing.Type{Base: "bit"})
	case *pg.A_Const_Fval:
		whole := !strings.ContainsAny(t.detail, ".eE") || strings.ContainsAny(t.detail, "xX")
		t = b.typedConstant(t, typing.Numeric)
		if n, err := strconv.ParseInt(t.detail, 10, 64); whole && err == nil {
			t.typ = typing.Bigint
			if n == int64(int32(n)) {
				t.typ = typing.Integer
			}
		}
	}
	return t
}

// typedConstant gives an untyped constant the type of its context. That may make it a name.
func (b *binding) typedConstant(t *term, to typing.Type) *term {
	typed := &term{op: t.op, typ: to}
	switch {
	case t.op == nullOp:
		return typed
	case t.op != constantOp:
		return newTerm(castOp, t).as(to)
	case to.Array:
		return b.arrayConstant(t, to)
	case b.rules.Kind(to) == schema.KindEnum:
		typed.id = b.enumValue(to, t.detail)
		if typed.id == 0 {
			b.lacks(t.token, true, t.detail)
		}
		b.referInConstant(t, schema.Ref{Form: labelRef, Target: typed.id})
	case namesObject(to.Base):
		typed.id, typed.detail = b.objectConstant(t, to.Base)
	default:
		var exact bool
		typed.detail, exact = typing.Value(b.resolveConstant(t, to), to)
		b.unsure = b.unsure || !exact
	}
	return typed
}

func (b *binding) enumValue(enum typing.Type, label string) schema.ID {
	if value := b.Catalog.Child(enum.Element, schema.KindEnumValue, label); value != nil {
		return value.ID
	}
	values := b.Catalog.Names(b.Catalog.Last(enum.Element).Enum().Values)
	b.fail(unresolved("enum %s has no value %s", b.Catalog.Path(enum.Element), Literal(label)).
		WithHint("add the value first, or use one of: %s", syntax.Excerpt(strings.Join(values, ", "))))
	return 0
}

// referInConstant puts refs on a string, the first over it and the rest after it.
// BETWEEN and IN type one constant more than once.
func (b *binding) referInConstant(t *term, refs ...schema.Ref) {
	token := b.Get(t.token)
	if token.Kind != syntax.StringToken || !b.take(t.token) {
		return
	}
	for i, ref := range refs {
		ref.At = token.End()
		if i == 0 {
			ref.At, ref.Len = token.At, len(token.Text)
		}
		b.add(ref, nil)
	}
}

func (b *binding) arrayConstant(t *term, to typing.Type) *term {
	values, ok := typing.ArrayItems(t.detail)
	if !ok {
		b.unsure = true
		return newTerm(constantOp).with(t.detail).as(to)
	}
	items, labels := make([]*term, len(values)), make([]schema.Ref, len(values))
	for i, value := range values {
		item := &term{op: nullOp, typ: typing.Untyped, token: -1}
		if value != nil {
			item.op, item.detail = constantOp, *value
		}
		items[i] = b.cast(item, to.Item())
		item = items[i]
		if item.op == castOp { // to a domain
			item = item.args[0]
		}
		labels[i] = schema.Ref{Form: labelsRef, Target: item.id}
	}
	if b.rules.Kind(b.rules.Underlying(to.Item())) == schema.KindEnum {
		b.referInConstant(t, labels...)
	}
	return newTerm(arrayOp, items...).as(to)
}

// namesObject reports whether a type is regclass or another object identifier type.
func namesObject(base string) bool { return strings.HasPrefix(base, "reg") && typing.IsBuiltin(base) }

// objectConstant binds a constant such as a regclass. It returns the element, or else the normalized name.
func (b *binding) objectConstant(t *term, base string) (schema.ID, string) {
	ts := syntax.Tokenize(t.detail)
	names := ts.Names(0)
	// What follows a name is an array's brackets or a function's arguments.
	rest := ts.Cut(ts.NameEnd(0), ts.Len())
	found := b.findObjects(t.detail, base)
	if base == "regclass" && len(found) == 0 && ts.Get(0).IsName() && !b.mayExist(names) {
		b.fail(b.missing("relation", names))
	}
	if id := b.referInString(t, base, found); id != 0 {
		if len(found) > 0 {
			return id, ""
		}
		return id, last(names)
	}
	if len(found) > 0 {
		b.referInConstant(t, schema.Ref{Form: regclassRef, Target: found[0].ID, Text: rest})
		if base == "regtype" {
			return found[0].ID, rest
		}
		return found[0].ID, ""
	}
	b.lacks(t.token, false, names...)
	if base == "regtype" {
		return 0, TypeName(b.Catalog, schema.Type{Text: t.detail})
	}
	b.unsure = b.unsure || rest != ""
	return 0, b.foreignName(names) + rest
}

// findObjects lists the elements that the value of an object identifier type may stand for.
func (b *binding) findObjects(value, base string) []*schema.Element {
	ts := syntax.Tokenize(value)
	switch names := ts.Names(0); base {
	case "regclass":
		return slices.Concat(b.findAll(names, schema.ClassNames), b.findVerbatim(names, foreignTable))
	case "regtype":
		return b.findAll(names, schema.TypeNames)
	case "regproc", "regprocedure":
		return b.findRoutines(ts, 0)
	case "regnamespace":
		return b.Catalog.FindAll(0, schema.KindSchema, names[0])
	default:
		return b.findAll(names, schema.KindVerbatim)
	}
}

// ConstantText returns the value of a constant or of a bare string, number or boolean node.
func ConstantText(n *pg.Node) string {
	switch v := n.GetNode().(type) {
	case *pg.Node_String_:
		return v.String_.Sval
	case *pg.Node_Integer:
		return strconv.Itoa(int(v.Integer.Ival))
	case *pg.Node_Float:
		return v.Float.Fval
	case *pg.Node_Boolean:
		return strconv.FormatBool(v.Boolean.Boolval)
	case *pg.Node_TypeCast:
		return ConstantText(v.TypeCast.Arg)
	}
	switch v := n.GetAConst().GetVal().(type) {
	case *pg.A_Const_Sval:
		return v.Sval.Sval
	case *pg.A_Const_Ival:
		return strconv.Itoa(int(v.Ival.Ival))
	case *pg.A_Const_Fval:
		return v.Fval.Fval
	case *pg.A_Const_Boolval:
		return strconv.FormatBool(v.Boolval.Boolval)
	case *pg.A_Const_Bsval:
		return v.Bsval.Bsval
	}
	return ""
}
