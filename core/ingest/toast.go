package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// forgetToastOptions follows a statement that builds a relation's storage. If that has no TOAST table, PostgreSQL drops
// the toast.* options, and a column that is added later does not bring them back.
func (im *importer) forgetToastOptions(relation schema.ID) {
	e := im.Get(relation)
	if e.Storage() == nil {
		return
	}
	var names []string
	for _, option := range e.Storage().Options {
		if option.IsToast() {
			names = append(names, option.Name)
		}
	}
	if len(names) > 0 && (e.IsPartitioned() || !im.NeedsToast(im.Columns(relation))) {
		im.do(&ops.SetOptions{On: relation, Reset: names})
	}
}

// losesToastOptions reports whether some options that are to be set on a relation have no TOAST table to go to.
func (im *importer) losesToastOptions(relation schema.ID, options schema.Options) bool {
	if !slices.ContainsFunc(options, schema.Option.IsToast) || !im.Get(relation).Kind.Is(schema.KindTable|schema.KindMaterializedView) {
		return false
	}
	columns := im.Columns(relation)
	if im.Get(relation).IsPartitioned() {
		return true
	} else if im.NeedsToast(columns) || slices.ContainsFunc(im.Get(relation).Storage().Options, schema.Option.IsToast) {
		return false
	}
	// A TOAST table outlasts the column that it was made for.
	for _, entry := range im.author.Added() {
		for _, change := range entry.Changes {
			if e := change.Before; change.After == nil && e.Kind == schema.KindColumn && e.Parent == relation && im.Get(relation).Kind == schema.KindTable {
				columns = append(columns, e)
			}
		}
	}
	return !im.NeedsToast(columns)
}
