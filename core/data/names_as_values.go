package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// checkWholeRows marks a statement stale if it uses a whole row of a table whose columns have changed, as to_jsonb(t) does.
// The columns' names and positions are then values, which no repair can follow.
func (m *repairer) checkWholeRows(bound schema.SQL) {
	ts := syntax.Tokenize(bound.Text)
	covering := func(t syntax.Token, forms ...schema.RefForm) *schema.Ref {
		at := slices.IndexFunc(bound.Refs, func(ref schema.Ref) bool {
			return ref.At <= t.At && t.At < ref.At+ref.Len && slices.Contains(forms, ref.Form)
		})
		if at < 0 {
			return nil
		}
		return &bound.Refs[at]
	}
	var tables []*schema.Element
	var rows []string
	byName, anyTable := map[string][]*schema.Element{}, false
	for i, t := range ts.List {
		if !t.IsName() {
			continue
		}
		switch ref := covering(t, "name"); {
		case ref != nil && !ts.Get(i+1).Is("."):
			table, alias := m.then.Get(ref.Target), ts.Get(i+1)
			if table == nil || !table.Kind.Is(schema.AnyRelation) {
				continue
			}
			if alias.Is("as") {
				alias = ts.Get(i + 2)
			}
			tables, byName[table.Name] = append(tables, table), append(byName[table.Name], table)
			if alias.IsName() {
				byName[alias.Name()] = append(byName[alias.Name()], table)
			}
		case covering(t, "row", "lone") != nil, ts.Match(i+1, ".", "*") && covering(ts.Get(i+2), "star", "item") == nil:
			rows = append(rows, t.Name())
		case strings.Contains(t.Name(), "populate_record"):
			anyTable = true
		}
	}
	var used []*schema.Element
	for _, name := range rows {
		used = append(used, byName[name]...)
		// The row of a subquery or a join may hold that of any table.
		anyTable = anyTable || byName[name] == nil
	}
	if anyTable {
		used = tables
	}
	for _, table := range used {
		if m.columnsChanged(table) {
			m.faults.add("it uses a whole row of %s, whose columns have changed", m.then.Describe(table))
		}
	}
}

// columnsChanged reports whether a table or view has other columns now, or the same ones under other names.
func (m *repairer) columnsChanged(table *schema.Element) bool {
	return !slices.EqualFunc(m.then.Columns(table.ID), m.now.Columns(table.ID), func(a, b *schema.Element) bool { return a.ID == b.ID && a.Name == b.Name })
}

// checkEnumsAsText marks a statement stale if it turns an enum column into text, as s::text = 'x' does, and a value has been renamed.
func (m *repairer) checkEnumsAsText(bound schema.SQL) {
	for _, ref := range bound.Refs {
		column := m.then.Get(ref.Target)
		if column == nil || column.Kind != schema.KindColumn || ref.Len == 0 || m.changedLabels(column.Column().Type) == nil {
			continue
		}
		next := syntax.Tokenize(bound.Text[ref.At+ref.Len:])
		isCast := next.Get(0).IsAny("::", "as") && next.Get(1).IsAny("text", "varchar", "character", "char", "name")
		if isCast || next.Get(0).Is("||") {
			m.faults.add("it uses %s as text, and a value of its enum has changed", m.then.Describe(column))
		}
	}
}
