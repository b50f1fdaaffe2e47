package build

import (
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// window is the part of the cursor's range that a build looks at.
type window struct {
	cursor string // quoted
	// greatest is the table's greatest cursor value, and current the greatest that is not in the future, as text.
	greatest, current string
	// trusted is the greatest value that was not in the future at the last build.
	trusted string
	// usualStart is current less the lookback, as SQL. start may be earlier, to take in rows that could
	// have been passed over. All are empty where there is no cursor or no such value, and then the window is everything.
	usualStart, start string
	looksBack         bool
	// since is whether --since applies.
	since bool
}

// contains is the condition for a row to be in the window. A row with a NULL cursor is in every
// window, since no later build would see it otherwise.
func (w window) contains(prefix string) string {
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

// mayReplace is the condition for the query's row d to replace its key's stored row t. A row from before
// the usual window may not if it is the older one: that means that the source has lost the newer.
func (w window) mayReplace() string {
	if w.start == w.usualStart || w.usualStart == "" {
		return "true"
	}
	return fmt.Sprintf("(d.%s >= t.%[1]s OR d.%[1]s >= %s OR t.%[1]s > %s) IS NOT FALSE", w.cursor, w.usualStart, pgsql.Literal(w.current))
}

// supersedes is the stricter condition of a merge: an older row never replaces a newer one, even within
// the lookback. The exception is a stored row that was dated in the future, which a correction may replace.
func (w window) supersedes() string {
	if w.trusted == "" {
		return "true"
	}
	return fmt.Sprintf("(d.%s >= t.%[1]s OR t.%[1]s > %s) IS NOT FALSE", w.cursor, pgsql.Literal(w.trusted))
}

func (b *builder) cursorType() state.Type {
	cursor, _ := b.step.fit.finalColumns.Find(b.Cursor)
	return cursor.Type
}

func (b *builder) cursorValue(text string) string {
	return pgsql.Literal(text) + "::" + b.cursorType().SQL
}

func (b *builder) cursorIsDated() bool {
	return slices.Contains([]uint32{pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID}, b.cursorType().OID)
}

func (b *builder) valueIs(value, condition string) bool {
	return state.Value[bool](b.tx, "SELECT "+b.cursorValue(value)+condition)
}

// greatestCursor is the greatest stored value that meets a condition. It avoids max(), which some ordered types lack, uuid among them.
func (b *builder) greatestCursor(condition string) string {
	return state.Value[string](b.tx, fmt.Sprintf("SELECT value::text FROM (SELECT %s AS value FROM %s t WHERE %[1]s %[3]s ORDER BY 1 DESC LIMIT 1) greatest",
		pgsql.Ident(b.Cursor), b.table(), condition))
}

// lookbackSQL is how far the window starts before the cursor, as SQL to follow a value, or empty.
func lookbackSQL(m *model.Model, action Action) string {
	back := m.Lookback.Time
	if action == Replay {
		back = max(back, m.Replay.Bound)
	}
	switch {
	case back > 0:
		return fmt.Sprintf(" - interval '%d seconds'", back/time.Second)
	case m.Lookback.Number > 0:
		return fmt.Sprintf(" - %d::bigint", m.Lookback.Number)
	}
	return ""
}

// lastLoad is when the table's rows were last read, as SQL.
func (b *builder) lastLoad() string {
	at := b.step.inherited().LoadedAt
	if at.IsZero() {
		return "now()"
	}
	return fmt.Sprintf("least(%s::timestamptz, now())", pgsql.Literal(at.UTC().Format(time.RFC3339Nano)))
}

func (b *builder) window() (w window) {
	if b.Cursor == "" {
		return w
	}
	lookback := lookbackSQL(b.Model, b.step.action)
	w.cursor, w.looksBack = pgsql.Ident(b.Cursor), lookback != ""
	w.greatest = b.greatestCursor("IS NOT NULL")
	// A value that was in the future at the last build cannot start the window, even if it is in the past by now:
	// rows with earlier values may have arrived since.
	trusted := w.greatest
	w.current = w.greatest
	if b.cursorIsDated() && w.greatest != "" && b.valueIs(w.greatest, " > "+b.lastLoad()) {
		w.current, trusted = b.greatestCursor("<= now()"), b.greatestCursor("<= "+b.lastLoad())
	}
	w.since = b.plan.options.Since != ""
	if w.current != "" {
		w.usualStart = "(" + b.cursorValue(w.current) + lookback + ")"
	}
	if trusted == "" {
		return w
	}
	w.trusted = trusted
	from := b.cursorValue(trusted)
	if overlap := b.record.Overlap; overlap.Until != "" && b.valueIs(trusted, " <= "+b.cursorValue(overlap.Until)) {
		from = fmt.Sprintf("least(%s, %s)", from, b.cursorValue(overlap.From))
	} else {
		b.record.Overlap = state.Overlap{}
	}
	w.start = "(" + from + lookback + ")"
	if w.since {
		w.start = fmt.Sprintf("least(%s, %s)", w.start, b.cursorValue(b.plan.options.Since))
	}
	return w
}

// queryRowsIn is the condition for a row of the query to be in the window once it is stored.
func (b *builder) queryRowsIn(w window) string {
	selected, _ := b.step.fit.queryColumns.Find(b.Cursor)
	if b.OnSchemaChange == model.IgnoreChange && selected.Type != b.cursorType() && selected.Category != state.Strings {
		w.cursor += "::" + b.cursorType().SQL // which may round it
	}
	return w.contains("")
}
