package ops

import (
	"cmp"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// CreateType makes an enum.
type CreateType struct {
	Birth
	Values []string
}

func (*CreateType) About() About { return About{"CreateType", CategoryType, "Makes an enum type."} }

func (*CreateType) Rolling() Rolling { return inExpand("") }

func (o *CreateType) Slots(s *Slots) {
	o.inSchema(s)
	s.Names("values", &o.Values, "its values, in order")
}

func (o *CreateType) Run(tx *Tx) error {
	mark := tx.mark()
	enum := &schema.Enum{}
	for _, value := range o.Values {
		enum.Values = append(enum.Values, tx.derive(o.ID, "value "+value))
	}
	e := o.element(schema.KindEnum, enum)
	if err := tx.create(e); err != nil {
		return err
	}
	for i, name := range o.Values {
		value := &schema.Element{ID: enum.Values[i], Kind: schema.KindEnumValue, Parent: o.ID, Name: name}
		if err := cmp.Or(tx.checkName(&schema.Element{Kind: value.Kind, Parent: o.ID, Name: name}), tx.create(value)); err != nil {
			return err
		}
	}
	tx.writeCreated(mark, e)
	return nil
}

// CreateDomain makes a domain.
type CreateDomain struct {
	Birth
	Def schema.Column
}

func (*CreateDomain) About() About {
	return About{"CreateDomain", CategoryType, "Makes a domain. AddCheck, SetDefault and AddNotNull work on it as on a column."}
}

func (*CreateDomain) Rolling() Rolling { return inExpand("") }

func (o *CreateDomain) Slots(s *Slots) {
	o.inSchema(s)
	s.Type("type", &o.Def.Type, "the type under it")
	s.Collation(&o.Def.Collation)
	s.Flag("not_null", &o.Def.NotNull, "it takes no NULLs")
	s.Name("not_null_name", &o.Def.NotNullName, "the name of that constraint (PostgreSQL 17)").optional()
	s.SQL("default", &o.Def.Default, pgsql.Default, nil, "its default").typed = &o.Def.Type
}

func (o *CreateDomain) Run(tx *Tx) error { return tx.createAlone(o.element(schema.KindDomain, &o.Def)) }

// CreateCompositeType makes a composite type with no attributes yet.
type CreateCompositeType struct{ Birth }

func (*CreateCompositeType) About() About {
	return About{"CreateCompositeType", CategoryType, "Makes an empty composite type. The column operators work on its attributes."}
}

func (*CreateCompositeType) Rolling() Rolling { return inExpand("") }

func (o *CreateCompositeType) Slots(s *Slots) { o.inSchema(s) }

func (o *CreateCompositeType) Run(tx *Tx) error {
	return tx.createAlone(o.element(schema.KindComposite, nil))
}

// CreateRangeType makes a range type.
type CreateRangeType struct {
	Birth
	Def schema.Range
}

func (*CreateRangeType) About() About {
	return About{"CreateRangeType", CategoryType, "Makes a range type."}
}

func (*CreateRangeType) Rolling() Rolling { return inExpand("") }

func (o *CreateRangeType) Slots(s *Slots) {
	o.inSchema(s)
	rangeSlots(s, &o.Def)
}

func (o *CreateRangeType) Run(tx *Tx) error {
	return tx.createAlone(o.element(schema.KindRange, &o.Def))
}
