package move

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// noteMovedLogic finds each view or table that may have been renamed while another model took its old name.
func (g guard) noteMovedLogic(tx *state.Tx) {
	displaced := indexByLogic(sortedRecords(g.targetState, func(r *state.Record) bool {
		return g.models[r.Name] != nil && !r.Kind.HoldsHistory() && !g.builtFrom(r, g.models[r.Name])
	}))
	for _, m := range g.set.Models {
		for _, r := range displaced[g.logic(m, m.Outline())] {
			g.lineages[g.models[r.Name]].LogicMovedTo = m.Name
			if g.targetState.Owns(r) && g.targetState.BuiltHere(r.Name) && !g.targetState.MovedOn(r.Name) && !m.Kind.HoldsHistory() && !g.lineages[m].Fresh {
				g.startLike(tx, m, r)
				g.blockOtherAccess(tx, m, r)
			}
		}
	}
}

// startLike has a new model start like the relation that was built with its logic, which may not be replaced before that.
func (g guard) startLike(tx *state.Tx, m *model.Model, r *state.Record) {
	l, successor := g.lineages[m], g.models[r.Name]
	if l.StoredIn.Name != "" || l.Like.Name != "" || !HasDependentsToCopy(tx, r.Name) {
		return
	}
	l.Like = r.Name
	if g.selected[successor] && !g.selected[m] && g.lineages[successor].Blocked == nil {
		g.lineages[successor].Blocked = diag.Refuse(HistoryMoved, "%s was built with the query that is now that of %s, which has yet to get its indexes, grants and policies", r.Name, m.Name).
			At(successor.Place("materialized")).WithHint("select %s too", m.Name)
	}
}

// blockOtherAccess stops a model that has taken over another's logic, as when two swap names, if their relations have other readers.
// Only the user knows whether grants and policies belong to the name or to the rows.
func (g guard) blockOtherAccess(tx *state.Tx, m *model.Model, r *state.Record) {
	l := g.lineages[m]
	if l.Blocked != nil || l.Prior == nil || g.Resume[m] || g.builtFrom(l.Prior, m) || sameAccess(tx, l.StoredIn, r.Name) {
		return
	}
	l.Blocked = diag.Refuse(HistoryElsewhere, "%s now has the logic that %s was built with, and would show those rows under the other grants and policies of %s", m.Name, r.Name, l.StoredIn).
		At(m.Place("materialized")).WithHint("to take them along, go through a name that is free and build after each rename; to leave them with the name, use --resume %s", m.Name)
}

// noteLastBuilds finds each view or table that has taken another model's name, or is back in a schema that it had left.
func (g guard) noteLastBuilds() {
	left := sortedRecords(g.targetState, func(r *state.Record) bool {
		current := g.models[r.Name]
		ours := g.targetState.Owns(r) && (g.targetState.InProject(r.Name.Schema) || r.TargetSchema == g.target.Schema)
		return ours && !g.targetState.MovedOn(r.Name) && (current == nil || !g.builtFrom(r, current))
	})
	byLogic, byName := indexByLogic(left), map[string][]*state.Record{}
	for _, r := range left {
		byName[r.Name.Name] = append(byName[r.Name.Name], r)
	}
	for _, m := range g.set.Models {
		l := g.lineages[m]
		if l.Prior == nil || m.Kind.HoldsHistory() {
			continue
		}
		for _, r := range byLogic[g.logic(m, m.Outline())] {
			if !g.builtFrom(l.Prior, m) {
				l.LastBuiltAs = r.Name
			}
		}
		for _, r := range byName[m.Name] {
			if r.BuiltAt.After(l.Prior.BuiltAt) {
				l.LastBuiltAs = r.Name
			}
		}
	}
}
