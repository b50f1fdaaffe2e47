package build

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// checkKey refuses a key that is new to a table, and under which its current rows collide. Where only
// the strategy is new, the rows that it would replace are archived instead.
func (p *Plan) checkKey(tx *state.Tx, step *Step, table model.Name) *diag.Refusal {
	m, f, prior := step.model, step.fit, step.lineage.Prior
	if !step.keepsRows() || m.UniqueKey == nil || m.Strategy == model.Append {
		return nil
	}
	sameKey, sameStrategy := step.keyAsBefore()
	// delete_insert allows a key several rows, so there a collision only suggests a mistake.
	several := m.Strategy == model.DeleteInsert
	if sameKey && sameStrategy || several && !sameKey && (prior == nil || prior.Strategy == "") {
		return nil
	}
	key, rows := f.valuesAfterFit(m.UniqueKey), table.SQL()
	if m.Kind == model.Snapshot {
		rows += " WHERE valid_to IS NULL"
	}
	found := collision(tx, key, rows)
	described := fmt.Sprintf("(%s) = %s", strings.Join(m.UniqueKey, ", "), found)
	switch {
	case found == "":
		return nil
	case several && (sameKey || p.overrides.Resume[m]):
		f.archives = true
		return nil
	case sameKey && m.Cursor != "" && collision(tx, key, fmt.Sprintf(
		"(SELECT *, rank() OVER (PARTITION BY %s ORDER BY %s DESC NULLS LAST) AS _sqb_rank FROM %s) t WHERE _sqb_rank = 1", key, f.valuesAfterFit([]string{m.Cursor}), rows)) == "":
		f.archives, f.deduplicates = true, true
		f.advisories = append(f.advisories, diag.Warn(DuplicateKey, "%s has several rows for %s; under merge it keeps the newest of each key, and is archived first", step.Relation, described).
			WithHint("to keep them all, use incremental_strategy append"))
		return nil
	}
	hint := "keep the key and strategy that it had, or archive the table and start afresh with --start-fresh " + m.Name
	if several {
		hint += "; if a key is meant to have several rows, build with --resume " + m.Name
	}
	return diag.Refuse(move.Incompatible, "%s has several current rows with %s, so that cannot be its unique_key", table, described).At(m.Place("unique_key")).WithHint("%s", hint)
}

// keyAsBefore compares a model's key and strategy with those that its rows were built under.
func (s *Step) keyAsBefore() (sameKey, sameStrategy bool) {
	m, prior := s.model, s.lineage.Prior
	switch {
	case prior == nil:
		return false, false
	case prior.Strategy == "": // its fingerprint is all that is known of its header
		sameStrategy = prior.Fingerprint == m.FingerprintAs(m.Strategy, reversed(s.fit.renamed))
		return sameStrategy || prior.Fingerprint == m.FingerprintAs(model.Append, reversed(s.fit.renamed)), sameStrategy
	}
	return slices.Equal(slices.Sorted(slices.Values(s.fit.newNames(prior.Key))), slices.Sorted(slices.Values(m.UniqueKey))),
		m.Kind == model.Snapshot || prior.Strategy == m.Strategy
}

// collision is a key that several rows have, if there is one. A role that only plans may be unable to look.
func collision(tx *state.Tx, key, rows string) (found string) {
	_ = tx.Try(func() {
		found = state.Value[string](tx, fmt.Sprintf("SELECT ROW(%s)::text FROM %s GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1", key, rows))
	}, state.DoesNotCompile)
	return found
}

// valuesAfterFit gives SQL expressions over the present table for the values that some columns will have after renames and refills.
func (f *tableFit) valuesAfterFit(columns []string) string {
	values := make([]string, len(columns))
	for i, name := range f.oldNames(columns) {
		values[i] = pgsql.Ident(name)
		for _, r := range f.refills {
			if r.to == columns[i] {
				values[i] = "coalesce(" + state.List("", f.oldNames(r.sources)) + ")"
			}
		}
	}
	return strings.Join(values, ", ")
}
