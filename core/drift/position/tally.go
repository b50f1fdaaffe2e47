package position

import (
	"example.com/retrofit/core/schema"
)

// tally keeps the distance between the database and the history's schema as the history's cursor moves.
type tally struct {
	candidate
	hasher
	root   schema.ID
	hashes map[schema.ID]hashes
	// surplus is, for each hash, how many more elements have it in the history than in the database.
	surplus map[uint64]int
}

func (t *tally) follow(c *schema.Catalog, change schema.Change) {
	// An element's hash holds its parents' names.
	if before, after := change.Before, change.After; before != nil && after != nil && (before.Name != after.Name || before.Parent != after.Parent) {
		t.refreshTree(c, after.ID)
	} else {
		t.refresh(c, change.Element().ID)
	}
}

func (t *tally) refreshTree(c *schema.Catalog, id schema.ID) {
	t.refresh(c, id)
	for e := range c.Tree(id) {
		t.refresh(c, e.ID)
	}
}

func (t *tally) refresh(c *schema.Catalog, id schema.ID) {
	var now hashes
	if e := c.Get(id); e != nil && c.SchemaOf(id).ID == t.root {
		now = t.hash(c, e)
	}
	t.add(t.hashes[id], -1)
	t.add(now, +1)
	t.hashes[id] = now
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
