package pgsql

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// source is one item of a FROM list, or the relation that the site puts in scope.
type source struct {
	name string
	// place numbers the source within its query, so that canonical forms need no alias.
	place string
	depth int
	// relation is the element whose columns it has.
	relation schema.ID
	columns  []*column
	// joined are the sources behind a join's alias.
	joined []*source
	// unaliased says that its name is its relation's; implied, that the text does not list it.
	unaliased, implied bool
	// foreign is unaliased for a relation that is not an element.
	foreign bool
	// open says that it has columns which cannot be known; scalar, that it is a function's one value.
	open, scalar bool

	// listAt and listLen are where its column aliases are, or would go.
	listAt, listLen int
	// keeps are the column names that must stay as they are.
	keeps []schema.Ref
}

func (s *source) hasColumnList() bool { return len(s.keeps) > 0 || s.listLen > 0 }

// column is a column as one source shows it.
type column struct {
	name string
	// id is the element whose name it has, if any.
	id     schema.ID
	source *source
	term   *term
	// origin is the element whose type it has.
	origin schema.ID
	// under is the column that a join's alias shows as this one.
	under *column
	// rest stands for all the columns of an open source that are not known.
	rest bool
}

// namespace is what some FROM items put in scope.
type namespace struct {
	// named are the sources that a qualifier can name; leaves, those whose columns are seen.
	named, leaves []*source
	columns       []*column
}

func (n namespace) plus(other namespace) namespace {
	return namespace{slices.Concat(n.named, other.named), slices.Concat(n.leaves, other.leaves), slices.Concat(n.columns, other.columns)}
}

// scope is one level of query.
type scope struct {
	parent       *scope
	depth, count int
	namespace
	// own is the site's relation. Its columns are looked up only when asked for.
	own     *source
	ctes    []*cte
	windows map[string]*term
	// mergesUnknown says that a join merges columns of an open source, so that * is not the sum of its parts.
	mergesUnknown bool
	// merged are the names of columns that a FULL JOIN merges, which have no qualifier.
	merged []string
}

// push opens a scope, and returns the function that closes it.
func (b *binding) push() func() {
	b.scope = &scope{parent: b.scope, depth: b.scope.depth + 1}
	return func() { b.scope = b.scope.parent }
}

func (b *binding) newSource(name string) *source {
	b.scope.count++
	s := &source{name: name, depth: b.scope.depth, place: strconv.Itoa(b.scope.depth) + "." + strconv.Itoa(b.scope.count)}
	b.sources = append(b.sources, s)
	return s
}

func (s *source) namespace() namespace { return namespace{[]*source{s}, []*source{s}, s.columns} }

func (b *binding) elementColumn(s *source, e *schema.Element) *column {
	c := b.columns.add(column{name: e.Name, id: e.ID, origin: e.ID, source: s})
	c.term = b.terms.add(term{op: columnOp, detail: s.place, id: e.ID, column: c, reads: 1 << s.depth})
	return c
}

// derivedColumn makes a column that is no element. Its key is its position, or its name where that is all there is.
func (s *source) derivedColumn(name, key string, typ typing.Type) *column {
	c := &column{name: name, source: s}
	c.term = &term{op: columnOp, detail: s.place + " " + key, typ: typ, column: c, reads: 1 << s.depth}
	return c
}

func (s *source) addColumn(name string, typ typing.Type) *column {
	s.columns = append(s.columns, s.derivedColumn(name, strconv.Itoa(len(s.columns)), typ))
	return last(s.columns)
}

func (s *source) leaveOpen() {
	s.open = true
	s.addColumn("", typing.Type{}).rest = true
}

func (b *binding) allColumns(s *source) []*column {
	if s.columns == nil && s.relation != 0 {
		for _, e := range b.Catalog.Columns(s.relation) {
			s.columns = append(s.columns, b.elementColumn(s, e))
		}
	}
	return s.columns
}

// typed fills in a column's type. That waits until it is needed, because a view's is found through all the views below.
func (b *binding) typed(t *term) *term {
	if t.op == columnOp && t.typ.IsZero() && t.column.origin != 0 {
		t.typ = typing.Of(b.Catalog.TypeOf(b.Catalog.Last(t.column.origin)))
	}
	return t
}

var systemColumns = map[string]string{"ctid": "tid", "tableoid": "oid", "xmin": "xid", "xmax": "xid", "cmin": "cid", "cmax": "cid"}

// pick returns the one column of a name among some, or nil.
func (b *binding) pick(columns []*column, name string) *column {
	var found *column
	for _, c := range columns {
		if c.name != name {
			continue
		}
		if found != nil {
			b.fail(unresolved("column %s is ambiguous", Ident(name)).WithHint("write its table or alias before it"))
		}
		found = c
	}
	return found.use()
}

// columnOf returns a source's known column of a name, or nil.
func (b *binding) columnOf(s *source, name string) *column {
	if s.columns == nil && s.relation != 0 {
		if e := b.Catalog.Child(s.relation, schema.KindColumn, name); e != nil {
			return b.elementColumn(s, e)
		}
	} else if c := b.pick(s.columns, name); c != nil {
		return c
	}
	if base, ok := systemColumns[name]; ok && s.relation != 0 {
		return s.derivedColumn(name, name, typing.Type{Base: base})
	}
	return nil
}

// unknownColumn stands for a column of an open source.
func (b *binding) unknownColumn(s *source, name string) *column {
	b.unsure = true
	if b.code != nil && !b.code.external[s] {
		b.unbound(b.reach, name)
	}
	return s.derivedColumn(name, name, typing.Type{})
}

// findSource returns the nearest source that a qualifier names, or nil.
func (b *binding) findSource(names []string) *source {
	var relation schema.ID
	if len(names) > 1 {
		if e := b.find(names, schema.AnyRelation); e != nil {
			relation = e.ID
		}
	}
	for s := b.scope; s != nil; s = s.parent {
		for _, candidate := range s.named {
			if candidate.name == last(names) && (len(names) == 1 || candidate.relation == relation && (candidate.unaliased || candidate.foreign)) {
				return candidate
			}
		}
	}
	return nil
}

// keep fixes the name of a column, as USING and an alias list do. Its source must be able to take a list of aliases.
func keep(c *column) {
	if ref := (schema.Ref{Form: keepRef, Target: c.id, Text: c.name}); c.id != 0 && !slices.Contains(c.source.keeps, ref) {
		c.source.keeps = append(c.source.keeps, ref)
	}
}

// use fixes the name of a column that is read through a join's alias, where no qualifier could tell it from a column that
// is added later.
func (c *column) use() *column {
	if c != nil && c.under != nil {
		keep(c.under.use())
		reserve(c.source.joined, c.under.name)
	}
	return c
}

// reserve stops the sources from showing a later column under a name.
func reserve(sources []*source, name string) {
	for _, s := range sources {
		held := slices.ContainsFunc(s.columns, func(c *column) bool { return c.name == name })
		if ref := (schema.Ref{Form: keepRef, Text: name}); s.relation != 0 && !s.implied && !held && !slices.Contains(s.keeps, ref) {
			s.keeps = append(s.keeps, ref)
		}
	}
}
