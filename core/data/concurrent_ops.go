package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// A merge can put ops and records ahead of an anchor that its author never saw. So each record lists those before it
// that bear on what it means: the ops that gave its tables' columns other values, and the records with the same statements
// (repeats), or with any one in common (shares).

// recodes returns the entries before an anchor that gave other values to the columns of some tables.
func (t *timeline) recodes(shapes []shape, anchor int) (entries []int) {
	for _, table := range shapes {
		for _, column := range table.columns {
			for _, i := range t.dataChanges()[column.id] {
				recodes := t.Entries[i].Casts() != nil || history.Is[*ops.ChangePrimaryKey](&t.Entries[i])
				if recodes && i < anchor && !slices.Contains(entries, i) {
					entries = append(entries, i)
				}
			}
		}
	}
	return entries
}

// concurrentOps returns the recoding ops before a record that it does not list. A listed op that the history lacks may have been
// dropped as a duplicate of an unlisted one. If more are missing than unlisted, gone is the first missing one.
func (t *timeline) concurrentOps(r located) (entries []int, gone oplog.OpID) {
	if r.recodes == nil {
		return nil, 0
	}
	entries = slices.DeleteFunc(t.recodes(r.shapes, r.at), func(i int) bool { return slices.Contains(r.recodes, t.Entries[i].ID) })
	lacking := slices.DeleteFunc(slices.Clone(r.recodes), func(id oplog.OpID) bool {
		_, kept := t.Find(id)
		return kept
	})
	switch {
	case len(entries) > len(lacking):
		return entries, 0
	case len(entries) < len(lacking):
		return nil, lacking[0]
	}
	return nil, 0
}

// sameStatements is equal for two records that do the same thing to one table.
type sameStatements struct {
	table      schema.ID
	path, body string
}

func statementsOf(table schema.ID, path []string, body string) sameStatements {
	return sameStatements{table, strings.Join(path, "\x00"), strings.TrimSpace(body)}
}

// noteSeen fills in what the capture's records list. earlier are the records from before it.
func (c *Capture) noteSeen(t *timeline, earlier []located) {
	c.noteShared(earlier)
	c.noteCopies(t)
	anchors := map[sameStatements][]oplog.OpID{}
	for _, r := range earlier {
		if !r.Purpose.isState() {
			key := statementsOf(r.table, r.SearchPath, r.Body)
			anchors[key] = append(anchors[key], r.Anchor)
		}
	}
	for _, file := range c.files {
		own := map[sameStatements][]oplog.OpID{}
		for _, r := range file.records {
			at, _ := t.Find(r.anchor)
			for _, i := range t.recodes(r.shapes, at) {
				r.recodes = append(r.recodes, t.Entries[i].ID)
			}
			if !file.Purpose.isState() {
				key := statementsOf(file.TableID, file.SearchPath, r.body())
				r.repeats, own[key] = slices.Clip(anchors[key]), append(own[key], r.anchor)
			}
		}
		// Records of one file need not list each other.
		for key, more := range own {
			anchors[key] = append(anchors[key], more...)
		}
	}
}

// repeats finds the records that another branch captured too, and gives that one's file.
func repeats(records []located) map[*Record]*File {
	found, earlier := sharing(records), map[sameStatements][]located{}
	for _, r := range records {
		if r.Purpose.isState() || r.at < 0 {
			continue
		}
		key := statementsOf(r.table, r.SearchPath, r.Body)
		for _, other := range earlier[key] {
			if r.recodes != nil && !slices.Contains(r.repeats, other.Anchor) && !slices.Contains(other.repeats, r.Anchor) && other.File != r.File {
				found[r.Record] = other.File
			}
		}
		earlier[key] = append(earlier[key], r)
	}
	return found
}
