package data

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// statementKey is equal for two statements that differ only in layout, or in the names of the same tables and columns.
type statementKey [sha256.Size]byte

// statementKeys lists the keys of a body's statements, each once. They follow from the record alone, so no later op changes them.
func statementKeys(table schema.ID, shapes []shape, body string) (keys []statementKey) {
	var previous *head
	var formatted string
	seen := map[statementKey]bool{}
	for stmt := range syntax.Statements(body) {
		s := read(stmt, previous)
		if s.head != previous {
			previous, formatted = s.head, byIdentity(table, shapes, s.Tokens)
		}
		// These do no harm when they run twice.
		if s.verb == "setval" || s.Get(0).IsAny("set", "reset", "analyze", "lock", "refresh") {
			continue
		}
		key := statementKey(sha256.Sum256([]byte(formatted + strings.TrimSpace(s.text[len(s.Text):]) + s.copyRows)))
		if !seen[key] {
			seen[key], keys = true, append(keys, key)
		}
	}
	return keys
}

// byIdentity formats tokens with ids for the names of some tables and their columns. Those of table go first.
func byIdentity(table schema.ID, shapes []shape, ts syntax.Tokens) string {
	ids, qualifiers := map[string]schema.ID{}, map[string]bool{}
	for _, s := range shapes {
		qualifiers[s.schema], qualifiers[s.name] = true, len(shapes) == 1
		for _, named := range append(slices.Clip(s.columns), columnShape{id: s.id, name: s.name}) {
			if s.id == table || ids[named.name] == 0 {
				ids[named.name] = named.id
			}
		}
	}
	var out strings.Builder
	for i := 0; i < ts.Len(); i++ {
		switch t := ts.Get(i); {
		case !t.IsName():
			out.WriteString(t.Text + "\x00")
		case qualifiers[t.Name()] && ts.Get(i+1).Is("."):
			i++
		case ids[t.Name()] != 0:
			fmt.Fprintf(&out, "\x01%v\x00", ids[t.Name()])
		default:
			out.WriteString(t.Name() + "\x00")
		}
	}
	return out.String()
}

// noteShared lists in each of the capture's records the earlier ones with which it has a statement in common.
func (c *Capture) noteShared(earlier []located) {
	anchors, files := map[statementKey][]oplog.OpID{}, map[schema.ID]int{}
	for _, file := range c.files {
		if !file.Purpose.isState() {
			files[file.TableID]++
		}
	}
	for _, r := range earlier {
		if !r.Purpose.isState() && files[r.table] > 0 {
			files[r.table]++
			for _, key := range statementKeys(r.table, r.shapes, r.Body) {
				anchors[key] = append(anchors[key], r.Anchor)
			}
		}
	}
	for _, file := range c.files {
		if file.Purpose.isState() {
			continue
		}
		// Records of one file need not list each other.
		own := map[statementKey][]oplog.OpID{}
		for _, r := range file.records {
			r.shares = []oplog.OpID{}
			if files[file.TableID] < 2 {
				continue
			}
			var body strings.Builder
			for _, statement := range r.statements {
				body.WriteString(escapeReturns(statement) + lineEnd(statement))
			}
			for _, key := range statementKeys(file.TableID, r.shapes, body.String()) {
				r.shares, own[key] = append(r.shares, anchors[key]...), append(own[key], r.anchor)
			}
			slices.Sort(r.shares)
			r.shares = slices.Compact(r.shares)
		}
		for key, more := range own {
			anchors[key] = append(anchors[key], more...)
		}
	}
}

// sharing finds the records with a statement that another branch captured too, and gives that one's file.
func sharing(records []located) map[*Record]*File {
	byTable, found := map[schema.ID][]located{}, map[*Record]*File{}
	for _, r := range records {
		if !r.Purpose.isState() && r.at >= 0 {
			byTable[r.table] = append(byTable[r.table], r)
		}
	}
	for _, records := range byTable {
		if !slices.ContainsFunc(records, func(r located) bool { return r.File != records[0].File }) {
			continue
		}
		earlier := map[statementKey][]located{}
		for _, r := range records {
			for _, key := range statementKeys(r.table, r.shapes, r.Body) {
				for _, other := range earlier[key] {
					listed := slices.Contains(r.shares, other.Anchor) || slices.Contains(other.shares, r.Anchor)
					if r.shares != nil && !listed && other.File != r.File {
						found[r.Record] = other.File
					}
				}
				earlier[key] = append(earlier[key], r)
			}
		}
	}
	return found
}
