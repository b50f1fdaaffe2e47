package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/schema"
)

// DetachPartition makes a partition a table of its own.
type DetachPartition struct {
	On schema.ID
	// ColumnIDs and AdjacentIDs are the ids of the columns and checks that become the table's own.
	ColumnIDs, AdjacentIDs []schema.ID
	// keeps is set when the op reverses an attach. It picks the parent's foreign keys that the table had before it was
	// attached.
	keeps func(fk *schema.Element) bool
}

func (*DetachPartition) About() About {
	return About{"DetachPartition", CategoryTable, "Makes a partition a table of its own, with its rows, indexes and its parent's foreign keys."}
}

func (*DetachPartition) Rolling() Rolling { return atSwitch("") }

func (o *DetachPartition) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the partition")
	s.add("column-ids", &givenIDs{(*idsValue)(&o.ColumnIDs)}, "the ids of the columns that become its own").internal()
	s.add("adjacent-ids", &givenIDs{(*idsValue)(&o.AdjacentIDs)}, "the ids of the checks that become its own").internal()
}

// givenIDs is a list of ids that need not name existing elements. It is walked only when ids are remapped.
type givenIDs struct{ *idsValue }

func (v *givenIDs) walk(w *schema.Walker) {
	if w.Writes {
		v.idsValue.walk(w)
	}
}

func (o *DetachPartition) Run(tx *Tx) error {
	partition := tx.Get(o.On)
	parent := tx.Get(partition.Table().PartitionOf)
	if parent == nil {
		return tx.invalid(partition, "is not a partition")
	}
	tx.write(func(w *Script) {
		w.detach(partition).Breaks = "clients that read the rows of " + partition.Name + " through " + parent.Name
	})
	back := []Op{&AttachPartition{On: o.On, To: parent.ID, Bound: partition.Table().Bound}}
	for _, trigger := range tx.InheritedTriggers(o.On) {
		back = append(back, tx.resetPartitionFiring(trigger.ID, o.On)...)
	}
	tx.inverse(back...)

	inherited := slices.DeleteFunc(tx.Children(o.On, schema.KindColumn|schema.KindCheck), func(e *schema.Element) bool { return !e.Inherited })
	if tx.Engine >= 18 && o.keeps == nil {
		tx.keepInheritedNotNullNames(o.On)
	}
	tx.edit(o.On, func(e *schema.Element) { e.Table().PartitionOf, e.Table().Bound = 0, schema.SQL{} })
	tx.disinherit(o.On)
	for _, fk := range tx.inheritedForeignKeys(partition) {
		own := tx.foreignKeyOn(fk, o.On)
		own.ID, own.Rank, own.Comment = tx.derive(o.On, fk.ID.String()), 0, ""
		if o.keeps != nil && !o.keeps(fk) {
			tx.write(func(w *Script) { w.dropStep(own, w.Drop(own)) })
		} else if err := tx.create(own); err != nil {
			return err
		}
	}
	tx.adoptIDs(inherited, schema.KindColumn, &o.ColumnIDs)
	tx.adoptIDs(inherited, schema.KindCheck, &o.AdjacentIDs)
	return nil
}

// keepInheritedNotNullNames records the names that a partition's NOT NULL constraints took from its parent's.
func (tx *Tx) keepInheritedNotNullNames(partition schema.ID) {
	for _, column := range tx.Columns(partition) {
		root := column
		for origins := tx.Origins(root); len(origins) > 0 && origins[0].Column().NotNull; origins = tx.Origins(root) {
			root = origins[0]
		}
		if root != column && column.Column().NotNullName == "" {
			name := cmp.Or(root.Column().NotNullName, schema.ObjectName(tx.Get(root.Parent).Name, root.Name, "not_null"))
			tx.edit(column.ID, func(e *schema.Element) { e.Column().NotNullName = name })
		}
	}
}

// adoptIDs gives the parts of a kind the ids that a line records, by position. An empty list
// is filled with the ids that they have, so that what refers to them already is not disturbed.
func (tx *Tx) adoptIDs(parts []*schema.Element, kind schema.Kind, recorded *[]schema.ID) {
	have := schema.IDs(slices.DeleteFunc(slices.Clone(parts), func(e *schema.Element) bool { return e.Kind != kind }))
	if len(*recorded) == 0 {
		*recorded = have
	}
	for i, id := range (*recorded)[:min(len(have), len(*recorded))] {
		if tx.Last(id) == nil && !slices.Contains(*recorded, have[i]) {
			tx.reidentify(have[i], id)
		}
	}
}

func (tx *Tx) reidentify(from, to schema.ID) {
	e, users := tx.Get(from).Clone(), tx.Dependents(from, schema.AnyKind)
	tx.remove(from)
	e.ID = to
	tx.put(e)
	tx.redirect(users, from, to)
}
