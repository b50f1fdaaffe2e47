package data

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// captureCounters is what the records of one capture or import do to sequences. They may count on the
// values that they draw, so no sequence is moved until the last of them has run.
type captureCounters struct {
	// setBySource are the sequences that some record gives a value, with setval or RESTART.
	setBySource map[schema.ID]bool
	// last is the last record that is not ref or seed rows, and tables and loaded are what such records have loaded so far.
	last   *Outcome
	tables []schema.ID
	loaded map[schema.ID]bool
}

// countersByRecord tells captures apart by their records' numbers, which start again with each.
func countersByRecord(t *timeline, groups []group) map[*Outcome]*captureCounters {
	byRecord := map[*Outcome]*captureCounters{}
	var current *captureCounters
	var previous *Outcome
	for _, g := range groups {
		for _, o := range g.outcomes {
			if previous == nil || o.Anchor != previous.Anchor && o.Seq <= previous.Seq {
				current = &captureCounters{setBySource: map[schema.ID]bool{}, loaded: map[schema.ID]bool{}}
			}
			byRecord[o], previous = current, o
			if !o.isEmitted() {
				continue
			}
			if !o.Purpose.isState() {
				current.last = o
			}
			// Literal rows, which may be many megabytes, have a setval only as pg_dump writes it.
			if strings.Contains(o.body, "setval") || !o.Purpose.isState() && setsCounter(o.body) {
				current.findSetIn(t.at(g.point), o.SearchPath, o.body)
			}
		}
	}
	return byRecord
}

func (o *Outcome) isEmitted() bool { return o.Verdict != Omitted && o.Statements > 0 }

func setsCounter(sql string) bool {
	lower := strings.ToLower(sql)
	return strings.Contains(lower, "setval") || strings.Contains(lower, "restart")
}

// findSetIn is findSet for each statement of a record's body.
func (c *captureCounters) findSetIn(catalog *schema.Catalog, path []string, body string) {
	for stmt := range syntax.Statements(body) {
		if setsCounter(stmt.Text) {
			c.findSet(catalog, path, syntax.Tokenize(stmt.Text))
		}
	}
}

// findSet notes the sequences to which some code gives a value.
func (c *captureCounters) findSet(catalog *schema.Catalog, path []string, code syntax.Tokens) {
	namesAt := func(at int) []string {
		if code.Get(at).Kind != syntax.StringToken {
			return nil
		}
		names, _ := pgsql.SplitName(syntax.StringValue(code.Get(at))) // what is no name finds nothing
		return names
	}
	for i, token := range code.List {
		var sequence *schema.Element
		switch {
		case token.Kind == syntax.StringToken && code.Get(0).Is("do"):
			c.findSet(catalog, path, syntax.Tokenize(syntax.StringValue(token)))
		case token.Kind == syntax.StringToken && code.Get(0).IsAny("begin", "declare") && !code.Match(i-2, "setval", "("):
			// In a block that computes its statements, any sequence that is named may be the one.
			sequence = find(catalog, path, namesAt(i), schema.KindSequence)
			c.findSet(catalog, path, syntax.Tokenize(syntax.StringValue(token)))
		case code.Match(i, "alter", "sequence") && code.Get(code.NameEnd(i+2)).Is("restart"):
			sequence = find(catalog, path, code.Names(i+2), schema.KindSequence)
		case !code.Match(i, "setval", "("):
		case code.Get(code.NameEnd(i+2) - 1).Is("pg_get_serial_sequence"):
			open := code.NameEnd(i + 2)
			table, name := find(catalog, path, namesAt(open+1), schema.KindTable), code.Get(open+3)
			if table == nil || name.Kind != syntax.StringToken {
				continue
			}
			if column := catalog.Child(table.ID, schema.KindColumn, syntax.StringValue(name)); column != nil {
				sequence = cmp.Or(catalog.Dependents(column.ID, schema.KindSequence)...)
			}
		default:
			sequence = find(catalog, path, namesAt(i+2), schema.KindSequence)
		}
		if sequence != nil {
			c.setBySource[sequence.ID] = true
		}
	}
}

// advanceAfter follows a record that is not ref or seed rows.
func (l *loader) advanceAfter(o *Outcome, c *captureCounters) {
	maps.Copy(c.loaded, o.loaded)
	if len(o.loaded) > 0 && !slices.Contains(c.tables, o.table) {
		c.tables = append(c.tables, o.table)
	}
	if o == c.last {
		for _, table := range c.tables {
			l.add(o.Title(), o.SearchPath, l.counters(table, c.loaded, c.setBySource)...)
		}
	}
}

// counters moves each sequence that feeds a loaded column past the column's values, and never back.
// It leaves alone those that the source sets itself.
func (l *loader) counters(table schema.ID, loaded, setBySource map[schema.ID]bool) (statements []ddl.Text) {
	if l.Get(table) == nil {
		return nil
	}
	for _, column := range l.Columns(table) {
		sequence := l.sequenceOf(column)
		if _, isInteger := schema.IntegerLimit(column.Column().Type.Parts().Base); sequence == nil || !loaded[column.ID] || !isInteger || setBySource[sequence.ID] {
			continue
		}
		furthest, past, limit := l.F("max(%v)", column), ddl.Text(">="), sequence.Sequence().Max
		within := ddl.Text("<=")
		if sequence.Sequence().Increment < 0 {
			furthest, past, within, limit = l.F("min(%v)", column), within, past, sequence.Sequence().Min
		}
		statements = append(statements, l.F("SELECT pg_catalog.setval(%v, %v) FROM %v WHERE %v %v %v HAVING %v %v (SELECT last_value FROM %v)",
			ddl.Literal(string(l.Name(sequence))), furthest, table, column, within, limit, furthest, past, sequence))
	}
	return statements
}

// sequenceOf returns the sequence that a column's values come from, or nil.
func (l *loader) sequenceOf(column *schema.Element) *schema.Element {
	if column.Column().Identity != "" && l.OwnedSequence(column.ID) != nil {
		return l.OwnedSequence(column.ID)
	}
	if value := column.Column().Default; strings.HasPrefix(strings.ToLower(strings.TrimPrefix(value.Text, "pg_catalog.")), "nextval") {
		for _, ref := range value.Refs {
			if e := l.Get(ref.Target); e != nil && e.Kind == schema.KindSequence {
				return e
			}
		}
	}
	if origins := l.Origins(column); len(origins) > 0 {
		return l.sequenceOf(origins[0])
	}
	return nil
}
