package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// columnMove is a set of columns that move from one table to another.
type columnMove struct {
	from, to schema.ID
	columns  []schema.ID
	// link's here columns are in from. What depends on them can use the there columns instead.
	link
	// whole says that all of the table's columns move.
	whole bool
}

func (p columnMove) moves(id schema.ID) bool { return slices.Contains(p.columns, id) }

// ids maps the old table and its side of the link to the new ones.
func (p columnMove) ids() mapping {
	ids := zip(p.here, p.there)
	ids[p.from] = p.to
	return ids
}

// carry moves columns, with their identities, and all that depends on them.
func (r *moveEdit) carry(p columnMove) error {
	var followers []*schema.Element
	sought := p.columns
	if p.whole {
		followers, sought = r.Children(p.from, schema.AnyConstraint|schema.KindIndex|schema.KindTrigger), slices.Concat(p.columns, p.here)
	}
	for _, id := range sought {
		followers = append(followers, r.Dependents(id, schema.AnyKind&^(schema.AnyView|schema.AnyRoutine))...)
		if p.moves(id) {
			followers = append(followers, r.Get(id))
		}
	}
	slices.SortFunc(followers, schema.ByRank)
	var moved []*schema.Element
	for _, e := range slices.Compact(followers) {
		now, err := r.follow(p, e)
		if err != nil {
			return err
		}
		if now != nil && now.Kind != schema.KindColumn {
			moved = append(moved, now)
		}
	}
	columns := make([]*schema.Element, len(p.columns))
	for i, id := range p.columns {
		columns[i] = r.Get(id)
	}
	for _, e := range generatedLast(columns) {
		r.warnOfBodies(e)
		now := e.Remap(p.ids().to)
		now.Rank = 0
		moved = append(moved, now)
	}
	for _, e := range moved {
		for _, copied := range slices.Backward(r.WithCopies(r.Get(e.ID))[1:]) {
			r.remove(copied.ID)
		}
		r.put(e)
	}
	return nil
}

// generatedLast orders columns for adding: generated ones come last, since they need the others' values.
func generatedLast(columns []*schema.Element) []*schema.Element {
	var plain, generated []*schema.Element
	for _, e := range columns {
		if e.Column().Generated.IsZero() {
			plain = append(plain, e)
		} else {
			generated = append(generated, e)
		}
	}
	return append(plain, generated...)
}

// follow returns a dependent as it is after the move, or nil if it needs no change.
func (r *moveEdit) follow(p columnMove, e *schema.Element) (*schema.Element, error) {
	switch {
	case e.Kind == schema.KindSequence:
		if to := r.Get(p.to); p.moves(e.Sequence().OwnedBy) && (to.Parent != e.Parent || to.Owner != r.Get(p.from).Owner) {
			return nil, r.cannotFollow(e, "%s is in another schema, or has another owner", to.Name)
		}
		return nil, nil
	case e.Kind == schema.KindPolicy && (p.whole || e.Parent != p.from), pgsql.IsPublication(e):
		return nil, nil
	case e.Kind == schema.KindForeignKey:
		return r.followKey(p, e)
	case e.Parent != p.from || e.Kind.Is(schema.KindTrigger|schema.KindPolicy) || e.Kind == schema.KindColumn && !p.moves(e.ID):
		return nil, r.cannotFollow(e, "it depends on what is leaving %s", r.Path(p.from))
	case r.Get(p.from).Table().ReplicaIndex == e.ID && !p.whole:
		return nil, r.cannotFollow(e, "it is the replica identity of %s", r.Path(p.from))
	}
	if err := r.goesWhole(p, e, e.Uses()); err != nil {
		return nil, err
	}
	if r.Get(p.from).Table().ClusterIndex == e.ID {
		r.edit(p.from, func(table *schema.Element) { table.Table().ClusterIndex = 0 })
	}
	return e.Remap(p.ids().to), nil
}

// goesWhole refuses a dependent that needs both a column that leaves and one that stays.
func (r *moveEdit) goesWhole(p columnMove, e *schema.Element, uses []schema.ID) error {
	for _, id := range uses {
		if column := r.Get(id); column.Kind == schema.KindColumn && column.Parent == p.from && !p.moves(id) && !slices.Contains(p.here, id) {
			return r.cannotFollow(e, "it also needs %s, which does not go to %s", r.Describe(column), r.Path(p.to))
		}
	}
	return nil
}

// followKey moves each end of a foreign key by itself, since both may be in the one table.
func (r *moveEdit) followKey(p columnMove, e *schema.Element) (*schema.Element, error) {
	now, ids := e.Clone(), p.ids()
	fk := now.ForeignKey()
	if e.Parent == p.from && (p.whole || slices.ContainsFunc(fk.Columns, p.moves)) {
		if err := r.goesWhole(p, e, fk.Columns); err != nil {
			return nil, err
		}
		now.Parent, fk.Columns, fk.SetColumns = p.to, ids.all(fk.Columns), ids.all(fk.SetColumns)
	}
	if fk.Table == p.from && (p.whole || slices.ContainsFunc(fk.References, p.moves)) {
		fk.Table, fk.References = p.to, ids.all(fk.References)
	}
	return now, nil
}

// Alike reports whether two elements have one definition, whatever their names and however their SQL is written.
// Which of two equal keys a foreign key is tied to does not count.
func Alike(a, b *schema.Element) bool {
	var except []string
	if a.Kind == schema.KindForeignKey {
		except = []string{"Key"}
	}
	return schema.Equality{AnyOutputNames: true}.SameDefinition(a, b, except...)
}
