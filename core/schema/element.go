// Package schema holds a database's structure as elements keyed by ElementID.
//
// An element is never changed once it is in a Catalog: a change puts a clone in its place.
// So catalogs share elements, and a list of Changes moves a catalog through history both ways.
package schema

import (
	"slices"
	"sync"

	"example.com/retrofit/core/base/hexid"
)

type elementLayer struct{}

// ID is an ElementID: it stays with an element whatever happens to its name or place.
type ID = hexid.ID[elementLayer]

// NewID mints an ElementID.
func NewID() ID { return hexid.Draw[elementLayer]() }

// ParseID reads an ElementID.
func ParseID(text string) (ID, bool) { return hexid.Parse[elementLayer](text) }

// Element is one named thing in a database.
type Element struct {
	ID   ID
	Kind Kind
	// Inherited marks a column or check that its table has only because a parent table has it.
	Inherited bool
	// Parent is the schema, relation or type that holds the element; a schema has none.
	Parent ID
	Name   string
	Def    Def
	// Rank orders siblings, and so a table's columns. The catalog gives the next one to a Rank of 0.
	Rank int
	// AttachedTo is, for an index or key of a partition, that of the partitioned table.
	AttachedTo ID

	Comment string
	Owner   string
	// Grants are those in force, PostgreSQL's own to PUBLIC included and the owner's left out.
	Grants []Grant
	// Grantees are roles in the order that they were first granted to, which pg_dump shows. It means nothing else.
	Grantees    []string
	Annotations []Annotation
}

// Def is the part of an element that depends on its kind. Enum values have none.
type Def interface {
	clone() Def
	walk(w *Walker)
}

// Clone returns a copy to change. Its slices are still shared: replace them, do not write to them.
func (e *Element) Clone() *Element {
	c := *e
	if e.Def != nil {
		c.Def = e.Def.clone()
	}
	return &c
}

// Walk calls w for every reference that the element makes, its parent aside.
func (e *Element) Walk(w *Walker) {
	w.VisitID(&e.AttachedTo)
	if e.Def != nil {
		e.Def.walk(w)
	}
}

// Uses lists the elements that this one refers to, each once.
func (e *Element) Uses() []ID {
	list := useLists.Get().(*useList)
	defer useLists.Put(list)
	return append([]ID(nil), list.of(e)...)
}

var useLists = sync.Pool{New: func() any { return new(useList) }}

// useList computes the Uses of one element after another, reusing its memory.
type useList struct {
	walker Walker
	ids    []ID
}

func (u *useList) of(e *Element) []ID {
	if e == nil {
		return nil
	}
	u.ids = u.ids[:0]
	if u.walker.ID == nil {
		u.walker.ID = func(id *ID) { u.ids = append(u.ids, *id) }
	}
	e.Walk(&u.walker)
	slices.Sort(u.ids)
	return without(slices.Compact(u.ids), e.ID)
}

// Remap returns a copy in which every id, its own and its parent's too, is mapped by to.
func (e *Element) Remap(to func(ID) ID) *Element {
	c := e.Clone()
	w := Remapper(to)
	w.VisitID(&c.ID)
	w.VisitID(&c.Parent)
	c.Walk(w)
	each(w, &c.Annotations, func(a *Annotation) { w.VisitID(&a.Partition) })
	return c
}

// Schema returns the definition of a schema, or nil for another kind. The other accessors do likewise.
func (e *Element) Schema() *Schema { return defOf[*Schema](e) }

// Table returns the definition of a table.
func (e *Element) Table() *Table { return defOf[*Table](e) }

// Column returns the definition of a column or a domain.
func (e *Element) Column() *Column { return defOf[*Column](e) }

// Key returns the definition of a primary key or a unique constraint.
func (e *Element) Key() *Key { return defOf[*Key](e) }

// ForeignKey returns the definition of a foreign key.
func (e *Element) ForeignKey() *ForeignKey { return defOf[*ForeignKey](e) }

// Check returns the definition of a check.
func (e *Element) Check() *Check { return defOf[*Check](e) }

// Index returns the definition of an index or an exclusion constraint.
func (e *Element) Index() *Index { return defOf[*Index](e) }

// Sequence returns the definition of a sequence.
func (e *Element) Sequence() *Sequence { return defOf[*Sequence](e) }

// View returns the definition of a view or a materialized view.
func (e *Element) View() *View { return defOf[*View](e) }

// Enum returns the definition of an enum.
func (e *Element) Enum() *Enum { return defOf[*Enum](e) }

// Range returns the definition of a range type.
func (e *Element) Range() *Range { return defOf[*Range](e) }

// Routine returns the definition of a function or a procedure.
func (e *Element) Routine() *Routine { return defOf[*Routine](e) }

// Trigger returns the definition of a trigger.
func (e *Element) Trigger() *Trigger { return defOf[*Trigger](e) }

// Policy returns the definition of a policy.
func (e *Element) Policy() *Policy { return defOf[*Policy](e) }

// Extension returns the definition of an extension.
func (e *Element) Extension() *Extension { return defOf[*Extension](e) }

// Verbatim returns the definition of a verbatim element.
func (e *Element) Verbatim() *Verbatim { return defOf[*Verbatim](e) }

func defOf[D Def](e *Element) D {
	def, _ := e.Def.(D)
	return def
}

func copyOf[T any](v *T) *T {
	c := *v
	return &c
}
