package history

import (
	"slices"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Replay runs the logs together. An op that fails is left out, with its Fault, and the rest go on.
func Replay(logs []Log) *History { return resume(logs, nil, schema.NewCatalog()) }

// Replayed returns the history of other logs. Of a lone log it runs again only the ops from the first that differs.
// Several are replayed whole after any change, since that can alter the order in which even their earlier ops interleave.
func (h *History) Replayed(logs []Log) *History {
	sameLog := func(a, b Log) bool { return a.Name == b.Name && a.Engine == b.Engine }
	unchanged := func(a, b Log) bool { return sameLog(a, b) && a.File == b.File && slices.Equal(a.Lines, b.Lines) }
	if slices.EqualFunc(logs, h.Logs, unchanged) {
		return h
	}
	if len(logs) != 1 || !slices.EqualFunc(logs, h.Logs, sameLog) {
		return Replay(logs)
	}
	kept, lines := 0, logs[0].Lines
	for kept < min(len(lines), len(h.Entries)) && sameAct(lines[kept], h.Line(kept)) {
		kept++
	}
	if kept < len(h.Entries)/2 {
		return Replay(logs)
	}
	return resume(logs, h.Entries[:kept], h.Cursor().Seek(kept))
}

// Extends reports whether the history is an earlier one with no change but ops at its end.
func (h *History) Extends(earlier *History) bool {
	for i := range earlier.Entries {
		if i == len(h.Entries) || !sameAct(h.Line(i), earlier.Line(i)) {
			return false
		}
	}
	return true
}

func sameAct(a, b oplog.Line) bool { return a.ID == b.ID && a.Kind == b.Kind && a.Payload == b.Payload }

// replay is the state of a replay in progress.
type replay struct {
	tx      *ops.Tx
	logs    []Log
	entries []Entry
	moved   movedColumns
	// next is, for each log, the position of the first op that has not run, and its reader is at that op.
	next    []int
	readers []*ops.Reader
	// places finds any op. It is made when the first op has a need.
	places map[oplog.OpID]place
}

// roomToAppend is how many ops a history can gain, besides a sixteenth, without a copy of its entries.
const roomToAppend = 64

type place struct{ log, position int }

// resume goes on from the first entries of a lone log, which have made the catalog.
//
// It takes each log in turn as far as its needs allow. A need that no log can meet orders nothing:
// if the op really depends on what is missing, it breaks rule-exists-and-alive.
func resume(logs []Log, done []Entry, c *schema.Catalog) *History {
	total := 0
	for _, log := range logs {
		total += len(log.Lines)
	}
	c.Reserve(total)
	r := &replay{
		tx: ops.NewTx(c, 0), logs: logs, moved: movedIn(done), entries: append(make([]Entry, 0, total+total/16+roomToAppend), done...),
		next: make([]int, len(logs)),
	}
	if len(done) > 0 {
		r.next[0] = len(done)
	}
	for log := range logs {
		r.readers = append(r.readers, ops.NewReader(logs[log].Lines[r.next[log]:]))
	}
	for stuck := false; len(r.entries) < total; {
		before := len(r.entries)
		for log := range logs {
			for r.next[log] < len(logs[log].Lines) && r.step(log, stuck || len(logs) == 1) {
				stuck = false
			}
		}
		stuck = len(r.entries) == before
	}
	return newHistory(logs, r.entries, c)
}

// step runs a log's next op, unless that has to wait and is not forced.
func (r *replay) step(log int, forced bool) bool {
	act := r.readers[log].Peek()
	if !forced && slices.ContainsFunc(act.Needs, r.pending) {
		return false
	}
	entry := Entry{ID: act.ID, Needs: act.Needs, EffectOf: act.EffectOf, Transaction: act.Transaction, Log: log, Position: r.next[log], Fault: act.Err}
	if act.Err == nil {
		r.tx.Engine, entry.line = r.logs[log].Engine, &r.logs[log].Lines[entry.Position]
		entry.Changes, entry.Fault = r.moved.run(r.tx, act)
	}
	r.entries = append(r.entries, entry)
	r.readers[log].Advance()
	r.next[log]++
	return true
}

func (r *replay) pending(id oplog.OpID) bool {
	if r.places == nil {
		r.places = make(map[oplog.OpID]place, cap(r.entries))
		for log := range r.logs {
			for position, line := range r.logs[log].Lines {
				r.places[line.ID] = place{log, position}
			}
		}
	}
	at, found := r.places[id]
	return found && at.position >= r.next[at.log]
}
