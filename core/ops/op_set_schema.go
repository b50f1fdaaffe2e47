package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// SetSchema moves an element to another schema.
type SetSchema struct{ On, To schema.ID }

func (*SetSchema) About() About {
	return About{"SetSchema", CategorySchema, "Moves an element to another schema, with its indexes, constraints and owned sequences."}
}

func (*SetSchema) Rolling() Rolling {
	return inBoth("New clients find a relation or a routine through the release's schema. Other elements have no rolling form.")
}

func (o *SetSchema) rollingIn(r *Release) Rolling {
	if e := r.Get(o.On); !e.Kind.Is(schema.AnyRelation | schema.AnyRoutine) {
		return noRollingForm("no view can put the " + e.Kind.String() + " in both schemas")
	}
	return o.Rolling()
}

func (o *SetSchema) Slots(s *Slots) {
	const movable = schema.AnyRelation | schema.AnyType | schema.AnyRoutine | schema.KindSequence | schema.KindExtension
	s.Element("on", &o.On, movable, "what to move")
	s.Element("to", &o.To, schema.KindSchema, "the schema to move it to")
}

func (o *SetSchema) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if e.Kind == schema.KindSequence && e.Sequence().OwnedBy != 0 {
		return tx.invalid(e, "is owned by a column, and moves with its table")
	}
	tx.write(func(w *Script) {
		step := w.step(e, w.F("%v SET SCHEMA %v", w.Alter(e.ID), o.To))
		step.Breaks = "clients that look for " + w.Describe(e) + " in its old schema"
		w.breaksBodies(step, e, false)
		tx.inverse(&SetSchema{o.On, e.Parent})
	})
	moved := tx.Children(e.ID, schema.AnyIndexed)
	movers := append(tx.ownedSequences(e.ID), e)
	tx.keepPlatformGrants(movers, tx.Get(e.Parent), tx.Get(o.To).Name)
	for _, mover := range movers {
		moved = append(moved, tx.edit(mover.ID, func(e *schema.Element) { e.Parent, e.Rank = o.To, 0 }))
	}
	if e.Kind == schema.KindRange {
		tx.keepMultirange(e)
	}
	if e.Kind == schema.KindExtension && e.Extension().Home == "" && e.Parent != o.To {
		tx.followExtension(pgsql.ExtensionMove{Catalog: tx.Catalog, Extension: tx.Get(e.ID), From: tx.Get(e.Parent)})
	}
	for _, arrival := range moved {
		if err := tx.checkName(arrival); err != nil {
			return err
		}
	}
	return nil
}

// followExtension updates the elements that name a moved extension's members. PostgreSQL follows them by OID, so that takes no step.
func (tx *Tx) followExtension(move pgsql.ExtensionMove) {
	for _, e := range slices.Collect(tx.Tree(0)) {
		e, changed := e.Clone(), false
		e.Walk(&schema.Walker{
			Writes: true,
			SQL: func(s *schema.SQL) {
				now := move.SQL(*s)
				*s, changed = now, changed || !slices.Equal(now.Refs, s.Refs)
			},
			Type: func(t *schema.Type) {
				now := move.Type(*t)
				*t, changed = now, changed || now != *t
			},
		})
		if changed {
			tx.put(e)
		}
	}
}

// ownedSequences returns the sequences that a table's columns own.
func (tx *Tx) ownedSequences(table schema.ID) []*schema.Element {
	var owned []*schema.Element
	for _, column := range tx.Columns(table) {
		owned = append(owned, tx.Dependents(column.ID, schema.KindSequence)...)
	}
	return owned
}
