package pgsql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// columnRef binds a name in an expression. In ORDER BY an output's name could match it too.
func (b *binding) columnRef(n *pg.ColumnRef, contested bool) (*term, label) {
	names, at := syntax.Strings(n.Fields), b.token(n.Location)
	if t, l, found := b.variableRef(names, at); found {
		return t, l
	}
	if s := b.embeddedSource(names, at); s != nil {
		b.referToSource(s, at, b.NameEnd(at))
		return b.wholeRow(s), label{}
	}
	if len(names) == 1 {
		return b.unqualifiedName(names[0], at, contested)
	}
	qualifier, name, nameAt := names[:len(names)-1], last(names), at+2*(len(names)-1)
	s := b.findSource(qualifier)
	if s == nil {
		return b.qualifiedParam(names, at)
	}
	b.referToSource(s, at, nameAt-1)
	if isStar(n.Fields) {
		return b.wholeRow(s), label{name: s.name, follows: s.follows()}
	}
	c := b.columnOf(s, name)
	switch {
	case c == nil && s.open:
		c = b.unknownColumn(s, name)
	case c == nil:
		if f := b.find([]string{name}, schema.KindFunction); f != nil {
			b.refer(columnRef, nameAt, nameAt+1, f.ID)
			t := newTerm("call", b.wholeRow(s)).as(typing.SignatureOf(f).Result)
			t.id = f.ID
			return t, label{name: name, follows: f.ID}
		}
		b.lacks(nameAt, true, name)
		return b.noColumn(dotted(names), b.allColumns(s)), label{}
	case c.id != 0:
		b.add(b.span(columnRef, nameAt, nameAt+1, c.id), c.source)
	}
	return c.term, label{name: name, follows: c.id}
}

func isStar(fields []*pg.Node) bool { return len(fields) > 0 && last(fields).GetAStar() != nil }

func (s *source) follows() schema.ID {
	if s.unaliased {
		return s.relation
	}
	return 0
}

func (b *binding) referToSource(s *source, from, to int) {
	if s.unaliased {
		b.add(b.span(qualifierRef, from, to, s.relation), s)
	}
}

// findColumn looks a name up from the nearest scope outwards. It counts the sources on the way,
// any of which might later gain the name, and lists those whose columns are not known.
func (b *binding) findColumn(name string) (c *column, searched int, open []*source) {
	for s := b.scope; s != nil; s = s.parent {
		c, searched = b.pick(s.columns, name), searched+len(s.leaves)
		if s.own != nil {
			c, searched = b.columnOf(s.own, name), searched+1
		} else if _, system := systemColumns[name]; system && c == nil && len(s.leaves) == 1 {
			c = b.columnOf(s.leaves[0], name)
		}
		if c != nil {
			break
		}
		for _, candidate := range s.columns {
			if candidate.rest {
				open = append(open, candidate.source)
			}
		}
	}
	return c, searched, open
}

// unqualifiedName binds a name without a qualifier: a column, or else a whole row, a parameter or a domain's VALUE.
func (b *binding) unqualifiedName(name string, at int, contested bool) (*term, label) {
	c, searched, open := b.findColumn(name)
	if b.code != nil && len(open) > 0 && b.findSource([]string{name}) == nil {
		// The name may be that of a column that is not known, so it stays as it is.
		if c != nil {
			b.unbound(at, name)
		}
		b.lacks(at, false, name)
		return b.unknownColumn(open[0], name).term, label{name: name}
	}
	if c != nil && len(open) == 0 {
		b.noteMerged(c, at)
		b.referToUnqualified(c, at, contested || searched > 1)
		return c.term, label{name: name, follows: c.id}
	}
	if c != nil {
		// A nearer source may have the name. Following a rename could then change the meaning silently.
		b.unsure = true
		if c.id != 0 {
			b.depend(c.id)
		}
		return c.term, label{name: name}
	}
	if s := b.findSource([]string{name}); s != nil && !s.open {
		b.unsure = b.unsure || len(open) > 0
		if s.implied {
			b.referToSource(s, at, at+1)
		} else {
			b.add(b.span(rowRef, at, at+1, s.follows()), s)
			if own := b.outermost.own; own != nil {
				b.depend(own.relation) // a column that it gains would hide the row
			}
		}
		return b.wholeRow(s), label{name: name, follows: s.follows()}
	}
	if number := b.paramNumber(name); number > 0 {
		if searched > 0 {
			b.yield(at, "$"+strconv.Itoa(number))
		}
		return b.param(number), label{name: name}
	}
	if len(open) > 0 {
		c := b.unknownColumn(open[0], name)
		switch {
		case b.Trusting: // it may as well be a column that the catalog has yet to gain
		case len(open) == 1 && b.findSource([]string{name}) == nil:
			b.referToUnqualified(c, at, searched > 1 && slices.ContainsFunc(b.sources, func(s *source) bool { return s.relation != 0 }))
		default:
			b.reserveInScope(name, nil)
		}
		return c.term, label{name: name}
	}
	if domain := b.Catalog.Get(b.site.On); name == "value" && domain != nil && domain.Kind == schema.KindDomain {
		return newTerm("value").as(typing.Of(domain.Column().Type)), label{name: name}
	}
	b.lacks(at, true, name)
	if b.scope.own != nil {
		return b.noColumn(Ident(name), b.allColumns(b.scope.own)), label{}
	}
	return b.noColumn(Ident(name), b.scope.columns), label{}
}

// referToUnqualified binds a column that has no qualifier, so that no other column can later capture its name.
func (b *binding) referToUnqualified(c *column, at int, mayClash bool) {
	switch s := c.source; {
	case !mayClash && (b.code == nil || s == nil || s.name == ""):
	case s != nil && s.name != "" && (s.unaliased || b.findSource([]string{s.name}) == s):
		b.add(b.span(bareRef, at, at+1, c.id), s)
		return
	default:
		// It cannot be qualified from here, so its name is fixed and other columns are kept from taking that name.
		if s != nil && s.relation != 0 && !s.implied {
			keep(c)
		}
		b.reserveInScope(c.name, c)
	}
	if c.id != 0 {
		b.add(b.span(columnRef, at, at+1, c.id), c.source)
	}
}

// reserveInScope reserves a name from the nearest scope out to the one that has a column, or to the outermost if none is
// given.
func (b *binding) reserveInScope(name string, c *column) {
	for s := b.scope; s != nil; s = s.parent {
		reserve(s.leaves, name)
		if slices.Contains(s.columns, c) {
			return
		}
	}
}

func (b *binding) noColumn(name string, among []*column) *term {
	refusal := unresolved("column %s does not exist", name)
	var names []string
	for _, c := range among {
		names = append(names, Ident(c.name))
	}
	switch {
	case b.site.Clause == Default:
		return b.fail(refusal.WithHint("a default cannot read a column; put text in single quotes"))
	case b.site.Clause == TriggerWhen && len(names) == 0:
		return b.fail(refusal.WithHint("write OLD.%s or NEW.%[1]s", name))
	case len(names) == 0:
		return b.fail(refusal.WithHint("check the name, or put text in single quotes"))
	}
	return b.fail(refusal.WithHint("the columns here are %s", syntax.Excerpt(strings.Join(names, ", "))))
}

// wholeRow is the row of a source. That of a subquery shows its column names, as to row_to_json.
func (b *binding) wholeRow(s *source) *term {
	if s.scalar {
		return s.columns[0].term
	}
	t := &term{op: wholeRowOp, detail: s.place, typ: typing.Type{Element: s.relation}, reads: 1 << s.depth}
	if s.relation == 0 {
		t.typ, b.unsure = typing.Record, b.unsure || s.open
		for _, c := range s.columns {
			t.detail += " " + Ident(c.name)
		}
	}
	return t
}
