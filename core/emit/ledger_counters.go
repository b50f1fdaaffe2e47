package emit

import (
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// CounterSteps moves the counters that some entries would have moved, for a database that got their changes by other means.
// A catalog does not show a counter, and one that is past its column's values already stays where it is.
func CounterSteps(h *history.History, start int, entries []int) (steps []Step) {
	if len(entries) == 0 {
		return nil
	}
	c, moved := h.CursorAt(start).Seek(start), map[[2]schema.ID]bool{}
	for _, i := range entries {
		sequence, column := ops.Counter(c, h.Entries[i].Op())
		if sequence == nil || moved[[2]schema.ID{sequence.ID, column.ID}] {
			continue
		}
		moved[[2]schema.ID{sequence.ID, column.ID}] = true
		steps = append(steps, Step{
			Op: h.Entries[i].ID, Title: "finish " + h.Title(i), Purpose: "move the counter past the column's values",
			SQL:   string(ddl.Writer{Catalog: c}.AdvanceInSteps(sequence, column)) + ";",
			Table: pgsql.Name(c, column.Parent), TableID: column.Parent, Lock: ops.AccessShare, Scans: true, touchesRows: true, action: &action{},
		})
	}
	return steps
}
