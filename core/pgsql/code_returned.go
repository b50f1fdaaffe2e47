package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// A result of type record has the field names of whichever row the body gives it, and a caller's to_json shows them.
// So a table's row that is returned that way must keep the names that its columns had.

// ShowsRecord reports whether a routine has a result or an out parameter of type record, whose names come from its body.
func ShowsRecord(routine *schema.Routine) bool {
	return routine.Returns.Text == "record" || slices.ContainsFunc(routine.Params, isRecordOutput)
}

func isRecordOutput(p schema.Param) bool { return p.Mode != "" && p.Type.Text == "record" }

// returnedRow is a PL/pgSQL expression of a row type whose value becomes such a result.
type returnedRow struct {
	rowType schema.ID
	// isName says that it is a variable, which can be read many times.
	isName bool
}

// rowTypeOf is the relation or composite type of a lone output, or 0.
func (r *codeReader) rowTypeOf(value *rowShape) schema.ID {
	rules := typing.Rules{Catalog: r.catalog}
	if len(value.columns) == 1 && rules.IsRow(rules.Underlying(value.columns[0].term.typ)) {
		return rules.Underlying(value.columns[0].term.typ).Element
	}
	return 0
}

// noteReturned marks the expression that was bound last as one whose value is returned, if it has a row type.
func (r *codeReader) noteReturned(value *rowShape, from, to int) bool {
	rowType := r.rowTypeOf(value)
	if rowType != 0 {
		f := r.fragments[len(r.fragments)-1]
		f.returned = returnedRow{rowType, to == from+1}
		for _, column := range r.catalog.Columns(rowType) {
			f.starred = append(f.starred, Use{ID: column.ID, At: f.at})
		}
	}
	return rowType != 0
}

// fixNames makes the last fragment fail to follow a rename that would show in a row's names.
func (r *codeReader) fixNames(shape *rowShape) {
	f := r.fragments[len(r.fragments)-1]
	for _, o := range shape.columns {
		if o.follows != 0 && !shape.keepsNames {
			f.fixedNames, f.starred = append(f.fixedNames, o.follows), append(f.starred, Use{ID: o.follows, At: f.at})
		}
	}
}

// isReturned reports whether a variable is a record that the caller gets.
func (p *plReader) isReturned(v *variable) bool {
	if v == nil || v.typ != typing.Record {
		return false
	}
	for i, t := range p.List {
		if t.IsName() && p.Get(i-1).Is("return") && p.Get(i+1).Is(";") && p.returnsRecord() {
			if named, _, _ := p.lookUp([]string{t.Name()}); named == v {
				return true
			}
		}
	}
	return v.isOutput
}

// assignValue gives a variable the value of the expression that was bound last.
func (p *plReader) assignValue(v *variable, value *rowShape, from, to int) {
	shape := p.shapeOfValue(value, from, to)
	switch {
	case !p.isReturned(v):
	case p.noteReturned(value, from, to):
		shape.keepsNames = true
	default:
		p.fixNames(shape)
	}
	p.assign(v, shape)
}

// returnValue binds the expression of a RETURN.
func (p *plReader) returnValue(end int) {
	from := p.i
	value := p.value(end, request{as: typing.Of(p.Site.Routine.Routine().Returns)})
	if from >= end || !p.returnsRecord() || p.noteReturned(value, from, end) {
		return
	}
	for i := from; i < end; i++ {
		if v, _, _ := p.lookUp([]string{p.Get(i).Name()}); v != nil && p.Get(i).IsName() && !p.Get(i+1).Is(".") {
			for _, a := range v.assigned {
				p.fixNames(a.shape)
			}
		}
	}
}

// listReturnedRow gives the change that lists the fields of a returned row, if one of them is renamed. A NULL stays NULL.
func (c *Code) listReturnedRow(f *fragment, now *schema.Catalog) []Splice {
	if f.returned.rowType == 0 {
		return nil
	}
	columns := c.catalog.Columns(f.returned.rowType)
	if !c.renamesAny(schema.IDs(columns), now) {
		return nil
	}
	free := func(name string) string {
		taken := func(name string) bool {
			return HasWord(c.Text, name) || slices.ContainsFunc(columns, func(e *schema.Element) bool { return e.Name == name })
		}
		if taken(name) {
			return freeName(name, taken)
		}
		return name
	}
	row, source := f.sql.Text, ""
	if !f.returned.isName {
		// OFFSET 0 keeps the expression from being evaluated once for each field.
		row = free("whole")
		source = " FROM (SELECT " + f.sql.Text + " AS " + row + " OFFSET 0) " + free("given")
	}
	var fields []string
	for _, column := range columns {
		if now.Get(column.ID) != nil {
			fields = append(fields, "("+row+")."+quotePLKeywords(Ident(column.Name)))
		}
	}
	kept := free("kept")
	return []Splice{{f.at, f.at + len(f.sql.Text),
		"(SELECT " + kept + " FROM (SELECT " + strings.Join(fields, ", ") + source + " WHERE num_nulls(" + row + ") = 0) " + kept + ")"}}
}

func (c *Code) renamesAny(ids []schema.ID, now *schema.Catalog) bool {
	return slices.ContainsFunc(ids, func(id schema.ID) bool { return nameIn(now, c.catalog, id) != c.catalog.Last(id).Name })
}
