package ingest

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// An index's own columns keep their names when the table's are renamed, and PostgreSQL names a copy of the index after them.

// indexColumnNames returns the names of an index's or key's own columns.
func (im *importer) indexColumnNames(e *schema.Element) []string {
	if names, isKept := im.formerNames[e.ID]; isKept {
		return names
	}
	return im.IndexColumnNames(e)
}

// namedByColumns returns the indexes on a column, and on its copies, whose generated names have those of their columns.
func (im *importer) namedByColumns(column *schema.Element) (indexes []*schema.Element) {
	for _, copied := range im.WithCopies(column) {
		indexes = append(indexes, im.Dependents(copied.ID, schema.AnyIndexed&^schema.KindPrimaryKey)...)
	}
	return indexes
}

// keepIndexColumnNames is called before a column is renamed.
func (im *importer) keepIndexColumnNames(column *schema.Element) {
	for _, e := range im.namedByColumns(column) {
		if names := im.indexColumnNames(e); slices.Contains(names, column.Name) {
			im.formerNames[e.ID] = names
		}
	}
}

// resetIndexColumnNames is called when a column changes its type, which makes its indexes again.
func (im *importer) resetIndexColumnNames(column *schema.Element) {
	if len(im.formerNames) == 0 {
		return
	}
	for _, e := range im.namedByColumns(column) {
		delete(im.formerNames, e.ID)
	}
}

// nameOfCopy returns the name of an index's copy on a table, or "" if that is the one that an op generates.
func (im *importer) nameOfCopy(e *schema.Element, table schema.ID) string {
	names, isKept := im.formerNames[e.ID]
	if !isKept {
		return ""
	}
	return im.NameAfterColumns(e.Kind, im.Get(table), names)
}

// warnOfPartitionIndexNames follows an op that copies indexes to a partition, and has no slot for their names.
func (im *importer) warnOfPartitionIndexNames(changes []schema.Change) {
	for _, change := range changes {
		if e := change.After; change.Before == nil && im.formerNames[e.AttachedTo] != nil {
			im.formerNames[e.ID] = im.formerNames[e.AttachedTo]
			im.remark(indexesNamed, e.Name)
		}
	}
}
