package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// repairStatement repairs any statement but literal rows: first what it writes to dropped columns is cut out, then its names are bound.
func (m *repairer) repairStatement(s statement, table *schema.Element) string {
	var edits []edit
	switch {
	case s.verb == "setval":
		if sequence := find(m.then, m.path, s.table, schema.KindSequence); sequence != nil && m.now.Get(sequence.ID) == nil {
			m.repairs.add("sequence %s was dropped, so it is not set", sequence.Name)
			return ""
		}
	case !s.Get(0).IsAny("with", "select", "insert", "update", "delete", "merge", "truncate"):
		m.checkOpaque(s.text, "cannot be rewritten")
		return s.text
	case table == nil || m.same:
	case s.verb == "insert":
		m.checkArbiter(s.head)
		edits = slices.Concat(m.headEdits(s, false), m.omitSelected(s), m.omitAssignments(s.head, table))
		if m.plan.added != nil {
			return m.withOldValues(m.rebind(apply(s.text, edits), false))
		}
	case s.verb == "update":
		edits = m.omitAssignments(s.head, table)
		if len(edits) == 1 && edits[0].text == "" {
			if s.verbAt > 0 {
				m.faults.add("every column that its UPDATE sets was dropped")
				return s.text
			}
			return ""
		}
	}
	return m.rebind(apply(s.text, edits), s.verb == "setval")
}

// selectList returns the items of the plain SELECT that feeds an INSERT, or nil if its values cannot be told apart.
func (h *head) selectList() [][2]int {
	at := h.rest
	if h.Get(at).Is("overriding") {
		at += 3
	}
	if !h.Get(at).Is("select") || h.Get(at+1).IsAny("distinct", "all") || h.Until(at, "union", "intersect", "except") < h.Len() {
		return nil
	}
	items := h.Items(at+1, h.Until(at, "from", "where", "group", "order", "limit", "on", "returning"))
	if slices.ContainsFunc(items, func(item [2]int) bool { return h.Get(item[1]-1).IsAny("*", "distinct") }) {
		return nil
	}
	return items
}

// omitSelected takes the values of dropped columns out of an INSERT's SELECT, where that cannot change its rows.
func (m *repairer) omitSelected(s statement) []edit {
	omit, items := m.plan.omit, s.selectList()
	if !slices.Contains(omit, true) {
		return nil
	}
	safe := len(items) == len(omit) && s.Until(s.rest, "group", "order") == s.Len()
	var kept []string
	for i := 0; safe && i < len(items); i++ {
		item := s.Cut(items[i][0], items[i][1])
		if !omit[i] {
			kept = append(kept, item)
		}
		// A call may be an aggregate, or return a set.
		safe = !omit[i] || !strings.Contains(item, "(")
	}
	if !safe {
		m.faults.add("%s was dropped, and its value cannot be taken out of the query", m.then.Describe(m.plan.columns[slices.Index(omit, true)]))
		return nil
	}
	return []edit{s.replace(items[0][0], items[len(items)-1][1], strings.Join(kept, ", "))}
}

// omitAssignments takes dropped columns out of the SET of an UPDATE or an ON CONFLICT.
// Where nothing is left of an UPDATE, the edit's text is empty.
func (m *repairer) omitAssignments(h *head, table *schema.Element) []edit {
	set := h.Find(h.rest, "set")
	if set < 0 || m.same {
		return nil
	}
	end := h.Until(set, "from", "where", "returning")
	for h.Match(end-1, "distinct", "from") {
		end = h.Until(end+1, "from", "where", "returning")
	}
	items := h.Items(set+1, end)
	var kept []string
	for _, item := range items {
		if name := h.Get(item[0]); !name.IsName() || !m.isOmittable(m.then.Child(table.ID, schema.KindColumn, name.Name())) {
			kept = append(kept, h.Cut(item[0], item[1]))
		}
	}
	switch {
	case len(kept) == len(items):
		return nil
	case kept == nil && h.verb == "insert":
		return []edit{h.replace(set-1, h.Until(end, "returning"), "NOTHING")}
	}
	return []edit{h.replace(set+1, end, strings.Join(kept, ", "))}
}
