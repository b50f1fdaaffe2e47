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

func (*RenameNotNull) Rolling() Rolling { return inContract("") }

func (o *RenameNotNull) Slots(s *Slots) {
	s.Element("on", &o.On, columnOrDomain, "the column or domain")
	s.Name("name", &o.Name, "the constraint's new name")
}

func (o *RenameNotNull) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if err := cmp.Or(tx.hasNotNullConstraint(e), tx.notInherited(e)); err != nil {
		return err
	}
	old, parent := tx.NotNullName(e), e.Parent
	if e.Kind == schema.KindDomain {
		parent = e.ID
	}
	for _, member := range tx.WithCopies(e) {
		if member.ID == e.ID || member.Column().NotNullName == old {
			tx.edit(member.ID, func(e *schema.Element) { e.Column().NotNullName = o.Name })
		}
	}
	tx.write(func(w *Script) { w.step(e, w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(parent), old, o.Name)) })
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

func (*SetNotNullComment) Rolling() Rolling { return inExpand("") }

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

// SetNotNullInherit says whether the tables that inherit a column get its NOT NULL constraint.
type SetNotNullInherit struct {
	On      schema.ID
	Inherit bool
}

func (*SetNotNullInherit) About() About {
	return About{"SetNotNullInherit", CategoryColumn, "Says whether child tables get a column's NOT NULL constraint (PostgreSQL 18). Those that have it keep it."}
}

func (*SetNotNullInherit) Rolling() Rolling { return inContract("").slow() }

func (o *SetNotNullInherit) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
	s.Flag("inherit", &o.Inherit, "whether they get it")
}

func (o *SetNotNullInherit) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if err := tx.hasNotNullConstraint(e); err != nil {
		return err
	}
	a := schema.Annotation{Kind: schema.NotNullNoInherit}
	if !o.Inherit {
		a.Value = schema.IsSet
	}
	if !o.Inherit && tx.Get(e.Parent).IsPartitioned() {
		return tx.invalid(e, "is of a partitioned table, whose partitions have all its constraints")
	}
	tx.edit(o.On, func(e *schema.Element) { e.Column().NotNullName = tx.NotNullName(e) })
	for _, copied := range tx.WithCopies(e)[1:] {
		if o.Inherit && !copied.Column().NotNull {
			tx.inverse(&DropNotNull{On: copied.ID})
			tx.edit(copied.ID, func(e *schema.Element) { e.Column().NotNull = true })
		}
	}
	tx.annotate(o.On, a, AccessExclusive)
	return nil
}

// SetUnvalidatedNotNull adds or drops a NOT NULL constraint that is NOT VALID.
type SetUnvalidatedNotNull struct {
	On      schema.ID
	Name    string
	Present bool
}

func (*SetUnvalidatedNotNull) About() About {
	return About{"SetUnvalidatedNotNull", CategoryColumn, "Adds or drops a NOT NULL constraint that holds only for new rows (PostgreSQL 18). AddNotNull makes it hold for all."}
}

func (*SetUnvalidatedNotNull) Rolling() Rolling { return inContract("") }

func (o *SetUnvalidatedNotNull) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
	s.Name("name", &o.Name, "the constraint's name")
	s.Flag("present", &o.Present, "whether the column has it")
}

func (o *SetUnvalidatedNotNull) Run(tx *Tx) error {
	e, a := tx.Get(o.On), schema.Annotation{Kind: schema.UnvalidatedNotNull, Key: o.Name}
	switch {
	case !o.Present && e.Annotated(a) == "":
		return tx.invalid(e, "has no such constraint %s", o.Name)
	case o.Present && (e.Column().NotNull || e.HasAnnotation(a.Kind)):
		return tx.invalid(e, "has a NOT NULL constraint already")
	case o.Present:
		a.Value = schema.IsSet
	}
	tx.annotate(o.On, a, AccessExclusive)
	return cmp.Or(tx.notOfView(e), tx.needsEngine(true, 18, "a NOT NULL constraint that is NOT VALID"))
}

func isOfNotNull(a schema.Annotation) bool {
	return a.Kind == schema.NotNullComment || a.Kind == schema.NotNullNoInherit || a.Kind == schema.UnvalidatedNotNull
}

func (tx *Tx) hasNotNullConstraint(e *schema.Element) error {
	if !e.Column().NotNull {
		return tx.invalid(e, "has no NOT NULL constraint")
	}
	return tx.needsEngine(true, notNullNamedSince(e), "a named NOT NULL constraint")
}
