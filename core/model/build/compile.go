package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// placeholders stand in for relations that do not have their future columns yet.
type placeholders struct{ ctes []string }

func (ps *placeholders) add(query string) model.Name {
	name := fmt.Sprint("_sqb_upstream_", len(ps.ctes))
	ps.ctes = append(ps.ctes, fmt.Sprintf("%s AS (%s)", name, query))
	return model.Name{Name: name}
}

func (ps *placeholders) around(query string) string {
	if ps.ctes == nil {
		return query
	}
	return fmt.Sprintf("WITH %s SELECT * FROM (%s) model", strings.Join(ps.ctes, ", "), query)
}

// overUpstream is a model's query over the relations that choose names, which is asked once for each upstream model that is reached.
// To write one in as a CTE, choose calls query, which reaches that model's upstream in turn.
func (p *Plan) overUpstream(m *model.Model, choose func(upstream *model.Model, ps *placeholders, query func() string) model.Name) string {
	var ps placeholders
	names := map[*model.Model]model.Name{}
	var relation func(*model.Model) model.Name
	relation = func(upstream *model.Model) model.Name {
		name, known := names[upstream]
		if !known {
			name = choose(upstream, &ps, func() string { return firstRows(upstream, upstream.Query(p.target, relation)) })
			names[upstream] = name
		}
		return name
	}
	return ps.around(m.Query(p.target, relation))
}

// futureRelation names a relation with the columns that a model will have after the build: its stored relation if
// the columns stay the same or the model is not compiled yet, and otherwise a placeholder, as for a view that becomes a table.
func (p *Plan) futureRelation(m *model.Model, ps *placeholders) model.Name {
	step, stored := p.steps[m], p.lineages[m].StoredIn
	prior := p.lineages[m].Prior
	replacesView := prior != nil && prior.Kind == model.View && m.Kind != model.View
	if step == nil || step.fit == nil || stored.Name != "" && !replacesView && slices.Equal(step.storedColumns, step.fit.finalColumns) {
		return stored
	}
	return ps.add(step.fit.finalColumns.Placeholder())
}

func (p *Plan) futureQuery(m *model.Model) string {
	var ps placeholders
	return ps.around(m.Query(p.target, func(upstream *model.Model) model.Name { return p.futureRelation(upstream, &ps) }))
}

// compile describes every query against its upstream models as they will be after the build. To save round trips it first
// assumes that no upstream columns change, and then compiles again only the queries for which that was wrong.
func (p *Plan) compile(tx *state.Tx) {
	p.readColumns(tx)
	type attempt struct {
		query     string
		described state.Description
	}
	attempts, resolved := map[*Step]attempt{}, map[*Step]bool{}
	describe := func(steps []*Step) {
		queries := make([]string, len(steps))
		for i, step := range steps {
			queries[i] = p.futureQuery(step.model)
		}
		for i, described := range state.Describe(tx, queries...) {
			attempts[steps[i]] = attempt{queries[i], described}
		}
	}
	upstreamHas := func(step *Step, is func(upstream *model.Model, planned *Step) bool) bool {
		return slices.ContainsFunc(step.model.Upstream, func(upstream *model.Model) bool { return is(upstream, p.steps[upstream]) })
	}
	describe(slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool {
		return upstreamHas(step, func(upstream *model.Model, _ *Step) bool { return p.lineages[upstream].StoredIn.Name == "" })
	}))
	for pending := slices.Clone(p.Steps); len(pending) > 0 && tx.OK(); {
		var again []*Step
		for _, step := range pending {
			switch {
			case upstreamHas(step, func(_ *model.Model, planned *Step) bool { return planned != nil && !resolved[planned] }):
				continue
			case upstreamHas(step, func(upstream *model.Model, planned *Step) bool {
				return planned == nil && p.lineages[upstream].StoredIn.Name == ""
			}),
				upstreamHas(step, func(_ *model.Model, planned *Step) bool { return planned != nil && planned.fit == nil }):
				p.leaveUncompiled(step, nil)
			case p.samplesView(step.model):
				p.leaveUncompiled(step, errors.New("TABLESAMPLE cannot be applied to a view"))
			case attempts[step].query != p.futureQuery(step.model):
				again = append(again, step)
				continue
			case p.needsRealUpstream(tx, step, attempts[step].described):
				p.leaveUncompiled(step, nil)
			case attempts[step].described.Err != nil:
				p.leaveUncompiled(step, attempts[step].described.Err)
			case step.Blocked != nil:
				step.selects = attempts[step].described.Columns
				p.leaveUncompiled(step, nil)
			default:
				step.selects = attempts[step].described.Columns
				p.applyFit(step, p.fitTable(step, attempts[step].described))
			}
			resolved[step] = true
		}
		pending = slices.DeleteFunc(pending, func(step *Step) bool { return resolved[step] })
		describe(again)
	}
}

func (p *Plan) readColumns(tx *state.Tx) {
	steps := slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool { return step.lineage.StoredIn.Name == "" })
	relations := make([]model.Name, len(steps))
	for i, step := range steps {
		relations[i] = step.lineage.StoredIn
	}
	for i, columns := range state.ColumnsOf(tx, relations...) {
		steps[i].storedColumns = columns
	}
}

func (p *Plan) applyFit(step *Step, f *tableFit) {
	step.Columns, step.Blocked, step.Failure = f.changes, f.blocked, f.failure
	if step.Problem() == nil {
		step.fit = f
	}
}

// leaveUncompiled plans a step whose columns cannot be known. Its build finds them out.
func (p *Plan) leaveUncompiled(step *Step, err error) {
	p.setVersion(step, nil)
	step.Blocked = cmp.Or(step.Blocked, p.chooseAction(step))
	if err != nil && step.Blocked == nil {
		step.Failure = compileFailure(step.model, err)
	}
	for _, upstream := range step.model.Upstream {
		if planned := p.steps[upstream]; planned != nil && step.lineage.Copies() {
			step.Failure = cmp.Or(step.Failure, p.firstProblem(planned))
		}
	}
}

// firstProblem is why a step is not compiled: its own problem, or one upstream.
func (p *Plan) firstProblem(step *Step) *diag.Refusal {
	for step != nil && step.Problem() == nil {
		upstream := step.model.Upstream
		i := slices.IndexFunc(upstream, func(m *model.Model) bool { return p.steps[m] != nil && p.steps[m].fit == nil })
		if i < 0 {
			return nil
		}
		step = p.steps[upstream[i]]
	}
	return step.Problem()
}

// QueryColumns names the columns that a planned model's query compiled to.
func (p *Plan) QueryColumns(name string) ([]string, error) {
	m, err := p.set.Find(name)
	if err != nil {
		return nil, err
	}
	if step := p.steps[m]; step.selects != nil {
		return step.selects.Names(), nil
	}
	return nil, cmp.Or(p.firstProblem(p.steps[m]), diag.Refuse(QueryFailed, "%s cannot be compiled until its upstream is built", name))
}

// samplesView reports whether a query has TABLESAMPLE on a model that this build makes a view.
func (p *Plan) samplesView(m *model.Model) bool {
	for i, ref := range m.Parsed().Refs {
		if upstream := m.Upstream[i]; ref.Sampled() && upstream.Kind == model.View && p.steps[upstream] != nil {
			return true
		}
	}
	return false
}

func compileFailure(m *model.Model, err error) *diag.Refusal {
	return diag.Refuse(QueryFailed, "%s: %s", m.Name, state.Explain(err)).At(diag.Place{File: m.File()}).
		WithHint("%s", state.Hint(err, "correct the query, or first apply the migration that it needs"))
}
