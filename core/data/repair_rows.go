package data

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// repairRows repairs INSERT … VALUES or COPY, one of count statements in the record.
func (m *repairer) repairRows(s statement, stmt syntax.Stmt, out *rewriter, count int) {
	p := m.plan
	if !p.formatted && !m.same {
		var edits []edit
		p.formatted = true
		if m.compare(p.table) {
			edits = append(edits, s.replace(s.tableAt, s.tableEnd, pgsql.Name(m.now, p.table.ID)))
		}
		p.text = apply(s.Text, append(edits, m.headEdits(s, true)...))
		out.growth = max(0, count*(len(p.text)-len(s.Text)))
	}
	if p.text != s.Text {
		out.replace(stmt.At, stmt.At+len(s.Text), p.text)
	}
	rewritesCells := p.added != nil || slices.Contains(p.omit, true) || slices.ContainsFunc(p.labels, func(labels map[string]*schema.Element) bool { return labels != nil })
	base, separator := stmt.At, ", "
	switch {
	case !s.readable():
		// These options name columns, or check the columns' names against a header line.
		options := strings.ToLower(s.Cut(s.rest+2, s.Len()))
		namesColumns := strings.Contains(options, "force") || strings.Contains(options, "match") || strings.Contains(options, "where")
		if rewritesCells || p.text != s.Text && namesColumns {
			m.faults.add("the rows of a COPY with options cannot be rewritten")
		}
		return
	case s.verb == "copy" && !rewritesCells && !slices.Contains(p.required, true) && p.keys == nil &&
		!slices.ContainsFunc(p.ambiguities, func(ambiguities []ambiguity) bool { return ambiguities != nil }):
		return
	case s.verb == "copy":
		base, separator = stmt.At+len(stmt.Text), "\t"
		base += strings.IndexByte(out.text[base:], '\n') + 1
	}
	var repeated *newKey
	tail := s.eachRow(func(r row) {
		changed, values := false, p.values[:0]
		for i, c := range r.cells {
			if i < len(p.omit) && p.omit[i] {
				changed = true
				continue
			}
			text := m.repairCell(c, i)
			values, changed = append(values, text), changed || text != c.text
		}
		for _, old := range p.added {
			values, changed = append(values, old.cell(s.verb == "copy")), true
		}
		for _, key := range p.keys {
			if key.repeats(r.cells) {
				repeated = key
			}
		}
		p.values = values
		if changed && !m.same {
			out.replace(base+r.at, base+r.end, strings.Join(values, separator))
		}
	})
	if repeated != nil && tail == "" {
		m.faults.add("two of the rows are the same under %s", m.now.Describe(repeated.Element))
	}
	if tail != "" {
		if repaired := m.repairTail(s, tail); repaired != tail && !m.same {
			out.replace(stmt.At+len(s.text)-len(tail), stmt.At+len(s.text), repaired)
		}
	}
}

func (m *repairer) repairCell(c cell, i int) string {
	p := m.plan
	if i >= len(p.columns) || p.columns[i] == nil {
		return c.text
	}
	if p.required[i] && c.isNull() || p.hasNoDefault[i] && c.isDefault() {
		m.faults.add("%s is NOT NULL now, and a row gives it no value", m.then.Describe(p.columns[i]))
	}
	if p.defaults[i] != nil && c.isDefault() {
		return cmp.Or(m.give(p.defaults[i], false), c.text)
	}
	for _, d := range p.ambiguities[i] {
		if d.holdsFor(c) {
			m.faults.add("%s", d.reason)
		}
	}
	if !c.plain {
		if m.verbose || mentioned(m.then, m.path, c.text, schema.AnyRelation, nil) != nil || m.usesFollowed(c.text) {
			c.text = m.cached(c.text, func() string {
				// In a SELECT list, a renamed function would be given its old name as an alias.
				return strings.TrimSuffix(strings.TrimPrefix(m.rebind("VALUES ("+c.text+")", false), "VALUES ("), ")")
			})
		}
	}
	if p.labels[i] == nil {
		return c.text
	}
	value, isConstant := c.value()
	if label := p.labels[i][value]; label != nil && isConstant {
		if m.compare(label) {
			return c.holding(m.now.Get(label.ID).Name).text
		}
	} else if !isConstant || m.underlying(p.columns[i].Column().Type).IsArray() {
		for _, name := range slices.Sorted(maps.Keys(p.labels[i])) {
			if label := p.labels[i][name]; c.mayHold(name) {
				m.faults.add("%s has changed, and a value of %s that holds it is no plain constant", m.then.Describe(label), p.columns[i].Name)
			}
		}
	}
	return c.text
}

// cached repairs each distinct expression once, since rows often repeat one.
func (m *repairer) cached(text string, repair func() string) string {
	repaired, known := m.plan.expressions[text]
	if !known {
		repaired = repair()
		m.plan.expressions[text] = repaired
	}
	return repaired
}

// repairTail repairs ON CONFLICT and RETURNING, by binding them in a statement that has no rows.
func (m *repairer) repairTail(s statement, tail string) string {
	return m.cached(tail, func() string {
		end := s.rest
		if s.list != 0 {
			end = s.list
		}
		const stub = " DEFAULT VALUES"
		h := readHead("INSERT INTO " + s.Cut(s.tableAt, end) + stub + " " + tail)
		// With no constants of its own, it only passes on values that have been checked.
		m.byCell = !slices.ContainsFunc(h.List, func(t syntax.Token) bool {
			return t.Kind == syntax.StringToken || t.Kind == syntax.NumberToken
		})
		defer func() { m.byCell = false }()
		m.checkArbiter(h)
		text := m.rebind(apply(h.Text, m.omitAssignments(h, m.plan.table)), false)
		if text == h.Text {
			return tail
		}
		h = readHead(text)
		return strings.TrimPrefix(text[h.Get(h.rest+1).End():], " ")
	})
}
