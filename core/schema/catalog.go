package schema

import (
	"iter"
	"maps"
	"slices"
)

// Catalog is the elements of one database at one point, across all its schemas.
// It keeps indexes and enforces no rules: those belong to the operators.
// Any number of goroutines may read a catalog that none is changing.
type Catalog struct {
	nodes map[ID]*node
	// names indexes the elements whose names are looked up by schema.
	names    map[nameKey][]ID
	granting []ID // the schemas that have default privileges
	lastRank int

	oldUses, newUses useList
}

type node struct {
	// element is the latest version, which is kept after a drop so that messages can name it.
	element    *Element
	alive      bool
	children   []*Element // by Rank
	dependents []ID
	// defaultPartition spares each new partition a search of its siblings.
	defaultPartition ID
}

// Change is one element before and after an op. Before is nil at a birth, and After at a drop.
type Change struct{ Before, After *Element }

// Element returns the latest version that the change holds.
func (ch Change) Element() *Element {
	if ch.After != nil {
		return ch.After
	}
	return ch.Before
}

// NewCatalog returns an empty catalog with room for about so many elements.
func NewCatalog(room int) *Catalog {
	c := &Catalog{nodes: make(map[ID]*node, room), names: make(map[nameKey][]ID, room/3)}
	c.nodes[0] = &node{}
	return c
}

// Clone returns a catalog that can change independently.
func (c *Catalog) Clone() *Catalog {
	clone := &Catalog{
		nodes: make(map[ID]*node, len(c.nodes)), names: maps.Clone(c.names),
		granting: slices.Clone(c.granting), lastRank: c.lastRank,
	}
	block := make([]node, 0, len(c.nodes))
	for id, n := range c.nodes {
		block = append(block, node{n.element, n.alive, slices.Clone(n.children), slices.Clone(n.dependents), n.defaultPartition})
		clone.nodes[id] = &block[len(block)-1]
	}
	return clone
}

// Get returns a living element, or nil.
func (c *Catalog) Get(id ID) *Element {
	if n := c.nodes[id]; n != nil && n.alive {
		return n.element
	}
	return nil
}

// Last returns an element as it was last seen, even if it has been dropped; nil if it never existed.
func (c *Catalog) Last(id ID) *Element {
	if n := c.nodes[id]; n != nil {
		return n.element
	}
	return nil
}

// Children returns a copy of the list of an element's children of some kinds, in Rank order.
// The children of 0 are the schemas.
func (c *Catalog) Children(id ID, kinds Kind) []*Element {
	var found []*Element
	for _, child := range c.children(id) {
		if child.Kind.Is(kinds) {
			found = append(found, child)
		}
	}
	return found
}

func (c *Catalog) children(id ID) []*Element {
	if n := c.nodes[id]; n != nil {
		return n.children
	}
	return nil
}

// Tree yields everything below an element, parents first. Tree(0) is the whole catalog.
func (c *Catalog) Tree(id ID) iter.Seq[*Element] {
	return func(yield func(*Element) bool) { c.descend(id, yield) }
}

// holders are the kinds that can have children.
const holders = KindSchema | AnyRelation | AnyType

func (c *Catalog) descend(id ID, yield func(*Element) bool) bool {
	for _, child := range c.children(id) {
		if !yield(child) || child.Kind.Is(holders) && !c.descend(child.ID, yield) {
			return false
		}
	}
	return true
}

// Dependents returns the elements of some kinds that refer to id, in Rank order.
func (c *Catalog) Dependents(id ID, kinds Kind) []*Element {
	n := c.nodes[id]
	if n == nil {
		return nil
	}
	var found []*Element
	for _, dependent := range n.dependents {
		if e := c.Get(dependent); e.Kind.Is(kinds) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, ByRank)
	return found
}

// ByRank orders elements by when they were made.
func ByRank(a, b *Element) int { return a.Rank - b.Rank }

// Put adds an element, or replaces the one with its id. The catalog owns e from here on.
func (c *Catalog) Put(e *Element) Change {
	if e.Rank == 0 {
		e.Rank = c.lastRank + 1
	}
	change := Change{c.Get(e.ID), e}
	c.Apply(change)
	return change
}

// Delete drops one living element, and not its children.
func (c *Catalog) Delete(id ID) Change {
	change := Change{Before: c.Get(id)}
	c.Apply(change)
	return change
}

// Undo takes changes back, last first. An element whose birth is undone has never existed.
func (c *Catalog) Undo(changes []Change) {
	for _, change := range slices.Backward(changes) {
		c.Apply(Change{change.After, change.Before})
		if change.Before == nil {
			c.nodes[change.After.ID].element = nil
		}
	}
}

// Apply makes a change that was recorded on a catalog in this same state.
func (c *Catalog) Apply(change Change) {
	before, after := change.Before, change.After
	// A relation takes the names of its indexes and constraints along to another schema.
	var carried []*Element
	if before != nil && after != nil && before.Parent != after.Parent {
		carried = c.children(before.ID)
	}
	for _, child := range carried {
		c.unname(child)
	}
	n := c.node(change.Element().ID)
	if before != nil {
		c.unname(before)
	}
	c.relink(before, after)
	c.replaceChild(before, after)
	c.noteDefault(before, false)
	c.noteDefault(after, true)
	if n.alive = after != nil; n.alive {
		n.element = after
		c.lastRank = max(c.lastRank, after.Rank)
		c.name(after)
	}
	for _, child := range carried {
		c.name(child)
	}
	if e := change.Element(); e.Kind == KindSchema {
		c.granting = without(c.granting, e.ID)
		if n.alive && len(e.Schema().DefaultGrants) > 0 {
			c.granting = append(c.granting, e.ID)
		}
	}
}

func (c *Catalog) noteDefault(e *Element, present bool) {
	if e == nil || e.Kind != KindTable || !IsDefaultBound(e.Table().Bound) {
		return
	}
	if parent := c.node(e.Table().PartitionOf); present {
		parent.defaultPartition = e.ID
	} else if parent.defaultPartition == e.ID {
		parent.defaultPartition = 0
	}
}

// DefaultPartition returns a table's default partition, or nil.
func (c *Catalog) DefaultPartition(table ID) *Element {
	if n := c.nodes[table]; n != nil {
		return c.Get(n.defaultPartition)
	}
	return nil
}

func (c *Catalog) node(id ID) *node {
	n := c.nodes[id]
	if n == nil {
		n = &node{}
		c.nodes[id] = n
	}
	return n
}

func (c *Catalog) replaceChild(before, after *Element) {
	if before != nil {
		parent := c.node(before.Parent)
		at, _ := slices.BinarySearchFunc(parent.children, before, ByRank)
		for parent.children[at].ID != before.ID {
			at++
		}
		if after != nil && after.Parent == before.Parent && after.Rank == before.Rank {
			parent.children[at] = after
			return
		}
		parent.children = slices.Delete(parent.children, at, at+1)
	}
	if after != nil {
		parent := c.node(after.Parent)
		at := len(parent.children)
		if at > 0 && parent.children[at-1].Rank > after.Rank {
			at, _ = slices.BinarySearchFunc(parent.children, after, ByRank)
		}
		parent.children = slices.Insert(parent.children, at, after)
	}
}

func (c *Catalog) relink(before, after *Element) {
	old, now := c.oldUses.of(before), c.newUses.of(after)
	for _, id := range old {
		if _, kept := slices.BinarySearch(now, id); !kept {
			c.nodes[id].dependents = without(c.nodes[id].dependents, before.ID)
		}
	}
	for _, id := range now {
		if _, had := slices.BinarySearch(old, id); !had {
			n := c.node(id)
			n.dependents = append(n.dependents, after.ID)
		}
	}
}

// without searches from the end, where an undo finds its id at once.
func without(ids []ID, id ID) []ID {
	for i := len(ids) - 1; i >= 0; i-- {
		if ids[i] == id {
			return slices.Delete(ids, i, i+1)
		}
	}
	return ids
}
