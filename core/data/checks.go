package data

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// rowCheck is a check of a table, or of the domain of one of its columns.
type rowCheck struct {
	*schema.Element
	expr *syntax.Node
	// value is the column that a domain's check is about.
	value *schema.Element
}

// checkRows marks as stale a record whose literal rows, as they are to be emitted, surely break a check.
func (m *repairer) checkRows(r located, body string) {
	table := m.now.Get(r.table)
	if table == nil || table.Kind != schema.KindTable {
		return
	}
	checks := m.checksOn(table, r.IncludesTriggerEffects)
	if len(checks) == 0 {
		return
	}
	var previous *head
	for stmt := range syntax.Statements(body) {
		s := read(stmt, previous)
		previous = s.head
		if !s.readable() || s.target(m.now, m.path) != table {
			continue
		}
		columns := s.writes(m.now, table)
		s.eachRow(func(r row) {
			checks = slices.DeleteFunc(checks, func(check rowCheck) bool {
				broken := m.breaks(check, table, columns, r.cells)
				if broken {
					m.faults.add("a row breaks %s", m.now.Describe(check.Element))
				}
				return broken
			})
		})
	}
}

// checksOn lists the checks that a table's new rows must pass. Rows read from a database have passed those that it already had.
func (m *repairer) checksOn(table *schema.Element, fromDatabase bool) (checks []rowCheck) {
	rewritesRows := func(e *schema.Element) bool {
		return e.Trigger().Timing == "before" && e.Trigger().PerRow && slices.Contains(e.Trigger().Events, "insert")
	}
	add := func(parent schema.ID, value *schema.Element) {
		for _, e := range m.now.Children(parent, schema.KindCheck) {
			if e.Check().NotEnforced || fromDatabase && (e.Check().NotValid || m.then.Get(e.ID) != nil) {
				continue
			}
			if expr := parseValue(pgsql.Render(m.now, e.Check().Expr)); expr != nil {
				checks = append(checks, rowCheck{e, expr, value})
			}
		}
	}
	if !slices.ContainsFunc(m.now.Children(table.ID, schema.KindTrigger), rewritesRows) {
		add(table.ID, nil)
	}
	for _, column := range m.now.Columns(table.ID) {
		for t := column.Column().Type; t.Element != 0 && !t.IsArray(); {
			domain := m.now.Get(t.Element)
			if domain == nil || domain.Kind != schema.KindDomain {
				break
			}
			add(domain.ID, column)
			t = domain.Column().Type
		}
	}
	return checks
}

func parseValue(sql string) *syntax.Node {
	stmt := syntax.Stmt{Text: "SELECT (" + sql + "\n)"}
	if stmt.Parse() != nil {
		return nil
	}
	return stmt.Tree.GetSelectStmt().TargetList[0].GetResTarget().GetVal()
}

func (m *repairer) breaks(check rowCheck, table *schema.Element, columns []*schema.Element, cells []cell) bool {
	return evaluator{m.now, func(name string) datum {
		column := check.value
		if column == nil {
			column = m.now.Child(table.ID, schema.KindColumn, name)
		}
		if column == nil || column.Column().Collation != "" {
			return datum{}
		}
		given := cell{text: "default"}
		if at := slices.Index(columns, column); at >= 0 && at < len(cells) {
			given = cells[at]
		}
		return m.datumOf(given, column).stored(m.now, column.Column().Type)
	}}.value(check.expr).is(false)
}

func (m *repairer) datumOf(c cell, column *schema.Element) datum {
	if c.isDefault() {
		if def := column.Column(); def.Identity != "" || !def.Generated.IsZero() {
			return datum{}
		}
		c.text = m.formatDefault(defaultOf(m.now.Get, column))
		_, c.plain = constant(c.text)
	}
	if c.isNull() {
		return datum{class: nullDatum}
	}
	if value, isConstant := c.value(); isConstant && (c.inCopy || value != c.text) {
		return datum{class: untypedDatum, text: value}
	} else if isConstant {
		bare := datum{class: untypedDatum, text: value}
		if number := bare.as(numberDatum); number.class == numberDatum {
			return number
		}
		return bare.as(booleanDatum)
	}
	return datum{}
}
