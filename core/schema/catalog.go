package schema

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Catalog is the elements of one database at one point, across all its schemas.
// It keeps indexes and enforces no rules: those belong to the operators.
// Any number of goroutines may read a catalog that none is changing.
type Catalog struct {
	nodes nodes
	// names indexes the elements whose names are looked up by schema.
	names    map[nameKey][]ID
	granting []ID // the schemas that have default privileges
	// defaults gives a table's default partition, which spares each new partition a search of its siblings.
	defaults map[ID]ID
	// withArguments has the triggers that pass arguments, which spares each rename a visit to every table.
	withArguments map[ID]bool
	lastRank      int

	oldUses, newUses useList
}

// Change is one element before and after an op. Before is nil when it is created, and After when it is dropped.
type Change struct{ Before, After *Element }

// Element returns the latest version that the change holds.
func (ch Change) Element() *Element {
	if ch.After != nil {
		return ch.After
	}
	return ch.Before
}

// NetChanges gives each element of a list of changes once, as it was before them all and is after.
func NetChanges(journal []Change) []Change {
	var net []Change
	at := map[ID]int{}
	for _, change := range journal {
		if i, seen := at[change.Element().ID]; seen {
			net[i].After = change.After
		} else {
			at[change.Element().ID], net = len(net), append(net, change)
		}
	}
	return slices.DeleteFunc(net, func(ch Change) bool { return ch.Before == ch.After })
}

// NewCatalog returns an empty catalog.
func NewCatalog() *Catalog {
	c := &Catalog{names: map[nameKey][]ID{}, defaults: map[ID]ID{}, withArguments: map[ID]bool{}}
	c.nodes.start()
	return c
}

// Reserve makes room in an empty catalog for about so many elements, which spares a large one its growing.
func (c *Catalog) Reserve(elements int) {
	if c.nodes.count == firstNumber {
		elements = min(elements, 1<<16) // a guess may be far out
		c.nodes.numbers, c.names = make(map[ID]uint32, elements), make(map[nameKey][]ID, elements*2/5)
	}
}

// Clone returns a catalog that can change independently.
func (c *Catalog) Clone() *Catalog {
	clone := &Catalog{names: maps.Clone(c.names), granting: slices.Clone(c.granting), defaults: maps.Clone(c.defaults), lastRank: c.lastRank}
	clone.withArguments = maps.Clone(c.withArguments)
	clone.nodes.copyFrom(&c.nodes)
	return clone
}

// Get returns an element, or nil if it has been dropped or never existed.
func (c *Catalog) Get(id ID) *Element { return c.nodes.read(id).alive }

// Last returns an element as it was last seen, even if it has been dropped; nil if it never existed.
func (c *Catalog) Last(id ID) *Element { return c.nodes.read(id).last }

// Children returns a copy of the list of an element's children of some kinds, in Rank order.
// The children of 0 are the schemas.
func (c *Catalog) Children(id ID, kinds Kind) []*Element {
	var found []*Element
	children := c.children(id)
	for i, child := range children {
		if child.Kind.Is(kinds) {
			if found == nil {
				found = make([]*Element, 0, min(len(children)-i, 32))
			}
			found = append(found, child)
		}
	}
	return found
}

func (c *Catalog) children(id ID) []*Element { return c.nodes.read(id).children }

// Tree yields everything below an element, parents first. Tree(0) is the whole catalog.
func (c *Catalog) Tree(id ID) iter.Seq[*Element] {
	return func(yield func(*Element) bool) { c.descend(id, yield) }
}

// parentKinds are the kinds that can have children.
const parentKinds = KindSchema | AnyRelation | AnyType

func (c *Catalog) descend(id ID, yield func(*Element) bool) bool {
	for _, child := range c.children(id) {
		if !yield(child) || child.Kind.Is(parentKinds) && !c.descend(child.ID, yield) {
			return false
		}
	}
	return true
}

// Dependents returns the elements of some kinds that refer to id, in Rank order.
func (c *Catalog) Dependents(id ID, kinds Kind) []*Element {
	var found []*Element
	for _, dependent := range c.nodes.read(id).dependents {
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

// Delete drops one element, and not its children.
func (c *Catalog) Delete(id ID) Change {
	change := Change{Before: c.Get(id)}
	c.Apply(change)
	return change
}

// Undo takes changes back, last first. An element whose creation is undone has never existed.
func (c *Catalog) Undo(changes []Change) {
	for _, change := range slices.Backward(changes) {
		c.Apply(Change{change.After, change.Before})
		if change.Before == nil {
			c.nodes.write(change.After.ID).last = nil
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
	n := c.nodes.write(change.Element().ID)
	if before != nil {
		c.unname(before)
	}
	c.relink(before, after)
	c.replaceChild(before, after)
	c.noteDefault(before, false)
	c.noteDefault(after, true)
	c.noteArguments(change)
	n.alive = after
	if after != nil {
		n.last = after
		c.lastRank = max(c.lastRank, after.Rank)
		c.name(after)
	}
	for _, child := range carried {
		c.name(child)
	}
	if e := change.Element(); e.Kind == KindSchema {
		c.granting = without(c.granting, e.ID)
		if after != nil && len(e.Schema().DefaultGrants) > 0 {
			c.granting = append(c.granting, e.ID)
		}
	}
}

func (c *Catalog) noteDefault(e *Element, present bool) {
	if e == nil || e.Kind != KindTable || !IsDefaultBound(e.Table().Bound) {
		return
	}
	parent := e.Table().PartitionOf
	if present {
		c.defaults[parent] = e.ID
	} else if c.defaults[parent] == e.ID {
		delete(c.defaults, parent)
	}
}

func (c *Catalog) noteArguments(change Change) {
	switch e := change.Element(); {
	case e.Kind != KindTrigger:
	case change.After == nil || strings.HasSuffix(e.Trigger().Call.Text, "()"):
		delete(c.withArguments, e.ID)
	default:
		c.withArguments[e.ID] = true
	}
}

// TriggersWithArguments returns the triggers that may pass arguments to their functions, in Rank order.
func (c *Catalog) TriggersWithArguments() (triggers []*Element) {
	for id := range c.withArguments {
		triggers = append(triggers, c.Get(id))
	}
	slices.SortFunc(triggers, ByRank)
	return triggers
}

// DefaultPartition returns a table's default partition, or nil.
func (c *Catalog) DefaultPartition(table ID) *Element {
	return c.Get(c.defaults[table])
}

func (c *Catalog) replaceChild(before, after *Element) {
	if before != nil {
		parent := c.nodes.write(before.Parent)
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
		parent := c.nodes.write(after.Parent)
		at := len(parent.children)
		if cap(parent.children) == 0 {
			parent.children = make([]*Element, 0, 8)
		}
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
			n := c.nodes.write(id)
			n.dependents = without(n.dependents, before.ID)
		}
	}
	for _, id := range now {
		if _, had := slices.BinarySearch(old, id); !had {
			n := c.nodes.write(id)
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
