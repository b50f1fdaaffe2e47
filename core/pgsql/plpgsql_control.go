package pgsql

import "example.com/retrofit/core/pgsql/typing"

// conditional reads IF or CASE.
func (p *plReader) conditional() {
	var test request
	if p.accept("case") {
		test.tableNames = p.Get(p.i).IsAny("tg_table_name", "tg_relname") && p.Get(p.i+1).Is("when")
		if subject := p.value(p.until(p.i, "when"), request{}); len(subject.columns) == 1 {
			test.as = subject.columns[0].term.typ
		}
		p.i--
	}
	taken := false
	for p.accept("if") || p.accept("elsif") || p.accept("elseif") || p.accept("when") {
		then := p.until(p.i, "then")
		holds, known := p.isForThisTable(then, test.tableNames)
		p.value(then, test)
		p.branch(taken || known && !holds)
		taken = taken || known && holds
	}
	if p.accept("else") {
		p.branch(taken)
	}
	p.i = p.until(p.i) + 1
}

// isForThisTable evaluates a condition, up to a token, that does no more than compare TG_TABLE_NAME with strings.
// isList says that it is the strings alone, as in a CASE.
func (p *plReader) isForThisTable(end int, isList bool) (holds, known bool) {
	on, from := p.catalog.Get(p.Site.On), p.i
	if on == nil || on.IsPartitioned() { // the name is then a partition's
		return false, false
	}
	if p.Get(from).Is("(") && p.Next(from) == end {
		from, end = from+1, end-1
	}
	switch isName := p.Get(from).IsAny("tg_table_name", "tg_relname"); {
	case isList:
	case isName && p.Match(from+1, "=", "any", "(", "array", "[") && p.Next(from+3) == end && p.Next(from+5) == end-1:
		from, end = from+6, end-2
	case isName && p.Get(from+1).Is("="):
		from += 2
	case isName && p.Match(from+1, "in", "(") && p.Next(from+2) == end:
		from, end = from+3, end-1
	default:
		return false, false
	}
	for _, item := range p.Items(from, end) {
		if item[1] != item[0]+1 || p.Get(item[0]).Text[0] != '\'' {
			return false, false
		}
		holds = holds || wordOf(p.Get(item[0])) == on.Name
	}
	return holds, true
}

// branch reads a conditional branch. In one that is for other tables, NEW and OLD are not this table's rows.
func (p *plReader) branch(isForOthers bool) {
	if isForOthers {
		for _, row := range p.rowVariables {
			defer func(typ typing.Type) { row.typ, row.assigned = typ, nil }(row.typ)
			row.typ = typing.Record
		}
	}
	p.branchOff(false, p.statements)
}

func (p *plReader) loop(label string) {
	defer p.enter(label, p.Get(p.i).At)()
	var row *variable
	var shape *rowShape
	switch body := p.until(p.i, "loop"); {
	case p.accept("while"):
		p.value(body, request{})
	case p.accept("foreach"):
		_, row, _ = p.targets(p.i)
		p.i = p.until(p.i, "array") + 1
		from := p.i
		shape = p.shapeOfValue(p.value(body, request{}), from, body)
	case p.accept("for"):
		row, shape = p.forHeader(body)
		p.i = body + 1
	default:
		p.i = body + 1
	}
	p.branchOff(true, func() {
		p.assign(row, shape)
		p.statements()
	})
	p.i = p.until(p.i) + 1
}

// forHeader reads what stands between FOR and LOOP, and returns the record that the loop fills, with its rows.
func (p *plReader) forHeader(body int) (*variable, *rowShape) {
	first, in := p.i, p.until(p.i, "in")
	p.i = in + 1
	for i := p.i; i < body; i++ {
		if p.ranges[p.Get(i).At] {
			p.accept("reverse")
			p.value(p.until(p.i, "by", "loop"), request{})
			p.value(body, request{})
			p.declare(p.Get(first).Name(), typing.Integer)
			return nil, nil
		}
	}
	if cursor, _, _ := p.lookUp(p.Names(p.i)); cursor != nil && cursor.rows != nil {
		p.cursorArguments(p.NameEnd(p.i))
		return p.declare(p.Get(first).Name(), typing.Record), cursor.rows
	}
	_, row, types := p.targets(first)
	rows := p.rows(body, p.filling(row))
	p.pairRows(rows, p.receiverOf(types...))
	return row, rows
}
