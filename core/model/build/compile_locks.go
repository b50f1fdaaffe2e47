package build

import (
	"cmp"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// checkLocks fails a step that has FOR UPDATE or the like on a view whose rows cannot be locked, as where it groups them.
// The step's own query does not show that, since it is compiled against a placeholder or the view as it was.
func (p *Plan) checkLocks(tx *state.Tx) {
	var steps []*Step
	var queries []string
	var lock func(reader *Step, view *model.Model)
	lock = func(reader *Step, view *model.Model) {
		if planned := p.steps[view]; view.Kind != model.View || planned == nil || planned.fit == nil {
			return
		}
		var ps placeholders
		query := view.Query(p.target, func(upstream *model.Model) model.Name {
			if planned := p.steps[upstream]; planned != nil && planned.fit != nil {
				return ps.add(planned.fit.finalColumns.Placeholder())
			}
			return p.futureRelation(upstream, &ps)
		})
		steps, queries = append(steps, reader), append(queries, "SELECT FROM ("+ps.around(query)+") locked FOR UPDATE")
		for i, ref := range view.Parsed().Refs {
			if ref.InFrom {
				lock(reader, view.Upstream[i])
			}
		}
	}
	for _, step := range p.Steps {
		for i, ref := range step.model.Parsed().Refs {
			if ref.Locked && step.fit != nil {
				lock(step, step.model.Upstream[i])
			}
		}
	}
	for i, err := range state.Runnable(tx, queries...) {
		if state.Is(err, state.NotSupported) {
			steps[i].Failure = cmp.Or(steps[i].Failure, compileFailure(steps[i].model, err))
		}
	}
}
