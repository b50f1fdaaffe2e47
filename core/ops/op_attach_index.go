package ops

import "example.com/retrofit/core/schema"

// AttachIndex makes a partition's index or key part of its parent's.
type AttachIndex struct{ On, To schema.ID }

func (*AttachIndex) About() About {
	return About{"AttachIndex", CategoryIndex, "Makes a partition's index or key part of one that was made with only=true on the partitioned table."}
}

func (*AttachIndex) Rolling() Rolling { return inExpand("") }

func (o *AttachIndex) Slots(s *Slots) {
	s.Element("on", &o.On, schema.AnyIndexed, "the partition's index or key")
	s.Element("to", &o.To, schema.AnyIndexed, "the partitioned table's")
}

func (o *AttachIndex) Run(tx *Tx) error {
	e, origin := tx.Get(o.On), tx.Get(o.To)
	if table := tx.Get(e.Parent).Table(); table == nil || table.PartitionOf != origin.Parent || e.AttachedTo != 0 {
		return tx.invalid(e, "is not an unattached index on a partition of %s", tx.Path(origin.Parent))
	}
	for _, sibling := range tx.Children(e.Parent, schema.AnyIndexed) {
		if sibling.AttachedTo == o.To {
			return tx.invalid(sibling, "is attached to %s already", origin.Name)
		}
	}
	e = tx.edit(o.On, func(e *schema.Element) { e.AttachedTo = o.To })
	tx.write(func(w *Script) { w.stepsUnder(AccessShare, e, w.AttachIndex(e)) })
	tx.inverse(&detachIndex{o.On})
	return nil
}

// detachIndex reverses AttachIndex. PostgreSQL has no statement for it, so the parent's index and those of all
// partitions are built again.
type detachIndex struct{ on schema.ID }

func (*detachIndex) About() About {
	return About{"Restore", CategoryRaw, "Detaches an index from its parent's."}
}
func (*detachIndex) Slots(*Slots) {}

func (o *detachIndex) Run(tx *Tx) error {
	return tx.rebuilding([]*schema.Element{tx.Get(o.on)}, func() error {
		tx.edit(o.on, func(e *schema.Element) { e.AttachedTo = 0 })
		return nil
	})
}
