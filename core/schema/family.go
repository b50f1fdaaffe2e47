package schema

import "slices"

// Columns returns a relation's or composite type's columns in order.
func (c *Catalog) Columns(id ID) []*Element { return c.Children(id, KindColumn) }

// PrimaryKey returns a table's primary key, or nil.
func (c *Catalog) PrimaryKey(table ID) *Element {
	for _, child := range c.children(table) {
		if child.Kind == KindPrimaryKey {
			return child
		}
	}
	return nil
}

// OwnedSequence returns the sequence of an identity or serial column, or nil.
func (c *Catalog) OwnedSequence(column ID) *Element {
	owned := c.Dependents(column, KindSequence)
	if at := slices.IndexFunc(owned, func(e *Element) bool { return e.Sequence().Identity }); at >= 0 {
		return owned[at]
	}
	if len(owned) > 0 {
		return owned[0]
	}
	return nil
}

// ChildTables returns a table's partitions, or the tables that inherit from it, one level down.
func (c *Catalog) ChildTables(table ID) []*Element {
	return slices.DeleteFunc(c.Dependents(table, KindTable), func(e *Element) bool {
		return !slices.Contains(e.Table().Parents(), table)
	})
}

// Partitions returns a table's partitions, one level down.
func (c *Catalog) Partitions(table ID) []*Element {
	return slices.DeleteFunc(c.Dependents(table, KindTable), func(e *Element) bool { return e.Table().PartitionOf != table })
}

// IsPartitioned reports whether e is a partitioned table.
func (e *Element) IsPartitioned() bool { return e.Kind == KindTable && !e.Table().PartitionBy.IsZero() }

// Copies returns the counterparts of a column, check, index or key in its table's children, one level down.
func (c *Catalog) Copies(e *Element) []*Element {
	if e.Kind.Is(AnyIndexed) {
		return slices.DeleteFunc(c.Dependents(e.ID, AnyIndexed), func(d *Element) bool { return d.AttachedTo != e.ID })
	}
	if !e.Kind.Is(KindColumn|KindCheck) || e.Kind == KindCheck && e.Check().NoInherit {
		return nil
	}
	var copies []*Element
	for _, child := range c.ChildTables(e.Parent) {
		if copied := c.Child(child.ID, e.Kind, e.Name); copied != nil {
			copies = append(copies, copied)
		}
	}
	return copies
}

// WithCopies returns e and its copies at every level, each after the one that it copies.
func (c *Catalog) WithCopies(e *Element) []*Element {
	family := []*Element{e}
	for i := 0; i < len(family); i++ {
		for _, copied := range c.Copies(family[i]) {
			// Only multiple inheritance reaches a table twice.
			if len(c.Origins(copied)) < 2 || !slices.Contains(family, copied) {
				family = append(family, copied)
			}
		}
	}
	return family
}

// Origins is the reverse of Copies: e's counterparts in the parents of its table.
func (c *Catalog) Origins(e *Element) []*Element {
	if e.AttachedTo != 0 {
		return []*Element{c.Last(e.AttachedTo)}
	}
	parent := c.Last(e.Parent)
	if !e.Kind.Is(KindColumn|KindCheck) || parent.Kind != KindTable {
		return nil
	}
	var origins []*Element
	for _, parent := range parent.Table().Parents() {
		if origin := c.Child(parent, e.Kind, e.Name); origin != nil && (e.Kind == KindColumn || !origin.Check().NoInherit) {
			origins = append(origins, origin)
		}
	}
	return origins
}

// CopiedTo returns a copy of a table's child as it would be on another table, reading that table's columns of the same
// names. It keeps its id and name.
func (c *Catalog) CopiedTo(e *Element, table ID) *Element {
	return e.Remap(func(id ID) ID {
		if id == e.Parent {
			return table
		}
		if column := c.Last(id); id != e.ID && column != nil && column.Kind == KindColumn && column.Parent == e.Parent {
			if copied := c.Child(table, KindColumn, column.Name); copied != nil {
				return copied.ID
			}
		}
		return id
	})
}

// TypeOf returns a column's type. It is zero for a view's column whose type cannot be known offline.
func (c *Catalog) TypeOf(column *Element) Type {
	view := c.Last(column.Parent).View()
	if view == nil {
		return column.Column().Type
	}
	at := 0
	for _, child := range c.children(column.Parent) {
		if child.ID == column.ID && at < len(view.Query.Outputs) {
			return c.OutputType(view.Query.Outputs[at])
		}
		if child.Kind == KindColumn {
			at++
		}
	}
	return Type{}
}

// OutputType returns the type of a query's column, or zero where it cannot be known offline.
func (c *Catalog) OutputType(output Output) Type {
	if source := c.Get(output.Source); source != nil {
		return c.TypeOf(source)
	}
	return output.Type
}

// IDs returns the ids of some elements.
func IDs(elements []*Element) []ID {
	ids := make([]ID, len(elements))
	for i, e := range elements {
		ids[i] = e.ID
	}
	return ids
}

// CountChildren returns how many children of all kinds an element has.
func (c *Catalog) CountChildren(id ID) int { return len(c.children(id)) }
