package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// Effect is what a build does to a view that it does not build.
type Effect string

// The effects.
const (
	Follows Effect = "follows"
	// Stays is a view that goes on reading the old relation, which no build fills.
	Stays  Effect = "stays"
	Blocks Effect = "blocks"
)

// AffectedView is a view or a materialized view on a model that is renamed, or whose columns change.
type AffectedView struct {
	View   model.Name         `json:"view"`
	Kind   state.RelationKind `json:"kind"`
	Effect Effect             `json:"effect"`
	Reason string             `json:"reason"`
}

func (v AffectedView) String() string {
	if v.Kind == state.MaterializedView {
		return fmt.Sprintf("%s (materialized): %s", v.View, v.Reason)
	}
	return fmt.Sprintf("%s: %s", v.View, v.Reason)
}

// viewsFollow reports whether the views on a step's origin are pointed at its new relation. They stay where
// the origin may still be in use: a table that no build made, one that another model continues to fill,
// or one in the header's schema, which this target now maps and so leaves to another.
func (p *Plan) viewsFollow(step *Step) bool {
	origin := step.Move.Origin
	record, m := p.targetState.RecordOf(origin), p.models[origin]
	stillFilled := record != nil && m != nil && (p.overrides.Resume[m] || !m.Kind.HoldsHistory() && m.Fingerprint() == record.Fingerprint)
	nowMapped := origin.Schema == step.model.Schema && origin.Schema != step.Relation.Schema
	return record != nil && p.targetState.Owns(record) && !stillFilled && !nowMapped
}

// outsideView is a view that this build does not build, on a step's relation or on its origin.
type outsideView struct {
	move.Reader
	step     *Step
	onOrigin bool
	// swapped is whether the relation that it reads is replaced. incompatible says why it cannot read the new one.
	swapped      bool
	incompatible string
}

// findAffectedViews fills in each step's Views and LeftBehind, and warns of the views on models that have left the project.
func (p *Plan) findAffectedViews(tx *state.Tx) {
	var relations []model.Name
	var steps []*Step
	origins := map[model.Name]bool{}
	for _, step := range p.Steps {
		if step.renames() {
			origins[step.Move.Origin] = true
		}
	}
	for _, step := range p.Steps {
		if step.fit == nil {
			continue
		}
		if step.renames() {
			relations, steps = append(relations, step.Move.Origin), append(steps, step)
		}
		if p.targetState.Exists(step.Relation) && !origins[step.Relation] && (len(step.Columns) > 0 || step.lineage.LogicMovedTo != "" || step.lineage.Fresh || p.swaps(step, nil)) {
			relations, steps = append(relations, step.Relation), append(steps, step)
		}
	}
	for _, r := range move.Removed(p.set, p.target, p.targetState) {
		if !origins[r.Name] {
			relations, steps = append(relations, r.Name), append(steps, nil)
		}
	}
	var outside []*outsideView
	staying := move.Staying(tx, p.viewMayStay, relations...)
	for i, readers := range move.Readers(tx, relations...) {
		if step := steps[i]; step != nil && (relations[i] != step.Relation || p.swaps(step, readers)) {
			step.LeftBehind = append(step.LeftBehind, staying[i]...)
		}
		for _, reader := range readers {
			step := steps[i]
			switch {
			case p.viewMayStay(reader.Name):
			case step == nil:
				p.Advisories = append(p.Advisories, diag.Warn(move.LeftBehind, "%s %s reads %s, which no model fills any more", reader.Kind, reader.Name, relations[i]).
					WithHint("point it at another relation, or drop it; until then the janitor keeps %s", relations[i]))
			default:
				onOrigin := relations[i] != step.Relation
				outside = append(outside, &outsideView{Reader: reader, step: step, onOrigin: onOrigin, swapped: onOrigin || p.swaps(step, readers)})
			}
		}
	}
	findIncompatibleViews(tx, outside)
	for _, r := range outside {
		p.classifyView(r)
	}
}

// swaps reports whether a step puts another relation in the place of the one that these views read.
func (p *Plan) swaps(step *Step, readers []move.Reader) bool {
	f, old := step.fit, p.targetState.Relations[step.Relation]
	have := step.storedColumns.Renamed(f.renamed)
	switch {
	case step.renames() || step.action == Rebuild || (old.Kind == state.View) != (step.Kind == model.View):
		return true
	case step.keepsRows():
		altered := f.oldNames(f.columnsChanged(state.Dropped, state.Retyped))
		return slices.ContainsFunc(readers, func(r move.Reader) bool { return len(without(altered, r.Columns)) < len(altered) })
	case step.Kind == model.View:
		return len(have) > len(f.finalColumns) || !slices.Equal(have, f.finalColumns[:len(have)])
	}
	return old.Unlogged != step.model.Unlogged || !slices.Equal(have, f.finalColumns)
}

// findIncompatibleViews compiles each view that is to be pointed at another relation against that relation's columns.
func findIncompatibleViews(tx *state.Tx, outside []*outsideView) {
	outside = slices.DeleteFunc(slices.Clone(outside), func(r *outsideView) bool { return !r.swapped || r.Kind != state.View })
	var queries []string
	var views []model.Name
	var compiled []*outsideView
	for _, r := range outside {
		f := r.step.fit
		columns := f.columnsByOldNames()
		if missing := without(r.Columns, columns.Names()); len(missing) > 0 {
			r.incompatible = "it reads " + strings.Join(missing, ", ") + ", which is dropped"
			continue
		}
		if retyped := f.oldNames(f.columnsChanged(state.Retyped)); len(without(r.Columns, retyped)) == len(r.Columns) {
			continue
		}
		var ps placeholders
		if query, err := r.QueryOn(ps.add(columns.Placeholder()).Name); err == nil {
			queries, views, compiled = append(queries, ps.around(strings.TrimSuffix(query, ";"))), append(views, r.Name), append(compiled, r)
		}
	}
	if queries == nil {
		return
	}
	have := state.ColumnsOf(tx, views...)
	for i, described := range state.Describe(tx, queries...) {
		if described.Err != nil {
			compiled[i].incompatible = state.Explain(described.Err)
		} else if changes := state.Replacing(have[i], described.Columns); changes != nil {
			compiled[i].incompatible = fmt.Sprintf("its column %s would go from %s to %s", changes[0].Column, changes[0].From, changes[0].Type)
		}
	}
}

// classifyView adds the build's effect on a view to its step, and fails the step if the view blocks it.
func (p *Plan) classifyView(r *outsideView) {
	step := r.step
	view := AffectedView{View: r.Name, Kind: r.Kind, Effect: Follows}
	if r.swapped && r.Kind == state.View && !r.Replaceable {
		r.incompatible = "only another role may change it"
	}
	changed := step.fit.oldNames(step.fit.columnsChanged(state.Renamed, state.Retyped, state.Kept, state.Refilled))
	used := slices.DeleteFunc(changed, func(name string) bool { return !slices.Contains(r.Columns, name) })
	switch {
	case r.onOrigin && (r.Kind != state.View || !r.Replaceable || !p.viewsFollow(step) || r.incompatible != "" && !step.lineage.Copies()):
		view.Effect, view.Reason = Stays, "it goes on reading "+step.Move.Origin.String()
		if r.incompatible != "" {
			view.Reason += ", since " + r.incompatible
		}
		// A new model under the origin's name would leave the view on an archive.
		if next := p.steps[p.models[step.Move.Origin]]; next != nil && next.lineage.Fresh && r.Kind == state.View && !r.Replaceable {
			next.Failure = cmp.Or(next.Failure, move.RefuseViewInTheWay(r.Name, next.Relation, r.incompatible).At(diag.Place{File: next.File}))
		}
	case r.swapped && r.Kind != state.View:
		view.Effect, view.Reason = Stays, "it goes on reading the old table, which is archived"
	case r.incompatible != "":
		view.Effect, view.Reason = Blocks, r.incompatible
		step.Failure = cmp.Or(step.Failure, move.RefuseViewInTheWay(r.Name, step.Relation, r.incompatible).At(diag.Place{File: step.File}))
	case r.onOrigin:
		view.Reason = "it is pointed at " + step.Relation.String()
	case step.lineage.LogicMovedTo != "":
		view.Effect, view.Reason = Stays, "it goes on reading this name, though its old query is now that of "+step.lineage.LogicMovedTo
	case len(used) > 0:
		view.Reason = "it reads " + strings.Join(used, ", ") + ", and keeps its own column names"
	case step.renames() || step.action == Rebuild || step.lineage.Fresh:
		view.Reason = "it reads the new table"
	default:
		return
	}
	step.Views = append(step.Views, view)
}
