package build

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/pgsql"
)

// snapshot closes the current version of each row that changed, and opens its next where that ends.
func (b *builder) snapshot(columns []string) {
	b.loadDelta(columns, "true")
	b.keepOneRowPerKey(delta)
	sameKey := b.sameKey()

	checked := columns
	if b.CheckColumns != nil {
		checked = slices.DeleteFunc(slices.Clone(b.CheckColumns), func(name string) bool { return !slices.Contains(columns, name) })
	}
	changedAt, changed := "now()", rowText("d.", checked)+" <> "+rowText("t.", checked)
	endsAt := changedAt
	if b.Strategy == model.ByTimestamp {
		// A version that is dated in the future would hide every change until then.
		changedAt, changed = "d."+pgsql.Ident(b.UpdatedAt), fmt.Sprintf("(d.%s > t.%[1]s OR d.%[1]s < t.%[1]s AND t.%[1]s > %s)", pgsql.Ident(b.UpdatedAt), b.lastLoad())
		// A version that began at a build, as under check, may be younger than the next updated_at, which would leave it no length.
		endsAt = fmt.Sprintf("CASE WHEN d.%s > t.%[1]s AND d.%[1]s <= t.valid_from THEN now() ELSE d.%[1]s END", pgsql.Ident(b.UpdatedAt))
		b.backdateCorrected(sameKey)
	}
	if b.InvalidateHardDeletes {
		b.rows += b.tx.Exec("UPDATE %s t SET valid_to = greatest(now(), valid_from) WHERE valid_to IS NULL AND NOT EXISTS (SELECT FROM %s d WHERE %s)",
			b.table(), delta, sameKey)
	}
	b.rows += b.tx.Exec(`
		WITH closed AS (
			UPDATE %s t SET valid_to = greatest(%s, t.valid_from) FROM %s d WHERE t.valid_to IS NULL AND %s AND %s RETURNING d.*, t.valid_to)
		INSERT INTO %[1]s (%[6]s, valid_from) OVERRIDING SYSTEM VALUE TABLE closed`,
		b.table(), endsAt, delta, sameKey, changed, state.List("", columns))

	// A key that was deleted and is back may bring an old time, which must not overlap its history.
	b.insert(append(slices.Clone(columns), model.ValidFrom), fmt.Sprintf(`(
		SELECT d.*, CASE WHEN t._sqb_ended > %s THEN greatest(now(), t._sqb_ended) ELSE %[1]s END AS valid_from
		FROM %s d LEFT JOIN (
			SELECT %s, max(valid_to) AS _sqb_ended, bool_or(valid_to IS NULL) AS _sqb_current FROM %s GROUP BY %[3]s) t ON %[5]s
		WHERE t._sqb_current IS NOT TRUE) d`, changedAt, delta, state.List("", b.UniqueKey), b.table(), sameKey), "true")
}

// backdateCorrected handles a key whose current version is dated in the future and whose updated_at is now earlier.
// It moves that version's start, and the previous one's end, to the corrected time, so that the next version can start there.
func (b *builder) backdateCorrected(sameKey string) {
	updatedAt, loaded := pgsql.Ident(b.UpdatedAt), b.lastLoad()
	if !state.Value[bool](b.tx, fmt.Sprintf("SELECT EXISTS (SELECT FROM %s WHERE valid_to IS NULL AND valid_from > %s)", b.table(), loaded)) {
		return
	}
	b.tx.Exec(`UPDATE %[1]s t SET valid_from = CASE WHEN t.valid_from > %[2]s THEN d._sqb_at ELSE t.valid_from END,
			valid_to = CASE WHEN t.valid_to > %[2]s THEN d._sqb_at ELSE t.valid_to END
		FROM (
			SELECT %[3]s, greatest(max(d.%[4]s), max(t.valid_from) FILTER (WHERE t.valid_from <= %[2]s), max(t.valid_to) FILTER (WHERE t.valid_to <= %[2]s)) AS _sqb_at
			FROM %[5]s d JOIN %[1]s t ON %[6]s GROUP BY %[3]s HAVING bool_or(t.valid_to IS NULL AND t.%[4]s > %[2]s AND d.%[4]s < t.%[4]s)) d
		WHERE %[6]s AND (t.valid_from > %[2]s OR t.valid_to > %[2]s)`, b.table(), loaded, state.List("d.", b.UniqueKey), updatedAt, delta, sameKey)
}
