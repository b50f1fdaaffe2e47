package ops

import (
	"cmp"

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
	tx.writeCreated(mark, e)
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
