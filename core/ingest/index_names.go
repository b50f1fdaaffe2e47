package ingest

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/schema"
)

// An index's own columns keep their names when the table's are renamed, and PostgreSQL names a copy of the index after them.

// indexColumnNames returns the names of an index's or key's own columns.
func (im *importer) indexColumnNames(e *schema.Element) []string {
	if names, isKept := im.formerNames[e.ID]; isKept {
		return names
	}
	if key := e.Key(); key != nil {
		return im.Names(slices.Concat(key.Columns, key.Include))
	}
	var names []string
	for _, key := range e.Index().Keys.Outputs {
		if key.Source != 0 {
			key.Name = im.Get(key.Source).Name
		}
		names = append(names, key.Name)
	}
	names = append(names, im.Names(e.Index().Include)...)
	for i, name := range names {
		for n := 1; slices.Contains(names[:i], names[i]); n++ {
			names[i] = name + strconv.Itoa(n)
		}
	}
	return names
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
	label, namespace := "idx", schema.ClassNames
	if e.Kind != schema.KindIndex {
		label, namespace = map[schema.Kind]string{schema.KindUnique: "key", schema.KindExclusion: "excl"}[e.Kind], namespace|schema.AnyConstraint
	}
	on := im.Get(table)
	for n, suffix := 1, label; ; n, suffix = n+1, label+strconv.Itoa(n) {
		if name := schema.ObjectName(on.Name, strings.Join(names, "_"), suffix); im.Find(on.Parent, namespace, name) == nil {
			return name
		}
	}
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
