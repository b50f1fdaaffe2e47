// Package position finds the points of a history that a database could be at, from its catalog alone.
package position

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// Search is one log of a history, and the database to place in it.
type Search struct {
	History *history.History
	Log     int
	Target  *schema.Catalog
	// Expected, if set, tells the differences that a half-done script accounts for.
	Expected func(drift.Difference) bool
}

// candidate is a point of the history: the schema after its first count entries.
type candidate struct {
	count int
	// outline and detail count the elements that only one side has, by two hashes. Equal schemas have the same
	// outlines. Their details may differ, since one expression can be written in many ways.
	outline, detail int
}

// shortlist returns the points whose structure is nearest to the database's, the likeliest first and, among equals,
// the latest. The database's true point, if it has one, is among them.
//
// It walks back from the head, until the ops that are left create too few elements for any earlier point to be as
// near.
func (s Search) shortlist(options drift.Options) []candidate {
	h := s.History
	t := tally{hasher: hasher{options, maphash.MakeSeed()}, root: h.Root(s.Log), hashes: map[schema.ID]hashes{}, surplus: map[uint64]int{}}
	var wanted []hashes
	var group sync.WaitGroup
	group.Go(func() { wanted = t.hashAll(s.Target) })
	cursor := h.Cursor()
	t.refreshTree(h.Catalog, t.root)
	group.Wait()
	for _, hashes := range wanted {
		t.add(hashes, -1)
	}
	creations := 0
	for i := range h.Entries {
		creations += countCreated(h.Entries[i].Changes)
	}
	var nearest []candidate
	for t.count = len(h.Entries); len(nearest) == 0 || len(wanted)-creations <= nearest[0].outline; t.count-- {
		if t.count == 0 || h.Entries[t.count-1].Log == s.Log || reaches(&h.Entries[t.count-1], cursor.Seek(t.count), t.root) {
			if len(nearest) > 0 && t.outline < nearest[0].outline {
				nearest = nearest[:0]
			}
			if len(nearest) == 0 || t.outline == nearest[0].outline {
				nearest = append(nearest, t.candidate)
			}
		}
		if t.count == 0 {
			break
		}
		c, changes := cursor.Seek(t.count-1), h.Entries[t.count-1].Changes
		for _, change := range changes {
			t.follow(c, change)
		}
		creations -= countCreated(changes)
	}
	slices.SortFunc(nearest, func(a, b candidate) int { return cmp.Or(a.detail-b.detail, b.count-a.count) })
	return nearest
}

func countCreated(changes []schema.Change) (creations int) {
	for _, change := range changes {
		if change.Before == nil {
			creations++
		}
	}
	return creations
}

// SchemaNames returns every name that the log's schema has had.
func (s Search) SchemaNames() []string {
	root := s.History.Root(s.Log)
	var names []string
	for i := range s.History.Entries {
		for _, change := range s.History.Entries[i].Changes {
			if e := change.Element(); e.ID == root && !slices.Contains(names, e.Name) {
				names = append(names, e.Name)
			}
		}
	}
	return names
}
