package pgsql

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// indirection binds subscripts and fields.
func (b *binding) indirection(arg *pg.Node, path []*pg.Node) (*term, label) {
	t, l := b.labelled(arg)
	return b.follow(t, l, path)
}

func (b *binding) follow(t *term, l label, path []*pg.Node) (*term, label) {
	for len(path) > 0 {
		if name := path[0].GetString_(); name != nil {
			t, l = b.field(t, name.Sval, b.claim(func(i int) bool {
				before := b.Get(i - 2)
				return b.Get(i-1).Is(".") && b.Get(i).Name() == name.Sval && (before.Nesting() < 0 || before.Kind == syntax.ParamToken || b.claimed[i-2])
			}))
		}
		run := 0
		for run < len(path) && path[run].GetAIndices() != nil {
			run++
		}
		if run > 0 {
			t = b.subscript(t, path[:run])
		}
		path = path[max(run, 1):]
	}
	return t, l
}

func (b *binding) field(row *term, name string, at int) (*term, label) {
	if typ := b.rules.Underlying(row.typ); b.rules.IsRow(typ) {
		if e := b.Catalog.Child(typ.Element, schema.KindColumn, name); e != nil {
			b.refer(columnRef, at, at+1, e.ID)
			return b.fieldTerm(row, e), label{name: name, follows: e.ID}
		}
		b.lacks(at, true, name)
	} else if len(row.yields) == 0 {
		b.unbound(at, name)
	}
	t := newTerm("field", row).with(name)
	if n := slices.IndexFunc(row.yields, func(c typing.Column) bool { return c.Name == name }); n >= 0 {
		t.typ = row.yields[n].Type
	} else if len(row.yields) > 0 {
		b.mayLack(at, name)
	}
	return t, label{name: name}
}

func (b *binding) subscript(container *term, indices []*pg.Node) *term {
	base := b.rules.Underlying(container.typ)
	args, slice := []*term{uncast(container, base, func(from, to typing.Type) bool { return b.rules.Underlying(from) == to })}, false
	for _, n := range indices {
		slice = slice || n.GetAIndices().IsSlice
		for _, index := range []*term{b.expr(n.GetAIndices().Lidx), b.expr(n.GetAIndices().Uidx)} {
			if index != nil && base.Array {
				index = b.assigned(index, typing.Integer)
			} else if index != nil && index.typ == typing.Untyped {
				index = b.cast(index, typing.Text)
			}
			args = append(args, index)
		}
	}
	t := newTerm("subscript", args...).with(strconv.FormatBool(slice))
	if container.typ.Array {
		base = container.typ
	}
	switch {
	case base.Array && !slice:
		return t.as(base.Item())
	case base.Array, base.Base == "jsonb":
		return t.as(base)
	}
	return t
}
