package schema

// Deferral says when a constraint is checked.
type Deferral struct {
	Deferrable, InitiallyDeferred bool
}

// Validity says which rows a check or a foreign key is known to hold for.
type Validity struct {
	NotValid, NotEnforced bool
}

// Key is a primary key or a unique constraint, and the index behind it.
type Key struct {
	Columns, Include []ID
	NullsNotDistinct bool
	// WithoutOverlaps applies to the last column.
	WithoutOverlaps bool
	Deferral
	Storage
	// IndexComment is the comment on the index; the element's is that on the constraint.
	IndexComment string
}

func (k *Key) clone() Def { return copyOf(k) }

func (k *Key) walk(w *Walker) {
	w.VisitIDs(&k.Columns)
	w.VisitIDs(&k.Include)
}

// ForeignKey is a foreign key. One on a partitioned table also represents its copies on the partitions.
type ForeignKey struct {
	Columns    []ID
	Table      ID
	References []ID
	// Key is the key or unique index that PostgreSQL ties the foreign key to.
	Key ID
	// OnDelete and OnUpdate are "" for no action, or "restrict", "cascade", "set_null" or "set_default".
	OnDelete, OnUpdate string
	// SetColumns limits an ON DELETE SET NULL or SET DEFAULT.
	SetColumns []ID
	MatchFull  bool
	// Period applies to the last column on both sides.
	Period bool
	Deferral
	Validity
}

func (f *ForeignKey) clone() Def { return copyOf(f) }

func (f *ForeignKey) walk(w *Walker) {
	w.VisitIDs(&f.Columns)
	w.VisitID(&f.Table)
	w.VisitIDs(&f.References)
	w.VisitID(&f.Key)
	w.VisitIDs(&f.SetColumns)
}

// Check is a check on a table or a domain.
type Check struct {
	Expr      SQL
	NoInherit bool
	Validity
}

func (c *Check) clone() Def     { return copyOf(c) }
func (c *Check) walk(w *Walker) { w.VisitSQL(&c.Expr) }

// Index is an index, or an exclusion constraint, whose keys end in `WITH operator`.
type Index struct {
	// Keys is the text in the parentheses, such as `lower(email), created DESC`.
	Keys             SQL
	Include          []ID
	Where            SQL
	Unique           bool
	NullsNotDistinct bool
	// Storage's Method is "" for btree.
	Storage
	Deferral
}

func (i *Index) clone() Def { return copyOf(i) }

func (i *Index) walk(w *Walker) {
	w.VisitSQL(&i.Keys)
	w.VisitIDs(&i.Include)
	w.VisitSQL(&i.Where)
}

// Deferral returns the deferral of a constraint or trigger, or nil where the kind has none.
func (e *Element) Deferral() *Deferral {
	if def, ok := e.Def.(interface{ deferral() *Deferral }); ok && e.Kind != KindIndex {
		return def.deferral()
	}
	return nil
}

// IsEnforced reports whether PostgreSQL holds every row to a constraint or an index.
func (e *Element) IsEnforced() bool {
	validity := e.Validity()
	return validity == nil || !validity.NotValid && !validity.NotEnforced
}

// Tightens reports whether PostgreSQL checks the rows against a constraint or an index that was made or changed.
func (ch Change) Tightens() bool {
	return ch.After.IsEnforced() && (ch.Before == nil || !ch.Before.IsEnforced() || ch.Before.Kind != ch.After.Kind)
}

// Validity returns the validity of a check or foreign key, or nil for another kind.
func (e *Element) Validity() *Validity {
	if def, ok := e.Def.(interface{ validity() *Validity }); ok {
		return def.validity()
	}
	return nil
}

func (d *Deferral) deferral() *Deferral { return d }
func (v *Validity) validity() *Validity { return v }

// UniqueColumns returns the columns in which a key or an index lets no two rows of its table be equal, or nil.
func (e *Element) UniqueColumns() []ID {
	if key := e.Key(); key != nil {
		return key.Columns
	}
	if index := e.Index(); index != nil && index.Unique && index.Where.IsZero() {
		return index.Keys.PlainColumns()
	}
	return nil
}

// NullsNotDistinct reports whether a key or an index counts two NULLs as equal.
func (e *Element) NullsNotDistinct() bool {
	return e.Key() != nil && e.Key().NullsNotDistinct || e.Index() != nil && e.Index().NullsNotDistinct
}
