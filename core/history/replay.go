package history

import (
	"runtime"
	"slices"
	"sync/atomic"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Replay runs the logs together. An op that fails is left out, with its Fault, and the rest go on.
func Replay(logs []Log) *History {
	decoded, blocks := decode(logs)
	size := 0
	for _, log := range logs {
		size += len(log.Lines)
	}
	c := schema.NewCatalog(size)
	// A lone log runs while its later lines are still being decoded.
	for _, b := range blocks {
		if <-b.done; len(logs) == 1 {
			run(c, logs, b.entries)
		}
	}
	if len(logs) == 1 {
		return newHistory(logs, decoded[0], c)
	}
	entries := interleave(decoded)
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

// block is some consecutive entries of a log, which are ready once done is closed.
type block struct {
	log, first int
	entries    []Entry
	done       chan struct{}
}

// decode starts to read the logs' lines, first to last, on the cores that the caller leaves free.
func decode(logs []Log) ([][]Entry, []block) {
	const blockSize = 1024
	decoded := make([][]Entry, len(logs))
	var blocks []block
	for i, log := range logs {
		decoded[i] = make([]Entry, len(log.Lines))
		for first := 0; first < len(log.Lines); first += blockSize {
			blocks = append(blocks, block{i, first, decoded[i][first:min(first+blockSize, len(log.Lines))], make(chan struct{})})
		}
	}
	var next atomic.Int64
	for range min(len(blocks), max(1, runtime.GOMAXPROCS(0)-1)) {
		go func() {
			for i := next.Add(1) - 1; i < int64(len(blocks)); i = next.Add(1) - 1 {
				b := blocks[i]
				decodeInto(b.entries, b.log, b.first, logs[b.log].Lines[b.first:][:len(b.entries)])
				close(b.done)
			}
		}()
	}
	return decoded, blocks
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
