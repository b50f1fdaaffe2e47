package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// Removed lists, in order, the relations that builds of the target made in the project's schemas and that no model names now.
func Removed(set *model.Set, target model.Target, targetState *state.State) []*state.Record {
	current := set.Relations(target)
	return sortedRecords(targetState, func(r *state.Record) bool {
		return targetState.Owns(r) && targetState.InProject(r.Name.Schema) && !current[r.Name] && targetState.BuiltHere(r.Name)
	})
}

// sortedRecords lists the wanted records in name order, without those of archives.
func sortedRecords(targetState *state.State, wanted func(*state.Record) bool) (records []*state.Record) {
	for name, record := range targetState.Records {
		if !model.Internal(name.Name) && wanted(record) {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *state.Record) int {
		return cmp.Or(cmp.Compare(a.Name.Schema, b.Name.Schema), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	return records
}

const logicHashCount = 3

// logicHashesOf gives the hashes that identify a record as a model's, the strictest first: its fingerprint, the same
// without column names, and its fingerprint under append, which was once the default strategy with a unique_key.
func logicHashesOf(m *model.Model) []string {
	logicHashes := [logicHashCount]string{m.Fingerprint(), m.Outline()}
	if m.Kind == model.Incremental && m.UniqueKey != nil {
		logicHashes[2] = "unstated " + m.FingerprintAs(model.Append, nil)
	}
	return logicHashes[:]
}

func recordedLogicHashes(r *state.Record) []string {
	if r.Outline == "" {
		return []string{r.Fingerprint, "unstated " + r.Fingerprint}
	}
	return []string{r.Fingerprint, r.Outline}
}

// logic is the key of discovery: a hash of a model's query and header, and the identities of its upstream models.
type logic struct{ hash, upstream string }

func (d *decider) logic(m *model.Model, hash string) logic {
	return logic{hash, strings.Join(UpstreamIdentities(m, d.lineages), ",")}
}

func indexByLogic(records []*state.Record) map[logic][]*state.Record {
	index := map[logic][]*state.Record{}
	for _, r := range records {
		for _, hash := range recordedLogicHashes(r) {
			key := logic{hash, strings.Join(r.Upstream, ",")}
			index[key] = append(index[key], r)
		}
	}
	return index
}

// discover matches models that have no rows of their own yet with removed ones. It goes a depth at
// a time, so that a renamed upstream has its old identity before its readers are compared.
func (d *decider) discover() {
	claimed := d.claimedOrigins()
	names := d.set.Names()
	removed := sortedRecords(d.targetState, func(r *state.Record) bool {
		// Another target's relation may be that of a model which this one builds elsewhere.
		if _, alive := slices.BinarySearch(names, r.Name.Name); alive && !d.targetState.Owns(r) {
			return false
		}
		inReach := d.targetState.InProject(r.Name.Schema) || d.mayChangeSchema(r)
		return d.models[r.Name] == nil && inReach && d.targetState.BuiltHere(r.Name) && claimed[r.Name] == nil && !d.targetState.MovedOn(r.Name)
	})
	searches := d.searches(removed)
	var unmatched []*model.Model
	for rest := d.set.Models; len(rest) > 0 && len(removed) > 0; {
		var newModels []*model.Model
		for depth := rest[0].Depth; len(rest) > 0 && rest[0].Depth == depth; rest = rest[1:] {
			m, l := rest[0], d.lineages[rest[0]]
			name := m.In(d.target)
			if l.Decision == nil && l.Blocked == nil && !l.Fresh && (!d.targetState.Exists(name) || d.superseded(name) && d.targetState.BuiltHere(name)) {
				newModels = append(newModels, m)
			}
		}
		for _, candidates := range searches {
			newModels = d.match(newModels, candidates, claimed)
		}
		unmatched = append(unmatched, newModels...)
	}
	for _, l := range d.lineages {
		d.identities[l.Identity] = true
	}
	d.markUnmatchedAmbiguous(unmatched, slices.DeleteFunc(removed, func(r *state.Record) bool { return claimed[r.Name] != nil || !d.targetState.Owns(r) }))
}

// mayChangeSchema reports whether a record's model is followed to another schema with no migrate_from, as a view or a table is.
// After a change of the target's own schema, the old one may still be in use.
func (d *decider) mayChangeSchema(r *state.Record) bool {
	return !r.Kind.HoldsHistory() && d.targetState.Owns(r) && r.TargetSchema == d.target.Schema
}

// search lists the removed models that a new one may be.
type search func(*model.Model) []*state.Record

// searches are the ways to recognize a removed model, the surest first.
func (d *decider) searches(removed []*state.Record) []search {
	byLogic, byName := indexByLogic(removed), map[string][]*state.Record{}
	for _, r := range removed {
		byName[r.Name.Name] = append(byName[r.Name.Name], r)
	}
	sameSchema := func(m *model.Model, r *state.Record) bool { return r.Name.Schema == m.In(d.target).Schema }
	anySchema := func(m *model.Model, r *state.Record) bool { return !m.Kind.HoldsHistory() && d.mayChangeSchema(r) }
	sameName := func(m *model.Model, r *state.Record) bool { return anySchema(m, r) && r.Name.Name == m.Name }
	var all []search
	for _, fits := range []func(*model.Model, *state.Record) bool{sameName, sameSchema, anySchema} {
		for i := range logicHashCount {
			all = append(all, func(m *model.Model) []*state.Record {
				return slices.DeleteFunc(slices.Clone(byLogic[d.logic(m, d.logicHashes[m][i])]), func(r *state.Record) bool { return !fits(m, r) })
			})
		}
	}
	return append(all, func(m *model.Model) []*state.Record {
		return slices.DeleteFunc(slices.Clone(byName[m.Name]), func(r *state.Record) bool { return !anySchema(m, r) })
	})
}

// markUnmatchedAmbiguous warns of new models that have a removed model's query but read other upstream models.
func (d *decider) markUnmatchedAmbiguous(unmatched []*model.Model, removed []*state.Record) {
	alike, newModels := map[string][]*state.Record{}, map[string]int{}
	for _, r := range removed {
		alike[r.Fingerprint], alike[r.Outline] = append(alike[r.Fingerprint], r), append(alike[r.Outline], r)
	}
	for _, m := range unmatched {
		newModels[m.Outline()]++
	}
	for _, m := range unmatched {
		found := alike[m.Fingerprint()]
		if found == nil {
			found = alike[m.Outline()]
		}
		upstream := UpstreamIdentities(m, d.lineages)
		switch {
		case !m.Kind.HoldsHistory() || found == nil || d.targetState.Records[m.In(d.target)] != nil:
		// guardHistory stops these two cases: the match is in another schema, or it is the only match and its upstream may have been renamed.
		case slices.ContainsFunc(found, func(r *state.Record) bool { return slices.Equal(r.Upstream, upstream) }):
		case len(found) == 1 && newModels[m.Outline()] == 1 && (d.upstreamHasLeft(found[0]) || d.hasVersion(found[0], m)):
		default:
			names := make([]model.Name, len(found))
			for i, r := range found {
				names[i] = r.Name
			}
			d.markAmbiguous(m, names, "the query is the same, but the upstream models say otherwise")
		}
	}
}

// claimedOrigins maps the origin of each pending move to the model that takes its rows.
func (d *decider) claimedOrigins() map[model.Name]*model.Model {
	claimed := map[model.Name]*model.Model{}
	for m, l := range d.lineages {
		if l.Decision != nil && l.Decision.Verdict != Done && l.Decision.Verdict != OriginMissing {
			claimed[l.Decision.Origin] = m
		}
	}
	return claimed
}

// match pairs new models with removed ones, and returns the models that have no match.
func (d *decider) match(newModels []*model.Model, candidates search, claimed map[model.Name]*model.Model) (rest []*model.Model) {
	found, matches := map[*model.Model][]model.Name{}, map[model.Name]int{}
	for _, m := range newModels {
		name := m.In(d.target)
		own := d.targetState.Records[name]
		for _, r := range candidates(m) {
			// A model whose own table is gone must not take the table of another model with the same logic.
			anotherModels := own != nil && own.Kind.HoldsHistory() && own.Identity != r.Identity && !d.targetState.MovedOn(name)
			if claimed[r.Name] == nil && !anotherModels {
				found[m] = append(found[m], r.Name)
				matches[r.Name]++
			}
		}
	}
	for _, m := range newModels {
		names := found[m]
		switch {
		case len(names) == 0:
			rest = append(rest, m)
		case len(names) == 1 && matches[names[0]] == 1:
			claimed[names[0]] = m
			d.matched(m, names[0])
		default:
			d.markAmbiguous(m, names, fmt.Sprintf("%d new and %d removed models have the same logic", matches[names[0]], len(names)))
		}
	}
	return rest
}

// UpstreamIdentities is the identity behind each of a model's references.
func UpstreamIdentities(m *model.Model, lineages map[*model.Model]*Lineage) []string {
	identities := make([]string, len(m.Upstream))
	for i, upstream := range m.Upstream {
		identities[i] = lineages[upstream].Identity
	}
	return identities
}

func (d *decider) matched(m *model.Model, origin model.Name) {
	decision := Decision{Verdict: Migrate, Origin: origin, Discovery: Automatic,
		Reason: fmt.Sprintf("%s left the project and has the same logic", origin)}
	if origin.Name == m.Name {
		decision.Reason = "the model has changed its schema"
	}
	switch {
	case !m.Kind.HoldsHistory():
		decision.Verdict, decision.How = Renamed, "rebuild under the new name, keep its identity"
	case d.targetState.Exists(m.In(d.target)):
		decision.Verdict = SupersededReplace
	}
	d.decide(m, decision)
}

func (d *decider) markAmbiguous(m *model.Model, candidates []model.Name, why string) {
	const shown = 5
	var names []string
	for _, candidate := range candidates[:min(shown, len(candidates))] {
		names = append(names, candidate.String())
	}
	if len(candidates) > shown {
		names = append(names, "others")
	}
	warning := diag.Warn(Ambiguous, "%s may be %s renamed (%s), so it takes nothing over and is built from scratch",
		m.In(d.target), strings.Join(names, " or "), why)
	if m.Kind.HoldsHistory() {
		warning = warning.WithHint("to choose, declare migrate_from before building")
	}
	warning.Place = m.Place("materialized")
	l := d.lineages[m]
	l.Advisories, l.candidates = append(l.Advisories, warning), candidates
}
