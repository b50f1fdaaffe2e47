package build

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// How many of the rows that fail an audit are shown, and how much of each.
const (
	rowsShown       = 5
	longestRowShown = 400
)

// currentRows leaves out a snapshot's old versions.
func currentRows(m *model.Model, rows string) string {
	if m.Kind == model.Snapshot {
		return "(SELECT * FROM " + rows + " versions WHERE valid_to IS NULL)"
	}
	return rows
}

// auditQuery selects the number of rows that fail an audit, beside each of the first few.
// referenced is asked for the relation of the model that a references audit names.
func auditQuery(m *model.Model, audit model.Audit, rows string, columns []string, referenced func() string) string {
	rows = currentRows(m, rows)
	var fails string
	switch audit.Kind {
	case model.NotNull:
		fails = "num_nulls(" + state.List("", audit.Columns) + ") > 0"
	case model.Unique:
		fails = fmt.Sprintf("(%s) IN (SELECT %[1]s FROM %s others GROUP BY %[1]s HAVING count(*) > 1)", state.List("", audit.Columns), rows)
	case model.References:
		others := rows
		if of := m.Audited[audit.Model]; of != m {
			others = currentRows(of, referenced())
		}
		fails = fmt.Sprintf("_sqb_row.%s IS NOT NULL AND NOT EXISTS (SELECT FROM %s others WHERE others.%s = _sqb_row.%[1]s)",
			pgsql.Ident(audit.Columns[0]), others, pgsql.Ident(audit.ModelColumn))
	case model.Check:
		fails = "NOT (" + audit.Condition + ")"
	}
	// The audit's own columns come first, since a long row is cut.
	named := slices.DeleteFunc(slices.Clone(columns), func(name string) bool {
		return !slices.ContainsFunc(syntax.Tokenize(audit.String()).List, func(t syntax.Token) bool { return t.IsName() && t.Name() == name })
	})
	return fmt.Sprintf(`SELECT _sqb_count, left(row_to_json(shown)::text, %d)
		FROM (SELECT count(*) OVER () AS _sqb_count, * FROM %s _sqb_row WHERE %s LIMIT %d) failed, LATERAL (SELECT %s) shown`,
		longestRowShown, rows, fails, rowsShown, state.List("failed.", append(named, without(columns, named)...)))
}

// audit fails the build if rows, a relation or a subquery, break any of the model's audits.
func (b *builder) audit(rows string) {
	var failures []string
	first := -1
	for i, audit := range b.Audits {
		var count int
		var row string
		var shown []string
		query := auditQuery(b.Model, audit, rows, b.step.fit.finalColumns.Names(), func() string { return b.Audited[audit.Model].In(b.plan.target).SQL() })
		b.tx.Scan([]any{&count, &row}, func() { shown = append(shown, "\n  "+text.EscapeLine(row)) }, query)
		if count > 0 {
			failures = append(failures, fmt.Sprintf("the audit %s fails on %s:%s", audit, text.Count(count, "row"), strings.Join(shown, "")))
			if first < 0 {
				first = i
			}
		}
	}
	if failures != nil {
		b.tx.Fail(diag.Refuse(AuditFailed, "%s: %s", b.Name, strings.Join(failures, "\nand ")).At(b.AuditPlace(first)).
			WithHint("%s is as it was: correct the rows, the query or the audit, and build again", b.step.Relation))
	}
}
