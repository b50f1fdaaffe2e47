package ops

import (
	"cmp"

	"example.com/retrofit/core/schema"
)

// RenameNotNull renames the NOT NULL constraint of a column or domain.
type RenameNotNull struct {
	On   schema.ID
	Name string
}

func (*RenameNotNull) About() About {
	return About{"RenameNotNull", CategoryColumn, "Renames the NOT NULL constraint of a column (PostgreSQL 18) or a domain (17)."}
}

func (o *RenameNotNull) Slots(s *Slots) {
	s.Element("on", &o.On, columnOrDomain, "the column or domain")
	s.Name("name", &o.Name, "the constraint's new name")
}

func (o *RenameNotNull) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if err := cmp.Or(tx.hasNotNullConstraint(e), tx.notInherited(e)); err != nil {
		return err
	}
	old, holder := tx.NotNullName(e), e.Parent
	if e.Kind == schema.KindDomain {
		holder = e.ID
	}
	for _, member := range tx.WithCopies(e) {
		if member.ID == e.ID || member.Column().NotNullName == old {
			tx.edit(member.ID, func(e *schema.Element) { e.Column().NotNullName = o.Name })
		}
	}
	tx.write(func(w *Script) { w.step(e, w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(holder), old, o.Name)) })
	tx.inverse(&RenameNotNull{On: o.On, Name: old})
	return nil
}

// SetNotNullComment sets or clears the comment on the NOT NULL constraint of a column or domain.
type SetNotNullComment struct {
	On      schema.ID
	Comment string
}

func (*SetNotNullComment) About() About {
	return About{"SetNotNullComment", CategoryColumn, "Sets or clears the comment on the NOT NULL constraint of a column (PostgreSQL 18) or a domain (17)."}
}

func (o *SetNotNullComment) Slots(s *Slots) {
	s.Element("on", &o.On, columnOrDomain, "the column or domain")
	s.Text("comment", &o.Comment, "the comment; left out, there is none")
}

func (o *SetNotNullComment) Run(tx *Tx) error {
	if err := tx.hasNotNullConstraint(tx.Get(o.On)); err != nil {
		return err
	}
	// The constraint keeps its name when the column is renamed, and the comment is set by that name.
	tx.edit(o.On, func(e *schema.Element) { e.Column().NotNullName = tx.NotNullName(e) })
	tx.annotate(o.On, schema.Annotation{Kind: schema.NotNullComment, Value: o.Comment}, AccessShare)
	return nil
}

func (tx *Tx) hasNotNullConstraint(e *schema.Element) error {
	if !e.Column().NotNull {
		return tx.invalid(e, "has no NOT NULL constraint")
	}
	return tx.needsEngine(true, notNullNamedSince(e), "a named NOT NULL constraint")
}
