package build

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// timeZoneChanged reports whether the stored rows are known to have been built in another time zone.
func (s *Step) timeZoneChanged() bool {
	prior := s.lineage.Prior
	return prior != nil && prior.TimeZone != "" && prior.TimeZone != s.record.TimeZone
}

// checkTimeZone refuses a new time zone in which the cursor, a key column or updated_at has other values,
// as date_trunc('day', at) does. The stored rows would no longer match the query's.
func (p *Plan) checkTimeZone(tx *state.Tx, step *Step) *diag.Refusal {
	if !step.keepsRows() || !step.timeZoneChanged() {
		return nil
	}
	m, oldZone := step.model, step.lineage.Prior.TimeZone
	columns := p.mayDependOnTimeZone(step)
	if columns == nil {
		return nil
	}
	has := "has"
	differs, noRows := p.compareTimeZones(tx, m, columns, oldZone)
	if noRows {
		has = "cannot be checked while the query gives no rows, and may have"
		_ = tx.Try(func() { // a role that only plans may be unable to look
			differs = state.Value[bool](tx, fmt.Sprintf("SELECT EXISTS (SELECT FROM %s)", step.lineage.StoredIn.SQL()))
		}, state.DoesNotCompile)
	}
	if !differs {
		return nil
	}
	if p.overrides.Resume[m] {
		step.fit.archives = true
		return nil
	}
	return diag.Refuse(TrackingEdited, "%s tracks its rows by (%s), which %s other values in the time zone %s than in %s, where they were built, so a build could double or miss rows",
		m.Name, strings.Join(columns.Names(), ", "), has, p.TimeZone, oldZone).At(m.Place("materialized")).
		WithHint("set timezone = %q under [targets.%s]; or archive the table and start afresh with %s; or convert the stored values with an UPDATE and build with --resume %s",
			oldZone, p.target.Name, rebuildFlags(m), m.Name)
}

// mayDependOnTimeZone lists the tracked columns, with the table's types. It leaves out those that are
// stored just as the source has them, and those that differ on every run anyway.
func (p *Plan) mayDependOnTimeZone(s *Step) (columns state.Columns) {
	tracked := map[string]bool{}
	for _, name := range without(s.model.Tracked(), s.model.Volatile) {
		tracked[name] = true
	}
	for _, selected := range s.record.Columns {
		stored, _ := s.fit.finalColumns.Find(selected.Name)
		if tracked[selected.Name] && (p.mayBeComputed(selected) || selected.Type != stored.SQL) {
			columns = append(columns, stored)
		}
	}
	return columns
}

// mayBeComputed reports whether a column is anything but a source table's own. A view may compute its columns.
func (p *Plan) mayBeComputed(c state.RecordedColumn) bool {
	relation, _, _ := strings.Cut(c.Source, ".")
	return c.Source == "" || p.sourceViews[relation]
}

// compareTimeZones runs the query in the build's zone and in another, and compares the columns. It does so on the sources'
// rows, and again on the stored rows of any upstream model with history, since the sources may have lost those.
// Both results are false where the query cannot be run, as by a role that only plans.
func (p *Plan) compareTimeZones(tx *state.Tx, m *model.Model, columns state.Columns, other string) (differs, noRows bool) {
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = pgsql.Ident(c.Name) + "::" + c.SQL
	}
	var ran, hasRows bool
	for _, query := range slices.Compact([]string{
		p.inlineUpstream(m, func(*model.Model) bool { return true }),
		p.inlineUpstream(m, func(upstream *model.Model) bool { return !upstream.Kind.HoldsHistory() }),
	}) {
		// The binary form is hashed, since the text of a timestamptz depends on the zone even where its value does not.
		checksum := fmt.Sprintf("SELECT coalesce(sum(hashtextextended(encode(record_send(ROW(%s)), 'hex'), 0))::text, '') FROM (%s) model",
			strings.Join(values, ", "), query)
		_ = tx.Try(func() {
			current := state.Value[string](tx, checksum)
			tx.SetTimeZone(other)
			if former := state.Value[string](tx, checksum); tx.OK() {
				ran, differs, hasRows = true, former != current, hasRows || current != ""
			}
			tx.SetTimeZone(p.TimeZone)
		}, state.DoesNotCompile, state.BadValue, state.SeveralRows, state.Raised, state.NotSupported, state.ReadOnlyTransaction)
		if differs {
			return true, false
		}
	}
	return false, ran && !hasRows
}
