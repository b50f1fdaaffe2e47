package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// plReader finds the SQL in a PL/pgSQL body. It works on tokens, because the parser's own PL/pgSQL reader gives
// no offsets and rejects cursors, aliases and assignments to fields.
type plReader struct {
	*codeReader
	// i is the next token.
	i int
	// ranges holds the offsets of the .. in integer loops, which are read as commas.
	ranges map[int]bool
	// rowVariables are a trigger function's NEW and OLD.
	rowVariables []*variable
}

func (r *codeReader) plpgsql() {
	p := &plReader{codeReader: r, ranges: map[int]bool{}}
	p.tokenize()
	r.declareParams(true)
	r.declare("found", typing.Boolean)
	r.declare("sqlstate", typing.Text)
	r.declare("sqlerrm", typing.Text)
	if strings.HasSuffix(r.Site.Routine.Routine().Returns.Parts().Base, "trigger") {
		p.declareTriggerVariables()
	}
	p.options()
	p.statement()
	if p.i < p.Len() {
		r.Unbound = append(r.Unbound, Word{Text: r.Code.Text[p.Get(p.i).At:], At: p.Get(p.i).At})
	}
}

// tokenize separates the bounds of a range, which the scanner for SQL reads as one number in 1..n.
func (p *plReader) tokenize() {
	text := p.Code.Text
	masked := []byte(text)
	for t := range syntax.Scan(text) {
		if t.Kind != syntax.NumberToken && !t.Is(".") {
			continue
		}
		if at := strings.Index(text[t.At:min(t.End()+1, len(text))], ".."); at >= 0 && masked[t.At+at] == '.' {
			p.ranges[t.At+at] = true
			copy(masked[t.At+at:], ", ")
		}
	}
	p.Tokens = syntax.Tokenize(string(masked))
}

func (p *plReader) declareTriggerVariables() {
	for name := range strings.FieldsSeq("tg_name tg_when tg_level tg_op tg_relname tg_table_name tg_table_schema tg_event tg_tag") {
		p.declare(name, typing.Text)
	}
	p.declare("tg_relid", typing.Type{Base: "oid"})
	p.declare("tg_nargs", typing.Integer)
	p.declare("tg_argv", typing.Text.ArrayOf())
	row := typing.Record
	if p.catalog.Get(p.Site.On) != nil {
		row = typing.Type{Element: p.Site.On}
	}
	p.rowVariables = []*variable{p.declare("new", row), p.declare("old", row)}
	for _, e := range p.Site.Triggers {
		if trigger := e.Trigger(); trigger != nil {
			p.tables[trigger.OldTable], p.tables[trigger.NewTable] = rowOf(p.catalog, p.Site.On), rowOf(p.catalog, p.Site.On)
		}
	}
}

// options reads the setting of variable_conflict, from the routine's clauses and then from the body's first lines.
func (p *plReader) options() {
	set := func(value string) {
		p.conflict = map[string]conflictRule{"use_column": useColumn, "use_variable": useVariable}[value]
	}
	for _, trait := range p.Site.Routine.Routine().Traits {
		if value, found := strings.CutPrefix(trait, "SET plpgsql.variable_conflict TO "); found {
			set(strings.Trim(value, "'"))
		}
	}
	for ; p.Get(p.i).Is("#"); p.i += 3 {
		if p.Get(p.i + 1).Is("variable_conflict") {
			set(p.Get(p.i + 2).Name())
		}
	}
}

// until returns the first token from one on, outside parentheses, that is a semicolon or one of some words and no field's name.
func (p *plReader) until(from int, words ...string) int {
	words = append(slices.Clip(words), ";")
	for {
		from = p.Until(from, words...)
		if from >= p.Len() || p.Get(from).Is(";") || p.Get(from).Nesting() == 0 && !p.Get(from-1).Is(".") {
			return from
		}
		from++
	}
}

func (p *plReader) accept(words ...string) bool {
	found := p.Match(p.i, words...)
	if found {
		p.i += len(words)
	}
	return found
}

// value binds the expressions from the next token up to another, and moves past that one.
func (p *plReader) value(to int, q request) *rowShape {
	q.before, q.from, q.to = "SELECT ", p.i, to
	p.i = to + 1
	if q.from >= to {
		return &rowShape{open: true, fragment: -1}
	}
	return p.bind(q)
}

// blockStatement reads [DECLARE …] BEGIN … [EXCEPTION …] END.
func (p *plReader) blockStatement(label string) {
	defer p.enter(label, p.Get(p.i).At)()
	for p.i < p.Len() && !p.accept("begin") {
		if !p.accept("declare") {
			p.declaration()
		}
	}
	// A handler may run before any one of the block's assignments.
	p.branchOff(false, p.statements)
	if p.accept("exception") {
		for p.accept("when") {
			p.i = p.until(p.i, "then") + 1
			p.branchOff(false, p.statements)
		}
	}
	p.i = p.until(p.i) + 1
}

func (p *plReader) declaration() {
	name, end := p.Get(p.i).Name(), p.until(p.i)
	p.i++
	defer func() { p.i = end + 1 }()
	if p.accept("alias", "for") {
		names := p.Names(p.i)
		if v, _, _ := p.lookUp(names); v != nil {
			p.block.variables[name] = v
		}
		return
	}
	if p.accept("cursor") || p.accept("scroll", "cursor") || p.accept("no", "scroll", "cursor") {
		p.cursorDeclaration(name, end)
		return
	}
	p.accept("constant")
	typ := p.dataType(p.i, p.until(p.i, "collate", "not", "default", ":", "="))
	p.i = p.until(p.i, "default", "=") + 1
	from := p.i
	value := p.value(end, request{as: typ})
	if v := p.declare(name, typ); from < end {
		p.assignValue(v, value, from, end)
	}
}

func (p *plReader) cursorDeclaration(name string, end int) {
	cursor := p.declare(name, typing.Type{Base: "refcursor"})
	defer p.enter(name, -1)()
	if p.Get(p.i).Is("(") {
		for _, item := range p.Items(p.i+1, p.Next(p.i)-1) {
			p.declare(p.Get(item[0]).Name(), p.dataType(item[0]+1, item[1]))
		}
		p.i = p.Next(p.i)
	}
	cursor.rows = p.bind(request{from: p.i + 1, to: end, consumer: p.cursorConsumer(name), whole: true})
}

// cursorConsumer tells a cursor that the body reads from one that it opens for its caller.
func (p *plReader) cursorConsumer(name string) consumer {
	for i, t := range p.List {
		if t.IsName() && t.Name() == name && (p.Get(i-1).IsAny("fetch", "in") || p.Get(i+1).Is("into")) {
			return named
		}
	}
	return shown
}

// dataType binds the type of a declaration, which may be a relation's %ROWTYPE, or a column's or a variable's %TYPE.
func (p *plReader) dataType(from, to int) typing.Type {
	names, end := p.Names(from), p.NameEnd(from)
	if to == from+1 && p.Get(from).Is("record") {
		return typing.Record
	}
	if !p.Get(end).Is("%") {
		if shape := p.bind(request{before: "SELECT NULL::", from: from, to: to}); len(shape.columns) == 1 {
			return shape.columns[0].term.typ.Bare()
		}
		return typing.Type{}
	}
	b := p.begin(request{from: from, to: end})
	t := newTerm("type")
	if v, _, parts := p.lookUp(names); v != nil && parts == len(names) && p.Get(end+1).Is("type") {
		t.typ = v.typ
	} else if p.Get(end + 1).Is("rowtype") {
		t = b.rowType(names)
	} else if len(names) > 1 {
		t = b.columnType(names)
	}
	b.finish(result{term: t}, false)
	if to > end+2 {
		return t.typ.ArrayOf()
	}
	return t.typ
}

// rowType binds the name of a relation or a composite type at the start of a fragment.
func (b *binding) rowType(names []string) *term {
	e := b.find(names, schema.AnyRelation|schema.KindComposite)
	if e == nil {
		b.lacksObject(0, names)
		return newTerm("type").as(typing.Record)
	}
	b.refer(nameRef, 0, 2*len(names)-1, e.ID)
	return &term{op: "type", id: e.ID, typ: typing.Type{Element: e.ID}}
}

func (b *binding) columnType(names []string) *term {
	if t, _, found := b.variableRef(names, 0); found && b.find(names[:len(names)-1], schema.AnyRelation) == nil {
		return t
	}
	b.refs = nil
	row := b.rowType(names[:len(names)-1])
	if row.id == 0 {
		return newTerm("type")
	}
	t, _ := b.field(row, last(names), 2*len(names)-2)
	return t
}
