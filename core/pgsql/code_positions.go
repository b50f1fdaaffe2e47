package pgsql

import (
	"slices"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// Code that pairs values with columns or variables by their order names neither. If one side loses a column, the rest shift.

// Misfit is the text of an Unresolved word that stands for a value or a target with no partner, or with the wrong one. No name is like it.
const Misfit = "\x00"

// receiver is what takes a row of values by their order.
type receiver struct {
	// targets are columns, or have no origin where they are variables.
	targets []output
	// row is the type whose columns they are, if the code takes them all without a list.
	row schema.ID
	// spare says that the code may mean to leave values over, as a list of variables may.
	spare bool
}

// receiverOf is the receiver for the types of an INTO list, or of a result. A record takes any row, so it has no targets.
func (r *codeReader) receiverOf(types ...typing.Type) receiver {
	rules := typing.Rules{Catalog: r.catalog}
	if len(types) == 1 && rules.IsRow(rules.Underlying(types[0])) {
		row := rules.Underlying(types[0]).Element
		return receiver{targets: rowOf(r.catalog, row).columns, row: row}
	}
	if len(types) == 1 && (types[0] == typing.Record || types[0].IsZero() || types[0].IsPolymorphic()) {
		return receiver{}
	}
	return receiver{targets: make([]output, len(types)), spare: true}
}

// resultReceiver is the receiver for the rows that the routine returns.
func (r *codeReader) resultReceiver() receiver {
	routine := r.Site.Routine.Routine()
	outputs := slices.DeleteFunc(slices.Clone(routine.Params), func(p schema.Param) bool { return p.IsInput() && p.Mode != "inout" })
	if len(outputs) > 1 {
		return receiver{targets: make([]output, len(outputs))}
	}
	if r.returnsRows() {
		return r.receiverOf(typing.Of(routine.Returns))
	}
	return receiver{}
}

// pairRows is pair for the rows of a query. A lone output of a row type may stand for the whole row.
func (r *codeReader) pairRows(rows *rowShape, to receiver) {
	if !rows.open && rows.fragment >= 0 && (to.row == 0 || r.rowTypeOf(rows) == 0) {
		r.pair(r.fragments[rows.fragment], rows.columns, to)
	}
}

// pair notes that a fragment needs the columns on both sides of a pairing, and where the sides do not fit.
func (r *codeReader) pair(f *fragment, values []output, to receiver) {
	isOwn := func(relation schema.ID) bool { return r.sharesColumns(relation, to.row) }
	if len(to.targets) == 0 || len(values) == len(to.targets) && slices.ContainsFunc(f.starredFrom(r.Code), isOwn) {
		return // both sides lose the same column
	}
	misfits := 0
	if !to.spare {
		misfits = max(len(values)-len(to.targets), 0)
	}
	if to.row == 0 {
		misfits += max(len(to.targets)-len(values), 0)
	}
	for i, value := range values[:min(len(values), len(to.targets))] {
		for _, id := range []schema.ID{value.origin, to.targets[i].origin} {
			if id != 0 {
				f.paired = append(f.paired, Use{ID: id, At: f.at, Paired: true})
			}
		}
		hasName := func(target output) bool { return target.name == value.name }
		if value.origin != 0 && !hasName(to.targets[i]) && slices.ContainsFunc(to.targets, hasName) {
			misfits++
		}
	}
	r.noteMisfits(f, misfits)
}

func (r *codeReader) noteMisfits(f *fragment, n int) {
	for range n {
		r.Unresolved = append(r.Unresolved, Word{Text: Misfit, At: f.at})
	}
}

// sharesColumns reports whether two relations are the same, or take their columns from the same table.
func (r *codeReader) sharesColumns(a, b schema.ID) bool {
	root := func(id schema.ID) schema.ID {
		for e := r.catalog.Get(id); e != nil && e.Kind == schema.KindTable && len(e.Table().Parents()) > 0; e = r.catalog.Get(id) {
			id = e.Table().Parents()[0]
		}
		return id
	}
	return root(a) == root(b)
}

// pairInserted pairs a row of an INSERT with the columns that it goes to. row is the table, if the INSERT does not list them.
func (b *binding) pairInserted(values, assignees []*term, row schema.ID) {
	if b.code == nil || b.formless {
		return
	}
	to := receiver{targets: b.asOutputs(assignees)}
	if row != 0 {
		to = b.code.reader.receiverOf(typing.Type{Element: row})
	}
	b.code.reader.pair(b.code.fragment, b.asOutputs(values), to)
}

// asOutputs gives the terms that are no more than a column their origins and names.
func (b *binding) asOutputs(terms []*term) []output {
	outputs := make([]output, len(terms))
	for i, t := range terms {
		switch {
		case t == nil:
		case t.column != nil:
			outputs[i] = output{name: t.column.name, origin: t.column.origin}
		case t.id != 0 && b.Catalog.Last(t.id).Kind == schema.KindColumn:
			outputs[i] = output{name: b.Catalog.Last(t.id).Name, origin: t.id}
		}
	}
	return outputs
}

// pairAssigned pairs the fields of a PL/pgSQL expression's row with those of another row type that it is assigned to.
func (r *codeReader) pairAssigned(value *rowShape, as typing.Type) {
	from, to := r.rowTypeOf(value), r.receiverOf(as)
	if from != 0 && to.row != 0 && !r.sharesColumns(from, to.row) {
		r.pair(r.fragments[value.fragment], rowOf(r.catalog, from).columns, to)
	}
}

// fillsByPosition notes that a list of values makes a row of some type. If it has one for each column, it needs them all.
// A list with a * is left out, since that may lose the same column.
func (b *binding) fillsByPosition(row typing.Type, values int) {
	if b.code == nil || b.code.expanded != nil || !b.rules.IsRow(row) {
		return
	}
	columns := b.Catalog.Columns(row.Element)
	b.code.reader.noteMisfits(b.code.fragment, values-len(columns))
	if values == len(columns) {
		for _, column := range columns {
			b.depend(column.ID)
		}
	}
}
