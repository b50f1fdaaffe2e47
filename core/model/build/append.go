package build

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// append adds the rows past the table's greatest cursor value, and those in the rest of the window
// that the table lacks. Equal rows are counted, so that genuine repeats survive.
func (b *builder) append(columns, added []string, w window) {
	if b.step.action == Replay && !w.since {
		if !b.appendsByKey() && b.referencedKeys() != nil {
			// Rows that were updated in place would look like those of the previous query.
			b.replace(columns, cursorInDelta(w))
			b.record.Unmatchable, b.record.RowHashes = state.Unmatchable{Until: w.greatest}, nil
			return
		}
		b.makeRoom(columns, cursorInDelta(w))
	}
	u := unmatchableAppend{builder: b, w: w, columns: columns, compared: b.comparedColumns(columns), before: b.record.Unmatchable}
	u.findUnmatchable(added)
	unmatchable := b.record.Unmatchable
	identity, keyed, matchable := rowText("", u.compared), b.appendsByKey(), "true"
	b.record.RowHashes = nil
	if !keyed {
		if key := b.sourceKey(without(u.compared, unmatchable.Columns), w); key != nil {
			identity, keyed = rowText("", key), true
		} else if len(unmatchable.Columns) > 0 {
			u.run()
			matchable = w.after(unmatchable.Until)
		}
	}
	before := b.rows
	b.insert(columns, fmt.Sprintf(`
		(SELECT *, %[1]s AS _sqb_row, row_number() OVER (PARTITION BY %[1]s) AS _sqb_nth FROM %s WHERE NOT (%s) AND %s) d
		LEFT JOIN (SELECT %[1]s AS _sqb_row, count(*) FROM %[5]s WHERE %s GROUP BY 1) t USING (_sqb_row)`,
		identity, delta, w.after(w.greatest), matchable, b.table(), w.contains("")), "d._sqb_nth > coalesce(t.count, 0)")
	if b.rows > before && !keyed {
		b.warnOfEdits(identity, matchable, w)
	}
	b.insert(columns, delta+" d", w.after(w.greatest))
}

// findUnmatchable records the columns whose stored values may differ from the query's, and so cannot identify a stored row.
func (u *unmatchableAppend) findUnmatchable(added []string) {
	unmatchable, prior, w := u.before, u.step.lineage.Prior, u.w
	u.rewritten = true
	sameValues := prior != nil && prior.Version == u.record.Version && !u.step.fit.retypes && u.step.fit.refills == nil && !u.step.timeZoneChanged()
	switch {
	case sameValues && added == nil && (unmatchable.Until == "" || !w.since && !u.step.redefined()):
	case sameValues && added == nil: // the window may reach rows that the change was not looked for in
		unmatchable.Columns = append(without(u.filledDifferently(u.table(), u.compared, w), unmatchable.Columns), unmatchable.Columns...)
	case sameValues && unmatchable.Until == "":
		unmatchable, u.rewritten = state.Unmatchable{Columns: added, Until: w.greatest}, false
	default:
		different := without(u.filledDifferently(u.table(), u.compared, w), added)
		if !u.appendsByKey() {
			u.earlierColumns = u.loadEarlier(w)
		}
		if u.earlierColumns != nil { // a new row may happen to have the value of a stored one
			lacking := without(u.compared, u.earlierColumns)
			more := u.filledDifferently(earlier, without(without(u.compared, lacking), different), w)
			different, u.coincides = append(different, more...), len(more) > 0
			added = append(without(without(lacking, added), different), added...)
		}
		unmatchable, u.rewritten = state.Unmatchable{Columns: append(different, added...), Until: w.greatest}, len(different) > 0
	}
	u.record.Unmatchable = unmatchable
}

// appendsByKey reports whether unique_key identifies a row. Under delete_insert it does not, since rows may share a key.
func (b *builder) appendsByKey() bool {
	return len(b.UniqueKey) > 0 && b.Strategy != model.DeleteInsert
}

// comparedColumns are the columns that an append compares to decide whether the table has a row.
func (b *builder) comparedColumns(columns []string) []string {
	if b.appendsByKey() {
		return b.Tracked()
	}
	return without(columns, without(b.Volatile, []string{b.Cursor}))
}

// sourceKey returns the cursor and the columns that carry the primary key of the query's one source table.
// They identify a row even after it is updated. It is nil if any is not usable, or if two rows of the window share them.
func (b *builder) sourceKey(usable []string, w window) []string {
	key := b.described.PrimaryKey(b.tx)
	if key == nil || len(without(key, usable)) > 0 {
		return nil
	}
	key = append(without(key, []string{b.Cursor}), b.Cursor)
	const repeats = "EXISTS (SELECT FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1)"
	if state.Value[bool](b.tx, fmt.Sprintf("SELECT "+repeats+" OR "+repeats,
		delta, "NOT ("+w.after(w.greatest)+")", rowText("", key), b.table(), w.contains(""), rowText("", key))) {
		return nil
	}
	return key
}

// warnOfEdits warns where rows were added beside others that the query no longer gives. With no key, an
// update looks like a delete and an insert, and the inserted row has to be added in case it really is new.
func (b *builder) warnOfEdits(identity, where string, w window) {
	gone := state.Value[int64](b.tx, fmt.Sprintf(`SELECT count(*) FROM (
		SELECT %[1]s FROM %[2]s WHERE %[3]s AND ARRAY[%[4]s] IN (SELECT ARRAY[%[4]s] FROM %[5]s) EXCEPT ALL SELECT %[1]s FROM %[5]s) gone`,
		identity, b.table(), w.contains("")+" AND "+where, w.cursor, delta))
	if gone > 0 {
		b.tx.Advise(diag.Warn(MaybeEdited, "%s gained rows that tie on %s with %d that its query no longer gives; if those were edited, it now has both versions",
			b.step.Relation, b.Cursor, gone).WithHint("set unique_key, with incremental_strategy merge if edits are to replace rows"))
	}
}

// filledDifferently finds the columns in which a table has values that the query no longer gives.
func (b *builder) filledDifferently(table string, columns []string, w window) (different []string) {
	columns = without(without(columns, b.step.fit.stable), []string{b.Cursor})
	probes := make([]string, len(columns))
	for i, column := range columns {
		probes[i] = fmt.Sprintf("EXISTS (SELECT %[1]s FROM shared EXCEPT ALL SELECT %[1]s FROM %s WHERE NOT (%s))",
			rowText("", []string{b.Cursor, column}), delta, w.after(w.greatest))
	}
	query := fmt.Sprintf("WITH shared AS (SELECT * FROM %s WHERE %s AND ARRAY[%s] IN (SELECT ARRAY[%[3]s] FROM %s)) SELECT ARRAY[%s]::bool[]",
		table, w.contains(""), w.cursor, delta, strings.Join(probes, ", "))
	for i, differs := range state.Value[[]bool](b.tx, query) {
		if differs {
			different = append(different, columns[i])
		}
	}
	return different
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}
