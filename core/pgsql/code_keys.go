package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// Code can depend on a column's name without holding it, where a whole row becomes JSON or goes to a routine that takes any row.

// keyedFunctions turn the names of a row's fields into keys, or keys into fields.
var keyedFunctions = strings.Fields(`to_json to_jsonb row_to_json array_to_json json_agg jsonb_agg json_agg_strict jsonb_agg_strict
	json_object_agg json_object_agg_strict json_object_agg_unique json_object_agg_unique_strict
	jsonb_object_agg jsonb_object_agg_strict jsonb_object_agg_unique jsonb_object_agg_unique_strict
	json_build_object jsonb_build_object json_build_array jsonb_build_array
	json_populate_record jsonb_populate_record json_populate_recordset jsonb_populate_recordset hstore populate_record`)

// keyedWords has a part of each of those names, and of the SQL/JSON constructors.
var keyedWords = strings.Fields(`to_json json_agg jsonb_agg json_object jsonb_object json_array _build_ populate_record hstore`)

// takesAnyRow reports whether a routine has a string body and a parameter whose fields cannot be known there.
func takesAnyRow(e *schema.Element) bool {
	r := e.Routine()
	return r.Body != "" && slices.ContainsFunc(r.Params, func(p schema.Param) bool {
		return p.IsInput() && (p.Type.Text == "record" || typing.Type{Base: p.Type.Text}.IsPolymorphic())
	})
}

// KeyFilter tells, without parsing it, whether a text may read the names of a row's fields.
type KeyFilter struct{ routines []string }

// NewKeyFilter returns the filter for a catalog's routines and the built-in functions.
func NewKeyFilter(c *schema.Catalog) KeyFilter {
	var f KeyFilter
	for _, e := range StringRoutines(c) {
		if takesAnyRow(e) {
			f.routines = append(f.routines, e.Name)
		}
	}
	return f
}

// Passes is false only for a text that is sure not to.
func (f KeyFilter) Passes(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(keyedWords, func(word string) bool { return strings.Contains(lower, word) }) || holdsAny(text, f.routines)
}

func holdsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return HasWord(text, word) })
}

// RowHolders names the elements through which code can get a relation's rows: itself, the routines that take or return them,
// and the relations and types that have them as a column.
func RowHolders(c *schema.Catalog, relation schema.ID) (names []string) {
	ids := []schema.ID{relation}
	for n := 0; n < len(ids); n++ {
		id := ids[n]
		names = append(names, c.Last(id).Name)
		for _, e := range c.Dependents(id, schema.AnyRoutine|schema.KindColumn|schema.KindDomain) {
			container := e.ID
			if e.Kind == schema.KindColumn {
				container = e.Parent
			}
			switch r := e.Routine(); {
			case r == nil:
				if e.Column().Type.Element == id && !slices.Contains(ids, container) {
					ids = append(ids, container)
				}
			case r.Returns.Element == id || slices.ContainsFunc(r.Params, func(p schema.Param) bool { return p.Type.Element == id }):
				names = append(names, e.Name)
			}
		}
	}
	return names
}

// noteKeys records the columns whose names a call at a token reads from some values.
func (b *binding) noteKeys(at int, values []*term) {
	for _, value := range values {
		if value == nil {
			continue
		}
		typ := b.typed(value).typ
		b.noteKeysOfType(at, typ)
		if typ.Item() != typing.Record && typ != typing.Record {
			continue
		}
		// A record does not say where its fields come from, so any that is a row counts.
		for _, s := range b.sources {
			if s.relation == 0 {
				for _, c := range s.columns {
					b.noteKeysOfType(at, b.typed(c.term).typ)
				}
			}
		}
		for _, shape := range b.code.reader.shapesOf(value) {
			for _, o := range shape.columns {
				b.noteKeysOfType(at, o.term.typ)
			}
		}
		b.noteKeys(at, value.args)
	}
}

// noteKeysOfType records the fields of a row type, and of the rows inside it.
func (b *binding) noteKeysOfType(at int, typ typing.Type) {
	row := b.rules.Underlying(b.rules.Underlying(typ).Item())
	if !b.rules.IsRow(row) {
		return
	}
	for _, column := range b.Catalog.Columns(row.Element) {
		b.code.reader.keys = append(b.code.reader.keys, Use{ID: column.ID, At: b.code.at + b.Get(at).At})
		if inner := b.Catalog.TypeOf(column); inner.Element != 0 {
			b.noteKeysOfType(at, typing.Of(inner))
		}
	}
}

// shapesOf returns the rows that a value may hold, if it is a record variable.
func (r *codeReader) shapesOf(value *term) (shapes []*rowShape) {
	for in := r.block; in != nil; in = in.parent {
		for _, v := range in.variables {
			if value.equal(v.term()) {
				for _, a := range v.assigned {
					shapes = append(shapes, a.shape)
				}
			}
		}
	}
	return shapes
}
