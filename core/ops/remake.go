package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Remaking holds the steps around dropping and recreating objects, which make them end up as the database had them. Every such
// change uses one: a rebuild, a swap of types, a move of rows, and a drop that a later op replaces.
type Remaking struct {
	privileges   savedPrivileges
	publications []unpublished
	dropped      []*schema.Element
	indexes      []notedIndex
}

// unpublished is a publication, and what is left of it during the change.
type unpublished struct {
	id   schema.ID
	left pgsql.Publication
}

// remakes are the objects that are dropped, and those that replace them.
type remakes struct {
	exposures   []exposure
	successions []succession
	// frees is as in Step.
	frees []schema.ID
}

// add records an object that is dropped, and recreated under an id.
func (r *remakes) add(e *schema.Element, successor schema.ID) {
	r.exposures, r.frees = append(r.exposures, exposure{element: e}), append(r.frees, e.ID)
	r.successions = append(r.successions, succession{from: e, to: successor})
}

func (w *Script) beginRemaking(r remakes) *Remaking {
	first := len(w.steps)
	w.stopAtUnrecorded(r.exposures)
	remaking := &Remaking{privileges: w.savePrivileges(r.successions)}
	for _, exposure := range r.exposures {
		if !exposure.onlyRead {
			remaking.dropped = append(remaking.dropped, exposure.element)
		}
	}
	remaking.indexes = w.saveClusterMarks(remaking.dropped)
	if len(w.steps) > first {
		w.steps[first].Frees = r.frees
	}
	return remaking
}

func (w *Script) finishRemaking(r *Remaking) {
	w.restorePrivileges(r.privileges)
	w.restoreClusterMarks(r.indexes)
	for _, s := range r.privileges.successions {
		w.refreshAsOwner(w.Get(s.to))
	}
	for _, p := range r.publications {
		w.alterPublication(p.left, pgsql.ReadPublication(w.Get(p.id)))
	}
	w.forgetTypes(r.dropped)
}

// withMembers adds the members of a set to some remakes.
func (w *Script) withMembers(r remakes, set *rebuildSet) remakes {
	for _, id := range set.whole {
		// A column of a view goes with the view.
		if e := w.Get(id); e.Kind != schema.KindColumn || !set.has[e.Parent] {
			r.add(e, id)
			r.exposures[len(r.exposures)-1].losesValues = id == set.subject || slices.Contains(schema.IDs(w.Origins(e)), set.subject)
		}
	}
	return r
}

// stopAtEdits stops the script at what has been edited by hand, and would come back as the oplog has it.
func (w *Script) stopAtEdits(set *rebuildSet, exposures []exposure) {
	w.stopAtChangedViews(set)
	w.stopAtChangedDefaults(set.defaults, exposures)
	w.stopAtEditedDefinitions(exposures, set.redefined)
	w.stopAtEditedExpressions(exposures, set.redefined)
	w.stopAtValidated(exposures, set.redefined)
	w.stopAtMissingPolicies(exposures)
}

// beginRebuild is beginRemaking for the members of a set, and any further objects.
func (w *Script) beginRebuild(set *rebuildSet, more remakes) *Remaking {
	all := w.withMembers(more, set)
	remaking := w.beginRemaking(all)
	w.stopAtEdits(set, all.exposures)
	for _, id := range set.publications {
		staysIn := func(m pgsql.PublicationMember) bool { return m.IsWhole() && !set.has[m.ID] }
		w.stopAtUnrecordedSelection(w.Get(id), slices.DeleteFunc(pgsql.ReadPublication(w.Get(id)).Members, staysIn))
		left := w.unpublish(w.Get(id), func(m pgsql.PublicationMember) bool { return !staysIn(m) })
		remaking.publications = append(remaking.publications, unpublished{id, left})
	}
	return remaking
}

// IsRemade reports whether an element that one op drops and another recreates keeps the owner and privileges that it
// has in the database.
func IsRemade(old, now *schema.Element) bool {
	return slices.ContainsFunc([]schema.Kind{schema.AnyView, schema.AnyRoutine, schema.AnyType}, func(kinds schema.Kind) bool {
		return old.PrivilegeKind().Is(kinds) && now.PrivilegeKind().Is(kinds)
	})
}

// BeginReplacing returns the steps that go before the op which drops such an element, or renames it aside.
func BeginReplacing(c *schema.Catalog, old, successor *schema.Element) (*Remaking, []Step) {
	var r remakes
	r.add(old, successor.ID)
	w := newScript(c)
	remaking := w.beginRemaking(r)
	if old.Routine() != nil && successor.Routine() != nil {
		w.stopAtEditedDefinitions(r.exposures, edited(old, func(e *schema.Element) { e.Routine().Traits = successor.Routine().Traits }))
	}
	return remaking, w.finish()
}

// StopAtUnrecorded returns the steps that go before the drop of a table, trigger, policy or rule that a later op replaces.
// A table that is renamed aside, and not dropped, keeps its parts, so only its protections and publications count.
func StopAtUnrecorded(c *schema.Catalog, old *schema.Element, dropped bool) []Step {
	w := newScript(c)
	w.stopAtUnrecorded([]exposure{{element: old, onlyRead: !dropped}})
	return w.finish()
}

// Finish returns the steps that follow the op which makes the successor.
func (r *Remaking) Finish(c *schema.Catalog) []Step {
	w := newScript(c)
	w.finishRemaking(r)
	return w.finish()
}
