package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/model"
)

// removed lists, in order, the relations that builds of the target made and that no model names now.
func removed(set *model.Set, target model.Target, state *built.State) []*built.Record {
	current := set.Relations(target)
	var records []*built.Record
	for name, record := range state.Records {
		// Any other schema may be another target's own, where that one's models are alive.
		ours := name.Schema == target.Schema || record.Target == target.Name
		if ours && !current[name] && state.BuiltHere(name) {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *built.Record) int { return cmp.Compare(a.Name.String(), b.Name.String()) })
	return records
}

// logic is equal for two models exactly when one can be taken for the other, renamed.
type logic struct{ schema, fingerprint, upstream string }

// discover matches models that have no rows of their own yet with removed ones. It goes a depth at
// a time, so that a renamed upstream has its old identity before its readers are compared.
func (d *decider) discover() {
	claimed := map[model.Name]bool{}
	for _, l := range d.lineages {
		if l.Decision != nil {
			claimed[l.Decision.Origin] = claimed[l.Decision.Origin] || l.Decision.Verdict != Done
		}
	}
	origins, alike := map[logic][]model.Name{}, map[string][]model.Name{}
	for _, r := range removed(d.set, d.target, d.state) {
		if !claimed[r.Name] && !d.state.MovedOn(r.Name) {
			key := logic{r.Name.Schema, r.Fingerprint, strings.Join(r.Upstream, ",")}
			origins[key], alike[r.Fingerprint] = append(origins[key], r.Name), append(alike[r.Fingerprint], r.Name)
		}
	}
	var unmatched []*model.Model
	for rest := d.set.Models; len(rest) > 0 && len(origins) > 0; {
		seekers := map[logic][]*model.Model{}
		for depth := rest[0].Depth; len(rest) > 0 && rest[0].Depth == depth; rest = rest[1:] {
			m := rest[0]
			if name := m.In(d.target); !d.state.Exists(name) || d.superseded(name) && d.state.BuiltHere(name) {
				key := logic{name.Schema, m.Fingerprint(), strings.Join(UpstreamIdentities(m, d.lineages), ",")}
				if l := d.lineages[m]; l.Decision == nil {
					seekers[key] = append(seekers[key], m)
				} else if !l.Copies() {
					unmatched = append(unmatched, m)
				}
			}
		}
		for key, models := range seekers {
			switch found := origins[key]; {
			case len(found) == 0:
				unmatched = append(unmatched, models...)
			case len(found) == 1 && len(models) == 1:
				claimed[found[0]] = true
				d.matched(models[0], found[0])
			default:
				for _, m := range models {
					d.doubt(m, found, fmt.Sprintf("%d new and %d removed models have the same logic", len(models), len(found)))
				}
			}
		}
	}
	for _, m := range unmatched {
		found := slices.DeleteFunc(slices.Clone(alike[m.Fingerprint()]), func(name model.Name) bool { return claimed[name] })
		if m.Kind.HoldsHistory() && len(found) > 0 {
			d.doubt(m, found, "the query is the same, but the schema, the upstream models or migrate_from say otherwise")
		}
	}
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
	switch {
	case !m.Kind.HoldsHistory():
		decision.Verdict, decision.How = Renamed, "rebuild under the new name, keep its identity"
	case d.state.Exists(m.In(d.target)):
		decision.Verdict = SupersededReplace
	}
	d.decide(m, decision)
}

func (d *decider) doubt(m *model.Model, candidates []model.Name, why string) {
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
