package build

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// maxRowHashes limits the hashes in a record, because every plan reads all records.
const maxRowHashes = 100_000

// groups is a temporary table with a row for each group of the query's rows that differ only in unmatchable columns.
const groups = "pg_temp._sqb_groups"

// unmatchableAppend adds the rows up to Unmatchable.Until, where there is no key and some stored values
// differ from the query's. It groups rows by the other columns, and counts how many of each group are new.
type unmatchableAppend struct {
	*builder
	w                 window
	columns, compared []string
	// before is what the last build recorded. earlierColumns are the columns of the table earlier, if that is loaded.
	before         state.Unmatchable
	earlierColumns []string
	// rewritten is whether stored values differ from the query's, beyond the NULLs of an added column.
	rewritten bool
	// coincides is whether the query gives a column's stored values, though the earlier one gives others.
	// Either the source was changed to match the edit, or new rows have the values of old ones.
	coincides bool
}

func rowHash(columns []string) string { return "hashtextextended(" + rowText("", columns) + ", 0)" }

func hashList(hashes []int64) string {
	texts := make([]string, len(hashes))
	for i, hash := range hashes {
		texts[i] = strconv.FormatInt(hash, 10)
	}
	return "SELECT unnest('{" + strings.Join(texts, ",") + "}'::bigint[])"
}

// markKnownRows selects a table's rows with an extra column _sqb_known, which says whether the row's hash is listed.
// A hash that is listed n times marks n equal rows.
func markKnownRows(table, where string, columns []string, hashes string) string {
	return fmt.Sprintf(`SELECT d.*, _sqb_nth <= coalesce(seen.count, 0) AS _sqb_known
		FROM (SELECT *, %[1]s AS _sqb_hash, row_number() OVER (PARTITION BY %[1]s) AS _sqb_nth FROM %s WHERE %s) d
		LEFT JOIN (SELECT _sqb_hash, count(*) FROM (%s) hashes (_sqb_hash) GROUP BY 1) seen USING (_sqb_hash)`, rowHash(columns), table, where, hashes)
}

// from is the condition for a row to lie at or past a cursor value, or to have none.
func (w window) from(value string) string {
	if value == "" {
		return "true"
	}
	return fmt.Sprintf("coalesce(%s >= %s, true)", w.cursor, pgsql.Literal(value))
}

func (u unmatchableAppend) run() {
	tied := "NOT (" + u.w.after(u.record.Unmatchable.Until) + ")"
	seen, rest := u.hashesFor(u.compared), tied
	if seen != nil && !u.step.changed() && len(seen.Columns) == len(u.compared) && u.before.Until == u.record.Unmatchable.Until {
		covered := u.w.from(seen.From)
		u.insert(u.columns, "("+markKnownRows(delta, tied+" AND "+covered, seen.Columns, hashList(seen.Hashes))+") d", "NOT _sqb_known")
		rest += " AND NOT " + covered
	} else {
		seen = nil
	}
	warned := u.addByGroup(rest)
	if u.rows > 0 && !warned {
		u.warnOfEdits(rowText("", without(u.compared, u.record.Unmatchable.Columns)), tied, u.w)
	}
	u.recordHashes(tied, seen)
}

// hashesFor returns the hashes of the last build, if rows with these columns can be compared with them.
func (u unmatchableAppend) hashesFor(columns []string) *state.RowHashes {
	prior := u.step.lineage.Prior
	if prior == nil || prior.RowHashes == nil || len(u.before.Columns) == 0 || u.step.fit.retypes || prior.TimeZone != u.plan.TimeZone {
		return nil
	}
	hashed := u.step.fit.newNames(prior.RowHashes.Columns)
	if len(without(hashed, columns)) > 0 {
		return nil
	}
	return &state.RowHashes{Columns: hashed, From: prior.RowHashes.From, Hashes: prior.RowHashes.Hashes}
}

// countEarlierRows gives a query that counts, for each group, the previous query's rows that are already loaded and
// those that have arrived since. covered is the condition for the rows whose counts can be relied on.
func (u unmatchableAppend) countEarlierRows(group string) (query, covered string) {
	columns, w := u.earlierColumns, u.w
	stored := func(where string) string {
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s AND %s", rowHash(columns), u.table(), w.contains(""), where)
	}
	var hashes string
	seen := u.hashesFor(columns)
	switch {
	case columns == nil:
		return "SELECT ''::text, 0, 0 WHERE false", "false"
	case seen != nil:
		columns = seen.Columns
		hashes, covered = hashList(seen.Hashes)+" UNION ALL "+stored(w.after(u.before.Until)), w.from(seen.From)
	case len(u.before.Columns) > 0:
		hashes, covered = stored("true"), w.after(u.before.Until)
	case u.before.Until != "": // before that, rows may be from a query that is older still
		hashes, covered = stored("true"), w.from(u.before.Until)
	default:
		hashes, covered = stored("true"), "true"
	}
	return fmt.Sprintf("SELECT %s, count(*) FILTER (WHERE _sqb_known), count(*) FILTER (WHERE NOT _sqb_known) FROM (%s) marked GROUP BY 1",
		group, markKnownRows(earlier, "true", columns, hashes)), covered
}

// addByGroup adds as many rows of each group as are new, and stops where it cannot tell which those are.
func (u unmatchableAppend) addByGroup(where string) (warnedOfEdits bool) {
	group := rowText("", without(u.compared, u.record.Unmatchable.Columns))
	counts, covered := u.countEarlierRows(group)
	// For each group, given counts the query's rows, stored the table's, and loaded those of the query's that the table has.
	// unproven: the previous query cannot confirm loaded. unclear: some rows are new, but which ones is unknown.
	// replaced: the source has lost stored rows and gained others.
	u.tx.Exec(`CREATE TEMP TABLE %[1]s ON COMMIT DROP AS
		SELECT _sqb_group, loaded, %[2]t AND NOT covered AND stored > 0 AS unproven,
			loaded > 0 AND (given > loaded AND varied OR %[2]t AND covered AND arrived > given - loaded)
				OR %[11]t AND loaded < least(stored, given) AS unclear,
			loaded < least(stored, given) AS replaced
		FROM (SELECT %[3]s, count(*), count(DISTINCT %[4]s) > 1, bool_and(%[5]s) FROM %[6]s WHERE %[7]s GROUP BY 1) d (_sqb_group, given, varied, covered)
		JOIN (SELECT %[3]s, count(*) FROM %[8]s WHERE %[9]s GROUP BY 1) t (_sqb_group, stored) USING (_sqb_group)
		LEFT JOIN (%[10]s) e (_sqb_group, known, arrived) USING (_sqb_group),
		LATERAL (SELECT CASE WHEN %[2]t AND covered THEN least(coalesce(known, 0), stored) ELSE stored END) l (loaded)`,
		groups, u.rewritten, group, rowText("", u.compared), covered, delta, where, u.table(), u.w.contains(""), counts, u.coincides)
	ambiguous := "unclear"
	if u.step.changed() && !u.w.since {
		ambiguous += " OR unproven"
	}
	example := func(condition string) string {
		return state.Value[string](u.tx, fmt.Sprintf("SELECT _sqb_group FROM %s WHERE %s LIMIT 1", groups, condition))
	}
	shared := strings.Join(without(u.compared, u.record.Unmatchable.Columns), ", ")
	found := example(ambiguous)
	switch {
	case found == "":
	case u.plan.overrides.Resume[u.Model]:
		u.archive()
		u.makeRoom(u.columns, fmt.Sprintf("(t.tableoid, t.ctid) IN (SELECT tableoid, ctid FROM %s WHERE %s AND %s IN (SELECT _sqb_group FROM %s WHERE %s))",
			u.table(), u.w.contains(""), group, groups, ambiguous))
		u.tx.Exec("DELETE FROM %s WHERE %s", groups, ambiguous)
	case u.step.timeZoneChanged() && !u.step.changed():
		u.tx.Fail(diag.Refuse(RowsUnclear, "the time zone of %s has changed, and without a key a build cannot tell which of its rows with (%s) = %s are new", u.Name, shared, found).
			At(u.Place("cursor")).WithHint("build once with timezone = %q, and then with this zone; or archive the table and replace such rows by the query's with --resume %s", u.step.lineage.Prior.TimeZone, u.Name))
	default:
		u.tx.Fail(diag.Refuse(RowsUnclear, "the query of %s has changed, and without a key a build cannot tell which of its rows with (%s) = %s are new", u.Name, shared, found).
			At(u.Place("cursor")).WithHint("build once with the query as it was, if that still runs, and then with this one; or archive the table and replace such rows by the query's with --resume %s", u.Name))
	}
	unproven := example("unproven")
	if unproven != "" {
		u.tx.Advise(diag.Warn(RowsUnclear, "%s has rows from an earlier query, such as those with (%s) = %s, which were matched with this one's by their number", u.step.Relation, shared, unproven).
			WithHint("if the source has lost some of them and gained others, those are missing; set unique_key to tell them apart"))
	}
	replaced := example("replaced")
	if replaced != "" {
		u.tx.Advise(diag.Warn(MaybeEdited, "%s gained rows with (%s) = %s, and its source has lost others; if those were edited, it now has both versions", u.step.Relation, shared, replaced).
			WithHint("set unique_key, with incremental_strategy merge if edits are to replace rows"))
	}
	u.insert(u.columns, fmt.Sprintf(`(SELECT *, %[1]s AS _sqb_group, row_number() OVER (PARTITION BY %[1]s) AS _sqb_nth FROM %s WHERE %s) d
		LEFT JOIN %s g USING (_sqb_group)`, group, delta, where, groups), "d._sqb_nth > coalesce(g.loaded, 0)")
	return replaced != ""
}

// recordHashes stores the hashes of the query's rows up to Unmatchable.Until, by which the next build recognizes them.
// It keeps the last build's hashes while the window has such rows, since a source may lose rows and get them back.
func (u unmatchableAppend) recordHashes(tied string, last *state.RowHashes) {
	seen := state.RowHashes{Columns: u.compared}
	if last != nil && state.Value[bool](u.tx, fmt.Sprintf("SELECT EXISTS (SELECT FROM %s WHERE %s AND %s)", u.table(), u.w.contains(""), tied)) {
		seen = *last
	} else if u.w.start != "" {
		seen.From = state.Value[string](u.tx, fmt.Sprintf("SELECT %s::%s::text", u.w.start, u.cursorType().SQL))
	}
	seen.Hashes = slices.Concat(seen.Hashes, state.Value[[]int64](u.tx, fmt.Sprintf("SELECT ARRAY(SELECT _sqb_hash FROM (%s) marked WHERE NOT _sqb_known LIMIT %d)",
		markKnownRows(delta, tied, seen.Columns, hashList(seen.Hashes)), maxRowHashes+1)))
	if len(seen.Hashes) <= maxRowHashes {
		u.record.RowHashes = &seen
	}
}
