package ops

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// Inherit makes a table inherit from another.
type Inherit struct {
	On, From schema.ID
	Local    []string
}

func (*Inherit) About() About {
	return About{"Inherit", CategoryTable, "Makes a table inherit from another, giving it the parent's columns and checks that it lacks."}
}

func (*Inherit) Rolling() Rolling { return inExpand("") }

func (o *Inherit) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	s.Element("from", &o.From, schema.KindTable, "its new parent")
	s.Names("local", &o.Local, "the columns and checks that it gains and also declares itself, so that it keeps them if the parent drops them")
}

func (o *Inherit) Run(tx *Tx) error {
	table, parent := tx.Get(o.On), tx.Get(o.From)
	switch {
	case table.IsPartitioned() || parent.IsPartitioned() || table.Table().PartitionOf != 0 || parent.Table().PartitionOf != 0:
		return tx.invalid(table, "cannot mix inheritance with partitioning")
	case slices.Contains(table.Table().Inherits, o.From) || tx.descends(parent, o.On):
		return tx.invalid(table, "and %s are related already", tx.Describe(parent))
	}
	wasBlank := len(tx.Columns(o.On)) == 0 || len(table.Table().Inherits) > 0
	mark := tx.mark()
	child := tx.edit(o.On, func(e *schema.Element) { e.Table().Inherits = append(slices.Clip(e.Table().Inherits), o.From) })
	if err := tx.inheritAll(child, o.From, wasBlank); err != nil {
		return err
	}
	for _, e := range tx.Children(o.On, schema.KindColumn|schema.KindCheck) {
		if e.Inherited && slices.Contains(o.Local, e.Name) {
			tx.edit(e.ID, func(e *schema.Element) { e.Inherited = false })
		}
	}
	tx.write(func(w *Script) {
		created, back := tx.createdSince(mark), []Op{&Disinherit{o.On, o.From}}
		w.build(created)
		w.step(child, w.F("ALTER TABLE %v INHERIT %v", child, parent))
		for _, e := range slices.Backward(created) {
			if e.Parent == o.On {
				back = append(back, Dropping(e))
			}
		}
		tx.inverse(back...)
	})
	return nil
}

// descends reports whether a table is, or has among its ancestors, another.
func (tx *Tx) descends(table *schema.Element, ancestor schema.ID) bool {
	return table.ID == ancestor || slices.ContainsFunc(table.Table().Parents(), func(id schema.ID) bool { return tx.descends(tx.Get(id), ancestor) })
}

// Disinherit ends a table's inheritance from another.
type Disinherit struct{ On, From schema.ID }

func (*Disinherit) About() About {
	return About{"Disinherit", CategoryTable, "Ends a table's inheritance from another. It keeps the columns and checks as its own."}
}

func (*Disinherit) Rolling() Rolling { return atSwitch("") }

func (o *Disinherit) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	s.Element("from", &o.From, schema.KindTable, "the parent that it leaves")
}

func (o *Disinherit) Run(tx *Tx) error {
	table := tx.Get(o.On)
	at := slices.Index(table.Table().Inherits, o.From)
	if at < 0 {
		return tx.invalid(table, "does not inherit from %s", tx.Path(o.From))
	}
	tx.edit(o.On, func(e *schema.Element) {
		e.Table().Inherits = slices.Delete(slices.Clone(e.Table().Inherits), at, at+1)
	})
	tx.disinherit(o.On)
	tx.write(func(w *Script) { w.step(table, w.F("ALTER TABLE %v NO INHERIT %v", table, o.From)) })
	tx.inverse(&Inherit{On: o.On, From: o.From})
	return nil
}
