package build

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// cheapCost is the planner's cost up to which it pays to run a query an extra time: some milliseconds,
// which is what making a table costs.
const cheapCost = 2000

// upToDate reports whether the table already has exactly the query's rows, so that nothing need be written.
// It checks only where the query is cheap, and where the model and its columns are unchanged.
func (b *builder) upToDate() bool {
	f := b.step.fit
	kept := b.step.action == Increment || b.step.action == Replace && b.Kind == model.Table
	rereadsKeys := b.Strategy == model.DeleteInsert && len(b.UniqueKey) > 0 && b.Cursor != ""
	if !kept || f == nil || rereadsKeys || b.step.renames() || b.step.redefined() || b.step.timeZoneChanged() || len(b.Volatile) > 0 ||
		b.old.Kind != state.Table || b.old.RowSecurity || b.old.Unlogged != b.Unlogged ||
		!slices.Equal(b.step.storedColumns, f.finalColumns) || len(f.changes) > 0 || f.retypes || f.cursorWas != "" || f.archives {
		return false
	}
	w, row := b.window(), rowText("", f.queryColumns.Names())
	same := fmt.Sprintf(`SELECT NOT EXISTS (SELECT FROM (
		SELECT %[1]s, 1 FROM (%[2]s) model WHERE %[3]s UNION ALL SELECT %[1]s, -1 FROM %[4]s t WHERE %[5]s) sides (row, side)
		GROUP BY row HAVING sum(side) <> 0)`, row, b.query, b.queryRowsIn(w), currentRows(b.Model, b.table()), w.contains(""))
	return state.Cost(b.tx, same) <= cheapCost && state.Value[bool](b.tx, same)
}
