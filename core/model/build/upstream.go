package build

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// checkUpstream refuses a step that reads a model which is not selected, unless the relation under that name is the one that its query means.
func (p *Plan) checkUpstream(step *Step) *diag.Refusal {
	for _, needed := range step.model.Needs {
		if p.steps[needed] != nil {
			continue
		}
		if why := p.whyUnreadable(needed); why != "" {
			return diag.Refuse(UpstreamMissing, "%s reads %s, which %s", step.Model, needed.In(p.target), why).
				At(step.model.Place("materialized")).WithHint("use --select +%s", step.Model)
		}
	}
	return nil
}

// checkHistoryUpstream refuses to write history from the rows of another target's relation, which may have been built from other files or sources,
// or from a table that builds left behind while its model was out of the project, whose rows may be older than those that the step has read since.
func (p *Plan) checkHistoryUpstream(step *Step) *diag.Refusal {
	if !step.Kind.HoldsHistory() {
		return nil
	}
	for _, upstream := range p.unselectedUpstream(step) {
		name := upstream.In(p.target)
		if owner := p.targetState.OtherOwner(name); owner != "" {
			return diag.Refuse(move.OtherTarget, "%s would take its history from %s, which the target %s built, and this is %s", step.Model, name, owner, p.target.Name).
				At(step.model.Place("materialized")).WithHint("use --select +%s, and %s", step.Model, move.OtherTargetHint(p.targetState, p.target, upstream, name))
		}
		if last := p.targetState.RecordOf(name); last != nil && last.Removed {
			return diag.Refuse(UpstreamMissing, "%s would take its history from %s, which is not selected and has not been built since its model left the project", step.Model, name).
				At(step.model.Place("materialized")).WithHint("use --select +%s", step.Model)
		}
	}
	return nil
}

// whyUnreadable is empty for a model with an ordinary edit that is yet to be built: its readers get the rows of its last build.
func (p *Plan) whyUnreadable(m *model.Model) string {
	l := p.lineages[m]
	switch {
	case l.StoredIn != m.In(p.target), l.Fresh, l.Blocked != nil && l.Blocked.Code == move.HistoryMoved:
		return "is not built and not selected"
	case l.Blocked != nil && l.Blocked.Code == move.HistoryElsewhere:
		return "is not selected and may hold another model's rows"
	case l.LogicMovedTo != "":
		return "is not selected and was built with the query that is now that of " + l.LogicMovedTo
	case l.LastBuiltAs.Name != "":
		return fmt.Sprintf("is not selected and was last built as %s", l.LastBuiltAs)
	}
	if name := reassignedColumn(m, l.Prior); name != "" {
		return fmt.Sprintf("is not selected and still has another column under the name %s", name)
	}
	return ""
}

// reassignedColumn finds a column of a model's last build whose name the file now gives to another of those columns,
// or to a new one while its own expression goes to another name.
func reassignedColumn(m *model.Model, last *state.Record) string {
	if last == nil {
		return ""
	}
	built, lineageOf := map[string]bool{}, map[string]string{}
	for _, column := range last.Columns {
		built[column.Lineage], lineageOf[column.Name] = true, column.Lineage
	}
	newlyNamed := map[string]bool{}
	for _, column := range m.Columns().Known {
		if !column.Constant && lineageOf[column.Name] != column.Lineage {
			newlyNamed[column.Lineage] = true
		}
	}
	for _, column := range last.Columns {
		now := m.Columns().Column(column.Name)
		declared := slices.ContainsFunc(m.RenamedColumns, func(r model.Renaming) bool {
			return r.To == column.Name && !slices.Contains(last.Renames, r)
		})
		selected := !m.Columns().Complete() || slices.Contains(m.Columns().Names(), column.Name)
		if selected && now.Lineage != column.Lineage && (declared || newlyNamed[column.Lineage] || built[now.Lineage] && !now.Constant) {
			return column.Name
		}
	}
	return ""
}
