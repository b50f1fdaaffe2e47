package ops

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// AddEnumValue adds a value to an enum.
type AddEnumValue struct {
	Birth
	Before, After schema.ID
}

func (*AddEnumValue) About() About {
	return About{"AddEnumValue", CategoryType, "Adds a value to an enum, last unless placed. It can be used only after its transaction ends."}
}

func (*AddEnumValue) Rolling() Rolling { return inExpand("") }

func (o *AddEnumValue) Slots(s *Slots) {
	o.inside(s, schema.KindEnum)
	s.Member("before", &o.Before, schema.KindEnumValue, &o.In, "the value that it goes before")
	s.Member("after", &o.After, schema.KindEnumValue, &o.In, "the value that it goes after")
}

func (o *AddEnumValue) Run(tx *Tx) error {
	e := o.element(schema.KindEnumValue, nil)
	values := tx.Get(o.In).Enum().Values
	at := len(values)
	switch {
	case o.Before != 0 && o.After != 0:
		return tx.invalid(e, "takes before= or after=, not both")
	case o.Before != 0:
		at = slices.Index(values, o.Before)
	case o.After != 0:
		at = slices.Index(values, o.After) + 1
	}
	if err := tx.create(e); err != nil {
		return err
	}
	tx.edit(o.In, func(enum *schema.Element) { enum.Enum().Values = slices.Insert(slices.Clone(values), at, e.ID) })
	tx.write(func(w *Script) {
		place := w.If(o.Before != 0, " BEFORE %v", o.Before) + w.If(o.After != 0, " AFTER %v", o.After)
		w.step(nil, w.F("%v ADD VALUE %v%v", w.Alter(o.In), e, place)).CommitAfter = true
	})
	tx.inverse(&DropEnumValue{e.ID})
	return nil
}

// DropEnumValue removes a value from an enum.
type DropEnumValue struct{ On schema.ID }

func (*DropEnumValue) About() About {
	return About{"DropEnumValue", CategoryType, "Removes a value from an enum by swapping in a new type. It fails, and changes no row, while any row holds the value."}
}

func (*DropEnumValue) Rolling() Rolling {
	return noRollingForm("it rewrites the columns of the type under both versions")
}

func (o *DropEnumValue) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindEnumValue, "the value, as type.value")
}

func (o *DropEnumValue) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if users := tx.Dependents(o.On, schema.AnyKind&^schema.KindEnum); len(users) > 0 {
		return violation(RuleNoDependents, users[0].ID, "%s depends on %s", tx.Describe(users[0]), tx.Describe(e))
	}
	values := tx.Get(e.Parent).Enum().Values
	at := slices.Index(values, o.On)
	back := &AddEnumValue{Birth: Birth{In: e.Parent, Name: e.Name}}
	if at+1 < len(values) {
		back.Before = values[at+1]
	}
	tx.inverse(back)
	kept := slices.Delete(slices.Clone(values), at, at+1)
	tx.write(func(w *Script) { w.stopAtReorderedValues(w.Get(e.Parent), kept) })
	if err := tx.swapEnum(e.Parent, kept, "no row holds "+tx.Describe(e)); err != nil {
		return err
	}
	tx.remove(o.On)
	return nil
}

// ReorderEnumValues puts an enum's values in a new order.
type ReorderEnumValues struct {
	On     schema.ID
	Values []schema.ID
}

func (*ReorderEnumValues) About() About {
	return About{"ReorderEnumValues", CategoryType, "Puts an enum's values in a new order by swapping in a new type. Rows keep their values."}
}

func (*ReorderEnumValues) Rolling() Rolling {
	return noRollingForm("the two versions would sort the values differently")
}

func (o *ReorderEnumValues) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindEnum, "the enum")
	s.Elements("values", &o.Values, schema.KindEnumValue, "all its values, in the new order").within = &o.On
}

func (o *ReorderEnumValues) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if !slices.Equal(slices.Sorted(slices.Values(o.Values)), slices.Sorted(slices.Values(e.Enum().Values))) {
		return tx.invalid(e, "needs each of its values once in values=")
	}
	tx.inverse(&ReorderEnumValues{o.On, e.Enum().Values})
	return tx.swapEnum(o.On, o.Values, "")
}
