package ingest

import (
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// dropPartitionTriggers drops the triggers of a name that a table's partitions have, which OR REPLACE on the table replaces too.
func (im *importer) dropPartitionTriggers(table schema.ID, name string) {
	for _, partition := range im.Partitions(table) {
		if own := im.Child(partition.ID, schema.KindTrigger, name); own != nil {
			im.do(ops.Dropping(own))
		}
		im.dropPartitionTriggers(partition.ID, name)
	}
}

// spellForAdoption gives the indexes of a table, and of its partitions, the words that a parent's index has for the same
// expressions. Replay parses no SQL, so an op that adopts can compare only the words of keys that sort differently.
func (im *importer) spellForAdoption(table schema.ID, parents schema.SQL) {
	if im.fromDump || parents.PlainColumns() != nil {
		return
	}
	other := pgsql.Render(im.Catalog, parents)
	for _, own := range im.Children(table, schema.KindIndex) {
		keys := pgsql.Render(im.Catalog, own.Index().Keys)
		if text := im.binder().KeysSpelledAs(table, keys, other); own.AttachedTo == 0 && text != keys {
			im.do(&ops.Respell{On: own.ID, Keys: im.bind(pgsql.IndexKeys, table, text), Expr: own.Index().Where})
		}
	}
	for _, partition := range im.Partitions(table) {
		im.spellForAdoption(partition.ID, parents)
	}
}

// prepareAdoption comes before an op that may adopt indexes.
func (im *importer) prepareAdoption(op ops.Op) {
	switch op := op.(type) {
	case *ops.CreateIndex:
		if op.Adopts {
			for _, partition := range im.Partitions(op.In) {
				im.spellForAdoption(partition.ID, op.Def.Keys)
			}
		}
	case *ops.AttachPartition:
		for _, index := range im.Children(op.To, schema.KindIndex) {
			im.spellForAdoption(op.On, index.Index().Keys)
		}
	}
}
