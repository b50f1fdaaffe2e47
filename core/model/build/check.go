package build

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// firstRows selects what a model's relation starts with.
func firstRows(m *model.Model, query string) string {
	if m.Kind != model.Snapshot {
		return query
	}
	since := "now()"
	if m.Strategy == model.ByTimestamp {
		since = pgsql.Ident(m.UpdatedAt)
	}
	return fmt.Sprintf("SELECT *, %[1]s AS valid_from, CASE WHEN false THEN %[1]s END AS valid_to FROM (%s) model", since, query)
}

// checkQuery checks the header against the columns of the compiled query.
func checkQuery(columns state.Columns, m *model.Model) *diag.Refusal {
	refuse := func(key, hint, format string, args ...any) *diag.Refusal {
		return diag.Refuse(model.BadHeader, format, args...).At(m.Place(key)).WithHint("%s", hint)
	}
	names := columns.Names()
	if refusal := checkRelationColumns(columns, m); refusal != nil {
		return refusal
	}
	if refusal := m.CheckNamedColumns(func(of *model.Model) []string {
		if of == m {
			return names
		}
		return nil
	}); refusal != nil {
		return refusal
	}
	cursor, _ := columns.Find(m.Cursor)
	updatedAt, _ := columns.Find(m.UpdatedAt)
	switch {
	case m.Kind == model.Snapshot && (slices.Contains(names, model.ValidFrom) || slices.Contains(names, model.ValidTo)):
		return refuse("materialized", "give the query's column another name", "a snapshot adds valid_from and valid_to itself")
	case m.UpdatedAt != "" && updatedAt.Category != state.Times:
		return refuse("updated_at", "cast it in the query", "updated_at is %s, not a date or a timestamp", updatedAt.SQL)
	case m.Lookback.Time > 0 && cursor.Category != state.Times:
		return refuse("lookback", "give a numeric cursor a plain number", "lookback is a time, and the cursor is %s", cursor.SQL)
	case m.Lookback.Number > 0 && cursor.Category != state.Numbers:
		return refuse("lookback", "give a time with its unit, such as 3d", "lookback is a number, and the cursor is %s", cursor.SQL)
	case m.Kind == model.Incremental && m.Replay.Bound > 0 && cursor.Category != state.Times:
		return refuse("replay_on_change", "use forward or full", "a bounded replay is a time, and the cursor is %s", cursor.SQL)
	}
	return nil
}

var systemColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

// checkRelationColumns refuses what a query may return and a relation cannot have.
func checkRelationColumns(columns state.Columns, m *model.Model) *diag.Refusal {
	seen := map[string]bool{}
	for _, c := range columns {
		why, hint := "", "give it another name with AS"
		switch {
		case seen[c.Name]:
			why = "is selected twice"
		case c.Category == state.PseudoTypes:
			why, hint = "has the pseudo-type "+c.SQL, "cast it, or select its fields"
		case m.Kind != model.View && slices.Contains(systemColumns, c.Name):
			why = "has the name of a system column"
		}
		if why != "" {
			return diag.Refuse(QueryFailed, "%s: the column %s %s", m.Name, c.Name, why).At(diag.Place{File: m.File()}).WithHint("%s", hint)
		}
		seen[c.Name] = true
	}
	return nil
}

// queryFailure turns an error into a refusal that points at the model's file.
func queryFailure(m *model.Model, err error) *diag.Refusal {
	refusal := diag.From(err)
	if refusal.Code == diag.Unexpected {
		refusal = diag.Refuse(QueryFailed, "%s: %s", m.Name, state.Explain(err)).
			WithHint("%s", state.Hint(err, "its relation is as it was: fix the cause and build again"))
	}
	return refusal.At(diag.Place{File: m.File()})
}
