package ops

import (
	"slices"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// CastColumn changes a column's type, converting its values.
type CastColumn struct {
	On        schema.ID
	Type      schema.Type
	Collation string
	Using     schema.SQL
}

func (*CastColumn) About() About {
	return About{"CastColumn", CategoryColumn, "Changes a column's type and converts its values. Views, policies and triggers that read it are made again."}
}

func (o *CastColumn) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
	s.Type("type", &o.Type, "its new type")
	s.Collation(&o.Collation)
	s.SQL("using", &o.Using, pgsql.RowExpr, &o.On, "the new value, from the old row; left out, a cast that fails rather than cut text short")
}

func (o *CastColumn) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if err := firstError(tx.notOfView(e), tx.notInherited(e), o.check(tx, e)); err != nil {
		return err
	}
	family := tx.WithCopies(e)
	var obstacles []*schema.Element
	for _, member := range family {
		obstacles = append(obstacles, tx.retypeObstacles(member)...)
		// PostgreSQL would keep the old default behind a cast, or refuse; set anew, it is as a snapshot has it.
		if !member.Column().Default.IsZero() && !member.Column().Type.SameBase(o.Type) {
			obstacles = append(obstacles, member)
		}
	}
	tx.inverse(&CastColumn{On: o.On, Type: e.Column().Type, Collation: e.Column().Collation})
	return tx.rebuilding(obstacles, func() error {
		tx.write(func(w *Script) { o.writeStep(w, e) })
		for _, member := range family {
			tx.edit(member.ID, func(e *schema.Element) {
				e.Column().Type, e.Column().Collation = o.Type, o.Collation
				e.Column().Settings = e.Column().Settings.Without("storage", "compression")
			})
		}
		if e.Column().Identity == "" {
			return nil
		}
		return tx.silently(func() error {
			return tx.do(&AlterSequence{On: tx.OwnedSequence(e.ID).ID, Settings: SequenceSettings{Type: o.Type.Parts().Base}})
		})
	})
}

func (o *CastColumn) check(tx *Tx, e *schema.Element) error {
	_, isInteger := schema.IntegerLimit(o.Type.Parts().Base)
	_, isSerial := o.Type.Serial()
	switch holder := tx.Get(e.Parent); {
	case isSerial:
		return tx.invalid(e, "cannot be cast to a serial type: use AddIdentity, or a sequence and SetDefault")
	case e.Column().Identity != "" && !isInteger:
		return tx.invalid(e, "is an identity column, so its type must be smallint, integer or bigint")
	case holder.Kind == schema.KindTable && holder.Table().PartitionBy.Mentions(e.ID):
		return tx.invalid(e, "is part of the partition key")
	case !o.Using.IsZero() && (holder.Kind == schema.KindComposite || !e.Column().Generated.IsZero()):
		return tx.invalid(e, "stores no values of its own, so it takes no using=")
	}
	return nil
}

// retypeObstacles returns the dependents under which PostgreSQL will not change a column's type.
func (tx *Tx) retypeObstacles(column *schema.Element) []*schema.Element {
	const kinds = schema.AnyView | schema.AnyRoutine | schema.KindTrigger | schema.KindPolicy | schema.KindColumn | schema.KindVerbatim
	return slices.DeleteFunc(tx.Dependents(column.ID, kinds), func(e *schema.Element) bool {
		return e.Kind == schema.KindVerbatim && e.Verbatim().Class == "STATISTICS"
	})
}

func (o *CastColumn) writeStep(w *Script, e *schema.Element) {
	from := e.Column().Type
	var using ddl.Text
	if !o.Using.IsZero() {
		using = w.F(" USING %v", o.Using)
	} else if w.Last(e.Parent).Kind == schema.KindTable && e.Column().Generated.IsZero() {
		if cast := w.explicitCast(from, o.Type); cast != "" {
			using = w.F(" USING %v%v", e, cast)
		}
	}
	step := w.step(e, w.F("%v TYPE %v%v", w.AlterColumn(e, false), w.ColumnType(&schema.Column{Type: o.Type, Collation: o.Collation}), using))
	conversion := Convert(w.Catalog, from, o.Type)
	step.Rewrites = conversion != Relabels || !o.Using.IsZero()
	switch {
	case conversion == Rounds:
		step.Loses = "whatever of " + w.PathOf(e) + " does not survive the conversion to " + pgsql.TypeName(w.Catalog, o.Type)
	case conversion == MayFail:
		step.imposing("every value of " + w.PathOf(e) + " fits " + pgsql.TypeName(w.Catalog, o.Type))
	}
	if !from.SameBase(o.Type) {
		step.Breaks = "prepared statements that return " + w.PathOf(e)
	}
}
