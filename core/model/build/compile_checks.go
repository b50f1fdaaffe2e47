package build

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// compileChecks compiles what a build runs beside the queries: audits, comparisons of keys and cursors, the lookback and --since.
func (p *Plan) compileChecks(tx *state.Tx) {
	var queries []string
	var refuse []func(error)
	for _, step := range p.Steps {
		if step.fit == nil {
			continue
		}
		m, rows := step.model, "("+step.fit.finalColumns.Placeholder()+")"
		check := func(query string, into **diag.Refusal, code diag.Code, what string, place diag.Place, hint string) {
			queries = append(queries, query)
			refuse = append(refuse, func(err error) {
				*into = cmp.Or(*into, diag.Refuse(code, "%s: %s: %s", m.Name, what, state.Explain(err)).At(place).WithHint("%s", hint))
			})
		}
		for i, audit := range m.Audits {
			var ps placeholders
			referenced := m.Audited[audit.Model]
			if planned := p.steps[referenced]; planned == nil || planned.fit != nil {
				query := auditQuery(m, audit, rows, step.fit.finalColumns.Names(), func() string { return relationSQL(p.futureRelation(referenced, &ps)) })
				check(ps.around(query), &step.Failure, model.BadHeader, "the audit "+audit.String()+" does not compile", m.AuditPlace(i), "correct the audit")
			}
		}
		for _, name := range m.Tracked() {
			c, _ := step.fit.finalColumns.Find(name)
			if !slices.Contains([]string{state.Numbers, state.Times, state.Strings}, c.Category) && (name == m.Cursor || m.Strategy != model.Append) {
				check(fmt.Sprintf("SELECT %[1]s = %[1]s FROM %s model ORDER BY %[1]s", pgsql.Ident(name), rows), &step.Failure, model.BadHeader,
					"rows cannot be tracked by "+name, m.Place("materialized"), "cast it in the query to a type that can be compared")
			}
		}
		if back := lookbackSQL(m, step.action); back != "" {
			check(fmt.Sprintf("SELECT %[1]s >= %[1]s%s FROM %s model", pgsql.Ident(m.Cursor), back, rows), &step.Failure, model.BadHeader,
				"the lookback cannot be taken from "+m.Cursor, m.Place("cursor"), "cast it in the query to a number or a timestamp")
		}
		if cursor, ok := step.fit.finalColumns.Find(m.Cursor); ok && p.options.Since != "" {
			check("SELECT "+pgsql.Literal(p.options.Since)+"::"+cursor.SQL, &step.Blocked, BadFlag,
				"--since is no value of the cursor "+m.Cursor, m.Place("cursor"), "give a value of the type "+cursor.SQL)
		}
	}
	for i, described := range state.Describe(tx, queries...) {
		if described.Err != nil {
			refuse[i](described.Err)
		}
	}
}

// checkSamples compiles each TABLESAMPLE clause on a catalog table, since a query is compiled without those on its placeholders.
func (p *Plan) checkSamples(tx *state.Tx) {
	var steps []*Step
	var queries []string
	for _, step := range p.Steps {
		for _, ref := range step.model.Parsed().Refs {
			if step.fit != nil && ref.Sampled() {
				steps, queries = append(steps, step), append(queries, "SELECT FROM pg_catalog.pg_am "+step.model.Parsed().Sample(ref))
			}
		}
	}
	for i, described := range state.Describe(tx, queries...) {
		// An argument may name a column or a CTE of the query around it.
		if described.Err != nil && !state.Is(described.Err, state.UndefinedColumn, state.UndefinedTable) {
			steps[i].Failure = cmp.Or(steps[i].Failure, compileFailure(steps[i].model, described.Err))
		}
	}
}

// relationSQL is a relation's name, or a placeholder's, for a statement.
func relationSQL(name model.Name) string {
	if name.Schema == "" {
		return name.Name
	}
	return name.SQL()
}
