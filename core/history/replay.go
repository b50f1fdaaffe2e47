package history

import (
	"runtime"
	"slices"
	"sync"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Replay runs the logs together. An op that fails is left out, with its Fault, and the rest go on.
func Replay(logs []Log) *History {
	entries := interleave(decode(logs))
	c := schema.NewCatalog(len(entries))
	run(c, logs, entries)
	return newHistory(logs, entries, c)
}

func run(c *schema.Catalog, logs []Log, entries []Entry) {
	tx := ops.NewTx(c, 0)
	for i := range entries {
		if entry := &entries[i]; entry.Op != nil {
			tx.Engine = logs[entry.Log].Engine
			entry.Changes, entry.Fault = tx.Replay(entry.Op)
		}
	}
}

// Replayed returns the history of other logs, running again only the ops from the first that differs.
func (h *History) Replayed(logs []Log) *History {
	sameLog := func(a, b Log) bool { return a.Name == b.Name && a.Engine == b.Engine }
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
	cursor := h.Cursor()
	cursor.Seek(kept)
	entries := append(make([]Entry, 0, len(lines)), h.Entries[:kept]...)[:len(lines)]
	decodeInto(entries[kept:], 0, kept, lines[kept:])
	run(cursor.catalog, logs, entries[kept:])
	return newHistory(logs, entries, cursor.catalog)
}

func sameAct(a, b oplog.Line) bool { return a.ID == b.ID && a.Kind == b.Kind && a.Payload == b.Payload }

func decode(logs []Log) [][]Entry {
	decoded := make([][]Entry, len(logs))
	var group sync.WaitGroup
	for i, log := range logs {
		decoded[i] = make([]Entry, len(log.Lines))
		size := max(2048, len(log.Lines)/runtime.GOMAXPROCS(0)+1)
		for from := 0; from < len(log.Lines); from += size {
			to := min(from+size, len(log.Lines))
			group.Go(func() { decodeInto(decoded[i][from:to], i, from, log.Lines[from:to]) })
		}
	}
	group.Wait()
	return decoded
}

func decodeInto(entries []Entry, log, first int, lines []oplog.Line) {
	var decoder ops.Decoder
	for i, line := range lines {
		entries[i] = Entry{Log: log, Position: first + i}
		entries[i].Act, entries[i].Fault = decoder.Decode(line)
	}
}

// interleave takes each log in turn as far as its needs allow. A need that no log can meet orders nothing:
// if the op really depends on what is missing, it breaks rule-exists-and-alive.
func interleave(logs [][]Entry) []Entry {
	if len(logs) == 1 {
		return logs[0]
	}
	pending := map[oplog.OpID]bool{}
	total := 0
	for _, log := range logs {
		total += len(log)
		for i := range log {
			pending[log[i].ID] = true
		}
	}
	merged := make([]Entry, 0, total)
	for stuck := false; len(merged) < total; {
		before := len(merged)
		for i := range logs {
			for len(logs[i]) > 0 && (stuck || !slices.ContainsFunc(logs[i][0].Needs, func(id oplog.OpID) bool { return pending[id] })) {
				delete(pending, logs[i][0].ID)
				merged, logs[i], stuck = append(merged, logs[i][0]), logs[i][1:], false
			}
		}
		stuck = len(merged) == before
	}
	return merged
}
