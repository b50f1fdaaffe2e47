package build

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// delta holds the query's rows for one build, in the table's own types. Statements call it d, and the table t.
const delta = "pg_temp._sqb_delta"

func (b *builder) loadDelta(columns []string, where string) {
	list := state.List("", columns)
	if b.hasDelta {
		b.tx.Exec("DROP TABLE %s", delta)
	}
	b.hasDelta = true
	b.tx.Exec("CREATE TEMP TABLE %s ON COMMIT DROP AS SELECT %s FROM %s WITH NO DATA", delta, list, b.table())
	b.tx.Exec("INSERT INTO %s SELECT %s FROM (%s) model WHERE %s; ANALYZE %[1]s", delta, list, b.query, where)
}

// insert adds the rows of from, which is called d.
func (b *builder) insert(columns []string, from, where string) {
	b.rows += b.insertRows(columns, from, where)
}

func (b *builder) insertRows(columns []string, from, where string) int64 {
	if len(columns) == 0 {
		return b.tx.Exec("INSERT INTO %s SELECT FROM %s WHERE %s", b.table(), from, where)
	}
	return b.tx.Exec("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s WHERE %s",
		b.table(), state.List("", columns), state.List("d.", columns), from, where)
}

// inDelta is the condition for the stored row t to match a row d of the delta.
func inDelta(match string) string { return "EXISTS (SELECT FROM " + delta + " d WHERE " + match + ")" }

// rowText compares rows of any types, also those with no equality, such as json.
func rowText(prefix string, columns []string) string {
	return "ROW(" + state.List(prefix, columns) + ")::text"
}

// sameKey is the condition that joins d and t. NULL matches NULL, but that form can use no index,
// so it is kept for the columns in which the delta has one.
func (b *builder) sameKey() string {
	probes := make([]string, len(b.UniqueKey))
	for i, column := range b.UniqueKey {
		probes[i] = fmt.Sprintf("EXISTS (SELECT FROM %s WHERE %s IS NULL)", delta, pgsql.Ident(column))
	}
	var terms []string
	for i, nullable := range state.Value[[]bool](b.tx, "SELECT ARRAY["+strings.Join(probes, ", ")+"]") {
		term := "d.%s = t.%[1]s"
		if nullable {
			term = "ARRAY[d.%s] = ARRAY[t.%[1]s]"
		}
		terms = append(terms, fmt.Sprintf(term, pgsql.Ident(b.UniqueKey[i])))
	}
	return strings.Join(terms, " AND ")
}

// keepOneRowPerKey keeps the row with each key's greatest cursor, refuses a tie, and returns how many rows it removed.
func (b *builder) keepOneRowPerKey(table string) (removed int64) {
	key := state.List("", b.UniqueKey)
	duplicate := func() string {
		return state.Value[string](b.tx, fmt.Sprintf("SELECT %s FROM %s GROUP BY %s HAVING count(*) > 1 LIMIT 1", rowText("", b.UniqueKey), table, key))
	}
	found := duplicate()
	if found != "" && b.Cursor != "" && !slices.Contains(b.UniqueKey, b.Cursor) {
		removed = b.tx.Exec(`DELETE FROM %s WHERE ctid IN (
			SELECT id FROM (SELECT ctid AS id, rank() OVER (PARTITION BY %s ORDER BY %s DESC NULLS LAST) FROM %[1]s) ranked WHERE rank > 1)`,
			table, key, pgsql.Ident(b.Cursor))
		found = duplicate()
	}
	if found != "" {
		b.tx.Fail(diag.Refuse(DuplicateKey, "%s: the query gives several rows with (%s) = %s", b.Name, strings.Join(b.UniqueKey, ", "), found).
			At(b.Place("unique_key")).WithHint("select one row for each key, or add a column to unique_key"))
	}
	if b.UpdatedAt != "" && state.Value[bool](b.tx, fmt.Sprintf("SELECT true FROM %s WHERE %s IS NULL LIMIT 1", table, pgsql.Ident(b.UpdatedAt))) {
		b.tx.Fail(diag.Refuse(QueryFailed, "%s: %s is NULL in some rows, so their changes would go unseen", b.Name, b.UpdatedAt).
			At(b.Place("updated_at")).WithHint("give those rows a time with coalesce, or use snapshot_strategy check"))
	}
	return removed
}
