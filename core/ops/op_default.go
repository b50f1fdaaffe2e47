package ops

import (
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

const columnOrDomain = schema.KindColumn | schema.KindDomain

func onlySlot(s *Slots, only *bool) {
	s.Flag("only", only, "leaves the table's partitions and child tables as they are")
}

// SetDefault gives a column or domain a default.
type SetDefault struct {
	On   schema.ID
	Expr schema.SQL
	Only bool
	// Advance moves the sequence that Expr calls past the column's values.
	Advance bool
}

func (*SetDefault) About() About {
	return About{"SetDefault", CategoryColumn, "Gives a column or a domain a default. Existing rows stay as they are."}
}

func (*SetDefault) Rolling() Rolling {
	return inExpand("Both versions get the new default, unless a FillColumn fills the column for old clients.")
}

func (o *SetDefault) rollingIn(r *Release) Rolling {
	if r.Filled[o.On] {
		return inContract("") // with the default, old clients' rows would never be filled
	}
	return o.Rolling()
}

func (o *SetDefault) Slots(s *Slots) {
	s.Element("on", &o.On, columnOrDomain, "the column or domain")
	s.SQL("expr", &o.Expr, pgsql.Default, &o.On, "the default").required()
	onlySlot(s, &o.Only)
	s.Flag("advance", &o.Advance, "where the default is a nextval, moves that sequence past the column's values")
}

func (o *SetDefault) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if err := tx.setDefault(e, o.Expr, o.Only); err != nil || !o.Advance {
		return err
	}
	sequence := NumberingSequence(tx.Catalog, tx.Get(o.On))
	if sequence == nil {
		return tx.invalid(e, "takes advance= only as a table's integer column whose default is the nextval of a sequence that does not cycle")
	}
	tx.write(func(w *Script) { w.scanToAdvance(e, w.AdvanceInSteps(sequence, e)) })
	return nil
}

// NumberingSequence returns the sequence whose nextval is the whole default of a table's integer column.
// It is nil for any other column, and for a sequence that cycles, whose values are meant to repeat.
func NumberingSequence(c *schema.Catalog, column *schema.Element) *schema.Element {
	def := column.Column()
	if column.Kind != schema.KindColumn || c.Get(column.Parent).Kind != schema.KindTable || len(def.Default.Refs) != 1 {
		return nil
	}
	sequence, base := c.Get(def.Default.Refs[0].Target), Underlying(c, def.Type)
	if sequence == nil || sequence.Kind != schema.KindSequence || sequence.Sequence().Cycle || base.IsArray() {
		return nil
	}
	if _, isInteger := schema.IntegerLimit(base.Parts().Base); !isInteger || !def.Default.Same(pgsql.Nextval(sequence.ID)) {
		return nil
	}
	return sequence
}

// DropDefault takes a column's or domain's default away.
type DropDefault struct {
	On   schema.ID
	Only bool
}

func (*DropDefault) About() About {
	return About{"DropDefault", CategoryColumn, "Takes away the default of a column or a domain."}
}

func (*DropDefault) Rolling() Rolling { return inContract("") }

func (o *DropDefault) Slots(s *Slots) {
	s.Element("on", &o.On, columnOrDomain, "the column or domain")
	onlySlot(s, &o.Only)
}

func (o *DropDefault) Run(tx *Tx) error { return tx.setDefault(tx.Get(o.On), schema.SQL{}, o.Only) }

func (tx *Tx) setDefault(e *schema.Element, expr schema.SQL, only bool) error {
	if e.Column().Identity != "" || !e.Column().Generated.IsZero() {
		return tx.invalid(e, "is an identity or generated column, and takes no default")
	}
	if parent := tx.Get(e.Parent); parent.Kind.Is(schema.KindMaterializedView | schema.KindComposite) {
		return tx.invalid(e, "is in a %s, and takes no default", parent.Kind)
	}
	family := tx.reach(e, only)
	for _, member := range family {
		tx.edit(member.ID, func(e *schema.Element) { e.Column().Default = expr })
	}
	tx.write(func(w *Script) {
		w.step(e, w.SetDefault(tx.Get(e.ID), only))
		back := []Op{tx.restoringDefault(e, only)}
		for _, member := range family[1:] {
			if !member.Column().Default.Same(e.Column().Default) {
				back = append(back, tx.restoringDefault(member, true))
			}
		}
		tx.inverse(back...)
	})
	return nil
}

// restoringDefault returns the op that gives a column or domain the default that this version of it has, or none.
// By then a sequence may have been made again, or the column given values that did not come from it.
func (tx *Tx) restoringDefault(e *schema.Element, only bool) Op {
	if e.Column().Default.IsZero() {
		return &DropDefault{e.ID, only}
	}
	return &SetDefault{On: e.ID, Expr: e.Column().Default, Only: only, Advance: NumberingSequence(tx.Catalog, e) != nil}
}
