package pgsql

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

const foreignTable = "FOREIGN TABLE"

// from binds a FROM list, and adds its items to the scope.
func (b *binding) from(items []*pg.Node) *term {
	terms := make([]*term, len(items))
	for i, item := range items {
		var seen namespace
		terms[i], seen = b.fromItem(item)
		b.scope.namespace = b.scope.plus(seen)
	}
	b.checkNames(b.scope.named)
	for _, name := range b.scope.merged {
		reserve(b.scope.leaves, name)
	}
	return newTerm("from", terms...)
}

// checkNames refuses two sources of one name, unless they are relations of different schemas.
func (b *binding) checkNames(sources []*source) {
	for i, s := range sources {
		if s.name != "" && slices.ContainsFunc(sources[:i], func(other *source) bool {
			apart := (s.unaliased || s.foreign) && (other.unaliased || other.foreign) && (s.relation != other.relation || s.foreign)
			return other.name == s.name && !apart
		}) {
			b.fail(unresolved("two tables in one FROM are named %s", Ident(s.name)).WithHint("give one of them an alias"))
		}
	}
}

// seeing runs a binding step with a different set of FROM items in scope.
func (b *binding) seeing(n namespace, bind func()) {
	before := b.scope.namespace
	b.scope.namespace = n
	bind()
	b.scope.namespace = before
}

func (b *binding) fromItem(n *pg.Node) (*term, namespace) {
	var t *term
	var s *source
	switch v := n.Node.(type) {
	case *pg.Node_JoinExpr:
		return b.join(v.JoinExpr)
	case *pg.Node_RangeVar:
		t, s = b.relation(v.RangeVar, true)
	case *pg.Node_RangeSubselect:
		t, s = b.subquery(v.RangeSubselect)
	case *pg.Node_RangeFunction:
		t, s = b.functionScan(v.RangeFunction)
	case *pg.Node_RangeTableFunc:
		t, s = b.xmlTable(v.RangeTableFunc)
	case *pg.Node_RangeTableSample:
		sample := v.RangeTableSample
		t, seen := b.fromItem(sample.Relation)
		args := []*term{t, b.exprAs(sample.Repeatable, typing.Type{Base: "double precision"})}
		for _, arg := range sample.Args {
			args = append(args, b.exprAs(arg, typing.Type{Base: "real"}))
		}
		return newTerm("sample", args...).with(last(syntax.Strings(sample.Method))), seen
	}
	return t, s.namespace()
}

func namesOf(n *pg.RangeVar) []string {
	if n.Schemaname == "" {
		return []string{n.Relname}
	}
	return []string{n.Schemaname, n.Relname}
}

// relation binds a table or a view. One that is only read may also be a WITH query.
func (b *binding) relation(n *pg.RangeVar, read bool) (*term, *source) {
	names, at := namesOf(n), b.token(n.Location)
	s := b.newSource(n.Relname)
	t := newTerm("relation").with(strconv.FormatBool(n.Inh))
	if with := b.findCTE(names); with != nil && read {
		s.addOutputs(b.cteOutputs(with))
		t.detail = with.place
	} else if local := b.localTable(names); local != nil {
		s.addOutputs(local.columns)
		if local.open {
			s.leaveOpen()
		}
	} else if e := b.find(names, schema.AnyRelation); e != nil {
		b.noteRelation(at, names)
		t.id, s.relation, s.unaliased = e.ID, e.ID, n.Alias == nil
		b.refer(nameRef, at, b.NameEnd(at), e.ID)
		b.allColumns(s)
		end := b.NameEnd(at)
		if b.Get(end).Is("*") || b.Match(at-2, "only", "(") {
			end++
		}
		b.placeAliases(s, end, n.Alias)
	} else {
		t.id, t.detail = b.otherRelation(names, at)
		if !n.Inh {
			t.detail += " only"
		}
		if len(n.Alias.GetColnames()) == 0 {
			b.providedColumns(s, names)
		} else {
			s.leaveOpen() // aliases go by the order of the columns, which is not known
		}
		s.foreign = n.Alias == nil
		if b.code != nil && t.id == 0 {
			b.code.external[s] = true
			b.lacksObject(at, names)
		}
	}
	b.alias(s, n.Alias)
	return t, s
}

// otherRelation binds a relation whose columns are not elements.
func (b *binding) otherRelation(names []string, at int) (schema.ID, string) {
	if sequence := b.find(names, schema.KindSequence); sequence != nil {
		b.refer(nameRef, at, b.NameEnd(at), sequence.ID)
		return sequence.ID, ""
	}
	id, name := b.verbatimName(at, foreignTable)
	if id == 0 && !b.mayExist(names) {
		b.fail(b.missing("relation", names))
	}
	return id, name
}

// placeAliases notes where a source's column aliases are or would go, given the token after its name or call.
func (b *binding) placeAliases(s *source, end int, alias *pg.Alias) {
	if alias != nil {
		if b.Get(end).Is("as") {
			end++
		}
		end++
	}
	s.listAt = b.Get(end - 1).End()
	if len(alias.GetColnames()) > 0 {
		s.listLen = b.Get(b.Next(end)-1).End() - s.listAt
	}
}

func (b *binding) alias(s *source, alias *pg.Alias) {
	if alias == nil {
		return
	}
	s.name = alias.Aliasname
	for i, name := range syntax.Strings(alias.Colnames) {
		switch {
		case i >= len(s.columns):
			b.fail(unresolved("%s has %d columns, but %d names for them", Ident(s.name), len(s.columns), len(alias.Colnames)).WithHint("remove the extra names"))
			return
		case s.columns[i].rest:
			s.columns = append(s.columns[:i:i], b.unknownColumn(s, name), s.columns[i])
		case s.relation == 0:
			s.columns[i].name, s.columns[i].id = name, 0
		case s.columns[i].name != name:
			s.columns[i].name = name
			keep(s.columns[i])
		}
	}
}

func (s *source) addOutputs(outputs []output) {
	for _, o := range outputs {
		if o.rest {
			s.leaveOpen()
		} else {
			c := s.addColumn(o.name, o.term.typ)
			c.origin, c.id = o.origin, o.follows
		}
	}
}

func (b *binding) subquery(n *pg.RangeSubselect) (*term, *source) {
	var inner result
	visible := namespace{}
	if n.Lateral {
		visible = b.scope.namespace
	}
	b.seeing(visible, func() { inner = b.query(n.Subquery.GetSelectStmt()) })
	s := b.newSource("")
	s.addOutputs(inner.outputs)
	b.alias(s, n.Alias)
	return inner.term, s
}
