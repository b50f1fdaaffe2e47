package data

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// arrival is a column as it came to a table that may have had rows.
type arrival struct {
	at     int
	column *schema.Element
	// filling is the default that those rows got. If they got values from elsewhere, from is the kind of the op.
	filling schema.SQL
	from    string
}

func (t *timeline) findArrivals() map[schema.ID][]arrival {
	found, domains := map[schema.ID][]arrival{}, map[schema.ID]*schema.Element{}
	domain := func(id schema.ID) *schema.Element { return domains[id] }
	anchored := false
	for i := range t.Entries {
		from := ""
		switch kind := t.Entries[i].Kind(); kind {
		case "MarkData":
			anchored = true
		case "CopyColumn", "MoveColumn", "JoinTable":
			from = kind
		}
		for _, change := range t.Entries[i].Changes {
			switch e := change.After; {
			case e == nil:
			case e.Kind == schema.KindDomain:
				domains[e.ID] = e
			case anchored && e.Kind == schema.KindColumn && (change.Before == nil || change.Before.Parent != e.Parent):
				found[e.ID] = append(found[e.ID], arrival{i, e, defaultOf(domain, e), from})
			}
		}
	}
	return found
}

// arrival returns how a column came to its table, if that was within the span.
func (s span) arrival(column *schema.Element) (arrival, bool) {
	for _, a := range s.arrivals()[column.ID] {
		if s.holds(a.at) && a.column.Parent == column.Parent {
			return a, true
		}
	}
	return arrival{}, false
}

// isBackfilled reports whether a record that runs at an anchor within the span may have set a column.
func (s span) isBackfilled(column *schema.Element, oldName string) bool {
	return slices.ContainsFunc(s.backfills(), func(r located) bool {
		if r.table != column.Parent || !s.holds(r.at) || r.at == s.from {
			return false
		}
		for t := range syntax.Scan(r.Body) {
			if t.IsName() && (t.Name() == column.Name || t.Name() == oldName) {
				return true
			}
		}
		return false
	})
}

// recasts reports whether a cast within the span computes a column's values again. ofNull asks only about its NULLs.
func (s span) recasts(column schema.ID, ofNull bool) bool {
	return slices.ContainsFunc(s.dataChanges()[column], func(i int) bool {
		return s.holds(i) && slices.ContainsFunc(s.Entries[i].Casts(), func(cast ops.CastColumn) bool { return !ofNull || !keepsNull(&cast) })
	})
}

// fills reports whether a FillColumn within the span gives values to a column's NULLs.
func (s span) fills(column schema.ID) bool {
	return slices.ContainsFunc(s.dataChanges()[column], func(i int) bool { return s.holds(i) && s.Entries[i].Kind() == "FillColumn" })
}

// keepsNull reports whether a cast is sure to leave NULL as it is: it has only arithmetic, casts and time zones.
func keepsNull(cast *ops.CastColumn) bool {
	ts := syntax.Tokenize(cast.Using.Text)
	for i := 0; i < ts.Len(); i++ {
		switch t := ts.Get(i); {
		case t.Is("::"):
			i = max(i, ts.TypeEnd(i+1)-1)
		case t.IsAny("case", "is", "isnull", "notnull", "and", "or", "array", "||"), t.IsName() && ts.Get(i+1).Is("("):
			return false
		}
	}
	return cast.Using.Mentions(cast.On)
}

func (t *timeline) findCreatedWithRows() map[schema.ID]bool {
	found := map[schema.ID]bool{}
	for i := range t.Entries {
		switch t.Entries[i].Kind() {
		case "CopyTable", "ExtractTable", "SplitTable", "MergeTable", "PartitionTable":
			for _, change := range t.Entries[i].Changes {
				if change.Before == nil && change.After.Kind == schema.KindTable {
					found[change.After.ID] = true
				}
			}
		}
	}
	return found
}
