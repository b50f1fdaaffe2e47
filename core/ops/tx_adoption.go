package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// adoptsSlot declares the slot by which an op matches what partitions have already as PostgreSQL does.
// A line without it keeps the simpler rule under which it was written.
func adoptsSlot(s *Slots, adopts *bool) {
	s.Flag("adopts", adopts, "what a partition has already becomes part of its parent's by PostgreSQL's rules").internal()
}

// ReachesPartitions reports whether an op that adds an index or a constraint to a table should set its Adopts.
func ReachesPartitions(table *schema.Element, only bool) bool {
	return table != nil && table.IsPartitioned() && !only
}

// adopting puts an op's adopts slot in force, and returns the function that ends that.
func (tx *Tx) adopting(adopts bool) (end func()) {
	outer := tx.adopts
	tx.adopts = adopts
	return func() { tx.adopts = outer }
}

// matchingIndex finds a partition's own index or key that PostgreSQL would attach to one of its parent's.
// attaching says that the partition is the new one of the two.
func (tx *Tx) matchingIndex(child, e *schema.Element, attaching bool) *schema.Element {
	candidates := tx.Children(child.ID, schema.AnyIndexed)
	if len(candidates) == 0 {
		return nil
	}
	want := tx.CopiedTo(e, child.ID)
	for _, own := range candidates {
		if own.AttachedTo != 0 || e.Kind != schema.KindIndex && own.Kind == schema.KindIndex || own.NullsNotDistinct() != want.NullsNotDistinct() {
			continue
		}
		if tx.adopts && tx.canAdopt(want, own, attaching) || !tx.adopts && sameIndex(own, want) {
			return own
		}
	}
	return nil
}

// canAdopt follows PostgreSQL's CompareIndexInfo, and what its callers ask of the constraints.
func (tx *Tx) canAdopt(want, own *schema.Element, attaching bool) bool {
	switch {
	case attaching && tx.Engine >= 17 && want.Kind != schema.KindIndex && want.Kind != own.Kind:
		// ADD PRIMARY KEY takes a partition's unique constraint, and the reverse. So did ATTACH PARTITION before 17.
		return false
	case excludes(want) || excludes(own):
		if tx.Engine < 18 || want.Kind != own.Kind && (want.Key() == nil || own.Key() == nil) {
			return false
		}
		return excludes(want) == excludes(own) && sameIndex(want, own)
	}
	a, b := indexBehind(want).Index(), indexBehind(own).Index()
	return a.Unique == b.Unique && a.Method == b.Method && slices.Equal(a.Include, b.Include) && a.Where.Same(b.Where) &&
		(a.Keys.Same(b.Keys) || slices.Equal(pgsql.MatchedKeys(tx.Catalog, want), pgsql.MatchedKeys(tx.Catalog, own)))
}

func excludes(e *schema.Element) bool {
	return e.Kind == schema.KindExclusion || e.Key() != nil && e.Key().WithoutOverlaps
}

func sameIndex(a, b *schema.Element) bool {
	if a.Key() == nil && b.Key() != nil {
		a, b = b, a
	}
	switch key, index := a.Key(), b.Index(); {
	case key != nil && index == nil:
		return slices.Equal(key.Columns, b.Key().Columns) && slices.Equal(key.Include, b.Key().Include)
	case key != nil:
		return slices.Equal(key.Columns, b.UniqueColumns()) && slices.Equal(key.Include, index.Include)
	default:
		own := a.Index()
		return own.Unique == index.Unique && own.Method == index.Method && own.Keys.Same(index.Keys) &&
			own.Where.Same(index.Where) && slices.Equal(own.Include, index.Include)
	}
}

// matchingForeignKey finds a partition's own foreign key that PostgreSQL would make part of one of its ancestor's.
func (tx *Tx) matchingForeignKey(fk *schema.Element, partition schema.ID) *schema.Element {
	want := tx.foreignKeyOn(fk, partition).ForeignKey()
	for _, own := range tx.Children(partition, schema.KindForeignKey) {
		have := own.ForeignKey()
		fits := !have.NotValid
		if tx.adopts {
			fits = (fits || tx.Engine >= 18) && have.MatchFull == want.MatchFull && have.NotEnforced == want.NotEnforced
		}
		if fits && sameForeignKey(have, want) {
			return own
		}
	}
	return nil
}

func sameForeignKey(a, b *schema.ForeignKey) bool {
	return slices.Equal(a.Columns, b.Columns) && slices.Equal(a.References, b.References) &&
		a.OnDelete == b.OnDelete && a.OnUpdate == b.OnUpdate && a.Deferral == b.Deferral
}

// IsAdopted reports whether e is a partition's foreign key that is gone from a catalog because an ancestor's stands for it.
func IsAdopted(c *schema.Catalog, e *schema.Element) bool {
	if e.Kind != schema.KindForeignKey {
		return false
	}
	tx := &Tx{Catalog: c}
	return slices.ContainsFunc(tx.inheritedForeignKeys(c.Last(e.Parent)), func(fk *schema.Element) bool {
		have, now := e.ForeignKey(), tx.foreignKeyOn(fk, e.Parent).ForeignKey()
		return sameForeignKey(have, now) && have.MatchFull == now.MatchFull && have.NotEnforced == now.NotEnforced
	})
}

// adoptForeignKeys removes the keys below a table that its new one adopts, since in the catalog that one stands for them.
// It reports whether there were any.
func (tx *Tx) adoptForeignKeys(fk *schema.Element, table schema.ID) (adopted bool) {
	for _, partition := range tx.Partitions(table) {
		own := tx.matchingForeignKey(fk, partition.ID)
		if own == nil {
			adopted = tx.adoptForeignKeys(fk, partition.ID) || adopted
			continue
		}
		adopted = true
		// Later steps look for a partition's copy under its parent's name.
		if tx.Child(partition.ID, schema.AnyConstraint, fk.Name) == nil {
			tx.write(func(w *Script) { w.step(own, w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(own.Parent), own, fk.Name)) })
		}
		tx.remove(own.ID)
		tx.inverse(&Restore{Elements: []*schema.Element{own}})
	}
	return adopted
}
