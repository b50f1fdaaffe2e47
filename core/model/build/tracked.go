package build

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// checkTracking refuses a header under which the stored rows could not be matched with the query's.
func (p *Plan) checkTracking(tx *state.Tx, step *Step, table model.Name) *diag.Refusal {
	if refusal := p.checkNullsInTracked(tx, step, table); refusal != nil {
		return refusal
	}
	if refusal := p.checkTimeZone(tx, step); refusal != nil {
		return refusal
	}
	if refusal := p.checkUpstreamTimeZones(tx, step); refusal != nil {
		return refusal
	}
	return p.checkKey(tx, step, table)
}

// checkNullsInTracked refuses a new cursor, key column or updated_at that is NULL in stored rows, as it is
// where they are older than the column. A build would delete those rows, double them or miss their changes.
func (p *Plan) checkNullsInTracked(tx *state.Tx, step *Step, table model.Name) *diag.Refusal {
	m, f := step.model, step.fit
	rows, described := table.SQL()+" WHERE", "stored"
	if m.Kind == model.Snapshot {
		rows, described = rows+" valid_to IS NULL AND", "current"
	}
	for _, tracked := range step.newlyTracked() {
		var hasNulls bool
		_ = tx.Try(func() { // a role that only plans may be unable to look
			hasNulls = state.Value[bool](tx, fmt.Sprintf("SELECT EXISTS (SELECT FROM %s %s IS NULL)", rows, f.valuesAfterFit([]string{tracked.column})))
		}, state.DoesNotCompile)
		if !hasNulls {
			continue
		}
		hint := fmt.Sprintf("keep the %s that it had, fill %s in those rows with an UPDATE, or archive the table and start afresh with --start-fresh %s", tracked.entry, tracked.column, m.Name)
		if tracked.entry != "updated_at" { // which no query may give as NULL
			if p.overrides.Resume[m] {
				f.archives = true
				continue
			}
			hint += "; if the query gives NULL for those rows too, build with --resume " + m.Name
		}
		return diag.Refuse(SchemaChanged, "%s has %s rows in which %s is NULL, so its %s cannot track them", table, described, tracked.column, tracked.entry).
			At(m.Place(tracked.entry)).WithHint("%s", hint)
	}
	return nil
}

// trackedColumn is a column and the header entry that names it.
type trackedColumn struct{ entry, column string }

// newlyTracked lists the columns that the header may not have named in that role when the stored rows were built.
func (s *Step) newlyTracked() (columns []trackedColumn) {
	m, f, prior := s.model, s.fit, s.lineage.Prior
	if !s.keepsRows() || prior == nil || !prior.Kind.HoldsHistory() {
		return nil
	}
	if sameKey, _ := s.keyAsBefore(); prior.Strategy == "" && sameKey {
		return nil // its fingerprint shows that the header is as it was
	}
	if m.Cursor != "" && m.Cursor != cmp.Or(f.renamed[prior.Cursor], prior.Cursor) {
		columns = append(columns, trackedColumn{"cursor", m.Cursor})
	}
	for _, name := range m.UniqueKey {
		if !slices.Contains(f.newNames(prior.Key), name) {
			columns = append(columns, trackedColumn{"unique_key", name})
		}
	}
	if m.UpdatedAt != "" && prior.Fingerprint != s.record.Fingerprint {
		columns = append(columns, trackedColumn{"updated_at", m.UpdatedAt})
	}
	return columns
}
