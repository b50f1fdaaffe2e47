package pgsql

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// A PL/pgSQL record has the fields of whichever row it was last given. So a field's name follows a rename
// only if it does so in every row that the record may hold at that point.

// rowShape is the columns of a query's rows, a cursor's or a temporary table's.
type rowShape struct {
	columns []output
	// open says that it has other columns, which cannot be known.
	open bool
	// fragment is the number of the query that it comes from, or -1.
	fragment int
	// keepsNames says that a rewrite keeps the names of its columns.
	keepsNames bool
}

func shapeOf(outputs []output, fragment int) *rowShape {
	known := slices.DeleteFunc(slices.Clone(outputs), func(o output) bool { return o.rest })
	return &rowShape{columns: known, open: len(known) < len(outputs) || len(outputs) == 0, fragment: fragment}
}

// rowOf returns the shape of a relation's or a composite type's rows.
func rowOf(c *schema.Catalog, relation schema.ID) *rowShape {
	shape := &rowShape{fragment: -1}
	for _, e := range c.Columns(relation) {
		shape.columns = append(shape.columns, output{name: e.Name, follows: e.ID, origin: e.ID, term: newTerm(nullOp).as(typing.Of(c.TypeOf(e)))})
	}
	return shape
}

// branch is the body of a loop, or statements that may be skipped.
type branch struct{ isLoop bool }

type assignment struct {
	shape    *rowShape
	branches []*branch
}

// fieldUse is the name of a record's field.
type fieldUse struct {
	at, length int
	name       string
	in         *fragment
	// columns are the elements that the field takes its name from, with 0 for a row in which the name is fixed.
	columns []schema.ID
	// loops are those in which a later assignment can reach this use, on the next round.
	loops []*branch
}

// branchOff reads statements that do not always run, or that run again.
func (r *codeReader) branchOff(isLoop bool, read func()) {
	outer := r.branches
	r.branches = append(slices.Clip(outer), &branch{isLoop})
	read()
	r.branches = outer
}

func isWithin(inner, outer []*branch) bool {
	return len(inner) >= len(outer) && slices.Equal(inner[:len(outer)], outer)
}

// assign gives a record a row. That replaces those that it was given in the same branch or below it.
func (r *codeReader) assign(v *variable, shape *rowShape) {
	if v == nil || v.typ != typing.Record {
		return
	}
	v.assigned = slices.DeleteFunc(slices.Clone(v.assigned), func(a assignment) bool { return isWithin(a.branches, r.branches) })
	v.assigned = append(v.assigned, assignment{shape, r.branches})
	for _, use := range v.reads {
		if slices.ContainsFunc(use.loops, func(loop *branch) bool { return slices.Contains(r.branches, loop) }) {
			use.mayRead(shape)
		}
	}
}

// mayRead adds a row that the field may be read from, and returns the field's position in it, or -1.
func (use *fieldUse) mayRead(shape *rowShape) int {
	at := slices.IndexFunc(shape.columns, func(o output) bool { return o.name == use.name })
	if at >= 0 {
		use.columns, use.in.feeds = append(use.columns, shape.columns[at].follows), append(use.in.feeds, shape.fragment)
	}
	return at
}

// recordField binds a field of a record at a token.
func (b *binding) recordField(v *variable, name string, token int) (*term, label) {
	r := b.code.reader
	use := &fieldUse{at: b.Get(token).At, length: len(b.Get(token).Text), name: name, in: b.code.fragment}
	t, l := newTerm("record field", v.term()), label{name: name}
	open, depth := len(v.assigned) == 0, 0
	for _, a := range slices.Backward(v.assigned) {
		if at := use.mayRead(a.shape); at >= 0 {
			t.args = append(t.args, &term{op: "position", detail: strconv.Itoa(at)})
			t.typ = a.shape.columns[at].term.typ
		}
		open = open || a.shape.open
		if isWithin(r.branches, a.branches) { // it has run whenever this does
			depth = len(a.branches)
			break
		}
	}
	use.loops = slices.DeleteFunc(slices.Clone(r.branches[depth:]), func(outer *branch) bool { return !outer.isLoop })
	v.reads, b.code.fields = append(v.reads, use), append(b.code.fields, use)
	switch {
	case open && !(returnsTrigger(r.Site.Routine) && len(r.Site.Triggers) > 0 && len(v.assigned) == 0):
		b.unbound(token, name)
	case !open && len(use.columns) == 0:
		b.lacks(token, len(use.loops) == 0, name)
	}
	if len(use.columns) > 0 {
		l.follows = use.columns[0]
	} else {
		t.detail = name
	}
	return t, l
}

// shapeOfValue returns the rows that a record gets from the value of an expression.
func (r *codeReader) shapeOfValue(value *rowShape, from, to int) *rowShape {
	if v, _, _ := r.lookUp([]string{r.Get(from).Name()}); to == from+1 && v != nil && len(v.assigned) == 1 {
		return v.assigned[0].shape
	}
	rules := typing.Rules{Catalog: r.catalog}
	if len(value.columns) == 1 {
		if row := rules.Underlying(rules.Underlying(value.columns[0].term.typ).Item()); rules.IsRow(row) {
			return rowOf(r.catalog, row.Element)
		}
	}
	return &rowShape{open: true, fragment: -1}
}
