package emit

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// A replacement is complete only with its owner, grants, options and parts, which later ops give it. Going down, they go before its drop.

// noteRenameIntoPlace is for an element that has been built beside what it replaces, and now takes the name.
func (r *replacements) noteRenameIntoPlace(i int, old, now *schema.Element) {
	isRenamed := old.Name != now.Name || old.Parent != now.Parent
	if !isRenamed || !now.Kind.Is(schema.AnyRelation|schema.AnyRoutine|schema.AnyType|schema.KindVerbatim) || r.restore(r.nameOf(now), i, now, false) == nil {
		return
	}
	r.madeBy[now.ID] = i
	if now.Kind.Is(schema.AnyRelation) {
		r.newRelations[now.ID] = i
	}
}

// noteEquipping records a change to a relation, to one of its parts, or to a publication that includes it.
func (r *replacements) noteEquipping(i int, change schema.Change) {
	var relations []schema.ID
	switch e := change.Element(); {
	case e.Kind.Is(roleKinds):
		relations = append(relations, e.Parent)
	case e.Kind.Is(schema.AnyRelation):
		relations = append(relations, e.ID)
	case pgsql.IsPublication(e):
		for _, version := range []*schema.Element{change.Before, change.After} {
			if version != nil {
				relations = append(relations, version.Uses()...)
			}
		}
	}
	for _, id := range relations {
		if made, replaces := r.newRelations[id]; replaces {
			r.link(made, i)
		}
		if change.Before != nil {
			r.noteFirstAdjustment(i, id)
		}
	}
}

// noteAdjustment records a change to an element's owner, grants or options.
func (r *replacements) noteAdjustment(i int, old, now *schema.Element) {
	// What one replacement takes out of a publication, the next may put back.
	adjusts := pgsql.IsPublication(old) || now != nil &&
		(old.Owner != now.Owner || !slices.Equal(old.Grants, now.Grants) || old.Kind.Is(schema.KindView|schema.KindVerbatim|schema.KindTrigger|schema.AnyRoutine))
	if !adjusts {
		return
	}
	if made, replaces := r.madeBy[old.ID]; replaces {
		r.link(made, i)
	}
	r.noteFirstAdjustment(i, old.ID)
}

// noteGrant records a new privilege. One on a table may go, or come back, as several on its columns.
func (r *replacements) noteGrant(f feature, i int, change schema.Change) {
	for r.restore(f, i, change.After, false) != nil {
		r.regranted[f] = i
	}
	if first, isBack := r.regranted[f]; isBack {
		r.link(first, i)
	} else {
		r.lose(feature{withheld, f.kinds, f.on, f.name}, i, change)
	}
}

// noteRowIdentity is for a table that gets a primary key or a replica identity, which may take the place of the other.
// With neither, a published table refuses UPDATE and DELETE.
func (r *replacements) noteRowIdentity(i int, table schema.ID) {
	for _, a := range []aspect{primaryKey, replicaIdentity} {
		for _, loss := range r.missing[feature{aspect: a, on: table}] {
			r.link(loss.from, i)
		}
	}
}

func (r *replacements) noteFirstAdjustment(i int, id schema.ID) {
	if _, noted := r.firstAdjusted[id]; !noted {
		r.firstAdjusted[id] = i
	}
}
