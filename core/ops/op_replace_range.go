package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// ReplaceRangeType gives a range type another subtype or other options.
type ReplaceRangeType struct {
	On  schema.ID
	Def schema.Range
}

func (*ReplaceRangeType) About() About {
	return About{"ReplaceRangeType", CategoryType, "Gives a range type a whole new definition. Its columns are cast through text, and all that uses it is made again."}
}

func (*ReplaceRangeType) Rolling() Rolling {
	return noRollingForm("it rewrites the columns of the type under both versions")
}

func (o *ReplaceRangeType) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindRange, "the range type")
	rangeSlots(s, &o.Def)
}

func rangeSlots(s *Slots, def *schema.Range) {
	s.Type("subtype", &def.Subtype, "the type of its ends")
	s.SQL("options", &def.Options, pgsql.RangeOptions, nil, "its other clauses, such as subtype_diff = float8mi")
}

// Run drops the old type before it makes the new one, since only a superuser can rename the functions that construct its values.
// Meanwhile the columns hold text.
func (o *ReplaceRangeType) Run(tx *Tx) error {
	old := tx.Get(o.On)
	types := tx.builtOn(o.On, nil)
	stored, obstacles := tx.usersOfTypes(types)
	stored = append(stored, tx.multirangeColumns(old)...)
	for _, column := range stored {
		for _, member := range tx.WithCopies(column) {
			obstacles = slices.Concat(obstacles, tx.retypeObstacles(member), tx.Dependents(member.ID, schema.AnyConstraint|schema.KindIndex))
			if !member.Column().Default.IsZero() {
				obstacles = append(obstacles, member)
			}
		}
	}
	tx.inverse(&ReplaceRangeType{o.On, *old.Range()})
	return tx.rebuilding(obstacles, func() error {
		var remaking *Remaking
		tx.write(func(w *Script) {
			remaking = w.beginSwap(types, stored)
			for _, column := range stored {
				w.step(column, w.F("%v TYPE text", w.AlterColumn(column, false))).Rewrites = true
			}
			for _, id := range types {
				w.step(nil, w.Drop(tx.Get(id)))
			}
		})
		tx.edit(o.On, func(e *schema.Element) {
			r := e.Range()
			r.Subtype, r.Options = o.Def.Subtype, o.Def.Options
			if pgsql.NamesMultirange(tx.Catalog, e) {
				r.MultirangeIn, r.MultirangeName = 0, ""
			}
		})
		tx.write(func(w *Script) {
			w.build(tx.typesWithParts(types))
			for _, column := range stored {
				def := column.Column()
				step := w.step(column, w.F("%v TYPE %v USING %v::%v", w.AlterColumn(column, false), w.ColumnType(def), column, def.Type))
				step.Rewrites, step.Imposes = true, "every value of "+w.PathOf(column)+" fits the new "+old.Name
				if Convert(w.Catalog, old.Range().Subtype, o.Def.Subtype) == Rounds {
					step.Loses = "whatever of the bounds in " + w.PathOf(column) + " does not survive the conversion to " + pgsql.TypeName(w.Catalog, o.Def.Subtype)
				}
				w.step(column, w.SetOptions(column, def.Settings, nil)...)
			}
			w.finishRemaking(remaking)
		})
		return nil
	})
}

// multirangeColumns returns the tables' columns of a range's multirange type, which is not an element and so is found by name.
func (tx *Tx) multirangeColumns(e *schema.Element) (columns []*schema.Element) {
	_, name := pgsql.MultirangeName(tx.Catalog, e)
	for column := range tx.Tree(0) {
		if column.Kind == schema.KindColumn && column.Column().Type.Element == 0 && tx.Get(column.Parent).Kind == schema.KindTable &&
			len(tx.Origins(column)) == 0 && column.Column().Type.SameBase(schema.Type{Text: pgsql.Ident(name)}) {
			columns = append(columns, column)
		}
	}
	return columns
}
