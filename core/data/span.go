package data

import (
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// timeline is a history with what rendering needs of it.
type timeline struct {
	*history.History
	// dataChanges lists, for a table or column, the entries that did more to its rows than a comparison of schemas shows.
	dataChanges func() map[schema.ID][]int
	// retypes lists the types that a column was cast to, and departures the entries that took a partition from under a table.
	retypes    func() map[schema.ID][]retype
	departures func() map[schema.ID][]departure
	arrivals   func() map[schema.ID][]arrival
	// ends holds the entry that dropped a table or column, or last took a column to another table.
	ends func() map[schema.ID]int
	// createdWithRows holds the tables that an op made and filled.
	createdWithRows func() map[schema.ID]bool
	// backfills are the records that run at their anchors.
	backfills func() []located
	// tableCopies lists the CopyTable entries of each table, and copied caches copiedColumns.
	tableCopies func() map[schema.ID][]int
	copied      map[copySource][]schema.ID
	// triggerVersions are in the order of the history.
	triggerVersions func() []triggerVersion
	then, now       *history.Cursor
}

type retype struct {
	at int
	to schema.Type
}

type departure struct {
	at        int
	partition string
}

func (s *Set) timeline(h *history.History) *timeline {
	t := &timeline{History: h, copied: map[copySource][]schema.ID{}}
	t.tableCopies, t.triggerVersions = sync.OnceValue(t.findTableCopies), sync.OnceValue(t.findTriggerVersions)
	t.dataChanges, t.retypes = sync.OnceValue(t.findDataChanges), sync.OnceValue(t.findRetypes)
	t.departures, t.arrivals = sync.OnceValue(t.findDepartures), sync.OnceValue(t.findArrivals)
	t.createdWithRows, t.ends = sync.OnceValue(t.findCreatedWithRows), sync.OnceValue(t.findEnds)
	t.backfills = sync.OnceValue(func() []located {
		records, _ := s.locate(h, func(f *File) bool { return f.Purpose.runsAtAnchor() }) // a broken file is refused where it is read for itself
		return records
	})
	return t
}

func (t *timeline) findDataChanges() map[schema.ID][]int {
	found := map[schema.ID][]int{}
	for i := range t.Entries {
		if copied, ok := history.As[*ops.CopyColumn](&t.Entries[i]); ok {
			found[copied.On] = append(found[copied.On], i)
		}
		if filled, ok := history.As[*ops.FillColumn](&t.Entries[i]); ok {
			found[filled.On] = append(found[filled.On], i)
		}
		for _, change := range t.Entries[i].Changes {
			if e := change.Before; e != nil && e.Kind.Is(schema.KindTable|schema.KindColumn) && isDataChange(&t.Entries[i], change) {
				found[e.ID] = append(found[e.ID], i)
			}
		}
	}
	return found
}

func (t *timeline) findRetypes() map[schema.ID][]retype {
	found := map[schema.ID][]retype{}
	for i := range t.Entries {
		for _, change := range t.Entries[i].Changes {
			if was, is := change.Before, change.After; was != nil && is != nil && is.Kind == schema.KindColumn && !was.Column().Type.Same(is.Column().Type) {
				found[is.ID] = append(found[is.ID], retype{i, is.Column().Type})
			}
		}
	}
	return found
}

func (t *timeline) findDepartures() map[schema.ID][]departure {
	found, parents := map[schema.ID][]departure{}, map[schema.ID]schema.ID{}
	for i := range t.Entries {
		detaches := history.Is[*ops.DetachPartition](&t.Entries[i])
		for _, change := range t.Entries[i].Changes {
			e := change.Element()
			if e.Kind != schema.KindTable {
				continue
			}
			var parent schema.ID
			if change.After != nil {
				parent = change.After.Table().PartitionOf
			}
			if parent == 0 && (detaches || strings.HasPrefix(t.Entries[i].Kind(), "Drop")) {
				for above := parents[e.ID]; above != 0; above = parents[above] {
					found[above] = append(found[above], departure{i, e.Name})
				}
			}
			parents[e.ID] = parent
		}
	}
	return found
}

// isDataChange reports whether an op gives a column other values, or removes a table or column whose rows move elsewhere.
func isDataChange(entry *history.Entry, change schema.Change) bool {
	if casts := entry.Casts(); casts != nil {
		return slices.ContainsFunc(casts, func(cast ops.CastColumn) bool { return cast.Recodes() })
	}
	if history.Is[*ops.SetGeneratedExpression](entry) {
		return change.Before.Kind == schema.KindColumn && change.Before.Column().Generated.IsZero()
	}
	if history.Is[*ops.ChangePrimaryKey](entry) {
		// The new key's own columns only become NOT NULL.
		return change.Before.Kind == schema.KindColumn && (change.After == nil || change.Before.Column().NotNull == change.After.Column().NotNull)
	}
	// Whatever else ends an element, and is no drop, has taken its rows along.
	return change.After == nil && !strings.HasPrefix(entry.Kind(), "Drop")
}

// seek moves a cursor, which is made only when it is needed: that copies the catalog.
func (t *timeline) seek(cursor **history.Cursor, n int) *schema.Catalog {
	if *cursor == nil {
		*cursor = t.CursorAt(n)
	}
	return (*cursor).Seek(n)
}

// at returns the schema after the first n entries, until the next call.
func (t *timeline) at(n int) *schema.Catalog {
	if n == len(t.Entries) {
		return t.Catalog
	}
	return t.seek(&t.now, n)
}

// span is the entries between a record's anchor and the point that it is rendered for.
type span struct {
	*timeline
	from, to int
	// concurrentOps are the entries before the anchor that count as after it, since the record was written without them.
	concurrentOps []int
}

func (s span) holds(i int) bool {
	return s.from <= i && i < s.to || slices.Contains(s.concurrentOps, i)
}

// dataChange returns the kind of the op, if any, that did something to an element's rows within the span.
func (s span) dataChange(id schema.ID) (string, bool) {
	for _, i := range s.dataChanges()[id] {
		if s.holds(i) {
			return s.Line(i).Kind, true
		}
	}
	return "", false
}

// types returns those that a column is cast to within the span, in order.
func (s span) types(column schema.ID) (types []schema.Type) {
	for _, r := range s.retypes()[column] {
		if s.holds(r.at) {
			types = append(types, r.to)
		}
	}
	return types
}

// lostPartition names a partition, at any depth, that is detached or dropped from a table within the span.
func (s span) lostPartition(table schema.ID) (string, bool) {
	for _, d := range s.departures()[table] {
		if s.holds(d.at) {
			return d.partition, true
		}
	}
	return "", false
}
