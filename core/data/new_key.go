package data

import (
	"hash/maphash"
	"slices"

	"example.com/retrofit/core/schema"
)

// newKey is a unique key that did not exist when the rows were captured.
type newKey struct {
	*schema.Element
	positions []int
	seen      map[uint64]bool
}

func (m *repairer) findNewKeys(p *loadPlan) {
	for _, key := range m.now.Children(p.table.ID, schema.AnyKey|schema.KindIndex) {
		columns := key.UniqueColumns()
		if columns == nil || m.then.Get(key.ID) != nil {
			continue
		}
		k := &newKey{Element: key, seen: map[uint64]bool{}}
		for _, id := range columns {
			k.positions = append(k.positions, p.position(id))
		}
		if !slices.Contains(k.positions, -1) {
			p.keys = append(p.keys, k)
		}
	}
}

// arbiterColumns returns the columns by which ON CONFLICT can name a key or an index, or nil.
func arbiterColumns(e *schema.Element) []schema.ID {
	if key := e.Key(); key != nil && key.WithoutOverlaps {
		return nil
	}
	return e.UniqueColumns()
}

var keySeed = maphash.MakeSeed()

func (k *newKey) repeats(cells []cell) bool {
	var hash maphash.Hash
	hash.SetSeed(keySeed)
	for _, i := range k.positions {
		if i >= len(cells) {
			return false
		}
		value, isConstant := cells[i].value()
		if !isConstant {
			return false
		}
		hash.WriteString(value)
		hash.WriteByte(0)
	}
	seen := k.seen[hash.Sum64()]
	k.seen[hash.Sum64()] = true
	return seen
}

// checkArbiter marks as stale an ON CONFLICT whose columns were a key, and are none now.
func (m *repairer) checkArbiter(h *head) {
	at := h.Find(h.rest, "on", "conflict", "(")
	if at < 0 || m.same {
		return
	}
	var columns []schema.ID
	for _, item := range h.Items(at+3, h.Next(at+2)-1) {
		if column := m.then.Child(m.plan.table.ID, schema.KindColumn, h.Get(item[0]).Name()); column != nil {
			columns = append(columns, column.ID)
		}
	}
	slices.Sort(columns)
	isKeyIn := func(c *schema.Catalog) bool {
		return slices.ContainsFunc(c.Children(m.plan.table.ID, schema.AnyKey|schema.KindIndex), func(key *schema.Element) bool {
			return slices.Equal(columns, slices.Sorted(slices.Values(arbiterColumns(key))))
		})
	}
	if columns != nil && isKeyIn(m.then) && !isKeyIn(m.now) {
		m.faults.add("ON CONFLICT %s names what is no longer a key of %s", h.Cut(at+2, h.Next(at+2)), m.plan.table.Name)
	}
}
