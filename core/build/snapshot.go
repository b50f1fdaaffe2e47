package build

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// snapshot closes the current version of each row that changed, and opens its next where that ends.
func (b *builder) snapshot(columns []string) {
	b.loadDelta(columns, "true")
	b.oneRowAKey(delta)
	sameKey := b.sameKey()

	checked := columns
	if b.CheckColumns != nil {
		checked = slices.DeleteFunc(slices.Clone(b.CheckColumns), func(name string) bool { return !slices.Contains(columns, name) })
	}
	changedAt, changed := "now()", rowText("d.", checked)+" <> "+rowText("t.", checked)
	if b.Strategy == model.ByTimestamp {
		// A version that is dated in the future would hide every change until then.
		changedAt, changed = "d."+pgsql.Ident(b.UpdatedAt), fmt.Sprintf("(d.%s > t.%[1]s OR d.%[1]s < t.%[1]s AND t.%[1]s > %s)", pgsql.Ident(b.UpdatedAt), b.lastLoad())
	}
	if b.InvalidateHardDeletes {
		b.rows += b.tx.Exec("UPDATE %s t SET valid_to = greatest(now(), valid_from) WHERE valid_to IS NULL AND NOT EXISTS (SELECT FROM %s d WHERE %s)",
			b.table(), delta, sameKey)
	}
	b.rows += b.tx.Exec(`
		WITH closed AS (
			UPDATE %s t SET valid_to = greatest(%s, t.valid_from) FROM %s d WHERE t.valid_to IS NULL AND %s AND %s RETURNING d.*, t.valid_to)
		INSERT INTO %[1]s (%[6]s, valid_from) OVERRIDING SYSTEM VALUE TABLE closed`,
		b.table(), changedAt, delta, sameKey, changed, built.List("", columns))

	// A key that was deleted and is back may bring an old time, which must not overlap its history.
	b.insert(append(slices.Clone(columns), model.ValidFrom), fmt.Sprintf(`(
		SELECT d.*, CASE WHEN t._sqb_ended > %s THEN greatest(now(), t._sqb_ended) ELSE %[1]s END AS valid_from
		FROM %s d LEFT JOIN (
			SELECT %s, max(valid_to) AS _sqb_ended, bool_or(valid_to IS NULL) AS _sqb_current FROM %s GROUP BY %[3]s) t ON %[5]s
		WHERE t._sqb_current IS NOT TRUE) d`, changedAt, delta, built.List("", b.UniqueKey), b.table(), sameKey), "true")
}
