package build

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// source is a relation that a query reads by __source or by a plain name.
type source struct {
	name model.Name
	oid  uint32
	view bool
	// besideState is set where builds have run in its schema.
	besideState bool
	// columns are in the order of their attribute numbers, with "" for a dropped one.
	columns []string
}

// reusedName is a source column's name that went to another column after the first was renamed.
type reusedName struct {
	table, name, renamed string
	seenAt               time.Time
	// mentioned and followed are whether the model's query, or one upstream, uses the old name and the new one.
	mentioned, followed bool
}

// checkSources compares the relations that each query reads without __ref with what earlier builds recorded of them.
func (p *Plan) checkSources(tx *state.Tx) {
	sources := readTables(tx, p.Steps, func(m *model.Model) [][2]string { return m.Parsed().TableNames(p.target.Map) })
	p.checkTableNames(tx, sources)
	p.sourceViews = map[string]bool{}
	renamedTo := map[model.Name]model.Name{}
	for _, step := range p.Steps {
		if step.renames() {
			renamedTo[step.Move.Origin] = step.Relation
		}
	}
	for _, step := range p.Steps {
		step.record.Sources = map[uint32][]string{}
		for _, s := range sources[step] {
			step.record.Sources[s.oid] = s.columns
			p.sourceViews[fmt.Sprint(s.oid)] = s.view
			step.Blocked = cmp.Or(step.Blocked, p.checkStillFilled(step, s.name, renamedTo[s.name]))
		}
	}
	p.checkOthersStillFilled(tx, sources)
	p.followSourceRenames(sources)
	p.findReusedNames()
}

// readTables looks up the names that tablesOf gives for each step, with or without a schema.
func readTables(tx *state.Tx, steps []*Step, tablesOf func(*model.Model) [][2]string) map[*Step][]source {
	readers := map[[2]string][]*Step{}
	var schemas, names []string
	for _, step := range steps {
		for _, table := range tablesOf(step.model) {
			if readers[table] == nil {
				schemas, names = append(schemas, table[0]), append(names, table[1])
			}
			if n := len(readers[table]); n == 0 || readers[table][n-1] != step {
				readers[table] = append(readers[table], step)
			}
		}
	}
	if names == nil {
		return nil
	}
	sources := map[*Step][]source{}
	var written string
	var s source
	tx.Scan([]any{&written, &s.name.Schema, &s.name.Name, &s.oid, &s.view, &s.besideState, &s.columns}, func() {
		for _, step := range readers[[2]string{written, s.name.Name}] {
			sources[step] = append(sources[step], s)
		}
	}, `SELECT written, nspname, relname, c.oid, relkind = 'v',
			EXISTS (SELECT FROM pg_class state WHERE state.relname = $3 AND state.relnamespace = n.oid),
			ARRAY(SELECT CASE WHEN attisdropped THEN '' ELSE attname::text END FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum)
		FROM unnest($1::text[], $2::text[]) wanted (written, name)
		JOIN pg_class c ON relname = wanted.name::name JOIN pg_namespace n ON n.oid = relnamespace
		WHERE CASE written WHEN '' THEN pg_table_is_visible(c.oid) ELSE nspname = written END ORDER BY 2, 3`, schemas, names, model.FingerprintsTable)
	return sources
}

// checkStillFilled refuses or warns where a source is the old table of a renamed or removed model.
// renamedTo is the new name that this build gives that model, if any.
func (p *Plan) checkStillFilled(step *Step, name, renamedTo model.Name) *diag.Refusal {
	if p.models[name] != nil || model.Internal(name.Name) || !p.targetState.BuiltHere(name) || !p.targetState.Owns(p.targetState.Records[name]) {
		return nil
	}
	if renamedTo.Name == "" && p.targetState.MovedOn(name) {
		renamedTo = p.targetState.MovedTo(name)
	}
	place := diag.Place{File: step.File}
	if renamedTo.Name != "" {
		return diag.Refuse(SourceRenamed, "%s reads %s, which gets no more rows, since its model is %s now", step.Model, name, renamedTo).
			At(place).WithHint("read it as __ref(%q)", renamedTo.Name)
	}
	warning := diag.Warn(move.LeftBehind, "%s reads %s, which no model fills any more", step.Model, name).
		WithHint("if that model has a new name, read it by __ref")
	warning.Place = place
	p.Advisories = append(p.Advisories, warning)
	return nil
}

// checkOthersStillFilled refuses a source that is the old table of a model which another project or target has renamed.
func (p *Plan) checkOthersStillFilled(tx *state.Tx, sources map[*Step][]source) {
	var all *state.State
	for _, step := range p.Steps {
		for _, s := range sources[step] {
			if !s.besideState || model.Internal(s.name.Name) || p.targetState.InProject(s.name.Schema) && p.targetState.OtherOwner(s.name) == "" {
				continue
			}
			if all == nil {
				all = state.ReadAllTargets(tx, p.target, p.set.Schemas(p.target))
			}
			if owner := all.OtherOwner(s.name); owner != "" && all.BuiltHere(s.name) && all.MovedOn(s.name) {
				refusal := diag.Refuse(SourceRenamed, "%s reads %s, which gets no more rows, since the target %s has renamed its model", step.Model, s.name, owner)
				step.Blocked = cmp.Or(step.Blocked, refusal.At(diag.Place{File: step.File}).WithHint("read %s instead", all.MovedTo(s.name)))
			}
		}
	}
}

// findReusedNames gives each step the column names that were reused since its last build, in its sources and in those of its upstream models.
// An upstream model may have met them in an earlier build, in which the step failed or was not selected.
func (p *Plan) findReusedNames() {
	found, unmet := map[*model.Model][]reusedName{}, map[*model.Model]reusedName{}
	for _, m := range p.set.Models {
		step, prior := p.steps[m], p.lineages[m].Prior
		record := prior
		if step != nil {
			record = &step.record
		}
		reused := reusedInSources(record)
		for _, upstream := range m.Upstream {
			reused = append(reused, found[upstream]...)
		}
		for _, r := range reused {
			builtSince := prior != nil && !r.seenAt.After(prior.LoadedAt)
			edited := prior == nil || prior.Fingerprint != m.Fingerprint()
			mayFollow := step != nil && edited || builtSince && !edited
			r.mentioned = r.mentioned || m.Parsed().Mentions(r.name)
			r.followed = r.followed || mayFollow && m.Parsed().Mentions(r.renamed)
			if step == nil && !builtSince && prior != nil {
				unmet[m] = r
			}
			if step == nil && !builtSince || slices.Contains(found[m], r) {
				continue
			}
			found[m] = append(found[m], r)
			if !builtSince {
				step.reused = append(step.reused, r)
			}
		}
	}
	if len(unmet) > 0 {
		for _, step := range p.Steps {
			step.Blocked = cmp.Or(step.Blocked, p.refuseUnmetReuse(step, unmet))
		}
	}
}

// refuseUnmetReuse stops a step that reads an unselected model which has not been built since a name was reused upstream of it.
// The step would count as built since then, and so would not notice when that model passes on the other column.
func (p *Plan) refuseUnmetReuse(step *Step, unmet map[*model.Model]reusedName) *diag.Refusal {
	for _, upstream := range p.unselectedUpstream(step) {
		if r, ok := unmet[upstream]; ok {
			return diag.Refuse(UpstreamMissing, "%s reads %s, which is not selected and has not been built since the name %s of %s went to another column", step.Model, upstream.In(p.target), r.name, r.table).
				At(step.model.Place("materialized")).WithHint("use --select +%s", step.Model)
		}
	}
	return nil
}

// reusedInSources lists the renames in a record's own sources whose old name another column has.
func reusedInSources(record *state.Record) (reused []reusedName) {
	if record == nil {
		return nil
	}
	for _, r := range record.SourceRenames {
		for oid, columns := range record.Sources {
			for i, name := range columns {
				if name != "" && name != r.From && r.Column == fmt.Sprint(oid, ".", i+1) && slices.Contains(columns, r.From) {
					reused = append(reused, reusedName{table: r.Table, name: r.From, renamed: name, seenAt: r.SeenAt})
				}
			}
		}
	}
	return reused
}

// followReusedNames gives a column the new name of its source column, where the query selects that too.
func (c *columnMatch) followReusedNames() {
	for _, r := range c.step.reused {
		for _, from := range c.step.storedColumns.Names() {
			before := c.before[from]
			if before.Repeats != r.name || !c.unchanged(from) || c.renamed[from] != "" {
				continue
			}
			for _, to := range c.queryColumns.Names() {
				now := c.now[to]
				same := now.Source != "" && now.Source == before.Source || c.renamedUpstream(from, to)
				if same && now.Repeats == r.renamed && to != from && !c.inheritsValues(to) {
					c.renamed[from], c.discovery[from] = to, move.Automatic
					break
				}
			}
		}
	}
}

// refuseReusedName stops a build that would add another source column's values to a stored column.
func (c *columnMatch) refuseReusedName() *diag.Refusal {
	for _, r := range c.step.reused {
		var passedOn, computed bool
		for _, name := range c.queryColumns.Names() {
			keepsValues := c.unchanged(name) && c.renamed[name] == "" && !c.inheritsValues(name)
			now := c.now[name]
			passedOn = passedOn || keepsValues && now.Repeats == r.name && (now.Source == "" || now.Source != c.before[name].Source)
			computed = computed || keepsValues && now.Source == ""
		}
		if passedOn || computed && r.mentioned && !r.followed {
			return diag.Refuse(ColumnUnclear, "%s of %s was renamed to %s, and another column has its name, so %s would mix the values of the two", r.name, r.table, r.renamed, c.step.Model).
				At(diag.Place{File: c.step.File}).
				WithHint("to go on with the first, select %s in place of %s; if the new %[2]s continues it, build with --resume %s", r.renamed, r.name, c.step.Model)
		}
	}
	return nil
}
