package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// A database that lacks what a pending op drops counts as having run that op. But the element may have been renamed
// or moved by hand, and the drop would then lose in every other database the values that this one has kept.

// withoutAssumedDrops returns the placement less the drops that a drifted database has by its catalog alone, and what those drop.
func (p *placement) withoutAssumedDrops() (*placement, map[schema.ID]bool) {
	without, dropped := *p, map[schema.ID]bool{}
	without.has = slices.Clone(p.has)
	for _, l := range p.logs {
		if !l.selected || !l.hasLedger() || l.inRelease || len(l.differences) == 0 {
			continue
		}
		for _, i := range l.own {
			if !p.has[i] || p.inLedger(l, i) {
				continue
			}
			for _, id := range droppedBy(&p.history.Entries[i]) {
				without.has[i], dropped[id] = false, true
			}
		}
	}
	return &without, dropped
}

// droppedBy returns the elements that an entry removes, if it is a drop.
func droppedBy(entry *history.Entry) (ids []schema.ID) {
	for _, change := range entry.Changes {
		if change.After == nil && strings.HasPrefix(entry.Kind(), "Drop") {
			ids = append(ids, change.Before.ID)
		}
	}
	return ids
}

// asksAboutDropped reports whether the source has something that one of the dropped elements may have become.
func (b *driftBase) asksAboutDropped(source *Source) bool {
	if slices.ContainsFunc(b.history.Entries, func(entry history.Entry) bool { return entry.Fault != nil }) {
		return false // the database has an op that needs the drop
	}
	subjects := map[string]bool{}
	for id := range b.dropped {
		if e := b.history.Catalog.Get(id); e != nil {
			subjects[b.history.Catalog.Describe(e)] = true
		}
	}
	result, err := drift.Compare(b.history, source.Catalog, b.options, drift.Answers{})
	return err == nil && slices.ContainsFunc(result.Questions, func(q drift.Question) bool { return subjects[q.Subject] })
}

// repeatsDrop reports whether an entry drops only what a pending op does.
func (b *driftBase) repeatsDrop(entry history.Entry) bool {
	ids := droppedBy(&entry)
	return len(ids) > 0 && !slices.ContainsFunc(ids, func(id schema.ID) bool { return !b.dropped[id] })
}
