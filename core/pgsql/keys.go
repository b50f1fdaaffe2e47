package pgsql

import (
	"cmp"
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// indexKeys binds the keys of an index or an exclusion constraint, the first of which starts at a token.
func (b *binding) indexKeys(nodes []*pg.Node, at int) (*term, []schema.Output) {
	t, outputs := b.terms.add(*newTerm("keys")), make([]schema.Output, len(nodes))
	t.args = make([]*term, 0, len(nodes))
	for i, n := range nodes {
		var operator string
		if pair := n.GetList().GetItems(); pair != nil {
			n, operator = pair[0], last(syntax.Strings(pair[1].GetList().Items))
		}
		var key *term
		key, outputs[i] = b.key(n.GetIndexElem(), at)
		key.detail += operator
		t.args, at = append(t.args, key), b.Until(at, ",")+1
	}
	return t, outputs
}

func keyNode(key *pg.IndexElem) *pg.Node { return &pg.Node{Node: &pg.Node_IndexElem{IndexElem: key}} }

func (b *binding) partitionKey(n *pg.PartitionSpec) (*term, []schema.Output) {
	keys := make([]*pg.Node, len(n.PartParams))
	for i, node := range n.PartParams {
		key := node.GetPartitionElem()
		keys[i] = keyNode(&pg.IndexElem{Name: key.Name, Expr: key.Expr, Collation: key.Collation, Opclass: key.Opclass})
	}
	t, outputs := b.indexKeys(keys, 2)
	return t.with(b.Get(0).Name()), outputs
}

func (b *binding) key(n *pg.IndexElem, at int) (*term, schema.Output) {
	var value *term
	var l label
	next := at + 1
	if n.Expr == nil {
		value, l = b.unqualifiedName(n.Name, at, false)
	} else {
		value, l = b.labelled(n.Expr)
		next = b.Next(b.Until(at, "("))
	}
	collation := term{op: collateOp}
	for value.op == collateOp {
		if collation.id == 0 && collation.detail == "" {
			collation.id, collation.detail = value.id, value.detail
		}
		value = value.args[0]
	}
	if len(n.Collation) > 0 {
		collation.id, collation.detail = b.collation(next + 1)
		next = b.NameEnd(next + 1)
	}
	o := schema.Output{Name: cmp.Or(l.name, "expr")}
	if value.op == columnOp {
		o.Source = value.id
	} else {
		o.Type = b.declared(value.typ)
	}
	named := collation.detail
	if collation.id != 0 {
		named = b.Catalog.Last(collation.id).Name
	}
	var collated *term
	if named != "" && named != b.collationOf(value) {
		collated = new(collation)
	}
	order := ordering(n.Ordering == pg.SortByDir_SORTBY_DESC, n.NullsOrdering)
	return b.terms.add(*newTerm("key", value, collated, b.operatorClass(n, next, value))).with(order), o
}

// collationOf returns the collation that a key has without naming one, as far as it can be told.
func (b *binding) collationOf(t *term) string {
	if t == nil {
		return "default"
	}
	if t.op == collateOp {
		return "?"
	}
	if t.op == columnOp && t.id != 0 {
		names, err := SplitName(cmp.Or(b.Catalog.Last(t.id).Column().Collation, `"default"`))
		if err != nil || b.rules.Kind(b.typed(t).typ) == schema.KindDomain {
			return "?"
		}
		return b.foreignName(names)
	}
	for _, arg := range t.args {
		if collation := b.collationOf(arg); collation != "default" {
			return collation
		}
	}
	return "default"
}

// operatorClass binds the class that is named at a token, and returns nil for a key's default one.
func (b *binding) operatorClass(n *pg.IndexElem, at int, key *term) *term {
	if len(n.Opclass) == 0 {
		return nil
	}
	t := &term{op: constantOp}
	t.id, t.detail = b.verbatimName(at, "OPERATOR CLASS")
	if t.id == 0 {
		t.detail = last(syntax.Strings(n.Opclass))
	}
	if len(n.Opclassopts) == 0 && b.rules.IsDefaultClass(t.detail, b.typed(key).typ) {
		return nil
	}
	b.unsure = b.unsure || !b.rules.Understands(key.typ)
	for _, option := range n.Opclassopts {
		t.detail += " " + option.GetDefElem().Defname + "=" + ConstantText(option.GetDefElem().Arg)
	}
	return t
}

func (b *binding) partitionBound(n *pg.PartitionBoundSpec) *term {
	var keys []schema.Output
	if table := b.Catalog.Get(b.site.On); table != nil && table.Table() != nil {
		keys = table.Table().PartitionBy.Outputs
	}
	t := newTerm("bound " + n.Strategy).with(fmt.Sprint(n.Modulus, n.Remainder))
	for _, datums := range [][]*pg.Node{n.Listdatums, n.Lowerdatums, n.Upperdatums} {
		for i, datum := range datums {
			var typ typing.Type
			if len(keys) > 0 {
				typ = typing.Of(b.Catalog.OutputType(keys[min(i, len(keys)-1)]))
			}
			t.args = append(t.args, b.boundValue(datum, typ))
		}
	}
	return t
}

// boundValue binds one value of a bound. PostgreSQL computes it once, and stores the result.
func (b *binding) boundValue(n *pg.Node, typ typing.Type) *term {
	if word := strings.Join(syntax.Strings(n.GetColumnRef().GetFields()), "."); word == "minvalue" || word == "maxvalue" {
		return newTerm(nullOp).with(word)
	}
	t := b.stored(b.expr(n), typ)
	if t.op != constantOp && t.op != nullOp {
		b.unsure = true
		var f form
		f.write(t, true)
		return &term{op: constantOp, detail: string(f.full)}
	}
	b.unsure = b.unsure || typ.IsZero() || typ.Modifiers != "" && !isText(typ.Bare()) || t.id == 0 && !t.typ.IsZero()
	return t
}
