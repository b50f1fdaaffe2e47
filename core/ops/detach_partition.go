package ops

import "example.com/retrofit/core/schema"

// DetachPartition makes a partition a table of its own.
type DetachPartition struct {
	On schema.ID
	// keeps, where the op reverses an attach, picks the parent's foreign keys that the table had before it.
	keeps func(fk *schema.Element) bool
}

func (*DetachPartition) About() About {
	return About{"DetachPartition", CategoryTable, "Makes a partition a table of its own, with its rows, indexes and its parent's foreign keys."}
}

func (o *DetachPartition) Slots(s *Slots) { s.Element("on", &o.On, schema.KindTable, "the partition") }

func (o *DetachPartition) Run(tx *Tx) error {
	partition := tx.Get(o.On)
	parent := tx.Get(partition.Table().PartitionOf)
	if parent == nil {
		return tx.invalid(partition, "is not a partition")
	}
	tx.write(func(w *Script) { w.step(parent, w.F("ALTER TABLE %v DETACH PARTITION %v", parent, partition)) })
	tx.inverse(&AttachPartition{o.On, parent.ID, partition.Table().Bound})

	tx.edit(o.On, func(e *schema.Element) { e.Table().PartitionOf, e.Table().Bound = 0, schema.SQL{} })
	tx.disinherit(o.On)
	for _, fk := range tx.inheritedForeignKeys(partition) {
		own := tx.foreignKeyOn(fk, o.On)
		own.ID, own.Rank, own.Comment = tx.derive(o.On, fk.ID.String()), 0, ""
		if o.keeps != nil && !o.keeps(fk) {
			tx.write(func(w *Script) { w.step(own, w.Drop(own)) })
		} else if err := tx.create(own); err != nil {
			return err
		}
	}
	return nil
}
