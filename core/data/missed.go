package data

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A merge can put a copy of some values ahead of a record that changes them, and the copy then misses the change.
// The record's shapes show that its author had not seen the copy: they lack its target, or have a source that is gone.

const missedReason = "a merge put %s, which copies %s, ahead of it, so what it writes would not reach the copy"

func (t *timeline) findEnds() map[schema.ID]int {
	found := map[schema.ID]int{}
	for i := range t.Entries {
		for _, change := range t.Entries[i].Changes {
			was, is := change.Before, change.After
			if was != nil && was.Kind.Is(schema.KindTable|schema.KindColumn) && (is == nil || is.Kind == schema.KindColumn && is.Parent != was.Parent) {
				found[was.ID] = i
			}
		}
	}
	return found
}

// endedBefore reports whether a table or column was dropped, or left a table, ahead of a record.
func (t *timeline) endedBefore(id schema.ID, r located) bool {
	at, ends := t.ends()[id]
	if e := t.Catalog.Last(id); ends && e != nil && e.Parent == r.table {
		// A column that moved into the record's table counts only if it was dropped.
		ends = slices.ContainsFunc(t.Entries[at].Changes, func(c schema.Change) bool { return c.After == nil && c.Before.ID == id })
	}
	return ends && at < r.at
}

// missedCopy says why what a record writes would not reach a copy that runs ahead of it, or is empty.
func (t *timeline) missedCopy(r located) string {
	own, known := r.shapeOf(r.table)
	if !known || r.at < 0 {
		return ""
	}
	// isUnknownToRecord reports whether a column exists at the anchor, though the record's author did not have it.
	isUnknownToRecord := func(id schema.ID, name string) bool {
		had := slices.ContainsFunc(own.columns, func(c columnShape) bool { return c.id == id || c.name == name && t.Catalog.Last(c.id) == nil })
		return !had && !t.endedBefore(id, r)
	}
	if t.endedBefore(own.id, r) {
		for i := range r.at {
			if copied, is := history.As[*ops.CopyTable](&t.Entries[i]); is && copied.On == own.id {
				return fmt.Sprintf(missedReason, t.Title(i), own.name)
			}
		}
	}
	for _, column := range own.columns {
		gone, name := t.endedBefore(column.id, r), own.name+"."+column.name
		for _, i := range t.dataChanges()[column.id] {
			copied, isCopy := history.As[*ops.CopyColumn](&t.Entries[i])
			concurrentOps := isCopy && isUnknownToRecord(copied.ID, copied.Name) || gone && i == t.ends()[column.id]
			if i < r.at && concurrentOps && r.writes(column.name) {
				return fmt.Sprintf(missedReason, t.Title(i), name)
			}
		}
	}
	var gone []columnShape
	for _, column := range own.columns {
		if t.endedBefore(column.id, r) {
			gone = append(gone, column)
		}
	}
	for _, other := range t.backfills() {
		theirs, reads := other.shapeOf(own.id)
		if !reads || other.at < 0 || other.at >= r.at {
			continue
		}
		sources := gone
		if other.table == own.id && slices.ContainsFunc(theirs.columns, func(c columnShape) bool { return isUnknownToRecord(c.id, c.name) && other.writes(c.name) }) {
			sources = own.columns
		}
		for _, column := range sources {
			at := slices.IndexFunc(theirs.columns, func(c columnShape) bool { return c.id == column.id })
			if at >= 0 && other.copies(own.id, theirs.columns[at].name) && r.writes(column.name) {
				return fmt.Sprintf(missedReason, other.Path, own.name+"."+column.name)
			}
		}
	}
	return ""
}

func (l located) shapeOf(table schema.ID) (shape, bool) {
	at := slices.IndexFunc(l.shapes, func(s shape) bool { return s.id == table })
	if at < 0 {
		return shape{}, false
	}
	return l.shapes[at], true
}

// assignment is one item of an UPDATE's SET.
type assignment struct{ targets, value syntax.Tokens }

func (h *head) assignments() (found []assignment) {
	if h.verb != "update" {
		return nil
	}
	start := h.Until(h.rest, "set") + 1
	end := h.Until(start, "from", "where", "returning")
	for h.Get(end).Is("from") && h.Get(end-1).Is("distinct") {
		end = h.Until(end+1, "from", "where", "returning")
	}
	for _, item := range h.Items(start, end) {
		if equals := h.Until(item[0], "="); equals < item[1] {
			found = append(found, assignment{syntax.Tokenize(h.Cut(item[0], equals)), syntax.Tokenize(h.Cut(equals+1, item[1]))})
		}
	}
	return found
}

func hasName(ts syntax.Tokens, name string) bool {
	return slices.ContainsFunc(ts.List, func(t syntax.Token) bool { return t.IsName() && t.Name() == name })
}

func (l located) anyStatement(test func(statement) bool) bool {
	var previous *head
	for stmt := range syntax.Statements(l.Body) {
		s := read(stmt, previous)
		previous = s.head
		if test(s) {
			return true
		}
	}
	return false
}

// writes reports whether a record may give values to a column of its table.
func (l located) writes(column string) bool {
	return l.anyStatement(func(s statement) bool {
		return s.loads() || s.verb == "merge" && hasName(s.Tokens, column) ||
			slices.ContainsFunc(s.assignments(), func(a assignment) bool { return hasName(a.targets, column) })
	})
}

// copies reports whether a record may take the values of a table's column to another column.
func (l located) copies(table schema.ID, column string) bool {
	return l.anyStatement(func(s statement) bool {
		if s.verb == "update" && l.table == table {
			return slices.ContainsFunc(s.assignments(), func(a assignment) bool { return hasName(a.value, column) && !hasName(a.targets, column) })
		}
		starred := slices.ContainsFunc(s.List, func(t syntax.Token) bool { return t.Is("*") })
		return s.changesRows() && s.verb != "delete" && (hasName(s.Tokens, column) || s.loads() && starred)
	})
}
