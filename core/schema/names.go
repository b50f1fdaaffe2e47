package schema

import "slices"

// The kinds that share one of PostgreSQL's namespaces within a schema.
const (
	ClassNames = AnyRelation | KindSequence | AnyIndexed | KindComposite
	TypeNames  = AnyRelation | AnyType
)

// tableScoped kinds are found among their parent's children alone.
const tableScoped = KindColumn | KindEnumValue | KindTrigger | KindPolicy

type nameKey struct {
	schema ID
	name   string
}

func (c *Catalog) nameKey(e *Element) nameKey {
	if e.Kind.Is(AnyConstraint | KindIndex) {
		if parent := c.Last(e.Parent); parent != nil {
			return nameKey{parent.Parent, e.Name}
		}
	}
	return nameKey{e.Parent, e.Name}
}

// The lists in c.names are shared between clones, so they are replaced and never written to.
func (c *Catalog) name(e *Element) {
	if !e.Kind.Is(tableScoped) {
		key := c.nameKey(e)
		c.names[key] = append(slices.Clip(c.names[key]), e.ID)
	}
}

func (c *Catalog) unname(e *Element) {
	if e.Kind.Is(tableScoped) {
		return
	}
	key := c.nameKey(e)
	if ids := c.names[key]; len(ids) > 1 {
		c.names[key] = without(slices.Clone(ids), e.ID)
	} else {
		delete(c.names, key)
	}
}

// FindSchema returns the schema of a name, or nil.
func (c *Catalog) FindSchema(name string) *Element {
	if c.CountChildren(0) <= 8 { // nearly every lookup starts here, and a few names are compared sooner than hashed
		return c.Child(0, KindSchema, name)
	}
	return c.Find(0, KindSchema, name)
}

// Find returns an element of some kinds by its name in a schema, or nil.
// It finds indexes and constraints too, but not columns, enum values, triggers or policies.
func (c *Catalog) Find(schema ID, kinds Kind, name string) *Element {
	for _, id := range c.names[nameKey{schema, name}] {
		if e := c.Get(id); e.Kind.Is(kinds) {
			return e
		}
	}
	return nil
}

// FindAll is Find for kinds that may share a name, such as overloaded functions. They come in Rank order.
func (c *Catalog) FindAll(schema ID, kinds Kind, name string) []*Element {
	var found []*Element
	for _, id := range c.names[nameKey{schema, name}] {
		if e := c.Get(id); e.Kind.Is(kinds) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, ByRank)
	return found
}

// Child returns a relation's or a type's child of some kinds by its name, or nil.
func (c *Catalog) Child(parent ID, kinds Kind, name string) *Element {
	for _, child := range c.children(parent) {
		if child.Name == name && child.Kind.Is(kinds) {
			return child
		}
	}
	return nil
}

// SchemaOf returns the schema that an element is, or was last, in.
func (c *Catalog) SchemaOf(id ID) *Element {
	e := c.Last(id)
	for e != nil && e.Kind != KindSchema {
		e = c.Last(e.Parent)
	}
	return e
}

// NameConflict returns the element that already has the name that e wants, or nil.
func (c *Catalog) NameConflict(e *Element) *Element {
	if e.Kind.Is(tableScoped) {
		if other := c.Child(e.Parent, e.Kind, e.Name); other != nil && other.ID != e.ID {
			return other
		}
		return nil
	}
	ids := c.names[c.nameKey(e)]
	// Thousands of partitions may each have a check of one name, and only those of its own table can conflict.
	if e.Kind.Is(KindCheck|KindForeignKey) && len(ids) > c.CountChildren(e.Parent) {
		ids = IDs(slices.DeleteFunc(c.Children(e.Parent, AnyConstraint), func(other *Element) bool { return other.Name != e.Name }))
	}
	for _, id := range ids {
		if other := c.Get(id); id != e.ID && clash(e, other) {
			return other
		}
	}
	return nil
}

func clash(a, b *Element) bool {
	both := func(kinds Kind) bool { return a.Kind.Is(kinds) && b.Kind.Is(kinds) }
	switch {
	case both(AnyRoutine):
		return a.Routine().HasSignature(b.Routine().Signature())
	case both(KindVerbatim):
		return a.Verbatim().Class == b.Verbatim().Class && a.Verbatim().Identity.Same(b.Verbatim().Identity)
	}
	return both(ClassNames) || both(TypeNames) || both(KindSchema) || both(KindExtension) ||
		both(AnyConstraint) && a.Parent == b.Parent
}

// Path names an element for people, without its schema: orders, orders.total, orders_pkey.
func (c *Catalog) Path(id ID) string {
	if e := c.Last(id); e != nil {
		return c.PathOf(e)
	}
	return id.String()
}

// PathOf is Path for a version of an element that need not be the catalog's.
func (c *Catalog) PathOf(e *Element) string {
	if parent := c.Last(e.Parent); parent != nil && e.Kind.Is(tableScoped|AnyConstraint) {
		return parent.Name + "." + e.Name
	}
	return e.Name
}

// Describe names an element with its kind, as in "column orders.total".
func (c *Catalog) Describe(e *Element) string { return e.Kind.String() + " " + c.PathOf(e) }

// DescribeWithSchema is Describe, with the element's schema where there are several.
func (c *Catalog) DescribeWithSchema(e *Element) string {
	home := c.Last(e.Parent)
	for home != nil && home.Kind != KindSchema {
		home = c.Last(home.Parent)
	}
	if home == nil || len(c.Children(0, KindSchema)) < 2 {
		return c.Describe(e)
	}
	return e.Kind.String() + " " + home.Name + "." + c.PathOf(e)
}
