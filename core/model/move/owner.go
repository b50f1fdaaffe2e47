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

// claim reports whether the target may build a model under its name.
func (d *decider) claim(m *model.Model) bool {
	l, name := d.lineages[m], m.In(d.target)
	owner := d.dbState.OtherOwner(name)
	switch {
	case owner == "":
	case d.TakeOver[m]:
		l.TakenFrom = d.dbState.Records[name].Target
		l.Advisories = append(l.Advisories, diag.Note(OtherTarget, "%s takes %s over from the target %s", d.target.Name, name, owner))
	default:
		l.Blocked = d.refuseOtherTarget(m, name, owner).At(m.Place("schema"))
	}
	return l.Blocked == nil
}

func (d *decider) refuseOtherTarget(m *model.Model, name model.Name, owner string) *diag.Refusal {
	apart := fmt.Sprintf("add schemas = { %s = %q } under [targets.%s]", name.Schema, d.target.Name+"_"+name.Schema, d.target.Name)
	if name.Schema == d.target.Schema {
		apart = fmt.Sprintf("give [targets.%s] a schema of its own, and a schemas mapping for those that headers name", d.target.Name)
	}
	return diag.Refuse(OtherTarget, "%s belongs to the target %s, which built it, and this is %s", name, owner, d.target.Name).
		WithHint("to keep the targets apart, %s; or take it over with --take-over %s", apart, m.Name)
}

// readOtherTargets indexes the history that other targets hold in any schema, by name and by hash.
func (d *decider) readOtherTargets(tx *state.Tx) map[string][]*state.Record {
	if len(d.TakeOver) == 0 {
		return nil
	}
	all, index := state.ReadAllTargets(tx, d.target, d.set.Schemas(d.target)), map[string][]*state.Record{}
	for _, r := range sortedRecords(all, func(r *state.Record) bool { return r.Kind.HoldsHistory() && !all.Owns(r) && !all.MovedOn(r.Name) }) {
		for _, key := range append(recordedLogics(r), r.Name.Name) {
			index[key] = append(index[key], r)
		}
	}
	return index
}

// checkOtherTargets is for a model that would start afresh although --take-over says that another target has built it.
func (g guard) checkOtherTargets(m *model.Model) *diag.Refusal {
	if !g.TakeOver[m] {
		return nil
	}
	keys := append([]string{m.Name}, g.logics[m]...)
	for _, origin := range m.MigrateFrom {
		keys = append(keys, origin.Name)
	}
	var holders []string
	var first model.Name
	for _, key := range keys {
		for _, r := range g.ofOtherTargets[key] {
			holder := fmt.Sprintf("%s of the target %s", r.Name, r.Target)
			if g.models[r.Name] == nil && g.claimed[r.Name] == nil && g.resembles(r, m) && !slices.Contains(holders, holder) {
				holders, first = append(holders, holder), cmp.Or(first, r.Name)
			}
		}
	}
	if holders == nil {
		return nil
	}
	way := "set " + g.migrateFrom(m, first)
	if len(holders) > 1 {
		way = "name the right table in migrate_from"
	}
	return diag.Refuse(HistoryElsewhere, "%s has nothing to take over and would start afresh, though %s seems to hold its history", m.In(g.target), strings.Join(holders, " or ")).
		At(m.Place("materialized")).WithHint("to keep those rows, %s and build with --take-over again, or do without them with --start-fresh %s", way, m.Name)
}
