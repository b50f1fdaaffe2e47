package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// CreatePartition creates a table as a partition of another.
type CreatePartition struct {
	Birth
	Of       schema.ID
	Bound    schema.SQL
	Unlogged bool
	Storage  schema.Storage
	Identity string
}

func (*CreatePartition) About() About {
	return About{"CreatePartition", CategoryTable, "Makes a partition, with its parent's columns, checks and indexes."}
}

func (*CreatePartition) Rolling() Rolling { return inExpand("") }

func (o *CreatePartition) Slots(s *Slots) {
	o.inSchema(s)
	s.Element("of", &o.Of, schema.KindTable, "the partitioned table")
	s.SQL("bound", &o.Bound, pgsql.PartitionBound, &o.Of, "FOR VALUES … or DEFAULT").required()
	s.Flag("unlogged", &o.Unlogged, "its rows are not written to the WAL")
	s.Storage(&o.Storage, true)
	s.Choice("replica_identity", &o.Identity, replicaIdentities, "what logical replication records of an old row; left out, as in its parent or all the other partitions")
}

// complete hands down a replica identity, which PostgreSQL does not. A published partition with none refuses UPDATE and DELETE.
func (o *CreatePartition) complete(c *schema.Catalog) {
	isOther := func(e *schema.Element) bool { return e.Table().ReplicaIdentity != "full" }
	for above := c.Get(o.Of); o.Identity == "" && above != nil && above.Kind == schema.KindTable; above = c.Get(above.Table().PartitionOf) {
		switch leaves := LeafPartitions(c, above.ID); {
		case above.Table().ReplicaIndex != 0:
			o.Identity = "index"
		case !isOther(above), len(leaves) > 0 && !slices.ContainsFunc(leaves, isOther):
			o.Identity = "full"
		}
	}
}

func (o *CreatePartition) Run(tx *Tx) error {
	mark := tx.mark()
	e := o.element(schema.KindTable, &schema.Table{PartitionOf: o.Of, Bound: o.Bound, Unlogged: o.Unlogged, Storage: o.Storage})
	if err := cmp.Or(tx.checkBound(o.Of, o.Bound), tx.create(e)); err != nil {
		return err
	}
	if err := tx.inheritAll(e, o.Of, true); err != nil {
		return err
	}
	if err := o.identify(tx, e); err != nil {
		return err
	}
	tx.writeCreated(mark, e)
	return nil
}

func (o *CreatePartition) identify(tx *Tx, partition *schema.Element) error {
	var index schema.ID
	switch o.Identity {
	case "", "default":
		return nil
	case "index":
		for _, own := range tx.Children(partition.ID, schema.AnyIndexed) {
			for above := tx.Get(own.AttachedTo); above != nil && index == 0; above = tx.Get(above.AttachedTo) {
				if tx.Get(above.Parent).Table().ReplicaIndex == above.ID {
					index = own.ID
				}
			}
		}
		if index == 0 {
			return tx.invalid(tx.Get(o.Of), "has no index as its replica identity")
		}
	}
	tx.edit(partition.ID, func(e *schema.Element) { e.Table().ReplicaIdentity, e.Table().ReplicaIndex = o.Identity, index })
	return nil
}

func (tx *Tx) checkBound(parent schema.ID, bound schema.SQL) error {
	if table := tx.Get(parent); !table.IsPartitioned() {
		return tx.invalid(table, "is not partitioned")
	}
	if other := tx.DefaultPartition(parent); other != nil && schema.IsDefaultBound(bound) {
		return tx.invalid(other, "is the default partition already")
	}
	return nil
}
