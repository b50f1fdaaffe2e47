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
	owner := d.targetState.OtherOwner(name)
	switch {
	case owner == "":
	case d.TakeOver[m]:
		l.TakenFrom = d.targetState.Records[name].Target
		l.Advisories = append(l.Advisories, diag.Note(OtherTarget, "%s takes %s over from the target %s", d.target.Name, name, owner))
	default:
		l.Blocked = d.refuseOtherTarget(m, name, owner).At(m.Place("schema"))
	}
	return l.Blocked == nil
}

func (d *decider) refuseOtherTarget(m *model.Model, name model.Name, owner string) *diag.Refusal {
	return diag.Refuse(OtherTarget, "%s belongs to the target %s, which built it, and this is %s", name, owner, d.target.Name).
		WithHint("%s", OtherTargetHint(d.targetState, d.target, m, name))
}

// OtherTargetHint names the ways on for a model whose relation or origin is another target's.
func OtherTargetHint(targetState *state.State, target model.Target, m *model.Model, name model.Name) string {
	if targetState.OfOtherProject(name) {
		return fmt.Sprintf("give the model another name or schema; if that is this project, set name under [project] and build once with --take-over %s", m.Name)
	}
	apart := fmt.Sprintf("add schemas = { %s = %q } under [targets.%s]", name.Schema, target.Name+"_"+name.Schema, target.Name)
	if name.Schema == target.Schema {
		apart = fmt.Sprintf("give [targets.%s] a schema of its own, and a schemas mapping for those that headers name", target.Name)
	}
	return fmt.Sprintf("to keep the targets apart, %s; or take it over with --take-over %s", apart, m.Name)
}

// readOtherTargets indexes the history that other targets hold in any schema, by name and by hash.
func (d *decider) readOtherTargets(tx *state.Tx) map[string][]*state.Record {
	if len(d.TakeOver) == 0 {
		return nil
	}
	all, index := state.ReadAllTargets(tx, d.target, d.set.Schemas(d.target)), map[string][]*state.Record{}
	for _, r := range sortedRecords(all, func(r *state.Record) bool { return r.Kind.HoldsHistory() && !all.Owns(r) && !all.MovedOn(r.Name) }) {
		for _, key := range append(recordedLogicHashes(r), r.Name.Name) {
			index[key] = append(index[key], r)
		}
	}
	return index
}

// checkOtherTargets stops a model that would start afresh under --take-over while another target seems to have its history.
func (g guard) checkOtherTargets(m *model.Model) *diag.Refusal {
	if !g.TakeOver[m] {
		return nil
	}
	keys := append([]string{m.Name}, g.logicHashes[m]...)
	for _, origin := range m.MigrateFrom {
		keys = append(keys, origin.Name)
	}
	var tables []string
	var first model.Name
	for _, key := range keys {
		for _, r := range g.ofOtherTargets[key] {
			table := fmt.Sprintf("%s of the target %s", r.Name, r.Target)
			if g.models[r.Name] == nil && g.claimed[r.Name] == nil && g.resembles(r, m) && !slices.Contains(tables, table) {
				tables, first = append(tables, table), cmp.Or(first, r.Name)
			}
		}
	}
	if tables == nil {
		return nil
	}
	hint := "set " + g.migrateFrom(m, first)
	if len(tables) > 1 {
		hint = "name the right table in migrate_from"
	}
	return diag.Refuse(HistoryElsewhere, "%s has nothing to take over and would start afresh, though %s seems to hold its history", m.In(g.target), strings.Join(tables, " or ")).
		At(m.Place("materialized")).WithHint("to keep those rows, %s and build with --take-over again, or do without them with --start-fresh %s", hint, m.Name)
}
