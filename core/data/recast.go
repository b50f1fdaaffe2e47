package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// Computing returns the first of the backfills at some entries that sets a cast's column to what its using= computes, or nil.
func (s *Set) Computing(h *history.History, entries []int, cast ops.CastColumn) (*Record, error) {
	column := h.Catalog.Get(cast.On)
	if column == nil || !cast.Recodes() {
		return nil, nil
	}
	records, err := s.locate(h, func(f *File) bool { return f.Purpose.runsAtAnchor() })
	if err != nil {
		return nil, err
	}
	table := shapeOf(h.Catalog, h.Catalog.Get(column.Parent))
	using := "\x00" + byIdentity(table.id, []shape{table}, syntax.Tokenize(pgsql.Render(h.Catalog, cast.Using)))
	for _, r := range records {
		own, _ := r.shapeOf(table.id)
		at := slices.IndexFunc(own.columns, func(c columnShape) bool { return c.id == column.ID })
		if r.table != table.id || at < 0 || !slices.Contains(entries, r.at) {
			continue
		}
		same := func(a assignment) bool {
			name := own.columns[at].name
			return hasName(a.targets, name) && hasName(a.value, name) && a.value.Len() > 1 && strings.Contains(using, "\x00"+byIdentity(table.id, r.shapes, a.value))
		}
		if r.anyStatement(func(s statement) bool { return slices.ContainsFunc(s.assignments(), same) }) {
			return r.Record, nil
		}
	}
	return nil, nil
}
