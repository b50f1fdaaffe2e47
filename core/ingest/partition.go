package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// dropAdoptedKeys drops the foreign keys of a table's partitions that PostgreSQL would make part of the table's new one.
// In the catalog, a partitioned table's foreign key stands for those of its partitions.
func (im *importer) dropAdoptedKeys(table schema.ID, def *schema.ForeignKey) {
	references := def.References
	if primary := im.PrimaryKey(def.Table); primary != nil && len(references) == 0 {
		references = primary.Key().Columns
	}
	matches := func(e *schema.Element) bool {
		own := e.ForeignKey()
		return slices.Equal(im.Names(own.Columns), im.Names(def.Columns)) && own.Table == def.Table && slices.Equal(own.References, references) &&
			own.OnDelete == def.OnDelete && own.OnUpdate == def.OnUpdate && own.MatchFull == def.MatchFull && own.Deferral == def.Deferral &&
			own.NotEnforced == def.NotEnforced && (!own.NotValid || im.author.Engine >= 18)
	}
	for _, partition := range im.Partitions(table) {
		keys := im.Children(partition.ID, schema.KindForeignKey)
		if at := slices.IndexFunc(keys, matches); at >= 0 {
			im.remark(keysAdopted, im.Path(keys[at].ID))
			im.do(ops.Dropping(keys[at]))
		} else {
			im.dropAdoptedKeys(partition.ID, def)
		}
	}
}

// dropPartitionTriggers drops the triggers of a name that a table's partitions have, which OR REPLACE on the table replaces too.
func (im *importer) dropPartitionTriggers(table schema.ID, name string) {
	for _, partition := range im.Partitions(table) {
		if own := im.Child(partition.ID, schema.KindTrigger, name); own != nil {
			im.do(ops.Dropping(own))
		}
		im.dropPartitionTriggers(partition.ID, name)
	}
}
