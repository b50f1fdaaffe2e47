package pgsql

import (
	"slices"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// cast converts a term as PostgreSQL does, whether the cast was written or not. A zero type leaves it as it is.
func (b *binding) cast(t *term, to typing.Type) *term {
	base := b.rules.Underlying(to)
	switch {
	case to.IsZero() || t.typ == to:
		return t
	case t.op == collateOp && !b.rules.MayCollate(to):
		return b.cast(t.args[0], to)
	case t.op == collateOp:
		return recollate(t, b.cast(t.args[0], to))
	case t.typ == typing.Untyped:
		t = b.typedConstant(t, base)
	case t.op == arrayOp && to.Array:
		return b.arrayOf(t.args, to.Item())
	case t.op == rowOp && b.rules.IsRow(base):
		t = b.rowOf(t.args, base)
	case t.op == constantOp && isText(t.typ) && isText(to):
		return newTerm(constantOp).with(t.detail).as(to)
	}
	switch {
	case t.typ.Bare() != to:
		return newTerm(castOp, t).as(to)
	case t.op == castOp:
		return t
	}
	same := *t
	return same.as(to)
}

func isText(t typing.Type) bool { return t == typing.Text || t == typing.Varchar }

func recollate(collate, arg *term) *term {
	moved := *collate
	moved.args = []*term{arg}
	return moved.as(arg.typ)
}

func (b *binding) arrayOf(items []*term, item typing.Type) *term {
	cast := make([]*term, len(items))
	if slices.ContainsFunc(items, func(t *term) bool { return t.typ.Array }) {
		item = item.ArrayOf()
	}
	for i, t := range items {
		cast[i] = b.cast(t, item)
	}
	return newTerm(arrayOp, cast...).as(item.ArrayOf())
}

func (b *binding) rowOf(fields []*term, row typing.Type) *term {
	fields = slices.Clone(fields)
	for i, column := range b.Catalog.Columns(row.Element) {
		if i < len(fields) {
			fields[i] = b.cast(fields[i], typing.Of(b.Catalog.TypeOf(column)))
		}
	}
	b.fillsByPosition(row, len(fields))
	return newTerm(castOp, newTerm(rowOp, fields...)).as(row)
}

// uncast takes off a cast to a type that PostgreSQL would add by itself.
func uncast(t *term, to typing.Type, automatic func(from, to typing.Type) bool) *term {
	if t.op == collateOp {
		if arg := uncast(t.args[0], to, automatic); arg != t.args[0] {
			return recollate(t, arg)
		}
	}
	if t.op == castOp && t.typ == to && automatic(t.args[0].typ, to) {
		return t.args[0]
	}
	return t
}

// coerceArgs brings arguments to the types that their context chose. It leaves out the casts, written or not, if the
// choice is the same without them. So the canonical form survives a change of a column's type.
func (b *binding) coerceArgs(args []*term, wants []typing.Type, sameChoice func([]typing.Type) bool) []*term {
	full, lean := make([]*term, len(args)), make([]*term, len(args))
	for i, arg := range args {
		if b.operands != nil {
			b.logOperand(arg, wants[i])
		}
		full[i] = b.cast(arg, wants[i])
		lean[i] = uncast(full[i], wants[i], b.rules.Implicit)
	}
	if slices.Equal(full, lean) || sameChoice(typesOf(lean)) {
		return lean
	}
	return full
}

func (b *binding) commonType(terms []*term) typing.Type {
	types := make([]typing.Type, len(terms))
	for i, t := range terms {
		types[i] = t.typ
	}
	// A query's parameter takes the type of the others.
	if b.code != nil && slices.ContainsFunc(types, func(t typing.Type) bool { return !t.IsZero() && t != typing.Untyped }) {
		for i, t := range terms {
			if t.op == parameterOp && t.typ.IsZero() && b.code.reader.Site.Routine == nil {
				types[i] = typing.Untyped
			}
		}
	}
	common := b.rules.Common(types)
	b.unsure = b.unsure || common.IsZero()
	return common
}

// unify casts the branches of a CASE, a COALESCE and the like to their common type.
func (b *binding) unify(args []*term) ([]*term, typing.Type) {
	common := b.commonType(args)
	wants := slices.Repeat([]typing.Type{common.Bare()}, len(args))
	return b.coerceArgs(args, wants, func(types []typing.Type) bool { return b.rules.Common(types) == common.Bare() }), common
}

// assigned is the form of a value that is stored in, or used as, a given type.
func (b *binding) assigned(t *term, to typing.Type) *term {
	if to.IsZero() {
		return t
	}
	if t.op == castOp && t.typ == to && b.castsAsOnAssignment(t) {
		t = uncast(t, to, b.rules.Assignable)
	}
	if t.typ == typing.Untyped || t.op == arrayOp && to.Array {
		t = b.cast(t, to.Bare())
	}
	b.unsure = b.unsure || t.op == castOp && t.args[0].typ.IsZero()
	return uncast(uncast(t, to.Bare(), b.rules.Assignable), b.rules.Underlying(to), b.rules.Assignable)
}

// castsAsOnAssignment is false where a written cast may cut short a string that assignment would refuse.
func (b *binding) castsAsOnAssignment(cast *term) bool {
	arg := cast.args[0]
	switch cast.typ.Base {
	case "character", "character varying", "bit", "bit varying":
		return cast.typ.Modifiers == "" || arg.op == nullOp || arg.op == constantOp && len(arg.detail) <= leadingNumber(cast.typ.Modifiers)
	}
	return true
}

func leadingNumber(text string) int {
	n := 0
	for i := 0; i < len(text) && syntax.IsDigit(text[i]); i++ {
		n = n*10 + int(text[i]-'0')
	}
	return n
}

// stored is assigned for a default or a partition's bound. There a constant is just its value,
// so that 0, '0' and 0::bigint are one default, before and after the column changes type.
func (b *binding) stored(t *term, to typing.Type) *term {
	t = b.assigned(t, to)
	base := b.rules.Underlying(to)
	switch {
	case t.op == nullOp:
		return newTerm(nullOp)
	case t.op != constantOp || t.id != 0 || to.IsZero():
		return t
	case t.typ == base, isText(t.typ) && isText(base), typing.IsNumber(t.typ) && isText(base):
		return newTerm(constantOp).with(t.detail)
	case typing.IsNumber(t.typ) && typing.IsNumber(base):
		value, _ := typing.Value(t.detail, base)
		return newTerm(constantOp).with(value)
	}
	return t
}

// declared converts a type for an Output.
func (b *binding) declared(t typing.Type) schema.Type {
	if t.IsZero() || t == typing.Untyped {
		return schema.Type{}
	}
	declared := schema.Type{Text: formatTypeName(schema.TypeParts{Base: t.Base, Modifiers: t.Modifiers}), Element: t.Element}
	if t.Element != 0 {
		declared.Text = Name(b.Catalog, t.Element)
	}
	if t.Array {
		declared.Text += "[]"
	}
	return declared
}
