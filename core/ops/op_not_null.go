package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// AddNotNull makes a column or domain refuse NULLs.
type AddNotNull struct {
	On   schema.ID
	Name string
}

func (*AddNotNull) About() About {
	return About{"AddNotNull", CategoryColumn, "Makes a column or a domain refuse NULLs."}
}

func (*AddNotNull) Rolling() Rolling { return inContract("").slow() }

func (o *AddNotNull) Slots(s *Slots) {
	s.Element("on", &o.On, columnOrDomain, "the column or domain")
	s.Name("name", &o.Name, "the constraint's name (PostgreSQL 18)").optional()
}

func (o *AddNotNull) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if err := cmp.Or(tx.notOfView(e), tx.needsEngine(o.Name != "", notNullNamedSince(e), "a named NOT NULL constraint")); err != nil {
		return err
	}
	if e.Column().NotNull {
		return nil
	}
	tx.requireValues(e)
	if o.Name != "" {
		tx.edit(o.On, func(e *schema.Element) { e.Column().NotNullName = o.Name })
	}
	tx.write(func(w *Script) {
		e := tx.Get(o.On)
		step := w.setNotNull(e)
		if w.provesNotNull(e) {
			step.Online = w.notNullOnline([]*schema.Element{e}, OnlineForm{})
			step.Staged = step.Online
		}
	})
	return nil
}

func notNullNamedSince(e *schema.Element) int {
	if e.Kind == schema.KindDomain {
		return 17
	}
	return 18
}

// requireValues marks a nullable column and its copies NOT NULL, and gives the inverse of that.
func (tx *Tx) requireValues(e *schema.Element) {
	back := []Op{&DropNotNull{On: e.ID}}
	for _, member := range tx.WithCopies(e) {
		if member.Column().NotNull {
			back = append(back, &AddNotNull{On: member.ID})
		} else {
			tx.edit(member.ID, func(e *schema.Element) { e.Column().NotNull = true })
		}
	}
	tx.inverse(back...)
}

// DropNotNull lets a column or domain take NULLs.
type DropNotNull struct{ On schema.ID }

func (*DropNotNull) About() About {
	return About{"DropNotNull", CategoryColumn, "Lets a column or a domain take NULLs."}
}

func (*DropNotNull) Rolling() Rolling { return inExpand("") }

func (o *DropNotNull) Slots(s *Slots) { s.Element("on", &o.On, columnOrDomain, "the column or domain") }

func (o *DropNotNull) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if err := cmp.Or(tx.notOfView(e), o.check(tx, e)); err != nil {
		return err
	}
	var back []Op
	for _, member := range tx.WithCopies(e) {
		if member.Column().NotNull {
			again := &AddNotNull{On: member.ID}
			back = append(back, again)
			if tx.Engine >= notNullNamedSince(member) {
				again.Name = member.Column().NotNullName
			}
			tx.edit(member.ID, func(e *schema.Element) { e.Column().NotNull, e.Column().NotNullName = false, "" })
			back = append(back, tx.dropAnnotations(member.ID, isOfNotNull)...)
		}
	}
	tx.write(func(w *Script) { w.dropNotNull(e) })
	tx.inverse(back...)
	return nil
}

func (w *Script) dropNotNull(e *schema.Element) {
	w.step(e, w.AlterColumn(e, false)+" DROP NOT NULL")
	w.dropNotNullOfPartitions(e)
}

// dropNotNullOfPartitions follows the parent's DROP NOT NULL. PostgreSQL 18 leaves the constraint on a partition that got its
// primary key by a statement of its own, as in an online script or a restored dump.
func (w *Script) dropNotNullOfPartitions(e *schema.Element) {
	if e.Kind != schema.KindColumn || !w.Get(e.Parent).IsPartitioned() {
		return
	}
	w.step(nil, ddl.Housekeeping("part regclass;", w.F(`
    FOR part IN SELECT relid FROM pg_partition_tree(%v) JOIN pg_attribute ON (attrelid, attname) = (relid, %v) WHERE attnotnull ORDER BY level
    LOOP EXECUTE format('ALTER TABLE %%s ALTER COLUMN %%I DROP NOT NULL', part, %[2]v); END LOOP`, w.regclass(e.Parent), ddl.Literal(e.Name))))
}

func (*DropNotNull) check(tx *Tx, e *schema.Element) error {
	if e.Kind == schema.KindDomain {
		return nil
	}
	if key := tx.PrimaryKey(e.Parent); key != nil && slices.Contains(key.Key().Columns, e.ID) {
		return violation(RuleNoDependents, key.ID, "%s is in %s", tx.Describe(e), tx.Describe(key))
	}
	if e.Column().Identity != "" {
		return tx.invalid(e, "is an identity column")
	}
	if origins := tx.Origins(e); len(origins) > 0 && origins[0].Column().NotNull && tx.Get(origins[0].Parent).IsPartitioned() {
		return tx.notInherited(e)
	}
	return nil
}
