package build

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/model/state"
)

// reload runs delete_insert under --since. It replaces only the rows that the query gives again, for which
// it needs columns that identify a row. Without those it adds the missing rows, as append does.
func (b *builder) reload(columns, added []string, w window) {
	key, guessed := b.reloadKey(columns, w)
	if key == nil {
		b.append(columns, added, w)
		return
	}
	same := rowText("d.", key) + " = " + rowText("t.", key)
	nonVolatile := without(columns, b.Volatile)
	if guessed && state.Value[bool](b.tx, fmt.Sprintf("SELECT EXISTS (SELECT FROM %s t JOIN %s d ON %s WHERE %s <> %s)",
		b.table(), delta, same, rowText("d.", nonVolatile), rowText("t.", nonVolatile))) {
		b.archive()
	}
	b.tx.Exec("DELETE FROM %s d USING %s t WHERE %s AND NOT %s", delta, b.table(), same, w.mayReplace())
	b.replace(columns, inDelta(same))
}

// reloadKey is the first list of columns that no two rows share, in the query's range or in the table.
// It is guessed where neither the header nor the query says that they identify a row.
func (b *builder) reloadKey(columns []string, w window) (key []string, guessed bool) {
	withCursor := func(columns []string) []string { return append(without(columns, []string{b.Cursor}), b.Cursor) }
	unique := func(key []string) bool {
		const repeats = "EXISTS (SELECT FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1)"
		stored := "true"
		if slices.Contains(key, b.Cursor) {
			stored = w.contains("")
		}
		return !state.Value[bool](b.tx, fmt.Sprintf("SELECT "+repeats+" OR "+repeats, delta, "true", rowText("", key), b.table(), stored, rowText("", key)))
	}
	nonVolatile := without(columns, b.Volatile)
	grouping := slices.DeleteFunc(slices.Clone(nonVolatile), func(name string) bool { return b.Columns().Column(name).Aggregated })
	var candidates [][]string
	if len(b.UniqueKey) > 0 {
		candidates = append(candidates, b.UniqueKey, withCursor(b.UniqueKey))
	}
	if len(grouping) < len(nonVolatile) {
		candidates = append(candidates, withCursor(grouping))
	} else if primary := b.described.PrimaryKey(b.tx); primary != nil && len(without(primary, columns)) == 0 {
		candidates = append(candidates, primary, withCursor(primary))
	}
	if i := slices.IndexFunc(candidates, unique); i >= 0 {
		return candidates[i], false
	}
	others := without(nonVolatile, b.Tracked())
	if len(others) > 1 && unique(append(b.Tracked(), others[0])) {
		return append(b.Tracked(), others[0]), true
	}
	return nil, false
}
