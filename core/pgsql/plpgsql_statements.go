package pgsql

import (
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
)

// statements reads up to the word that ends a list of statements.
func (p *plReader) statements() {
	for p.i < p.Len() && !p.Get(p.i).IsAny("end", "else", "elsif", "elseif", "when", "exception") {
		p.statement()
	}
}

func (p *plReader) statement() {
	label := ""
	if p.Get(p.i).Is("<<") {
		label, p.i = p.Get(p.i+1).Name(), p.i+3
	}
	first, end := p.Get(p.i), p.until(p.i)
	if equals := p.assignmentSign(); equals >= 0 {
		p.assignment(equals, end)
		return
	}
	switch {
	case first.IsAny("declare", "begin"):
		p.blockStatement(label)
		return
	case first.IsAny("if", "case"):
		p.conditional()
		return
	case first.IsAny("loop", "while", "for", "foreach"):
		p.loop(label)
		return
	case p.accept("return", "query"):
		p.rows(end, request{consumer: positional, whole: p.returnsRows(), isResult: true})
	case !p.Get(p.i+1).Is("next") && p.accept("return"):
		p.returnValue(end)
	case p.accept("return", "next"):
		p.value(end, request{as: typing.Of(p.Site.Routine.Routine().Returns)})
	case p.accept("raise"):
		p.raise(end)
	case p.accept("assert"):
		p.value(p.until(p.i, ","), request{})
		p.value(end, request{quiet: true})
	case first.IsAny("exit", "continue"):
		p.i = p.until(p.i, "when") + 1
		p.value(end, request{})
	case p.accept("perform"):
		p.bind(request{before: "SELECT ", from: p.i, to: end, consumer: positional, whole: true})
	case first.Is("execute"):
		p.rows(end, request{})
	case p.accept("open"):
		p.open(end)
	case first.Is("fetch"):
		p.fetch(end)
	case first.Is("get"):
		for _, item := range p.Items(p.until(p.i, "diagnostics")+1, end) {
			p.target(item[0], p.NameEnd(item[0]))
		}
	case first.IsAny("move", "close", "null", "commit", "rollback"):
	default:
		p.sql(end)
	}
	p.i = end + 1
}

// assignmentSign returns the = of an assignment that starts at the next token, or -1.
func (p *plReader) assignmentSign() int {
	if first := p.Get(p.i); !first.IsName() && first.Kind != syntax.ParamToken {
		return -1
	}
	i := p.NameEnd(p.i)
	for p.Get(i).Is("[") {
		i = p.NameEnd(p.Next(i) - 1)
	}
	if p.Get(i).Is(":") {
		i++
	}
	if !p.Get(i).Is("=") {
		return -1
	}
	return i
}

func (p *plReader) assignment(equals, end int) {
	to := equals
	if p.Get(to - 1).Is(":") {
		to--
	}
	v, typ := p.target(p.i, to)
	p.i = equals + 1
	p.assignValue(v, p.value(end, request{as: typ}), equals+1, end)
}

// target binds what is assigned to, and returns its type. It returns the variable too, unless only a part of that is assigned.
func (p *plReader) target(from, to int) (*variable, typing.Type) {
	names := p.Names(from)
	v, _, parts := p.lookUp(names)
	if to == from+1 {
		if v == nil {
			return nil, typing.Type{}
		}
		return v, v.typ
	}
	var typ typing.Type
	if shape := p.bind(request{before: "SELECT ", from: from, to: to}); len(shape.columns) == 1 {
		typ = shape.columns[0].term.typ
	}
	if parts < len(names) || p.NameEnd(from) < to {
		return nil, typ
	}
	return v, typ
}

// targets binds the list of an INTO or a FOR that starts at a token. It returns the token after it,
// the variable if the list is one record or row, and the targets' types.
func (p *plReader) targets(from int) (end int, row *variable, types []typing.Type) {
	for end = from; ; end++ {
		v, typ := p.target(end, p.NameEnd(end))
		types = append(types, typ)
		rules := typing.Rules{Catalog: p.catalog}
		if end == from && v != nil && (v.typ == typing.Record || rules.IsRow(v.typ)) {
			row = v
		}
		end = p.NameEnd(end)
		if !p.Get(end).Is(",") {
			return end, row, types
		}
	}
}

// into binds the INTO clause at a token.
func (p *plReader) into(at int) (end int, row *variable, types []typing.Type) {
	if p.Get(at + 1).Is("strict") {
		at++
	}
	return p.targets(at + 1)
}

// filling is the request for a query whose rows go into a record, a row or, with nil, a list of variables.
func (p *plReader) filling(row *variable) request {
	if row == nil || row.typ != typing.Record {
		return request{consumer: positional, whole: row != nil}
	}
	// The names of a record's fields show where it is turned into JSON or an hstore, or returned as a record.
	if p.isReturned(row) {
		return request{consumer: shown, whole: true}
	}
	for i, t := range p.List {
		isWhole := p.Get(i-1).IsAny("(", ",") && p.Get(i+1).IsAny(")", ",")
		if t.IsName() && isWhole && p.inNamingCall(i) {
			if v, _, _ := p.lookUp([]string{t.Name()}); v == row {
				return request{consumer: shown, whole: true}
			}
		}
	}
	return request{consumer: named, whole: true}
}

// inNamingCall reports whether a token is an argument of a function that shows the names of a row's fields.
func (p *plReader) inNamingCall(i int) bool {
	for depth := 0; i > 0 && depth <= 0 && !p.Get(i).Is(";"); {
		i--
		depth += p.Get(i).Nesting()
	}
	return p.Get(i - 1).IsAny(keyedFunctions...)
}

// sql binds an SQL statement, which may have an INTO clause anywhere.
func (p *plReader) sql(end int) {
	q, skip := request{consumer: positional}, [2]int{}
	var row *variable
	for i := p.i; i < end && skip[1] == 0; i++ {
		if p.Get(i).Is("into") && !p.Get(i-1).IsAny("insert", "merge", ".", "as") && !p.Get(p.i).Is("import") {
			skip[0] = i
			var types []typing.Type
			skip[1], row, types = p.into(i)
			q = p.filling(row)
			q.into = types
		}
	}
	q.from, q.to, q.skip = p.i, end, [2]int{skip[0], min(skip[1], end)}
	p.assign(row, p.bind(q))
}

// rows binds a query or an EXECUTE from the next token up to another, and returns the shape of its rows.
func (p *plReader) rows(end int, q request) *rowShape {
	if !p.accept("execute") {
		q.from, q.to = p.i, end
		return p.bind(q)
	}
	unknown := &rowShape{open: true, fragment: -1}
	for p.i < end {
		if p.Get(p.i - 1).Is("into") {
			next, row, _ := p.into(p.i - 1)
			p.assign(row, unknown)
			p.i = next + 1
		} else {
			p.value(min(p.until(p.i, "into", "using"), end), request{})
		}
	}
	return unknown
}

// cursorArguments binds the list at a token, if there is one. An argument may start with name := or name =>.
func (p *plReader) cursorArguments(at int) {
	if !p.Get(at).Is("(") {
		return
	}
	for _, item := range p.Items(at+1, p.Next(at)-1) {
		p.i = item[0]
		if p.Match(p.i+1, ":", "=") {
			p.i += 3
		} else if p.Get(p.i + 1).Is("=>") {
			p.i += 2
		}
		p.value(item[1], request{})
	}
}

func (p *plReader) open(end int) {
	name, query := p.Get(p.NameEnd(p.i)-1).Name(), p.until(p.i, "for")
	cursor, _, _ := p.lookUp(p.Names(p.i))
	if query == end {
		p.cursorArguments(p.NameEnd(p.i))
		return
	}
	p.i = query + 1
	shape := p.rows(end, request{consumer: p.cursorConsumer(name), whole: true})
	if cursor != nil {
		cursor.opened = append(cursor.opened, shape)
	}
}

// fetch gives a record the rows of any query that its cursor has been opened for.
func (p *plReader) fetch(end int) {
	into := p.until(p.i, "into")
	if into == end {
		return
	}
	_, row, types := p.into(into)
	shapes := []*rowShape{{open: true, fragment: -1}}
	if cursor, _, _ := p.lookUp([]string{p.Get(into - 1).Name()}); cursor != nil && cursor.rows != nil {
		shapes = []*rowShape{cursor.rows}
	} else if cursor != nil && cursor.opened != nil {
		shapes = cursor.opened
	}
	for _, shape := range shapes {
		p.pairRows(shape, p.receiverOf(types...))
	}
	p.assign(row, shapes[0])
	for _, shape := range shapes[1:] {
		p.branchOff(false, func() { p.assign(row, shape) })
	}
}

// raise binds the arguments and the options of a RAISE. Its strings are messages.
func (p *plReader) raise(end int) {
	using := p.until(p.i, "using")
	p.i = min(p.until(p.i, ",")+1, using)
	p.value(using, request{quiet: true})
	for _, option := range p.Items(using+1, end) {
		p.i = p.until(option[0], "=") + 1
		p.value(option[1], request{quiet: true})
	}
}
