package data

import (
	"fmt"
	"slices"
	"sync"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// A copy of a table's values that runs ahead of a record misses what the record writes. That is meant where the record's
// author had the copy, so a record lists those copies in after=. Any other was put ahead of it by a merge.

// earlierCopy is an op or a backfill that copies values which a later record writes.
type earlierCopy struct {
	// id is the op, or the backfill's anchor.
	id oplog.OpID
	// by names the op or the backfill's file, and of names the table or column.
	by, of string
}

// copySource is a table that a backfill names.
type copySource struct {
	backfill *Record
	table    schema.ID
}

func (t *timeline) findTableCopies() map[schema.ID][]int {
	found := map[schema.ID][]int{}
	for i := range t.Entries {
		if op, is := history.As[*ops.CopyTable](&t.Entries[i]); is {
			found[op.On] = append(found[op.On], i)
		}
	}
	return found
}

// copiedColumns returns the columns of a table whose values a backfill may take elsewhere.
func (t *timeline) copiedColumns(backfill located, table shape) []schema.ID {
	key := copySource{backfill.Record, table.id}
	ids, known := t.copied[key]
	if !known {
		for _, column := range table.columns {
			if backfill.copies(table.id, column.name) {
				ids = append(ids, column.id)
			}
		}
		t.copied[key] = ids
	}
	return ids
}

// copiesAhead lists the CopyTable ops and the backfills, among some, that run before a record and copy what it writes.
func (t *timeline) copiesAhead(r located, backfills []located) (found []earlierCopy) {
	own, known := r.shapeOf(r.table)
	if !known {
		return nil
	}
	written := sync.OnceValue(func() []columnShape {
		return slices.DeleteFunc(slices.Clone(own.columns), func(c columnShape) bool { return !r.writes(c.name) })
	})
	for _, i := range t.tableCopies()[own.id] {
		if i < r.at && len(written()) > 0 {
			found = append(found, earlierCopy{t.Entries[i].ID, t.Title(i), own.name})
		}
	}
	for _, other := range backfills {
		theirs, reads := other.shapeOf(own.id)
		if !reads || other.at < 0 || other.at >= r.at {
			continue
		}
		copied := t.copiedColumns(other, theirs)
		if len(copied) == 0 {
			continue
		}
		if at := slices.IndexFunc(written(), func(c columnShape) bool { return slices.Contains(copied, c.id) }); at >= 0 {
			found = append(found, earlierCopy{other.Anchor, other.Path, own.name + "." + written()[at].name})
		}
	}
	return found
}

// concurrentCopy says why what a record writes would not reach a copy that it does not list, or is empty.
func (t *timeline) concurrentCopy(r located) string {
	if r.after == nil {
		return ""
	}
	for _, earlier := range t.copiesAhead(r, t.backfills()) {
		if !slices.Contains(r.after, earlier.id) {
			return fmt.Sprintf(missedReason, earlier.by, earlier.of)
		}
	}
	return ""
}

// noteCopies fills in after= for the capture's records, other than reference rows and seeds.
func (c *Capture) noteCopies(t *timeline) {
	backfills, own := slices.Clone(t.backfills()), map[*newRecord]located{}
	for _, file := range c.files {
		if file.Purpose.isState() {
			continue
		}
		for _, r := range file.records {
			at, _ := t.Find(r.anchor)
			own[r] = located{&Record{File: &File{Header: file.Header}, Anchor: r.anchor, Body: r.body(), shapes: r.shapes}, at, file.TableID}
			if file.Purpose.runsAtAnchor() {
				backfills = append(backfills, own[r])
			}
		}
	}
	for r, record := range own {
		r.after = []oplog.OpID{}
		for _, earlier := range t.copiesAhead(record, backfills) {
			r.after = append(r.after, earlier.id)
		}
		slices.Sort(r.after)
		r.after = slices.Compact(r.after)
	}
}
