package build

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

func (b *builder) increment(columns, added []string) {
	if b.step.fit.deduplicates {
		b.keepOneRowPerKey(b.table())
	}
	if was := b.step.fit.cursorWas; was != "" {
		b.alignCursor(columns, was)
	}
	w := b.window()
	b.loadDelta(columns, b.queryRowsIn(w))
	switch {
	case b.Strategy == model.Merge:
		b.merge(columns, w)
	case b.Strategy == model.Append:
		b.append(columns, added, w)
	case w.since:
		b.reload(columns, added, w)
	case len(b.UniqueKey) > 0:
		b.replaceKeys(columns, w)
	default:
		b.replaceWindow(columns, w)
	}
}

// replaceWindow is delete_insert with no key. Without a lookback, stored rows are kept where the source no longer has any with their cursor value.
func (b *builder) replaceWindow(columns []string, w window) {
	movesBack := false
	var replaced []string
	if w.looksBack && w.usualStart != "" {
		if kept := b.record.KeptUntil; kept != "" && (b.step.action == Replay || b.valueIs(kept, " < "+w.usualStart)) {
			b.record.KeptUntil = ""
		}
		stored := w
		stored.cursor = "t." + w.cursor
		inWindow := fmt.Sprintf("(%s >= %s AND %s OR %[1]s IS NULL)", stored.cursor, w.usualStart, stored.after(b.record.KeptUntil))
		replaced = append(replaced, inWindow)
		movesBack = b.lacksNewestRows(w)
		if movesBack {
			b.record.KeptUntil = b.greatestCursor("IS NOT NULL AND NOT " + inWindow)
		}
	}
	b.replace(columns, append(replaced, cursorInDelta(w))...)
	if movesBack && b.step.action != Replay {
		// The earlier window is read now, or the next build would change rows on the same input.
		w, b.rows = b.window(), 0
		b.loadDelta(columns, b.queryRowsIn(w))
		b.replace(columns, cursorInDelta(w))
	}
}

// lacksNewestRows reports whether the query has lost the rows from which the window is measured.
func (b *builder) lacksNewestRows(w window) bool {
	newest := w.cursor + " >= " + b.cursorValue(w.current)
	if b.cursorIsDated() {
		newest += " AND " + w.cursor + " <= now()"
	}
	return !state.Value[bool](b.tx, "SELECT EXISTS (SELECT FROM "+delta+" WHERE "+newest+")")
}

func cursorInDelta(w window) string {
	return fmt.Sprintf("%s AND ARRAY[t.%s] IN (SELECT ARRAY[%[2]s] FROM %s)", w.contains("t."), w.cursor, delta)
}

func (b *builder) merge(columns []string, w window) {
	b.keepOneRowPerKey(delta)
	sameKey := b.sameKey()
	if w.start != "" && state.Value[bool](b.tx, fmt.Sprintf("SELECT EXISTS (SELECT FROM %s d JOIN %s t ON %s WHERE d.%s IS NULL AND t.%[4]s IS NOT NULL)",
		delta, b.table(), sameKey, w.cursor)) {
		// A row with a NULL cursor is in every window. It must not replace its key's row if the query still gives that one before the window.
		b.tx.Exec("DELETE FROM %s d WHERE d.%s IS NULL AND EXISTS (SELECT FROM %s t WHERE %s) AND EXISTS (SELECT FROM (%s) t WHERE %[4]s AND t.%[2]s IS NOT NULL)",
			delta, w.cursor, b.table(), sameKey, b.query)
	}
	if values := without(columns, b.UniqueKey); len(values) > 0 {
		changed := rowText("d.", values) + " <> " + rowText("t.", values)
		if b.step.action == Replay { // the new logic may give a row an earlier cursor value
			changed += " AND " + w.mayReplace()
		} else {
			changed += " AND " + w.supersedes()
		}
		b.clearUnselected(values, sameKey+" AND "+changed)
		b.rows += b.tx.Exec("UPDATE %s t SET (%s) = ROW(%s) FROM %s d WHERE %s AND %s",
			b.table(), state.List("", values), state.List("d.", values), delta, sameKey, changed)
	}
	b.insert(columns, delta+" d", fmt.Sprintf("NOT EXISTS (SELECT FROM %s t WHERE %s)", b.table(), sameKey))
}

// clearUnselected resets the columns that the query no longer selects, in the rows that a merge is about to
// update. It skips a row that differs only because the query was edited, since its old values are still right.
func (b *builder) clearUnselected(values []string, updated string) {
	var cleared []string
	compared := without(values, without(b.Volatile, []string{b.Cursor}))
	for _, c := range b.record.Columns {
		if c.Gone && slices.Contains(b.step.fit.finalColumns.Stored().Names(), c.Name) {
			cleared = append(cleared, pgsql.Ident(c.Name)+" = DEFAULT")
		}
		if c.Redefined && (c.Name != b.Cursor || b.step.changed()) {
			compared = without(compared, []string{c.Name})
		}
	}
	if cleared != nil && len(compared) > 0 {
		b.tx.Exec("UPDATE %s t SET %s FROM %s d WHERE %s AND %s <> %s",
			b.table(), strings.Join(cleared, ", "), delta, updated, rowText("d.", compared), rowText("t.", compared))
	}
}

// replaceKeys is delete_insert by key. A key may have rows before the window, which are deleted
// with the rest, so they are read again too.
func (b *builder) replaceKeys(columns []string, w window) {
	sameKey := b.sameKey()
	if w.start != "" && !slices.Contains(b.UniqueKey, b.Cursor) {
		b.tx.Exec("INSERT INTO %s SELECT %s FROM (%s) t WHERE t.%s < %s AND EXISTS (SELECT FROM %[1]s d WHERE %[6]s)",
			delta, state.List("t.", columns), b.query, w.cursor, w.start, sameKey)
	}
	b.replace(columns, inDelta(sameKey))
}
