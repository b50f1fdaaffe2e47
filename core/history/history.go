// Package history replays a project's logs into one catalog, and keeps what each op changed.
package history

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// DefaultEngine is the version of PostgreSQL that a new log is for, unless told otherwise.
const DefaultEngine = 17

// Log is one schema's ops, in chain order.
type Log struct {
	// Name is the schema's in the registry, and File is for messages.
	Name, File string
	Engine     int
	Lines      []oplog.Line
}

// History is a replay. It never changes, so any goroutine may read it.
type History struct {
	Logs []Log
	// Entries are the ops of all the logs, in an order that keeps each log's own and meets every needs=.
	Entries []Entry
	// Catalog is the schema after the last entry. It must not be changed.
	Catalog *schema.Catalog

	// numbers are indexes in Entries, plus one.
	numbers func() map[oplog.OpID]int
	// extended says that a longer history has taken the room after Entries.
	extended atomic.Bool
}

func newHistory(logs []Log, entries []Entry, c *schema.Catalog) *History {
	return &History{Logs: logs, Entries: entries, Catalog: c, numbers: sync.OnceValue(func() map[oplog.OpID]int {
		numbers := make(map[oplog.OpID]int, len(entries))
		for i := range entries {
			numbers[entries[i].ID] = i + 1
		}
		return numbers
	})}
}

// entriesWith returns the entries and some more. Only the first caller is spared a copy.
func (h *History) entriesWith(added []Entry) []Entry {
	switch {
	case len(h.Entries) == 0:
		return added
	case h.extended.Swap(true):
		return slices.Concat(h.Entries, added)
	}
	return append(h.Entries, added...)
}

// Find returns the index in Entries of an op.
func (h *History) Find(id oplog.OpID) (int, bool) {
	number := h.numbers()[id]
	return max(number-1, 0), number > 0
}

// Line returns the line of the entry at an index.
func (h *History) Line(i int) oplog.Line {
	return h.Logs[h.Entries[i].Log].Lines[h.Entries[i].Position]
}

// Place is where the entry at an index stands in its file.
func (h *History) Place(i int) diag.Place {
	line := h.Line(i)
	return diag.Place{File: h.Logs[h.Entries[i].Log].File, Line: line.Number, Text: line.String()}
}

// Faults returns the indexes of the entries that broke a rule or could not be read.
func (h *History) Faults() []int {
	var faults []int
	for i := range h.Entries {
		if h.Entries[i].Fault != nil {
			faults = append(faults, i)
		}
	}
	return faults
}

// Refusal returns the fault of the entry at an index, with its place.
func (h *History) Refusal(i int) *diag.Refusal { return diag.From(h.Entries[i].Fault).At(h.Place(i)) }

// CollidesWith returns the index of the earlier entry that a faulty one collides with.
func (h *History) CollidesWith(i int) (int, bool) {
	violation, ok := errors.AsType[*ops.Violation](h.Entries[i].Fault)
	for j := i - 1; ok && j >= 0; j-- {
		earlier := &h.Entries[j]
		if earlier.Touches(violation.Element) || earlier.Fault != nil && earlier.Readable() && slices.Contains(ops.Mints(earlier.Op()), violation.Element) {
			return j, true
		}
	}
	return 0, false
}

// Lineage returns the indexes of the entries that made an element what it is, its parts included.
func (h *History) Lineage(id schema.ID) []int {
	concerns := func(e *schema.Element) bool { return e != nil && (e.ID == id || e.Parent == id) }
	var found []int
	for i := range h.Entries {
		if slices.ContainsFunc(h.Entries[i].Changes, func(change schema.Change) bool { return concerns(change.Before) || concerns(change.After) }) {
			found = append(found, i)
		}
	}
	return found
}

// Root returns the schema element of a log, or 0 before its CreateSchema. Of a schema that was dropped
// and created again, it is the latest.
func (h *History) Root(log int) (root schema.ID) {
	for i := range h.Entries {
		if op, ok := As[*ops.CreateSchema](&h.Entries[i]); ok && h.Entries[i].Log == log {
			root = op.ID
			if h.Catalog.Get(root) != nil {
				break
			}
		}
	}
	return root
}

// Linked reports, for each log, whether it must be replayed together with the given one, which itself is.
func (h *History) Linked(log int) []bool {
	ties := tiesOf(h)
	linked := make([]bool, len(h.Logs))
	var reach func(from int)
	reach = func(from int) {
		linked[from] = true
		for other := range linked {
			if !linked[other] && ties.joins(from, other) {
				reach(other)
			}
		}
	}
	reach(log)
	return linked
}
