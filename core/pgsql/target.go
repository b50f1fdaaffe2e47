package pgsql

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// targets binds a select list. Each * is expanded, as PostgreSQL does, and its names are kept through renames.
func (b *binding) targets(list []*pg.Node) (*term, []output) {
	var outputs []output
	for _, n := range list {
		switch target := n.GetResTarget(); {
		case isStar(target.Val.GetColumnRef().GetFields()):
			outputs = append(outputs, b.star(target.Val.GetColumnRef(), target)...)
		case isStar(target.Val.GetAIndirection().GetIndirection()):
			outputs = append(outputs, b.fields(target)...)
		default:
			outputs = append(outputs, b.target(target))
		}
	}
	return newTerm("targets", termsOf(outputs)...), outputs
}

func termsOf(outputs []output) []*term {
	terms := make([]*term, len(outputs))
	for i, o := range outputs {
		terms[i] = o.term
	}
	return terms
}

func (b *binding) target(n *pg.ResTarget) output {
	var o output
	var l label
	if ref := n.Val.GetColumnRef(); ref == nil {
		o.term, l = b.labelled(n.Val)
	} else {
		o.term, l = b.columnRef(ref, false)
		if o.term.op == columnOp {
			o.origin = o.term.column.origin
		}
	}
	b.keepWhole(n.Val, o.term)
	o.name = cmp.Or(n.Name, l.name, "?column?")
	b.noteMergedOutput(n, o)
	b.noteAlias(n, l)
	if n.Name == "" && b.nameMayChange(n) {
		o.follows = l.follows
	} else if n.Name == "" && (l.follows != 0 || l.lost) {
		end := b.clauseEnd(b.Index(n.Location-b.offset)) - 1
		if l.lost {
			b.insert(textRef, end, 0, " AS "+Ident(l.name))
		} else {
			b.insert(outputRef, end, l.follows, l.name)
		}
	}
	return o
}

// keepWhole marks a whole row that has just been bound where t.* would spread into columns.
func (b *binding) keepWhole(n *pg.Node, t *term) {
	if n.GetColumnRef() != nil && t.op == wholeRowOp && len(b.refs) > 0 && last(b.refs).Form == rowRef {
		b.refs[len(b.refs)-1].Form = loneRowRef
	}
}

// spread binds the items of a row, where t.* is t's columns.
func (b *binding) spread(items []*pg.Node) []*term {
	var terms []*term
	for _, n := range items {
		if !isStar(n.GetColumnRef().GetFields()) {
			terms = append(terms, b.expr(n))
			b.keepWhole(n, last(terms))
			continue
		}
		for _, o := range b.star(n.GetColumnRef(), nil) {
			terms = append(terms, b.typed(o.term))
		}
	}
	return terms
}

// star binds a * in a select list, or with no target one in a row.
func (b *binding) star(n *pg.ColumnRef, target *pg.ResTarget) []output {
	form := starRef
	if target == nil {
		form = itemRef
	}
	names, reach := syntax.Strings(n.Fields), b.reach
	at, columns := b.token(n.Location), b.scope.columns
	end := at + 2*len(names) - 1
	if len(names) > 1 {
		s := b.findSource(names[:len(names)-1])
		if s == nil {
			t, _ := b.qualifiedParam(names, at)
			return b.followingFields(b.fieldsOf(t), target, at)
		}
		columns = b.allColumns(s)
		if b.keepsStar(target) {
			b.referToSource(s, at, end-2)
		}
	} else {
		b.noteMergedStar(columns, at)
	}
	if form == starRef && at >= 0 {
		end = b.clauseEnd(at) // PostgreSQL passes over an alias after t.*
	}
	outputs := make([]output, len(columns))
	ids := make([]schema.ID, len(columns))
	for i, c := range columns {
		c.use()
		outputs[i], ids[i] = output{name: c.name, term: c.term, origin: c.origin, rest: c.rest}, c.id
		b.formless = b.formless || c.rest
	}
	switch {
	case b.keepsStar(target):
		return b.following(outputs, ids, target, at)
	case !slices.ContainsFunc(columns, (*column).mayChange):
	case len(names) == 1 && b.scope.mergesUnknown:
		for _, c := range columns {
			if c.id != 0 {
				b.depend(c.id)
			}
		}
	case at >= 0:
		b.freeze(columns, b.span(form, at, end, 0))
	default:
		// TABLE t, where b.reach is at t.
		for reach > 0 && !b.Get(reach).Is("table") {
			reach--
		}
		b.replace(reach, reach+1, "SELECT")
		b.freeze(columns, schema.Ref{Form: form, At: b.Get(reach).End()})
		b.insert(textRef, reach, 0, " FROM")
	}
	return outputs
}

// mayChange reports whether a column is of a source that can gain columns or rename them.
func (c *column) mayChange() bool { return c.id != 0 || c.under != nil }

// freeze replaces a * with a ref for each column. A * over columns that are not elements stays, since those never change.
func (b *binding) freeze(columns []*column, ref schema.Ref) {
	for len(columns) > 0 {
		c, whole := columns[0], 0
		if s := c.source; s != nil && s.name != "" && len(s.columns) <= len(columns) && slices.Equal(s.columns, columns[:len(s.columns)]) &&
			!slices.ContainsFunc(s.columns, (*column).mayChange) {
			whole = len(s.columns)
		}
		ref.Target, ref.Text = c.id, " "+c.name
		switch {
		case whole > 0:
			ref.Text = ""
		case c.id == 0 && !c.rest && c.source != nil:
			duplicate := func(other *column) bool {
				return other != c && other.name == c.name && (other.source == c.source || c.source.name == "")
			}
			if slices.ContainsFunc(b.scope.columns, duplicate) {
				b.fail(unresolved("column %s of * is ambiguous", Ident(c.name)).WithHint("list the columns, and give each subquery an alias"))
			}
		case c.rest:
			b.fail(needsServer("the columns of * over this join").WithHint("list the columns"))
		}
		if c.source != nil && c.source.implied && !c.source.unaliased && !slices.Contains(b.sources, c.source) {
			b.sources = append(b.sources, c.source)
		}
		b.add(ref, c.source)
		ref.At, ref.Len, columns = ref.At+ref.Len, 0, columns[max(whole, 1):]
	}
}

// fields binds (expression).*, which repeats the expression for each field.
func (b *binding) fields(n *pg.ResTarget) []output {
	path := n.Val.GetAIndirection().Indirection
	row, _ := b.indirection(n.Val.GetAIndirection().Arg, path[:len(path)-1])
	outputs := b.fieldsOf(row)
	start := b.Index(n.Location - b.offset)
	star := b.clauseEnd(start) - 1
	if b.keepsStar(n) {
		return b.followingFields(outputs, n, start)
	}
	if !b.Get(star).Is("*") {
		return outputs
	}
	ref := b.span(fieldRef, star, star+1, 0)
	for i, o := range outputs {
		if o.origin == 0 {
			break
		}
		if i == 0 {
			b.refs = slices.Insert(b.refs, 0, draftRef{Ref: schema.Ref{Form: openRef, At: b.Get(start).At}})
		}
		ref.Target, ref.Text = o.origin, o.name
		b.add(ref, nil)
		ref.At, ref.Len = ref.At+ref.Len, 0
	}
	return outputs
}

func (b *binding) fieldsOf(row *term) []output {
	var outputs []output
	if typ := b.rules.Underlying(row.typ); b.rules.IsRow(typ) {
		for _, e := range b.Catalog.Columns(typ.Element) {
			outputs = append(outputs, output{name: e.Name, term: b.fieldTerm(row, e), origin: e.ID})
		}
		return outputs
	}
	for _, c := range row.yields {
		outputs = append(outputs, output{name: c.Name, term: newTerm("field", row).with(c.Name).as(c.Type)})
	}
	if len(outputs) == 0 {
		b.formless = true
		return []output{{term: row, rest: true}}
	}
	return outputs
}

func (b *binding) fieldTerm(row *term, e *schema.Element) *term {
	if row.op == wholeRowOp {
		t := b.elementColumn(&source{place: row.detail}, e).term
		t.reads = row.reads
		return b.typed(t)
	}
	t := newTerm("field", row).as(typing.Of(b.Catalog.TypeOf(e)))
	t.id = e.ID
	return t
}
