package move

import "example.com/retrofit/core/model/state"

// noteMovedLogic finds each view or table that may have been renamed while another model took its old name.
func (g guard) noteMovedLogic() {
	displaced := indexByLogic(sortedRecords(g.targetState, func(r *state.Record) bool {
		return g.models[r.Name] != nil && !r.Kind.HoldsHistory() && !g.builtFrom(r, g.models[r.Name])
	}))
	for _, m := range g.set.Models {
		for _, r := range displaced[g.logic(m, m.Outline())] {
			g.lineages[g.models[r.Name]].LogicMovedTo = m.Name
		}
	}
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
