package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// checkCollations fails a step whose query has a column that joins two collations. A query may return one,
// and a table that keeps its rows may be filled from one, but no relation can be made from it.
func (p *Plan) checkCollations(tx *state.Tx) {
	steps := slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool { return step.fit == nil || step.keepsRows() || len(step.selects) == 0 })
	if len(steps) == 0 || !p.usesCollations(tx) {
		return
	}
	probes := make([]string, len(steps))
	for i, step := range steps {
		probes[i] = collationProbe(p.inlinedQuery(step.model), step.selects.Names()...)
	}
	for i, described := range state.Describe(tx, probes...) {
		if state.Is(described.Err, state.CollationMismatch) {
			steps[i].Failure = cmp.Or(steps[i].Failure, p.refuseCollations(tx, steps[i]))
		}
	}
}

// usesCollations reports whether a query, or a user's column or domain, names a collation. Without one, none can conflict.
func (p *Plan) usesCollations(tx *state.Tx) bool {
	if slices.ContainsFunc(p.Steps, func(step *Step) bool { return strings.Contains(strings.ToLower(p.futureQuery(step.model)), "collate") }) {
		return true
	}
	const firstUserOID, defaultCollation = 16384, 100
	return state.Value[bool](tx, `SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid >= $1::int AND attcollation NOT IN (0, $2::int))
		OR EXISTS (SELECT FROM pg_type WHERE oid >= $1::int AND typcollation NOT IN (0, $2::int))`, firstUserOID, defaultCollation)
}

// refuseCollations finds the column at fault, unless the query itself does not compile with its upstream models' collations.
func (p *Plan) refuseCollations(tx *state.Tx, step *Step) *diag.Refusal {
	query := p.inlinedQuery(step.model)
	err := state.Describe(tx, query)[0].Err
	if err != nil {
		return compileFailure(step.model, err)
	}
	probes := make([]string, len(step.selects))
	for i, column := range step.selects {
		probes[i] = collationProbe(query, column.Name)
	}
	for i, described := range state.Describe(tx, probes...) {
		if described.Err != nil {
			return diag.Refuse(QueryFailed, "%s: the column %s has two conflicting collations", step.Model, step.selects[i].Name).
				At(diag.Place{File: step.File}).WithHint("choose one with COLLATE")
		}
	}
	return nil
}

// collationProbe compiles only if each of the columns has a collation or needs none. The two terms of
// a recursive query must agree on it, and coalesce gives the default one to a column that lacks it.
func collationProbe(query string, columns ...string) string {
	again := make([]string, len(columns))
	for i, name := range columns {
		again[i] = "coalesce(" + pgsql.Ident(name) + ")"
	}
	return fmt.Sprintf("WITH RECURSIVE _sqb_probe AS (SELECT %s FROM (%s) model UNION ALL SELECT %s FROM _sqb_probe) SELECT FROM _sqb_probe",
		state.List("", columns), query, strings.Join(again, ", "))
}

// inlinedQuery is a model's query over those of the upstream models that this build makes anew. Unlike placeholders, they have their collations.
func (p *Plan) inlinedQuery(m *model.Model) string {
	return p.overUpstream(m, func(upstream *model.Model, ps *placeholders, query func() string) model.Name {
		if step := p.steps[upstream]; step == nil || step.keepsRows() {
			return p.futureRelation(upstream, ps)
		}
		return ps.add(query())
	})
}
