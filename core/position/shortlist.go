// Package position finds the points of a history that a database could stand at, from its catalog alone.
package position

import (
	"cmp"
	"hash/maphash"
	"slices"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// Search is one log of a history, and the database to place in it.
type Search struct {
	History *history.History
	Log     int
	Target  *schema.Catalog
}

// candidate is a point of the history: the schema after its first count entries.
type candidate struct {
	count int
	// outline and detail count the elements that only one side has, by two hashes. Equal schemas have the same
	// outlines. Their details may differ, since one expression has many spellings.
	outline, detail int
}

// shortlist returns the points whose structure is nearest to the database's, the likeliest first and, among
// equals, the latest. Any point that the database stands at is among them. It costs about one replay.
func (s Search) shortlist(options drift.Options) []candidate {
	h := s.History
	t := tally{options: options, root: h.Root(s.Log), seed: maphash.MakeSeed(), hashes: map[schema.ID]hashes{}, surplus: map[uint64]int{}}
	for _, name := range options.Schemas {
		if home := s.Target.FindSchema(name); home != nil {
			t.add(t.hash(s.Target, home), -1)
			for e := range s.Target.Tree(home.ID) {
				t.add(t.hash(s.Target, e), -1)
			}
		}
	}
	nearest := []candidate{t.candidate}
	cursor := h.CursorAt(0)
	for i := range h.Entries {
		c := cursor.Seek(i + 1)
		for _, change := range h.Entries[i].Changes {
			t.follow(c, change)
		}
		if t.count = i + 1; h.Entries[i].Log != s.Log || t.outline > nearest[0].outline {
			continue
		}
		if t.outline < nearest[0].outline {
			nearest = nearest[:0]
		}
		nearest = append(nearest, t.candidate)
	}
	slices.SortFunc(nearest, func(a, b candidate) int { return cmp.Or(a.detail-b.detail, b.count-a.count) })
	return nearest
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

// tally keeps the distance between the database and the history's schema while that moves forward.
type tally struct {
	candidate
	options drift.Options
	root    schema.ID
	seed    maphash.Seed
	hashes  map[schema.ID]hashes
	// surplus is, for each hash, how many more elements have it in the history than in the database.
	surplus map[uint64]int
}

func (t *tally) follow(c *schema.Catalog, change schema.Change) {
	id := change.Element().ID
	t.refresh(c, id)
	// An element's hash holds its parents' names.
	if before, after := change.Before, change.After; before != nil && after != nil && (before.Name != after.Name || before.Parent != after.Parent) {
		for e := range c.Tree(id) {
			t.refresh(c, e.ID)
		}
	}
}

func (t *tally) refresh(c *schema.Catalog, id schema.ID) {
	t.add(t.hashes[id], -1)
	delete(t.hashes, id)
	if e := c.Get(id); e != nil && c.SchemaOf(id).ID == t.root {
		now := t.hash(c, e)
		t.hashes[id] = now
		t.add(now, +1)
	}
}

func (t *tally) add(h hashes, by int) {
	if h != (hashes{}) {
		t.outline += t.shift(h.outline, by)
		t.detail += t.shift(h.detail, by)
	}
}

// shift changes one hash's surplus, and returns what that adds to the distance.
func (t *tally) shift(hash uint64, by int) int {
	old := t.surplus[hash]
	t.surplus[hash] = old + by
	return max(old+by, -old-by) - max(old, -old)
}
