package build

import (
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// systemColumnsSQL follows a placeholder's columns.
const systemColumnsSQL = ", NULL::oid AS tableoid, NULL::xid AS xmin, NULL::cid AS cmin, NULL::xid AS xmax, NULL::cid AS cmax, NULL::tid AS ctid"

// needsRealUpstream reports whether a query seems wrong only because a placeholder has no row type and no system columns.
func (p *Plan) needsRealUpstream(tx *state.Tx, step *Step, described state.Description) bool {
	m := step.model
	if described.Err == nil {
		// A table that keeps its rows cannot take another row type.
		hasHistory := m.Kind.HoldsHistory() && step.lineage.StoredIn.Name != "" && !p.options.FullRefresh
		return !hasHistory && slices.ContainsFunc(described.Columns, isRecord) && p.readsPlaceholderRow(m)
	}
	if !state.Is(described.Err, state.UndefinedColumn) || !slices.ContainsFunc(systemColumns, m.Parsed().Mentions) {
		return false
	}
	var ps placeholders
	query := ps.around(m.Query(p.target, func(upstream *model.Model) model.Name {
		if upstream.Kind != model.View && p.isPlaceholder(upstream) {
			return ps.add(p.steps[upstream].fit.finalColumns.Placeholder() + systemColumnsSQL)
		}
		return p.futureRelation(upstream, &ps)
	}))
	// Another error may come from the added columns, which a * selects too.
	return !state.Is(state.Describe(tx, query)[0].Err, state.UndefinedColumn)
}

func isRecord(c state.Column) bool { return c.SQL == "record" || c.SQL == "record[]" }

func (p *Plan) isPlaceholder(m *model.Model) bool {
	var ps placeholders
	p.futureRelation(m, &ps)
	return ps.ctes != nil
}

func (p *Plan) readsPlaceholderRow(m *model.Model) bool {
	for i, ref := range m.Parsed().Refs {
		if ref.WholeRow && p.isPlaceholder(m.Upstream[i]) {
			return true
		}
	}
	return false
}
