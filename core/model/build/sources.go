package build

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

// source is a relation that a query reads by __source or by a plain name.
type source struct {
	name model.Name
	oid  uint32
	// columns are in the order of their attribute numbers, with "" for a dropped one.
	columns []string
}

// reusedName is a source column's name that went to another column after the first was renamed.
type reusedName struct {
	table         model.Name
	name, renamed string
	// mentioned and followed are whether the model's query, or one upstream, uses the old name and the new one.
	mentioned, followed bool
}

// checkSources compares the relations that each query reads without __ref with what earlier builds recorded of them.
func (p *Plan) checkSources(tx *state.Tx) {
	sources := readTables(tx, p.Steps, func(m *model.Model) [][2]string { return m.Parsed().TableNames(p.target.Map) })
	p.checkTableNames(tx, sources)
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
			step.Blocked = cmp.Or(step.Blocked, p.checkStillFilled(step, s.name, renamedTo[s.name]))
		}
		p.findReusedNames(step, sources[step])
	}
	p.followSourceRenames(sources)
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
	tx.Scan([]any{&written, &s.name.Schema, &s.name.Name, &s.oid, &s.columns}, func() {
		for _, step := range readers[[2]string{written, s.name.Name}] {
			sources[step] = append(sources[step], s)
		}
	}, `SELECT written, nspname, relname, c.oid,
			ARRAY(SELECT CASE WHEN attisdropped THEN '' ELSE attname::text END FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum)
		FROM unnest($1::text[], $2::text[]) wanted (written, name)
		JOIN pg_class c ON relname = wanted.name::name JOIN pg_namespace n ON n.oid = relnamespace
		WHERE CASE written WHEN '' THEN pg_table_is_visible(c.oid) ELSE nspname = written END ORDER BY 2, 3`, schemas, names)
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

// findReusedNames finds the reused column names in a step's sources, and adds those of its upstream models.
func (p *Plan) findReusedNames(step *Step, sources []source) {
	var reused []reusedName
	for _, upstream := range step.model.Upstream {
		if planned := p.steps[upstream]; planned != nil {
			reused = append(reused, planned.reused...)
		}
	}
	if prior := step.lineage.Prior; prior != nil {
		for _, s := range sources {
			for i, name := range prior.Sources[s.oid] {
				if name != "" && i < len(s.columns) && s.columns[i] != name && s.columns[i] != "" && slices.Contains(s.columns, name) {
					reused = append(reused, reusedName{table: s.name, name: name, renamed: s.columns[i]})
				}
			}
		}
	}
	for _, r := range reused {
		query := step.model.Parsed()
		r.mentioned = r.mentioned || query.Mentions(r.name)
		r.followed = r.followed || step.rewritten() && query.Mentions(r.renamed)
		if !slices.Contains(step.reused, r) {
			step.reused = append(step.reused, r)
		}
	}
}

// rewritten reports whether the model's fingerprint has changed since the last build.
func (s *Step) rewritten() bool {
	return s.lineage.Prior == nil || s.lineage.Prior.Fingerprint != s.record.Fingerprint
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
