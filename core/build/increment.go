package build

import (
	"fmt"
	"slices"
	"time"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// window is the part of the cursor's range that a build looks at.
type window struct {
	cursor string // quoted
	// The table's greatest cursor value, as text, and the window's least, as SQL. Both are empty
	// where there is no cursor or no value yet, and then the window is everything.
	greatest, start string
	looksBack       bool
}

// holds is the condition for a row to be in the window. A row with no cursor value is in every
// window, or no later build would ever see it.
func (w window) holds(prefix string) string {
	if w.start == "" {
		return "true"
	}
	return fmt.Sprintf("(%s >= %s OR %[1]s IS NULL)", prefix+w.cursor, w.start)
}

// after is the condition for a row to lie beyond a cursor value. It is never NULL.
func (w window) after(value string) string {
	if value == "" {
		return w.cursor + " IS NOT NULL"
	}
	return fmt.Sprintf("coalesce(%s > %s, false)", w.cursor, pgsql.Literal(value))
}

func (b *builder) window() (w window) {
	if b.Cursor == "" {
		return w
	}
	w.cursor = pgsql.Ident(b.Cursor)
	back := b.Lookback.Time
	if b.step.Action == Replay {
		back = max(back, b.Replay.Bound)
	}
	start := "quote_literal(" + w.cursor + ")"
	if w.looksBack = back > 0 || b.Lookback.Number > 0; w.looksBack {
		by := fmt.Sprintf("%d::bigint", b.Lookback.Number)
		if back > 0 {
			by = fmt.Sprintf("interval '%d seconds'", back/time.Second)
		}
		start = fmt.Sprintf("quote_literal(%s - %s) || '::' || pg_typeof(%[1]s - %[2]s)", w.cursor, by)
	}
	// Not max(), which some ordered types lack, uuid among them.
	b.tx.Scan([]any{&w.greatest, &w.start}, nil, fmt.Sprintf(`SELECT %[1]s::text, %s
		FROM (SELECT %[1]s FROM %[3]s WHERE %[1]s IS NOT NULL ORDER BY 1 DESC LIMIT 1) greatest`, w.cursor, start, b.table()))
	return w
}

func (b *builder) increment(columns, added []string) {
	w := b.window()
	b.loadDelta(columns, w.holds(""))
	switch {
	case b.Strategy == model.Merge:
		b.merge(columns)
	case b.Strategy == model.Append:
		b.append(columns, added, w)
	case len(b.UniqueKey) > 0:
		b.replaceKeys(columns, w)
	case w.looksBack:
		b.tx.Exec("DELETE FROM %s WHERE %s", b.table(), w.holds(""))
		b.insert(columns, delta+" d", "true")
	default: // with no lookback, a source that has dropped the last value's rows does not take them along
		b.deleteCursorValues(w)
		b.insert(columns, delta+" d", "true")
	}
}

func (b *builder) deleteCursorValues(w window) {
	b.tx.Exec("DELETE FROM %s t WHERE %s AND ARRAY[t.%s] IN (SELECT ARRAY[%[3]s] FROM %s)", b.table(), w.holds("t."), w.cursor, delta)
}

func (b *builder) merge(columns []string) {
	b.oneRowAKey(delta)
	sameKey := b.sameKey()
	if values := without(columns, b.UniqueKey); len(values) > 0 {
		changed := rowText("d.", values) + " <> " + rowText("t.", values)
		if b.Cursor != "" { // such a row is in every window, and is older than any with a value
			changed += fmt.Sprintf(" AND (d.%s IS NOT NULL OR t.%[1]s IS NULL)", pgsql.Ident(b.Cursor))
		}
		b.rows += b.tx.Exec("UPDATE %s t SET (%s) = ROW(%s) FROM %s d WHERE %s AND %s",
			b.table(), built.List("", values), built.List("d.", values), delta, sameKey, changed)
	}
	b.insert(columns, delta+" d", fmt.Sprintf("NOT EXISTS (SELECT FROM %s t WHERE %s)", b.table(), sameKey))
}

// replaceKeys is delete_insert by key. A key may have rows before the window, which are deleted
// with the rest, so they are read again too.
func (b *builder) replaceKeys(columns []string, w window) {
	sameKey := b.sameKey()
	if w.start != "" && !slices.Contains(b.UniqueKey, b.Cursor) {
		b.tx.Exec("INSERT INTO %s SELECT %s FROM (%s) t WHERE t.%s < %s AND EXISTS (SELECT FROM %[1]s d WHERE %[6]s)",
			delta, built.List("t.", columns), b.query, w.cursor, w.start, sameKey)
	}
	b.tx.Exec("DELETE FROM %s t WHERE EXISTS (SELECT FROM %s d WHERE %s)", b.table(), delta, sameKey)
	b.insert(columns, delta+" d", "true")
}
