package pgsql

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// block is one level of a routine's variables.
type block struct {
	parent *block
	label  string
	// routine is set for the outermost, whose label is the routine's name.
	routine schema.ID
	// labelAt is where a label would go, or -1 if there is no place for one.
	labelAt   int
	variables map[string]*variable
}

// variable is a parameter or a PL/pgSQL variable. An alias is the same variable under another name.
type variable struct {
	// id tells it from the others in canonical forms.
	id  string
	typ typing.Type
	// isOutput is set for a parameter that the caller gets back.
	isOutput bool
	// assigned are the rows that a record may hold, and reads the uses of its fields so far.
	assigned []assignment
	reads    []*fieldUse
	// rows is the shape of a bound cursor's rows, and opened those of the queries that another has been opened for.
	rows   *rowShape
	opened []*rowShape
}

// conflictRule is plpgsql.variable_conflict: what a name means that is both a column's and a variable's.
type conflictRule uint8

const (
	conflictIsError conflictRule = iota
	useColumn
	useVariable
)

// variableUse is a variable's name without a label, which a renamed column could take from it.
type variableUse struct {
	at    int
	name  string
	block *block
	// rivals are the columns that are in scope there.
	rivals []schema.ID
}

func (r *codeReader) enter(label string, labelAt int) (leave func()) {
	r.block = &block{parent: r.block, label: label, labelAt: labelAt, variables: map[string]*variable{}}
	return func() { r.block = r.block.parent }
}

func (r *codeReader) declare(name string, typ typing.Type) *variable {
	v := &variable{id: strconv.Itoa(len(r.fragments)) + " " + name, typ: typ}
	r.block.variables[name] = v
	return v
}

// declareParams opens the outermost block. In PL/pgSQL the out parameters are variables too.
func (r *codeReader) declareParams(withOut bool) {
	r.enter(r.catalog.Last(r.Site.Routine.ID).Name, -1)
	r.block.routine = r.Site.Routine.ID
	number := 0
	for _, p := range r.Site.Routine.Routine().Params {
		if withOut || p.IsInput() {
			number++
			v := r.declare("$"+strconv.Itoa(number), typing.Of(p.Type).Bare())
			v.isOutput, r.block.variables[p.Name] = isRecordOutput(p), v
		}
	}
	delete(r.block.variables, "")
}

// lookUp finds the variable that a dotted name starts with, as PL/pgSQL does, and how many parts name it.
func (r *codeReader) lookUp(names []string) (*variable, *block, int) {
	rules := typing.Rules{Catalog: r.catalog}
	for in := r.block; in != nil; in = in.parent {
		v := in.variables[names[0]]
		if v != nil && (len(names) == 1 || v.typ == typing.Record || v.typ.IsPolymorphic() || rules.IsRow(rules.Underlying(v.typ))) {
			return v, in, 1
		}
		if len(names) > 1 && in.label == names[0] && in.variables[names[1]] != nil {
			return in.variables[names[1]], in, 2
		}
	}
	return nil, nil, 0
}

// has reports whether a variable or a label of some name is in scope.
func (in *block) has(name string) bool {
	return in != nil && (in.variables[name] != nil || in.label == name || in.parent.has(name))
}

func (v *variable) term() *term { return newTerm("variable").with(v.id).as(v.typ) }

// variableRef binds a dotted name if it stands for a variable or a field of one. The last part of a * is empty.
func (b *binding) variableRef(names []string, token int) (t *term, l label, found bool) {
	if b.code == nil {
		return nil, l, false
	}
	r := b.code.reader
	v, in, parts := r.lookUp(names)
	if v == nil {
		return nil, l, false
	}
	if r.conflict != useVariable && b.isColumn(names) {
		lacksField := parts < len(names) && v.typ != typing.Record && b.Catalog.Child(b.rules.Underlying(v.typ).Element, schema.KindColumn, names[parts]) == nil
		if r.conflict == useColumn || lacksField {
			return nil, l, false
		}
		// PostgreSQL refuses this, unless the server sets plpgsql.variable_conflict.
		b.lacks(token, true, last(names))
		b.unbound(token, dotted(names))
		return newTerm(looseOp), label{name: last(names)}, true
	}
	switch {
	case parts == 2 && in.routine != 0:
		b.refer(columnRef, token, token+1, in.routine)
	case len(names) == 1 && r.conflict != useVariable:
		b.code.variables = append(b.code.variables, variableUse{b.Get(token).At, names[0], in, b.namesInScope()})
	}
	t, l = v.term(), label{name: names[parts-1]}
	for i := parts; i < len(names) && names[i] != ""; i++ {
		if i == parts && v.typ == typing.Record {
			t, l = b.recordField(v, names[i], token+2*i)
		} else {
			t, l = b.field(t, names[i], token+2*i)
		}
	}
	return t, l, true
}

// isColumn reports whether SQL has a meaning of its own for a dotted name.
func (b *binding) isColumn(names []string) bool {
	if len(names) == 1 {
		if c, _, _ := b.findColumn(names[0]); c != nil {
			return true
		}
	}
	s := b.findSource(names[:max(len(names)-1, 1)])
	if s == nil || s.implied && s.name != "excluded" { // a trigger's OLD and NEW are not those of RETURNING
		return false
	}
	return len(names) == 1 || last(names) == "" || s.open || b.columnOf(s, last(names)) != nil
}

// namesInScope lists the elements whose names an unqualified name is looked up among.
func (b *binding) namesInScope() (ids []schema.ID) {
	for s := b.scope; s != nil; s = s.parent {
		for _, c := range s.columns {
			ids = append(ids, c.id)
		}
	}
	return slices.DeleteFunc(ids, func(id schema.ID) bool { return id == 0 })
}

// numberedVariable binds $n in a routine's body.
func (b *binding) numberedVariable(number int) *term {
	if b.code == nil {
		return nil
	}
	if v, _, _ := b.code.reader.lookUp([]string{"$" + strconv.Itoa(number)}); v != nil {
		return v.term()
	}
	return nil
}
