package data

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// oldValue is the value that a column got in rows that omitted it, where omitting it now would give another value.
// A database that has the rows keeps that value, so a new one must be given it.
type oldValue struct {
	column *schema.Element
	// sql formats the value. If it cannot be written, fault says why.
	sql, fault string
}

// planOmitted finds the columns that a load omits, and that must now be given explicitly.
func (m *repairer) planOmitted(p *loadPlan, s statement) {
	if p.table.Kind != schema.KindTable {
		return
	}
	for _, was := range m.then.Columns(p.table.ID) {
		if is := m.now.Get(was.ID); is != nil && is.Parent != was.Parent && p.position(was.ID) < 0 {
			m.compare(was)
		}
	}
	for _, is := range m.now.Columns(p.table.ID) {
		was, at := m.then.Get(is.ID), p.position(is.ID)
		switch {
		case needsValue(m.now, is):
			if at < 0 && (was == nil || was.Parent != is.Parent || !needsValue(m.then, was)) {
				m.faults.add("%s is NOT NULL and has no default, and the rows give it no value", m.now.Describe(is))
			}
		case at >= 0:
			p.defaults[at] = m.oldValueOf(is)
		default:
			if old := m.oldValueOf(is); m.give(old, s.verb == "copy") != "" {
				p.added = append(p.added, *old)
			}
		}
	}
}

// give returns an old value as a cell and notes the repair. If the value cannot be written, it notes why and returns "".
func (m *repairer) give(old *oldValue, inCopy bool) string {
	if old == nil {
		return ""
	}
	text, column := old.cell(inCopy), m.now.Describe(old.column)
	switch {
	case old.fault != "":
		m.faults.add("%s", old.fault)
	case text == "":
		m.faults.add("the default of %s is no longer %s, which COPY cannot compute", column, old.sql)
	default:
		m.repairs.add("%s has another default, so rows that left it out are given %s", column, old.sql)
	}
	return text
}

func (v oldValue) cell(inCopy bool) string {
	value, isConstant := constant(v.sql)
	switch {
	case !inCopy:
		return v.sql
	case v.sql == "NULL":
		return `\N`
	case isConstant:
		return cell{inCopy: true}.holding(value).text
	}
	return ""
}

// oldValueOf returns nil where a column's default of today is as good as the one that the rows got.
func (m *repairer) oldValueOf(is *schema.Element) *oldValue {
	faulty := func(format string, args ...any) *oldValue {
		return &oldValue{column: is, fault: fmt.Sprintf(format, append([]any{m.now.Describe(is)}, args...)...)}
	}
	var had schema.SQL
	was := m.then.Get(is.ID)
	if was != nil && was.Parent == is.Parent {
		had = defaultOf(m.then.Get, was)
	} else {
		a, arrived := m.between.arrival(is)
		if !arrived {
			return nil
		}
		if a.from != "" && is.Column().Generated.IsZero() {
			return faulty("%s took its values from %s, and the rows give it none", a.from)
		}
		was, had = a.column, a.filling
	}
	has, then, now := defaultOf(m.now.Get, is), was.Column(), is.Column()
	switch {
	case !now.Generated.IsZero(), isVolatileDefault(then, had) && isVolatileDefault(now, has):
		return nil
	case !then.Generated.IsZero() || then.Identity != "":
		return faulty("%s is no longer computed, and the rows give it no value")
	case m.between.recasts(is.ID, had.IsZero()):
		return faulty("the values of %s went through CastColumn")
	case had.IsZero() && m.between.fills(is.ID):
		return faulty("%s took its values from FillColumn, and the rows give it none")
	case m.between.isBackfilled(is, was.Name), had.IsZero() && now.NotNull:
		return nil // a later statement gave it its values
	case slices.ContainsFunc(had.Refs, func(ref schema.Ref) bool { return ref.Target != 0 && m.now.Get(ref.Target) == nil }):
		return faulty("the default that %s had uses what was dropped")
	}
	old := m.formatDefault(had)
	switch {
	case m.readsDifferently(was, is, old):
		return faulty("%s was cast, and the default that it had, %s, may be read differently now", old)
	case now.Identity == "" && (had.Same(has) || old == m.formatDefault(has)):
		return nil
	case now.Identity != "" || old != "NULL" && ops.Convert(m.now, then.Type, now.Type) >= ops.MayFail:
		return faulty("%s has changed too much for the default that it had, %s", old)
	}
	return &oldValue{column: is, sql: old}
}

// readsDifferently reports whether a column's first type rounded or reformatted a constant that its later ones would keep as written.
func (m *repairer) readsDifferently(was, is *schema.Element, sql string) bool {
	_, isConstant := constant(sql)
	becameText := isText(m.underlying(is.Column().Type).Parts())
	return isConstant && slices.ContainsFunc(m.ambiguities(was, is), func(d ambiguity) bool {
		return (d.isSafe != nil || becameText) && d.holdsFor(cell{text: sql, plain: true})
	})
}

// formatDefault leaves the cast off a constant, since its column gives it a type.
func (m *repairer) formatDefault(sql schema.SQL) string {
	if sql.IsZero() {
		return "NULL"
	}
	ts := syntax.Tokenize(pgsql.Render(m.now, sql))
	switch bare := ts.Len() == 1 || ts.Get(1).Is("::") && ts.TypeEnd(2) == ts.Len(); {
	case bare && ts.Get(0).Is("null"):
		return "NULL"
	case bare && ts.Get(0).Kind == syntax.StringToken:
		return ts.Get(0).Text
	}
	return ts.Cut(0, ts.Len())
}

// defaultOf returns a column's default, or else its domain's.
func defaultOf(get func(schema.ID) *schema.Element, e *schema.Element) schema.SQL {
	column := e.Column()
	if domain := get(column.Type.Element); column.Default.IsZero() && domain != nil && domain.Kind == schema.KindDomain && !column.Type.IsArray() {
		return defaultOf(get, domain)
	}
	return column.Default
}

// isVolatileDefault reports whether each database gets its own value anyway, as from a sequence or the clock.
func isVolatileDefault(column *schema.Column, value schema.SQL) bool {
	ts := syntax.Tokenize(value.Text)
	for i := 0; i < ts.Len(); i++ {
		switch t := ts.Get(i); {
		case t.Is("::"):
			i = max(i, ts.TypeEnd(i+1)-1)
		case t.IsName() && ts.Get(i+1).Is("(") && !t.IsAny("row", "cast"), strings.HasPrefix(t.Name(), "current_"), strings.HasPrefix(t.Name(), "localtime"):
			return true
		}
	}
	return column.Identity != ""
}

// needsValue reports whether a row that leaves a column out is rejected.
func needsValue(c *schema.Catalog, e *schema.Element) bool {
	column := e.Column()
	notNull := column.NotNull
	if domain := c.Get(column.Type.Element); domain != nil && domain.Kind == schema.KindDomain && !column.Type.IsArray() {
		notNull = notNull || domain.Column().NotNull
	}
	return notNull && defaultOf(c.Get, e).IsZero() && column.Identity == "" && column.Generated.IsZero()
}

// withOldValues adds the plan's columns to an INSERT … SELECT that is written for now, and lists its columns.
func (m *repairer) withOldValues(text string) string {
	h := readHead(text)
	items := h.selectList()
	if items == nil || h.list == 0 {
		m.faults.add("%s has another default, and the old one cannot be put into this statement", m.now.Describe(m.plan.added[0].column))
		return text
	}
	var names, values string
	for _, old := range m.plan.added {
		names, values = names+", "+pgsql.Ident(old.column.Name), values+", "+old.sql
	}
	end := items[len(items)-1][1]
	return apply(text, []edit{h.replace(h.rest-1, h.rest-1, names), h.replace(end, end, values)})
}
