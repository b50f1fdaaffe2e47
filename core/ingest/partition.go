package ingest

import (
	"example.com/retrofit/core/ops"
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
