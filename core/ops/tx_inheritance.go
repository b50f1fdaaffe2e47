package ops

import "example.com/retrofit/core/schema"

// copyToChildren gives a new column, check, index or key to its table's children, as PostgreSQL does. It returns the
// children's own indexes that became part of a new one, as they were before.
func (tx *Tx) copyToChildren(e *schema.Element) ([]*schema.Element, error) {
	var adopted []*schema.Element
	for _, child := range tx.ChildTables(e.Parent) {
		more, err := tx.inherit(child, e, true)
		if err != nil {
			return nil, err
		}
		adopted = append(adopted, more...)
	}
	return adopted, nil
}

// inheritAll makes a table match a new parent. Without mayAdd, it must have the parent's columns and checks already.
func (tx *Tx) inheritAll(child *schema.Element, parent schema.ID, mayAdd bool) error {
	for _, kinds := range []schema.Kind{schema.KindColumn, schema.KindCheck | schema.AnyIndexed} {
		for _, e := range tx.Children(parent, kinds) {
			if _, err := tx.inherit(child, e, mayAdd); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) inherit(child, e *schema.Element, mayAdd bool) ([]*schema.Element, error) {
	isPartition := child.Table().PartitionOf != 0
	switch {
	case e.Kind == schema.KindCheck && e.Check().NoInherit, e.Kind.Is(schema.AnyIndexed) && !isPartition:
		return nil, nil
	case e.Kind.Is(schema.AnyIndexed):
		if own := tx.matchingIndex(child, e, !mayAdd); own != nil {
			tx.edit(own.ID, func(own *schema.Element) { own.AttachedTo = e.ID })
			return []*schema.Element{own}, nil
		}
	default:
		if own := tx.Child(child.ID, e.Kind, e.Name); own != nil {
			return nil, tx.merge(own, e, isPartition)
		}
		if !mayAdd {
			return nil, tx.invalid(child, "lacks %s", tx.Describe(e))
		}
	}
	copied := tx.copyFor(child, e)
	if err := tx.create(copied); err != nil {
		return nil, err
	}
	return tx.copyToChildren(copied)
}

func (tx *Tx) copyFor(child, e *schema.Element) *schema.Element {
	copied := tx.CopiedTo(e, child.ID)
	*copied = schema.Element{ID: tx.derive(child.ID, e.ID.String()), Kind: e.Kind, Parent: child.ID, Name: e.Name, Def: copied.Def}
	switch {
	case e.Kind.Is(schema.AnyIndexed):
		copied.AttachedTo, copied.Name = e.ID, tx.GeneratedName(copied)
		if key := copied.Key(); key != nil {
			key.IndexComment = ""
		}
	case e.Kind == schema.KindColumn:
		copied.Inherited, copied.Column().Identity, copied.Column().Settings = true, "", e.Column().Settings.Inherited()
		if e.HasAnnotation(schema.NotNullNoInherit) {
			copied.Column().NotNull, copied.Column().NotNullName = false, ""
		}
	default:
		copied.Inherited = true
	}
	return copied
}

// merge combines a child table's own column or check with the one that it inherits.
func (tx *Tx) merge(own, origin *schema.Element, isPartition bool) error {
	if column := own.Column(); column != nil && !column.Type.Same(origin.Column().Type) {
		return tx.invalid(own, "differs in type from %s", tx.Describe(origin))
	}
	if isPartition && !own.Inherited {
		tx.edit(own.ID, func(own *schema.Element) { own.Inherited = true })
	}
	return nil
}

// disinherit marks as a table's own whatever it no longer inherits from any parent.
func (tx *Tx) disinherit(table schema.ID) {
	for _, e := range tx.Children(table, schema.AnyKind) {
		if e.AttachedTo != 0 || e.Inherited && len(tx.Origins(e)) == 0 {
			tx.edit(e.ID, func(e *schema.Element) { e.Inherited, e.AttachedTo = false, 0 })
		}
	}
}

// reach returns the columns that a change applies to: a column and, unless only, its copies in child tables.
func (tx *Tx) reach(e *schema.Element, only bool) []*schema.Element {
	if only {
		return []*schema.Element{e}
	}
	return tx.WithCopies(e)
}
