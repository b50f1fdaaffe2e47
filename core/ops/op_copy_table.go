package ops

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/schema"
)

// CopyTable makes a second table with the same rows.
type CopyTable struct {
	On, ID schema.ID
	Name   string
	KeepsAccess
}

func (*CopyTable) About() About {
	return About{"CopyTable", CategoryTable, "Makes a plain table with another's rows, constraints, indexes, grants, policies and counters. Triggers are not copied."}
}

func (*CopyTable) Rolling() Rolling {
	return noRollingForm("the copy would miss what old clients write later")
}

func (o *CopyTable) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the source")
	s.Mint("id", &o.ID)
	s.Name("name", &o.Name, "the copy's name")
	o.slots(s)
}

func (o *CopyTable) Run(tx *Tx) error {
	return tx.moveRows(o.KeepsAccess, func(r *moveEdit) error {
		source := r.Get(o.On)
		ids, err := r.cloneTable(source, o.ID, o.Name, r.Children(o.On, schema.AnyConstraint|schema.KindIndex|schema.KindPolicy), false)
		for _, trigger := range r.Children(o.On, schema.KindTrigger) {
			r.advise(diag.Note(LeftBehind, "%s is not copied to %s", r.Describe(trigger), o.Name).WithHint("if the copy needs it, add it with CreateTrigger"))
		}
		r.up = rowMove{reads: []schema.ID{o.On}, transfers: []transfer{load{o.ID, sourceQuery{{table: o.On, columns: ids.reversed()}}}}}
		r.down.loses = "every row of " + o.Name
		return err
	})
}
