package ops

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// successor is a new table, partition, sequence or column, and the table whose object of that kind it takes over from.
type successor struct {
	id, source schema.ID
	// column names the column that is meant, or that owns the sequence.
	column                  string
	isSequence, isPartition bool
}

// noteSuccessors needs the catalog from after the move, and beginRemaking the one from before it.
func (t *movePlan) noteSuccessors(*Script) {
	t.flows = t.rowMove.flows(t.Catalog)
	seen := map[schema.ID]bool{}
	for _, f := range t.flows {
		if seen[f.to] && !f.intoExisting {
			continue
		}
		seen[f.to] = true
		if !f.intoExisting {
			for _, id := range withChildTables(t.Catalog, f.to) {
				t.successors = append(t.successors, successor{id: id, source: f.from, isPartition: id != f.to})
			}
		}
		sources := f.columns.reversed()
		for _, column := range t.Columns(f.to) {
			if !t.created.has[column.ID] || !sources.has(column.ID) {
				continue
			}
			if f.intoExisting {
				t.successors = append(t.successors, successor{id: column.ID, source: f.from, column: column.Name})
			}
			if sequence := t.OwnedSequence(column.ID); sequence != nil && t.created.has[sequence.ID] {
				t.successors = append(t.successors, successor{id: sequence.ID, source: f.from, column: column.Name, isSequence: true})
			}
		}
	}
}

func (t *movePlan) beginRemaking(w *Script) {
	t.remaking = w.beginRebuild(&t.obstacles, t.checkedRemakes(w))
	t.noteKeyOrder(w)
}

// checkedRemakes returns what a move makes again apart from its obstacles, and stops the script at grants that it cannot carry over.
func (t *movePlan) checkedRemakes(w *Script) (r remakes) {
	for _, s := range t.successors {
		from := t.Get(s.source)
		if s.column != "" {
			from = t.Child(s.source, schema.KindColumn, s.column)
		}
		if from != nil && s.isSequence {
			from = t.OwnedSequence(from.ID)
		}
		if from != nil {
			r.successions = append(r.successions, succession{from: from, to: s.id, ownerOnly: s.isPartition})
		}
	}
	for _, e := range t.dropped.of(schema.KindTable | schema.KindColumn) {
		if len(t.transfers) > 0 && !t.dropped.has[e.Parent] {
			r.exposures = append(r.exposures, exposure{element: e})
		}
	}
	var sources, ends []schema.ID
	for _, f := range t.flows {
		ends = append(ends, f.from)
		if f.intoExisting {
			ends = append(ends, f.to)
			w.stopAtUnequalGrants([]schema.ID{f.from, f.to}, 0)
			w.stopAtMissingGrants(append(t.Columns(f.from), t.Get(f.from)))
			r.exposures = append(r.exposures, exposure{element: t.Get(f.to), onlyRead: true})
		} else if f.to == t.flows[0].to {
			sources = append(sources, f.from)
		}
		stays := exposure{element: t.Get(f.from), onlyRead: true}
		if !t.dropped.has[f.from] && !slices.Contains(r.exposures, stays) {
			r.exposures = append(r.exposures, stays)
		}
	}
	w.stopAtMissingMembers(ends)
	if len(sources) > 1 {
		w.stopAtUnequalGrants(sources, 0)
		for _, id := range sources {
			w.stopAtMissingGrants(append(t.Columns(id), t.Get(id)))
		}
	}
	r.frees = slices.Concat(t.remade, t.retyped)
	return r
}

// subscribersLose says what the subscribers of a move's tables must do, if it has any.
func (t *movePlan) subscribersLose() string {
	for _, f := range t.flows {
		if publications := publicationsOf(t.Catalog, f.to); len(publications) > 0 {
			return "the subscribers of " + publications[0].Name + ", until they have the same tables and have refreshed their subscriptions"
		}
	}
	return ""
}
