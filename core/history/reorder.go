package history

import (
	"slices"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// Staged returns the history of the same ops, replayed stage by stage and within a stage in their present order.
// It is how a database gets them when it was deployed from one branch before another merged.
// stages has a number for each entry. An op that cannot run in its new place has a Fault there.
func (h *History) Staged(stages []int) *History {
	order := make([]int, len(h.Entries))
	for i := range order {
		order[i] = i
	}
	if slices.IsSorted(stages) {
		return h
	}
	slices.SortStableFunc(order, func(a, b int) int { return stages[a] - stages[b] })
	entries := make([]Entry, len(order))
	for i, from := range order {
		entries[i] = h.Entries[from]
	}
	if h.logsAreIndependent(entries) {
		return newHistory(h.Logs, entries, h.Catalog)
	}
	kept := 0
	for order[kept] == kept {
		kept++
	}
	c := h.CursorAt(kept).Seek(kept)
	var lines []oplog.Line
	for _, from := range order[kept:] {
		lines = append(lines, h.Line(from))
	}
	tx, reader, moved := ops.NewTx(c, 0), ops.NewReader(lines), movedIn(entries[:kept])
	for i := kept; i < len(entries); i++ {
		entry := &entries[i]
		if line := reader.Peek(); line.Err == nil {
			tx.Engine = h.Logs[entry.Log].Engine
			entry.Changes, entry.Fault = moved.run(tx, line)
		}
		reader.Advance()
	}
	return newHistory(h.Logs, entries, c)
}

// logsAreIndependent reports whether each op makes the same changes among these entries as in the history:
// no log needs another, and each keeps its own order.
func (h *History) logsAreIndependent(entries []Entry) bool {
	next := make([]int, len(h.Logs))
	for i := range entries {
		entry := &entries[i]
		if len(entry.Needs) > 0 || entry.Position != next[entry.Log] {
			return false
		}
		next[entry.Log]++
	}
	return true
}

// Cut is a point in all the logs at once: for each, how many of its ops have run.
type Cut []int

// Holds reports whether an entry is before the cut.
func (c Cut) Holds(e *Entry) bool { return e.Position < c[e.Log] }

// Head returns the cut after every op.
func (h *History) Head() Cut {
	head := make(Cut, len(h.Logs))
	for log := range h.Logs {
		head[log] = len(h.Logs[log].Lines)
	}
	return head
}

// Through returns the history that passes through some cuts, each of which holds the one before.
func (h *History) Through(cuts ...Cut) *History {
	stages := make([]int, len(h.Entries))
	for i := range h.Entries {
		for stages[i] < len(cuts) && !cuts[stages[i]].Holds(&h.Entries[i]) {
			stages[i]++
		}
	}
	return h.Staged(stages)
}

// Len counts the ops before the cut.
func (c Cut) Len() (ops int) {
	for _, n := range c {
		ops += n
	}
	return ops
}

// WithNeeds returns the least cut that holds this one and all that its ops need.
func (h *History) WithNeeds(cut Cut) Cut {
	cut = slices.Clone(cut)
	for i := range slices.Backward(h.Entries) {
		if entry := &h.Entries[i]; cut.Holds(entry) {
			for _, need := range entry.Needs {
				if at, found := h.Find(need); found {
					needed := &h.Entries[at]
					cut[needed.Log] = max(cut[needed.Log], needed.Position+1)
				}
			}
		}
	}
	return cut
}

// WithoutUnmetNeeds returns the greatest cut within this one whose ops need nothing after it.
func (h *History) WithoutUnmetNeeds(cut Cut) Cut {
	cut = slices.Clone(cut)
	for i := range h.Entries {
		entry := &h.Entries[i]
		for _, need := range entry.Needs {
			if at, found := h.Find(need); found && cut.Holds(entry) && !cut.Holds(&h.Entries[at]) {
				cut[entry.Log] = entry.Position
			}
		}
	}
	return cut
}

// Seen returns, for each entry, the cut that its author is known to have had: all that it needs, however indirectly.
// An op of another log that replays earlier and is outside that cut may as well have come later.
func (h *History) Seen() []Cut {
	n := len(h.Logs)
	seen, room, latest := make([]Cut, len(h.Entries)), make(Cut, n*len(h.Entries)), make([]Cut, n)
	for i := range h.Entries {
		entry := &h.Entries[i]
		cut := room[i*n : (i+1)*n]
		copy(cut, latest[entry.Log])
		for _, need := range entry.Needs {
			if at, found := h.Find(need); found && at < i {
				for log, ops := range seen[at] {
					cut[log] = max(cut[log], ops)
				}
			}
		}
		cut[entry.Log] = entry.Position + 1
		seen[i], latest[entry.Log] = cut, cut
	}
	return seen
}

// First returns the history whose logs hold only the first n entries, in this order.
func (h *History) First(n int) *History {
	logs, entries := slices.Clone(h.Logs), slices.Clone(h.Entries[:n])
	for i := range logs {
		logs[i].Lines = nil
	}
	for i := range entries {
		log := &logs[entries[i].Log]
		log.Lines = append(log.Lines, h.Line(i))
		entries[i].Position = len(log.Lines) - 1
	}
	return newHistory(logs, entries, h.CursorAt(n).Seek(n))
}
