package pgsql

import (
	"slices"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Wanted is a column that a subquery must give, under a name.
type Wanted struct {
	ID   schema.ID
	Name string
}

// ReadsWholeRow reports whether SQL that reads a table may take its row as one value, and so all its columns.
func ReadsWholeRow(c *schema.Catalog, s schema.SQL, table schema.ID) bool {
	if !s.Mentions(table) {
		return false
	}
	r := renderer{Catalog: c, SQL: s}
	r.readSources()
	if slices.ContainsFunc(s.Refs, func(ref schema.Ref) bool {
		return (ref.Form == rowRef || ref.Form == loneRowRef) && r.source(ref).relation == table
	}) {
		return true
	}
	// An alias.* inside an expression has no ref of its own.
	ts := syntax.Tokenize(s.Text)
	for i, token := range ts.List {
		spread := func(ref schema.Ref) bool {
			return (ref.Form == starRef || ref.Form == itemRef) && ref.At <= token.At && token.At < ref.At+ref.Len
		}
		if token.Is("*") && ts.Get(i-1).Is(".") && !slices.ContainsFunc(s.Refs, spread) {
			return true
		}
	}
	return false
}

// ReadThrough returns SQL that reads a subquery wherever s reads a table, under the same names. It works on the
// refs alone. It fails where only a table will do: for ONLY, TABLESAMPLE, DML, a system column, its row type or GROUP BY its key.
func ReadThrough(c *schema.Catalog, s schema.SQL, table schema.ID, subquery func([]Wanted) schema.SQL) (schema.SQL, bool) {
	sp := &splicer{renderer: renderer{Catalog: c, SQL: s}, tokens: syntax.Tokenize(s.Text), table: table}
	sp.readSources()
	whole := ReadsWholeRow(c, s, table)
	read := slices.DeleteFunc(c.Columns(table), func(column *schema.Element) bool { return !whole && !s.Mentions(column.ID) })

	var out Composer
	done := 0
	for i, ref := range s.Refs {
		if ref.Form == usesRef && sp.isOurs(ref.Target) {
			if ref.Target != table && c.Last(ref.Target).Kind != schema.KindColumn {
				return s, false
			}
			continue
		}
		out.Write(s.Text[done:ref.At])
		done = ref.At + ref.Len
		if ref.Form == nameRef && ref.Target == table {
			if !sp.writeSubquery(&out, i, read, subquery) {
				return s, false
			}
			continue
		}
		detached, ok := sp.withoutTable(i)
		if !ok {
			return s, false
		}
		detached.At = out.text.Len()
		out.refs = append(out.refs, detached)
		out.Write(s.Text[ref.At:done])
	}
	spliced := out.Write(s.Text[done:]).SQL()
	spliced.Outputs = s.Outputs
	return spliced, true
}

type splicer struct {
	renderer
	tokens syntax.Tokens
	table  schema.ID
}

func (sp *splicer) isOurs(id schema.ID) bool {
	e := sp.Last(id)
	return id == sp.table || e != nil && e.Parent == sp.table
}

func (sp *splicer) writeSubquery(out *Composer, i int, read []*schema.Element, subquery func([]Wanted) schema.SQL) bool {
	ref, ts := sp.Refs[i], sp.tokens
	at := ts.Index(int32(ref.At))
	next := ts.NameEnd(at)
	aliased := ts.Get(next).Is("as") || ts.Get(next).Kind == syntax.QuotedToken || ts.Get(next).IsName() && syntax.CanNameColumn(ts.Get(next).Name())
	sampled := func(t syntax.Token) bool { return t.Is("tablesample") }
	if !ts.Get(at-1).IsAny("from", "join", ",", "(") || ts.Get(at-2).IsAny("delete", "only") || ts.Get(next).IsAny("*", ".") ||
		slices.ContainsFunc(ts.List[next:min(next+3, ts.Len())], sampled) {
		return false
	}
	source := &namedSource{name: sp.name(sp.table)}
	if own := slices.IndexFunc(sp.sources, func(s *namedSource) bool { return s.ref == i+1 && s.relation == sp.table }); own >= 0 {
		source = sp.sources[own]
		if source.qualifier != Ident(source.name) {
			return false
		}
	}
	alias := ts.Get(next - 1)
	if aliased {
		alias = ts.Get(next)
		if alias.Is("as") {
			alias = ts.Get(next + 1)
		}
	}
	if sp.readsSystemColumn(alias.Name()) {
		return false
	}
	wanted := make([]Wanted, len(read))
	for n, column := range read {
		wanted[n] = Wanted{column.ID, sp.columnName(source, column.ID)}
	}
	out.Write("(").Embed(subquery(wanted)).Write(")")
	if !aliased {
		out.Write(" AS " + Ident(source.name))
	}
	return true
}

// readsSystemColumn reports whether the SQL may read one of a source. Those have no refs, so it goes by the words.
func (sp *splicer) readsSystemColumn(source string) bool {
	ts := sp.tokens
	for i, token := range ts.List {
		if !token.IsName() || systemColumns[token.Name()] == "" || ts.Get(i-1).Is("as") || ts.Get(i+1).IsAny("(", ".") {
			continue
		}
		// A view's own column may have such a name.
		isElement := slices.ContainsFunc(sp.Refs, func(ref schema.Ref) bool { return ref.At == token.At && ref.Len > 0 && ref.Target != 0 })
		if qualifier := ts.Get(i - 2); !isElement && (!ts.Get(i-1).Is(".") || !qualifier.IsName() || qualifier.Name() == source) {
			return true
		}
	}
	return false
}

// withoutTable returns a ref that renders as it does now, and no longer depends on the table.
func (sp *splicer) withoutTable(i int) (schema.Ref, bool) {
	ref := sp.Refs[i]
	if !sp.isOurs(ref.Target) || ref.Form == regclassRef {
		return ref, true
	}
	fixed := schema.Ref{Form: textRef, Len: ref.Len}
	switch ref.Form {
	case sourceRef:
		own := slices.IndexFunc(sp.sources, func(s *namedSource) bool { return s.ref == i })
		ref.Target, ref.Text = 0, sp.sources[own].name
		return ref, true
	case qualifierRef, rowRef:
		if sp.source(ref).ref == 0 {
			fixed.Text = Ident(sp.name(sp.table))
			return fixed, true
		}
		ref.Target = 0
		return ref, true
	case loneRowRef:
		ref.Target = 0
		return ref, true
	case keepRef:
		// It stays a keepRef, with no column, so that it remains with its source.
		ref.Target = 0
		return ref, true
	case bareRef:
		s := sp.source(ref)
		fixed.Text = s.qualify(Ident(sp.columnName(s, ref.Target)))
	case columnRef:
		if at := sp.tokens.Index(int32(ref.At)); sp.tokens.Get(at-1).Is(".") && sp.tokens.Get(at-2).Is(")") {
			return ref, false
		}
		fixed.Text = sp.renderRef(i)
	case outputRef, starRef, itemRef:
		fixed.Text = sp.renderRef(i)
		// The next item takes its comma from this one's form.
		if next := i + 1; ref.Form != outputRef && next < len(sp.Refs) && sp.Refs[next].Form == ref.Form && sp.Refs[next].Len == 0 && !sp.isOurs(sp.Refs[next].Target) {
			fixed.Text += ", "
		}
	default:
		return ref, false
	}
	return fixed, true
}

// SelectsFrom reports whether a query names a relation, rather than only calls a function that returns its rows.
func SelectsFrom(query schema.SQL, relation schema.ID) bool {
	return slices.ContainsFunc(query.Refs, func(ref schema.Ref) bool { return ref.Target == relation && ref.Form == nameRef })
}
