package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/schema"
)

// JoinTable moves all of one table's columns into another, whose rows match its own one to one.
type JoinTable struct {
	On, With, Via schema.ID
	Optional      bool
	KeepsAccess
}

func (*JoinTable) About() About {
	return About{"JoinTable", CategoryTable, "Moves a table's columns, with their values, into another along a foreign key, and drops it. It stops unless the rows match one to one."}
}

func (*JoinTable) Rolling() Rolling { return movesRows }

func (o *JoinTable) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table that stays")
	s.Element("with", &o.With, schema.KindTable, "the table that it takes in")
	viaSlot(s, &o.Via)
	s.Flag("optional", &o.Optional, "a row that stays need not have a match, and gets NULLs; the moved columns lose NOT NULL")
	o.slots(s)
}

func (o *JoinTable) Run(tx *Tx) error {
	return tx.moveRows(o.KeepsAccess, func(r *moveEdit) error {
		fk, on, err := r.linkBetween(o.With, o.On, o.Via)
		if err := cmp.Or(r.refuseInheritance(o.On, o.With), err); err != nil {
			return err
		}
		p := columnMove{from: o.With, to: o.On, link: on, whole: true}
		p.columns = slices.DeleteFunc(schema.IDs(r.Columns(o.With)), func(id schema.ID) bool { return slices.Contains(on.here, id) })
		rows := unionBranch{table: o.On, columns: zip(on.here, on.there)}
		if err := o.matchRows(r, p, fk, &rows); err != nil {
			return err
		}
		r.up.reads, r.up.transfers = []schema.ID{o.On, o.With}, []transfer{fill{o.On, o.With, on.reversed(), p.columns}}
		r.down.reads, r.down.transfers = []schema.ID{o.On}, []transfer{load{o.With, sourceQuery{rows}}}
		if err := cmp.Or(r.redirectReaders(o.With, nil, sourceQuery{rows}), r.keepProtection(p)); err != nil {
			return err
		}
		r.warnOfCascades(p, fk)
		r.remove(fk.ID)
		own := r.Children(o.On, schema.AnyConstraint|schema.KindIndex)
		if key := r.PrimaryKey(o.With); key != nil {
			r.demote(key)
		}
		if err := r.carry(p); err != nil {
			return err
		}
		r.dropRepeats(o.On, own)
		r.warnOfBodies(r.Get(o.With))
		r.discard(o.With)
		return nil
	})
}

// matchRows sets the guards. For an optional join it also says how to tell which rows had a match.
func (o *JoinTable) matchRows(r *moveEdit, p columnMove, fk *schema.Element, rows *unionBranch) error {
	stays, goes := r.Path(o.On), r.Path(o.With)
	check := func(bad badRows, message string) {
		r.up.guards = append(r.up.guards, guard{bad, message})
	}
	r.up.imposes = "the rows of " + stays + " and " + goes + " match one to one"
	check(unmatched(o.With, o.On, p.link, schema.SQL{}), "a row of "+goes+" has no match in "+stays+", and would be lost")
	if def := fk.ForeignKey(); !r.isUnique(fk.Parent, def.Columns) {
		check(grouped(fk.Parent, def.Columns, schema.SQL{Text: "count(*) > 1"}),
			"several rows of "+r.Path(fk.Parent)+" match one row of "+r.Path(def.Table)+", so the join is not one to one")
	}
	if !o.Optional {
		check(unmatched(o.On, o.With, p.reversed(), schema.SQL{}), "a row of "+stays+" has no match in "+goes+"; JoinTable with optional=true gives it NULLs")
		return nil
	}
	var plain []schema.ID
	for _, id := range p.columns {
		column := r.Get(id)
		if column.Column().Identity != "" {
			return r.invalid(column, "is an identity column, so it cannot be NULL in a row with no match: use DropIdentity first")
		}
		if column.Column().Generated.IsZero() {
			plain = append(plain, id)
		}
		r.edit(id, func(e *schema.Element) { e.Column().NotNull, e.Column().NotNullName = false, "" })
	}
	if fk.Parent == o.On {
		rows.where = []condition{{nonNulls(p.there, "> 0"), true}}
		check(unmatched(o.On, o.With, p.reversed(), rows.where[0].predicate), "a row of "+stays+" points to no row of "+goes)
		return nil
	}
	if len(plain) == 0 {
		return r.invalid(r.Get(o.With), "has no values to move, so nothing would tell which rows had a match")
	}
	rows.where = []condition{{nonNulls(plain, "> 0"), true}}
	check(badRows{table: o.With, where: nonNulls(plain, "= 0")},
		"a row of "+goes+" holds only NULLs, and could not be told from no row")
	return nil
}

// demote makes a primary key a unique constraint.
func (r *moveEdit) demote(key *schema.Element) {
	plain := r.HasPlainName(key)
	r.edit(key.ID, func(e *schema.Element) {
		e.Kind = schema.KindUnique
		if plain {
			e.Name, r.unnamed = "", append(r.unnamed, e.ID)
		}
	})
}

// dropRepeats removes the constraints and indexes that came to a table that had the same already.
func (r *moveEdit) dropRepeats(table schema.ID, own []*schema.Element) {
	for _, e := range r.Children(table, schema.AnyConstraint|schema.KindIndex) {
		if slices.ContainsFunc(own, func(had *schema.Element) bool { return had.ID == e.ID }) {
			continue
		}
		at := slices.IndexFunc(own, func(had *schema.Element) bool {
			return Alike(had, e) || had.Key() != nil && e.Key() != nil && !had.Key().Deferrable && sameIndex(had, e)
		})
		if at >= 0 {
			r.redirect(r.Dependents(e.ID, schema.KindForeignKey), e.ID, own[at].ID)
			r.remove(e.ID)
		}
	}
}
