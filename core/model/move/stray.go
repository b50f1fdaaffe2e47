package move

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// A migrate_from stays in a header after its move, and is copied with the file. These checks stop a build
// in which it names one table while the records point to another.

// checkDeclaredOrigin stops a move from a table that is less likely to hold the model's history than another.
func (g guard) checkDeclaredOrigin(m *model.Model) *diag.Refusal {
	l, name := g.lineages[m], m.In(g.target)
	if l.Decision.Discovery != Manual || g.Resume[m] {
		return nil
	}
	origin := l.Decision.Origin
	rivals := g.builtWithOrigin(origin)
	inUse := l.Prior != nil && g.models[origin] != nil && g.builtFrom(l.Prior, g.models[origin])
	if l.Prior == nil || inUse || !g.hasLogic(l.Prior, m) {
		// An origin that leaves the project in this build is likelier than a table that left before.
		justLeft := l.Prior != nil && !inUse && !l.Prior.Removed && !model.Internal(origin.Name)
		for _, r := range g.withLogicOf(m) {
			if !g.staysWithItsModel(r, m) && !(justLeft && r.Removed) {
				rivals = append(rivals, r)
			}
		}
	}
	for _, r := range rivals {
		ours := g.targetState.InProject(r.Name.Schema) || r.TargetSchema == g.target.Schema
		if ours && r.Name != name && r.Identity != l.Identity {
			return diag.Refuse(HistoryElsewhere, "%s would take its rows from %s, though %s seems to hold its history", name, origin, r.Name).
				At(m.Place("migrate_from")).WithHint("%s; or move %s all the same with --resume %s", g.keepRowsHint(m, r.Name), origin, m.Name)
		}
	}
	return nil
}

// withLogicOf lists the unclaimed tables that were built with a model's logic.
func (g guard) withLogicOf(m *model.Model) (found []*state.Record) {
	for _, hash := range g.logicHashes[m] {
		found = append(found, g.byLogic[g.logic(m, hash)]...)
		for _, r := range g.byHash[hash] {
			if g.hasVersion(r, m) {
				found = append(found, r)
			}
		}
	}
	return found
}

// builtWithOrigin lists the tables whose models have just left the project, and had a migrate_from that names a relation to no effect.
// A new model with the same entry is likely to be one of them, renamed by hand.
func (g guard) builtWithOrigin(origin model.Name) (found []*state.Record) {
	there := g.targetState.Records[origin]
	for _, r := range g.justLeft {
		if r.Waived == origin.String() || slices.Contains(r.Declined, origin.String()) || there != nil && slices.Contains(there.NotOriginOf, r.Name.Name) {
			found = append(found, r)
		}
	}
	return found
}

// checkClaimedHistory stops a model that would start afresh because one with other logic declares the table that discovery would give it.
func (g guard) checkClaimedHistory(m *model.Model) *diag.Refusal {
	for _, hash := range g.logicHashes[m] {
		for _, r := range g.claimedByOtherLogic[g.logic(m, hash)] {
			mover := g.claimed[r.Name]
			return diag.Refuse(HistoryElsewhere, "%s would start afresh, though it has the logic of %s, which %s names in migrate_from", m.In(g.target), r.Name, mover.Name).
				At(mover.Place("migrate_from")).WithHint("if those rows are the history of %s, remove that migrate_from; otherwise build with --start-fresh %[1]s", m.Name)
		}
	}
	return nil
}
