package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/move"
	"example.com/retrofit/core/pgsql"
)

// checkMoves blocks each move whose origin could not take the model's rows.
func (p *Plan) checkMoves(tx *built.Tx) {
	var steps []*Step
	var origins []model.Name
	var queries []string
	for _, step := range p.Steps {
		if step.lineage.Copies() && step.Blocked == nil {
			steps, origins, queries = append(steps, step), append(origins, step.Move.Origin), append(queries, p.queryAhead(step.model))
		}
	}
	if steps == nil {
		return
	}
	have := built.ColumnsOf(tx, origins...)
	for i, want := range built.Describe(tx, queries...) {
		step := steps[i]
		if err := cmp.Or(want.Err, checkQuery(want.Columns, step.model)); err != nil {
			step.Blocked = queryFailure(step.model, err)
		} else if _, err := built.Reshape(have[i], want.Columns, &step.model.Config); err != nil {
			step.Blocked = diag.Refuse(move.Incompatible, "%s cannot move to %s: %v", origins[i], step.Relation, err).
				At(step.model.Place("migrate_from")).WithHint("make the query's columns match, with casts if need be, and change them after the move")
		}
	}
}

// queryAhead is a model's query in a form that compiles before anything is built. An upstream
// model is read from where its rows are now, or spelled out where it is new or changed.
func (p *Plan) queryAhead(m *model.Model) string {
	var with []string
	spelled := map[*model.Model]model.Name{}
	var relation func(upstream *model.Model) model.Name
	relation = func(upstream *model.Model) model.Name {
		step, holder := p.steps[upstream], p.lineages[upstream].Holder
		if step == nil || holder.Name != "" && step.lineage.Prior != nil && step.lineage.Prior.Kind == step.Kind && !step.changed() {
			return holder
		}
		if _, ok := spelled[upstream]; !ok {
			query := firstRows(upstream, upstream.Query(relation))
			spelled[upstream] = model.Name{Name: fmt.Sprint("_sqb_upstream_", len(with))}
			with = append(with, fmt.Sprintf("%s AS (%s)", spelled[upstream].Name, query))
		}
		return spelled[upstream]
	}
	query := m.Query(relation)
	if with == nil {
		return query
	}
	return fmt.Sprintf("WITH %s SELECT * FROM (%s) model", strings.Join(with, ", "), query)
}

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

// checkQuery holds the header against the columns that the query turns out to have.
func checkQuery(columns built.Columns, m *model.Model) error {
	refuse := func(key, hint, format string, args ...any) error {
		return diag.Refuse(model.BadHeader, format, args...).At(m.Place(key)).WithHint("%s", hint)
	}
	for _, named := range []struct {
		key     string
		columns []string
	}{{"unique_key", m.UniqueKey}, {"cursor", []string{m.Cursor}}, {"updated_at", []string{m.UpdatedAt}}, {"check_columns", m.CheckColumns}} {
		for _, name := range named.columns {
			if _, ok := columns.Find(name); name != "" && !ok {
				return refuse(named.key, "the query's columns are "+strings.Join(columns.Names(), ", "), "%s names %s, which the query does not select", named.key, name)
			}
		}
	}
	cursor, _ := columns.Find(m.Cursor)
	updatedAt, _ := columns.Find(m.UpdatedAt)
	switch {
	case m.Kind == model.Snapshot && (slices.Contains(columns.Names(), model.ValidFrom) || slices.Contains(columns.Names(), model.ValidTo)):
		return refuse("materialized", "give the query's column another name", "a snapshot adds valid_from and valid_to itself")
	case m.UpdatedAt != "" && updatedAt.Category != built.Times:
		return refuse("updated_at", "cast it in the query", "updated_at is %s, not a date or a timestamp", updatedAt.SQL)
	case m.Lookback.Time > 0 && cursor.Category != built.Times:
		return refuse("lookback", "give a numeric cursor a plain number", "lookback is a time, and the cursor is %s", cursor.SQL)
	case m.Lookback.Number > 0 && cursor.Category != built.Numbers:
		return refuse("lookback", "give a time with its unit, such as 3d", "lookback is a number, and the cursor is %s", cursor.SQL)
	case m.Kind == model.Incremental && m.Replay.Bound > 0 && cursor.Category != built.Times:
		return refuse("replay_on_change", "use forward or full", "a bounded replay is a time, and the cursor is %s", cursor.SQL)
	}
	return nil
}

// queryFailure places an error at the model that it stopped.
func queryFailure(m *model.Model, err error) *diag.Refusal {
	refusal := diag.From(err)
	if refusal.Code == diag.Unexpected {
		refusal = diag.Refuse(QueryFailed, "%s: %s", m.Name, built.Explain(err)).
			WithHint("%s", built.Remedy(err, "its relation is as it was: mend the cause and build again"))
	}
	return refusal.At(diag.Place{File: m.File()})
}
