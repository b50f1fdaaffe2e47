package build

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// resolution is the precision of a number or time type.
type resolution struct {
	time, date, zoned, singlePrecision bool
	// digits are those after the point, of a number or of a second.
	digits int
}

const (
	anyDigits       = 1000
	timestampDigits = 6
)

var typeDigits = text.Pattern(`(\d+)\)`)

// resolutionOf takes a type as the server prints it. It is false for those that are neither numbers nor dates.
func resolutionOf(typeName string) (r resolution, ok bool) {
	switch {
	case slices.Contains([]string{"smallint", "integer", "bigint"}, typeName):
		return r, true
	case typeName == "date":
		return resolution{time: true, date: true}, true
	case strings.HasSuffix(typeName, "]"):
		return r, false
	case strings.HasPrefix(typeName, "timestamp"):
		r = resolution{time: true, zoned: strings.HasSuffix(typeName, "with time zone"), digits: timestampDigits}
	case strings.HasPrefix(typeName, "numeric"), typeName == "double precision", typeName == "real":
		r = resolution{singlePrecision: typeName == "real", digits: anyDigits}
	default:
		return r, false
	}
	if match := typeDigits().FindStringSubmatch(typeName); match != nil {
		r.digits, _ = strconv.Atoi(match[1]) // they are digits
	}
	return r, true
}

// comparesDifferently reports whether a row's cursor may have another value under the new type than under the old.
func comparesDifferently(was string, is state.Type) bool {
	old, known := resolutionOf(was)
	now, _ := resolutionOf(is.SQL)
	return known && old != now
}

// conversion is one way in which the query may have turned the old cursor values into the new. Both
// parts are SQL with a ? for the value: shift moves a stored value into the right time zone, if it needs
// that, and coarse brings a stored and a new value to the resolution at which they are equal.
type conversion struct{ shift, coarse string }

func apply(pattern, value string) string { return strings.ReplaceAll(pattern, "?", value) }

// conversions lists the likeliest first.
func (b *builder) conversions(old, now resolution) (all []conversion) {
	digits := min(old.digits, now.digits)
	switch {
	case !old.time && digits == anyDigits:
		return []conversion{{"?", "?::real"}}
	case !old.time:
		return []conversion{{"?", fmt.Sprintf("round(?::numeric, %d)", digits)}, {"?", fmt.Sprintf("trunc(?::numeric, %d)", digits)}, {"?", "ceil(?::numeric)"}}
	}
	coarsenings := []string{fmt.Sprintf("?::timestamp(%d)", digits)}
	if old.date || now.date {
		coarsenings = []string{"?::date"}
	} else if digits < timestampDigits {
		coarsenings = append(coarsenings, "date_trunc('second', ?)", "date_trunc('milliseconds', ?)")
	}
	zones := []conversion{{"?", "?::timestamp"}}
	stored, _ := resolutionOf(b.cursorType().SQL)
	if old.zoned != now.zoned && !stored.date {
		for _, zone := range b.likelyZones(!old.date && !now.date) {
			if now.zoned {
				zones = append(zones, conversion{"(?::timestamp AT TIME ZONE " + zone + ")", "(?::timestamptz AT TIME ZONE " + zone + ")"})
			} else {
				zones = append(zones, conversion{"(?::timestamptz AT TIME ZONE " + zone + ")::timestamptz", "?::timestamp"})
			}
		}
	}
	for _, zone := range zones {
		for _, coarse := range coarsenings {
			all = append(all, conversion{zone.shift, apply(coarse, zone.coarse)})
		}
	}
	return all
}

// likelyZones gives, as SQL, UTC and the zones that the model or one upstream names, and then every offset.
func (b *builder) likelyZones(offsets bool) (zones []string) {
	named := []string{"utc"}
	for _, m := range withAllUpstream(b.Model) {
		named = append(named, m.Parsed().StringConstants()...)
	}
	zones = state.Value[[]string](b.tx, `SELECT ARRAY(SELECT quote_literal(name) FROM pg_timezone_names
		WHERE lower(name) IN (SELECT lower(unnest($1::text[]))) ORDER BY name = 'UTC', name)`, named)
	for minutes := -12 * 60; offsets && minutes <= 14*60; minutes += 15 {
		zones = append(zones, fmt.Sprintf("interval '%d minutes'", minutes))
	}
	return zones
}

// alignCursor runs once after the cursor's type has changed. The stored cursor values then differ from the
// query's, so the window would skip new rows or add old ones again. It finds the conversion under which
// most of the last rows agree, and gives those rows the query's values.
func (b *builder) alignCursor(columns []string, was string) {
	selected, _ := b.step.fit.queryColumns.Find(b.Cursor)
	old, _ := resolutionOf(was)
	now, _ := resolutionOf(selected.SQL)
	w := b.window()
	if w.usualStart == "" {
		return
	}
	// Two time zones are at most 26 hours apart, and a date adds a day.
	reach := " - interval '51 hours'"
	if !old.time {
		reach = " - 2::numeric - abs(" + w.usualStart + "::numeric) / 1e6"
	}
	wide := window{cursor: w.cursor, start: "(" + w.usualStart + reach + ")"}
	b.loadDelta(columns, b.queryRowsIn(wide))
	identity := rowText("", without(b.identifyingColumns(columns), []string{b.Cursor}))
	best, matches := b.bestConversion(b.conversions(old, now), identity, wide)
	if best.shift != "?" {
		b.archive()
		b.tx.Exec("UPDATE %s SET %s = %s", b.table(), w.cursor, apply(best.shift, w.cursor))
		b.tx.Advise(diag.Note(CursorRetyped, "the stored values of %s in %s are converted as %s, which agrees with the query", b.Cursor, b.step.Relation, apply(best.shift, b.Cursor)))
		w = b.window()
	}
	if w.current == "" {
		return
	}

	current := b.cursorValue(w.current)
	from := current + " - interval '1 second'"
	switch {
	case !old.time:
		from = current + " - 1::numeric - abs(" + current + "::numeric) / 1e6 * " + strconv.FormatBool(old.singlePrecision || now.singlePrecision) + "::int"
	case old.zoned != now.zoned && matches == 0:
		from = "date_trunc('day', " + current + " - interval '26 hours')"
	case now.date:
		from = current + "::date"
	case old.date:
		from = current
	}
	b.record.Overlap = state.Overlap{From: state.Value[string](b.tx, "SELECT ("+from+")::"+b.cursorType().SQL+"::text"), Until: w.current}
	b.adoptCursorValues(best, identity, wide, b.window())
}

// identifyingColumns are the best available identity of a row: its key, its source's primary key, or all its values.
func (b *builder) identifyingColumns(columns []string) []string {
	if key := b.described.PrimaryKey(b.tx); !b.appendsByKey() && key != nil && len(without(key, columns)) == 0 {
		return key
	}
	return without(b.comparedColumns(columns), b.step.fit.columnsChanged(state.Added))
}

func (b *builder) bestConversion(candidates []conversion, identity string, wide window) (best conversion, matches int64) {
	const sample = 1000
	counts := make([]string, len(candidates))
	for i, c := range candidates {
		counts[i] = fmt.Sprintf("(SELECT count(*) FROM (SELECT row, %s FROM t INTERSECT ALL SELECT row, %s FROM d) agreeing)",
			apply(c.coarse, apply(c.shift, "value")), apply(c.coarse, "value"))
	}
	best = candidates[0]
	for i, count := range state.Value[[]int64](b.tx, fmt.Sprintf(`
		WITH t AS MATERIALIZED (SELECT %[1]s AS row, %[2]s AS value FROM %[3]s WHERE %[2]s >= %[4]s ORDER BY 2 DESC LIMIT %[5]d),
			d AS MATERIALIZED (SELECT %[1]s AS row, %[2]s AS value FROM %[6]s WHERE %[1]s IN (SELECT row FROM t))
		SELECT ARRAY[%[7]s]`, identity, wide.cursor, b.table(), wide.start, sample, delta, strings.Join(counts, ", "))) {
		if count > matches {
			best, matches = candidates[i], count
		}
	}
	return best, matches
}

// adoptCursorValues gives each stored row that the query has in the window the cursor value that it has there.
func (b *builder) adoptCursorValues(c conversion, identity string, wide, w window) {
	coarse := apply(c.coarse, w.cursor)
	numbered := func(from, where string) string {
		return fmt.Sprintf("(SELECT ctid AS id, %[1]s AS value, %[2]s AS row, %[3]s AS coarse, row_number() OVER (PARTITION BY %[2]s, %[3]s ORDER BY %[1]s) AS nth FROM %[4]s WHERE %[5]s)",
			w.cursor, identity, coarse, from, where)
	}
	pairs := fmt.Sprintf("(SELECT t.id, d.value FROM %s t JOIN %s d USING (row, coarse, nth) WHERE t.value::text <> d.value::text) pair",
		numbered(b.table(), wide.contains("")), numbered(delta, w.contains("")))
	if state.Value[bool](b.tx, "SELECT EXISTS (SELECT FROM "+pairs+")") {
		b.archive()
		b.tx.Exec("UPDATE %s stored SET %s = pair.value FROM %s WHERE stored.ctid = pair.id", b.table(), w.cursor, pairs)
	}
	if b.Strategy != model.DeleteInsert || len(b.UniqueKey) > 0 && !slices.Contains(b.UniqueKey, b.Cursor) {
		return
	}
	// Where the cursor went from days to hours, or back, rows of the old precision are replaced by the new ones.
	superseded := fmt.Sprintf("FROM %s WHERE %s >= %s AND %[2]s IN (SELECT %[2]s FROM %[4]s) AND %[5]s NOT IN (SELECT %[5]s FROM %[4]s WHERE %[5]s IS NOT NULL)",
		b.table(), coarse, apply(c.coarse, w.usualStart), delta, w.cursor)
	if state.Value[bool](b.tx, "SELECT EXISTS (SELECT "+superseded+")") {
		b.archive()
		b.tx.Exec("DELETE %s", superseded)
	}
}
