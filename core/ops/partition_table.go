package ops

import (
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// PartitionTable turns a plain table into a partitioned one.
type PartitionTable struct {
	On schema.ID
	By schema.SQL
	// Empty says that the table has no rows, and so needs no partition yet.
	Empty bool
}

func (*PartitionTable) About() About {
	return About{"PartitionTable", CategoryTable, "Turns a plain table into a partitioned one."}
}

func (o *PartitionTable) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	s.SQL("by", &o.By, pgsql.PartitionKey, &o.On, "the key, such as RANGE (year)").required()
	s.Flag("empty", &o.Empty, "the table holds no rows, and gets no partition")
}

func (o *PartitionTable) Run(tx *Tx) error {
	if table := tx.Get(o.On); table.IsPartitioned() {
		return tx.invalid(table, "is partitioned already")
	}
	tx.edit(o.On, func(e *schema.Element) { e.Table().PartitionBy = o.By })
	return nil
}
