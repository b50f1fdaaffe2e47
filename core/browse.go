package core

import (
	"slices"
	"sync"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Browser explains a history's entries, at a cost in proportion to the distance from the last one asked about.
// Any goroutine may use it.
type Browser struct {
	history *history.History
	mutex   sync.Mutex
	// cursor, once created, is near the entry with the index at.
	cursor *history.Cursor
	at     int
	// records, if set, gives the data records of each anchor.
	records func() map[oplog.OpID][]*data.Outcome
}

// Browse returns a browser of a history. Its methods take indexes into the entries.
func Browse(h *history.History) *Browser { return &Browser{history: h} }

// Browse returns a browser of the draft's history, which also knows the data records that run at each op.
func (d *Draft) Browse() *Browser {
	return &Browser{history: d.History(), records: sync.OnceValue(func() map[oplog.OpID][]*data.Outcome {
		byAnchor := map[oplog.OpID][]*data.Outcome{}
		records, _ := d.Records() // validate reports the files that cannot be read
		for _, record := range records {
			byAnchor[record.Anchor] = append(byAnchor[record.Anchor], record)
		}
		return byAnchor
	})}
}

// up returns the steps of the entry at an index, and those of the data records that it anchors.
func (b *Browser) up(i int) []emit.Step {
	cursor, entry := b.near(i), &b.history.Entries[i]
	steps, _ := emit.OpSteps(b.history, cursor, i, false) // an op that does not replay has none
	if b.records == nil || !history.Is[*ops.MarkData](entry) {
		return steps
	}
	for _, record := range b.records()[entry.ID] {
		steps = append(steps, record.Step(cursor.Seek(i)))
	}
	return steps
}

// near returns a cursor for work around an entry. It starts a new one if an end of the history is much nearer than the
// old one.
func (b *Browser) near(i int) *history.Cursor {
	entries := len(b.history.Entries)
	if b.cursor == nil || max(i-b.at, b.at-i) > min(i, entries-i)+entries/4 {
		b.cursor = b.history.CursorAt(i)
	}
	b.at = i
	return b.cursor
}

// Explanation is what one op does.
type Explanation struct {
	// Args are its slots, with elements by the names that they had then.
	Args []ops.Arg
	// Shapes are the first few tables and other top-level elements that it changes, and Changed counts them all.
	Shapes   []Shape
	Changed  int
	Up, Down []emit.Step
	// Irreversible says why there is no Down.
	Irreversible error
	// Schema is the elements directly in the op's schema, as they are after it.
	Schema []*schema.Element
}

// Explain describes the entry at an index.
func (b *Browser) Explain(i int) *Explanation {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	h, cursor := b.history, b.near(i)
	entry, x := &h.Entries[i], &Explanation{}
	if entry.Readable() {
		x.Args = cursor.Scope(i).Args(entry.Op())
	}
	if entry.Fault == nil {
		x.Up = b.up(i)
		x.Down, x.Irreversible = emit.OpSteps(h, cursor, i, true)
	}
	x.Shapes, x.Changed = b.shapes(i, i+1, nil)
	x.Schema = cursor.Seek(i+1).Children(h.Root(entry.Log), schema.AnyKind)
	return x
}

// Since describes the changes from the entry at an index on, with their steps. Given some elements, it describes only
// the changes to those.
func (b *Browser) Since(from int, about []schema.ID) *Explanation {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	x := &Explanation{}
	x.Shapes, x.Changed = b.shapes(min(from, len(b.history.Entries)), len(b.history.Entries), about)
	for i := from; i < len(b.history.Entries); i++ {
		if slices.ContainsFunc(about, b.history.Entries[i].Touches) {
			x.Up = append(x.Up, b.up(i)...)
		}
	}
	return x
}

// Severity is that of the worst hazard of the entry at an index. An op that only adds to the table that was created
// just before it has none.
func (b *Browser) Severity(i int) emit.Severity {
	if b.extendsNewTable(i) {
		return emit.Note
	}
	return Worst(b.Steps(i)...)
}

// Steps returns the up steps of the entry at an index.
func (b *Browser) Steps(i int) []emit.Step {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.up(i)
}

// extendsNewTable reports whether the entry at an index only adds to the table that the entries before it created.
func (b *Browser) extendsNewTable(i int) bool {
	var table schema.ID
	for ; i >= 0; i-- {
		changes := b.history.Entries[i].Changes
		if len(changes) == 0 || slices.ContainsFunc(changes, func(c schema.Change) bool { return c.After == nil || c.Before != nil && c.Before.Name != c.After.Name }) {
			return false
		}
		whole := topLevelOf(b.history.Catalog, changes[:1])[0]
		if table != 0 && whole != table {
			return false
		}
		if history.Is[*ops.CreateTable](&b.history.Entries[i]) {
			return true
		}
		table = whole
	}
	return false
}

// Worst returns the greatest severity among the hazards of some steps.
func Worst(steps ...emit.Step) emit.Severity {
	worst := emit.Note
	for _, step := range steps {
		for _, hazard := range step.Hazards {
			if worst != emit.Loss && hazard.Severity != emit.Note {
				worst = hazard.Severity
			}
		}
	}
	return worst
}

// ScopeAt is Scope for the schema as it was after the first n entries of History().
func (d *Draft) ScopeAt(n int) (ops.Scope, error) {
	scope, err := d.Scope()
	if h := d.History(); err == nil && n < len(h.Entries) {
		scope.Catalog = h.CursorAt(n).Seek(n)
	}
	return scope, err
}
