package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// MoveColumn moves a column to a table that a foreign key ties to its own.
type MoveColumn struct {
	On, To, Via schema.ID
	KeepsAccess
}

func (*MoveColumn) About() About {
	return About{"MoveColumn", CategoryTable, "Moves a column, with its values, along a foreign key. It stops if a value has no row to go to, or two values differ for one row."}
}

func (*MoveColumn) Rolling() Rolling { return movesRows }

func (o *MoveColumn) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
	s.Element("to", &o.To, schema.KindTable, "the table to move it to")
	viaSlot(s, &o.Via)
	o.slots(s)
}

func viaSlot(s *Slots, via *schema.ID) {
	s.Element("via", via, schema.KindForeignKey, "the foreign key to follow, if the tables have several").optional()
}

func (o *MoveColumn) Run(tx *Tx) error {
	column := tx.Get(o.On)
	if tx.Get(column.Parent).Kind != schema.KindTable {
		return tx.invalid(column, "is not a table's")
	}
	return tx.moveRows(o.KeepsAccess, func(r *moveEdit) error {
		fk, on, err := r.linkBetween(column.Parent, o.To, o.Via)
		if err := cmp.Or(r.refuseInheritance(column.Parent, o.To), err); err != nil {
			return err
		}
		if key := r.PrimaryKey(column.Parent); slices.Contains(on.here, o.On) || key != nil && slices.Contains(key.Key().Columns, o.On) {
			return r.invalid(column, "is part of a key that identifies its rows")
		}
		p := columnMove{from: column.Parent, to: o.To, columns: []schema.ID{o.On}, link: on}
		r.up, r.down = o.rowMove(r, p), o.rowMove(r, columnMove{from: p.to, to: p.from, columns: p.columns, link: on.reversed()})
		there := lookup{table: o.To, link: on, gives: mapping{o.On: o.On}, repeats: !r.isUnique(o.To, on.there)}
		if err := r.redirectReaders(p.from, p.columns, sourceQuery{{table: p.from, lookups: []lookup{there}}}); err != nil {
			return err
		}
		if err := r.keepProtection(p); err != nil {
			return err
		}
		r.warnOfCascades(p, fk)
		return r.carry(p)
	})
}

func (o *MoveColumn) rowMove(r *moveEdit, p columnMove) rowMove {
	from, to, name := r.Path(p.from), r.Path(p.to), r.Get(o.On).Name
	m := rowMove{
		reads: []schema.ID{p.from, p.to}, transfers: []transfer{fill{p.to, p.from, p.reversed(), p.columns}},
		imposes: "each value of " + name + " has a row in " + to + " to go to, and no row there gets two",
		guards: []guard{{unmatched(p.from, p.to, p.link, nonNulls(p.columns, "= 1")),
			"a row of " + from + " has no match in " + to + ", so its " + name + " would be lost"}},
	}
	if !r.isUnique(p.from, p.here) {
		// As the text of a row, any type compares, and NULL counts as a value.
		differ := new(pgsql.Composer).Write(`count(DISTINCT ROW(`).Column(o.On).Write(`)::text COLLATE "C") > 1`).SQL()
		m.guards = append(m.guards, guard{grouped(p.from, p.here, differ),
			"rows of " + from + " that match one row of " + to + " differ in " + name + ", so a value would be lost"})
	}
	return m
}
