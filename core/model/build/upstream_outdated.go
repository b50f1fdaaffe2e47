package build

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// unselectedUpstream lists the models that a step reads, however indirectly, and that this build leaves as they are.
func (p *Plan) unselectedUpstream(step *Step) []*model.Model {
	if len(p.Steps) == len(p.set.Models) {
		return nil
	}
	return slices.DeleteFunc(withAllUpstream(step.model), func(m *model.Model) bool { return p.steps[m] != nil })
}

// columnsAsBuilt traces a model's columns through the relations that this build will read, whatever their files say now.
func (p *Plan) columnsAsBuilt(m *model.Model) pgsql.ModelColumns {
	if columns, known := p.asBuilt[m]; known {
		return columns
	}
	columns := m.ColumnsOver(p.columnsAsBuilt)
	if last := p.lineages[m].Prior; p.steps[m] == nil && last != nil && !p.isUneditedView(m, last) {
		for _, column := range last.Columns {
			if !column.Gone {
				columns = columns.WithLineage(column.Name, column.LineageAsBuilt())
			}
		}
	}
	p.asBuilt[m] = columns
	return columns
}

// isUneditedView reports whether a model passes on whatever its upstream holds now, by the query in its file.
func (p *Plan) isUneditedView(m *model.Model, last *state.Record) bool {
	return last.Kind == model.View && last.Fingerprint == m.Fingerprint() && slices.Equal(last.Upstream, move.UpstreamIdentities(m, p.lineages))
}

// traceUnbuiltEdits notes the columns whose values will not be those of the files, since an edit upstream is yet to be built.
func (c *columnMatch) traceUnbuiltEdits() {
	if !c.readsUnbuiltEdit {
		return
	}
	for i, name := range c.queryColumns.Names() {
		column := c.now[name]
		if built := c.traced(c.plan.columnsAsBuilt(c.step.model), i).Lineage; built != column.Lineage {
			column.BuiltLineage = built
			c.now[name] = column
		}
	}
}

// refuseOutdatedTracking stops a build that would store a cursor, key or updated_at from an expression other than the one
// that it records. No later build could then tell that the stored values do not match the query's.
func (c *columnMatch) refuseOutdatedTracking() *diag.Refusal {
	if !c.readsUnbuiltEdit {
		return nil
	}
	for _, name := range c.step.model.Tracked() {
		now, before := c.now[name], c.valuesOf(name)
		outdated := now.BuiltLineage != ""
		if c.step.keepsRows() && before.Name != "" {
			// Values like the stored ones are safe. An edit that the files have too, and that has changed the version, is left to refuseEditedTracking.
			outdated = now.LineageAsBuilt() != before.LineageAsBuilt() && (outdated || !c.step.changed())
		}
		if outdated {
			return c.plan.refuseOutdated(c.step, c.plan.hasUnbuiltEdit, "whose expression has an edit upstream that is not built and not selected", name)
		}
	}
	return nil
}

// checkUpstreamTimeZones refuses a cursor, key or updated_at that an unselected table holds with the values of another time zone.
func (p *Plan) checkUpstreamTimeZones(tx *state.Tx, step *Step) *diag.Refusal {
	columns := p.mayDependOnTimeZone(step)
	if columns == nil {
		return nil
	}
	zoneOf := func(m *model.Model) string {
		if last := p.lineages[m].Prior; p.steps[m] == nil && last != nil && last.Kind != model.View {
			return cmp.Or(last.TimeZone, p.TimeZone)
		}
		return p.TimeZone
	}
	checked := map[string]bool{p.TimeZone: true}
	for _, upstream := range p.unselectedUpstream(step) {
		zone := zoneOf(upstream)
		if checked[zone] {
			continue
		}
		if differs, _ := p.compareTimeZones(tx, step.model, columns, zone); differs {
			return p.refuseOutdated(step, func(m *model.Model) bool { return zoneOf(m) == zone },
				"which depends on the time zone, and "+upstream.In(p.target).String()+" was built in "+zone+" and is not selected", columns.Names()...)
		}
		checked[zone] = true
	}
	return nil
}

// refuseOutdated asks for a build of its own, since flags such as --full-refresh are not meant for the upstream models.
func (p *Plan) refuseOutdated(step *Step, outdated func(*model.Model) bool, why string, columns ...string) *diag.Refusal {
	var flags []string
	for _, upstream := range step.model.Upstream {
		if flag := "--select +" + upstream.Name; !slices.Contains(flags, flag) && slices.ContainsFunc(withAllUpstream(upstream), outdated) {
			flags = append(flags, flag)
		}
	}
	return diag.Refuse(UpstreamMissing, "%s tracks its rows by %s, %s", step.Model, strings.Join(columns, ", "), why).
		At(step.model.Place("materialized")).WithHint("first build %s, then run this again", strings.Join(flags, " "))
}
