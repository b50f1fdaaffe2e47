package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// newTableLike returns a plain table with another's settings, owner, grants and row security.
func newTableLike(source *schema.Element, id schema.ID, name string) *schema.Element {
	e := source.Clone()
	table := e.Table()
	e.ID, e.Name = id, name
	table.PartitionBy, table.PartitionOf, table.Bound, table.Inherits = schema.SQL{}, 0, schema.SQL{}, nil
	return e
}

// cloneTable makes a table like another, with copies of its columns and of some of its other parts. It returns the new id
// of each. Identity columns get sequences of their own; so do serial columns, unless the two tables are to share them.
func (r *moveEdit) cloneTable(source *schema.Element, id schema.ID, name string, parts []*schema.Element, shareSerial bool) (mapping, error) {
	parts = slices.Concat(r.Columns(source.ID), parts)
	for _, sequence := range r.ownedSequences(source.ID) {
		if sequence.Sequence().Identity || !shareSerial {
			parts = append(parts, sequence)
		}
	}
	ids := mapping{source.ID: id}
	for _, e := range parts {
		ids[e.ID] = r.derive(id, e.ID.String())
	}
	if err := r.add(newTableLike(source, source.ID, name).Remap(ids.to)); err != nil {
		return nil, err
	}
	for _, e := range parts {
		if err := r.addCopy(e, ids, source.Name, name); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// addCopy copies a table's part to another table, and puts the new table's name into the copy's name.
func (r *moveEdit) addCopy(e *schema.Element, ids mapping, oldTable, newTable string) error {
	copied := e.Remap(ids.to)
	copied.Inherited, copied.AttachedTo = false, 0
	rest, prefixed := strings.CutPrefix(e.Name, oldTable+"_")
	switch {
	case !e.Kind.Is(schema.AnyConstraint | schema.KindIndex | schema.KindSequence):
	case r.HasPlainName(e):
		copied.Name = ""
	case prefixed:
		copied.Name = schema.CutName(newTable+"_"+rest, schema.MaxNameBytes)
	case e.Kind.Is(schema.ClassNames):
		copied.Name = schema.CutName(newTable+"_"+e.Name, schema.MaxNameBytes)
	}
	return r.add(copied)
}

// keepSerials gives the sequences of a table's serial columns to the copies of those columns, before the table is
// dropped. Unless all is set, it gives only the sequences that the copies use.
func (r *moveEdit) keepSerials(source schema.ID, ids mapping, all bool) {
	for _, sequence := range r.ownedSequences(source) {
		if def := sequence.Sequence(); !def.Identity && (all || r.Get(ids[def.OwnedBy]).Column().Default.Mentions(sequence.ID)) {
			r.remap(sequence, ids)
		}
	}
}
