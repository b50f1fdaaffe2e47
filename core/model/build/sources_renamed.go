package build

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// followSourceRenames traces each query with the names that its sources' columns had at the model's
// last build, so that an edit which only follows their renames is no change of logic.
func (p *Plan) followSourceRenames(sources map[*Step][]source) {
	traces := map[string]map[*model.Model]*pgsql.ModelTrace{}
	for _, step := range p.Steps {
		step.record.SourceRenames = p.sourceRenames(step, sources[step])
		prior := step.lineage.Prior
		if prior == nil || step.record.SourceRenames == nil {
			continue
		}
		former := formerNames(step.record.SourceRenames, prior)
		if len(former) == 0 {
			continue
		}
		key := fmt.Sprint(former)
		if traces[key] == nil {
			traces[key] = map[*model.Model]*pgsql.ModelTrace{}
		}
		step.former = step.model.TraceBefore(former, traces[key])
	}
}

// sourceRenames lists the renamed source columns. It keeps those that earlier builds found, for downstream models that have not been built since.
func (p *Plan) sourceRenames(step *Step, sources []source) (renames []state.SourceRename) {
	add := func(more ...state.SourceRename) {
		for _, r := range more {
			if !slices.ContainsFunc(renames, func(known state.SourceRename) bool {
				return known.Column == r.Column && known.SeenAt.Equal(r.SeenAt) && known.From == r.From
			}) {
				renames = append(renames, r)
			}
		}
	}
	if prior := step.lineage.Prior; prior != nil {
		add(prior.SourceRenames...)
		for _, s := range sources {
			for i, name := range prior.Sources[s.oid] {
				if name != "" && i < len(s.columns) && s.columns[i] != name && s.columns[i] != "" {
					add(state.SourceRename{Column: fmt.Sprint(s.oid, ".", i+1), Table: s.name.Name, From: name, To: s.columns[i], SeenAt: p.targetState.Now})
				}
			}
		}
	}
	for _, upstream := range step.model.Upstream {
		if planned := p.steps[upstream]; planned != nil {
			add(planned.record.SourceRenames...)
		} else if prior := p.lineages[upstream].Prior; prior != nil {
			add(prior.SourceRenames...)
		}
	}
	slices.SortStableFunc(renames, func(a, b state.SourceRename) int { return a.SeenAt.Compare(b.SeenAt) })
	return renames
}

// formerNames gives the names that source columns had when a record's rows were loaded.
func formerNames(renames []state.SourceRename, prior *state.Record) pgsql.FormerNames {
	since := map[string]state.SourceRename{}
	for _, r := range renames {
		if r.SeenAt.After(prior.LoadedAt) {
			r.From = cmp.Or(since[r.Column].From, r.From)
			since[r.Column] = r
		}
	}
	former := pgsql.FormerNames{}
	for _, r := range renames {
		if whole, ok := since[r.Column]; ok {
			former[[2]string{whole.Table, whole.To}], former[[2]string{"", whole.To}] = whole.From, whole.From
		}
	}
	return former
}

// updateLineages gives each column of the last build the lineage that its expression has under the sources' new names.
func (c *columnMatch) updateLineages() {
	if c.step.former == nil {
		return
	}
	current, rowSets := map[string]string{}, map[string][]string{}
	for i, column := range c.queryColumns {
		former, now := c.traced(c.step.former.Columns, i), c.now[column.Name]
		current[former.Lineage], rowSets[fmt.Sprint(former.RowSets)] = now.Lineage, now.RowSets
	}
	for name, before := range c.before {
		// One that still reads the old name is left to followReusedNames.
		if lineage := current[before.Lineage]; lineage != "" && !c.unchanged(name) {
			before.Lineage = lineage
		}
		if same, ok := rowSets[fmt.Sprint(before.RowSets)]; ok {
			before.RowSets = same
		}
		c.before[name] = before
	}
}
