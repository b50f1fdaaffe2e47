package build

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// earlier is the temporary table with the window's rows as the previous build's query gives them now.
const earlier = "pg_temp._sqb_earlier"

// inlineUpstream is a model's query with upstream models written into it as CTEs. inline is asked once for each that is reached.
func (p *Plan) inlineUpstream(m *model.Model, inline func(upstream *model.Model) bool) string {
	return p.overUpstream(m, func(upstream *model.Model, ps *placeholders, query func() string) model.Name {
		if !inline(upstream) {
			return upstream.In(p.target)
		}
		inlined := query()
		name := model.Name{Name: fmt.Sprint("_sqb_upstream_", len(ps.ctes))}
		ps.ctes = append(ps.ctes, fmt.Sprintf("%s AS NOT MATERIALIZED (%s)", name.Name, inlined))
		return name
	})
}

// standalone is a model's query with the upstream views and tables inlined, so that no later edit of those changes it.
func (p *Plan) standalone(step *Step, renames bool) state.Query {
	m, outdated := step.model, false
	var reads []string
	query := p.inlineUpstream(m, func(upstream *model.Model) bool {
		if upstream.Kind.HoldsHistory() {
			reads = append(reads, upstream.In(p.target).String()+" "+p.version(upstream))
			return false
		}
		outdated = outdated || p.hasUnbuiltEdit(upstream)
		return true
	})
	switch {
	case !outdated:
		return state.Query{SQL: query, Reads: reads, Volatile: m.Volatile}
	case step.lineage.Prior != nil && !step.changed() && !renames: // an upstream file has an edit that is not built yet
		return step.lineage.Prior.Query
	}
	return state.Query{}
}

// loadEarlier runs the last build's query, and returns the table's columns that it fills, or nil
// where it no longer runs or its values cannot be compared with the stored ones.
func (b *builder) loadEarlier(w window) (columns []string) {
	prior, f := b.step.lineage.Prior, b.step.fit
	if !b.step.changed() || prior.Query.SQL == "" || prior.TimeZone != b.plan.TimeZone || f.cursorWas != "" || f.refills != nil || b.step.reused != nil {
		return nil
	}
	for _, read := range prior.Query.Reads {
		if !slices.Contains(b.record.Query.Reads, read) { // its rows may have been written again
			return nil
		}
	}
	selected := slices.DeleteFunc(slices.Clone(prior.Columns), func(c state.RecordedColumn) bool { return c.Gone })
	if !slices.EqualFunc(selected, state.Describe(b.tx, prior.Query.SQL)[0].Columns, func(was state.RecordedColumn, is state.Column) bool {
		return was.Name == is.Name && was.Type == is.SQL
	}) {
		return nil
	}
	var values []string
	for _, c := range selected {
		name := f.newNames([]string{c.Name})[0]
		stored, kept := f.finalColumns.Stored().Find(name)
		if kept && (name == b.Cursor || !slices.Contains(prior.Query.Volatile, c.Name)) {
			columns = append(columns, name)
			values = append(values, state.List("", []string{c.Name})+"::"+stored.SQL)
		}
		if name == b.Cursor && !slices.ContainsFunc(b.record.Columns, func(now state.RecordedColumn) bool { return now.Name == name && now.Lineage == c.Lineage }) {
			return nil
		}
	}
	if !slices.Contains(columns, b.Cursor) {
		return nil
	}
	// The edit may have been made because the old query fails on a new row.
	failure := b.tx.Try(func() {
		b.tx.Exec("CREATE TEMP TABLE %s ON COMMIT DROP AS SELECT * FROM (SELECT %s FROM (%s) model) model (%s) WHERE %s AND NOT (%s)",
			earlier, strings.Join(values, ", "), prior.Query.SQL, state.List("", columns), w.contains(""), w.after(w.greatest))
	}, state.BadValue, state.DoesNotCompile, state.SeveralRows, state.Raised)
	if failure != nil {
		return nil
	}
	return columns
}
