package data

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// repairer rewrites one record from the schema that it was captured against to the one that it is emitted for.
type repairer struct {
	then, now *schema.Catalog
	// same says that they are one schema, so that nothing needs looking at.
	same, verbose bool
	path          []string
	between       span

	// renamedAhead holds the types, sequences and routines that had another name at the anchor than the record knew.
	renamedAhead map[schema.ID]bool

	repairs, faults, unmanaged remarks
	// loaded is the columns that are given values, by their ids.
	loaded map[schema.ID]bool
	// onlyRows stays true while the record holds nothing but literal rows and counters.
	onlyRows bool
	// byCell is set while columns are compared whose values are each checked against a new type.
	byCell bool
	plan   *loadPlan
}

// remarks is a list with no repeats.
type remarks []string

func (r *remarks) add(format string, args ...any) {
	if remark := fmt.Sprintf(format, args...); !slices.Contains(*r, remark) {
		*r = append(*r, remark)
	}
}

// repair returns a record's body as it is to be emitted: the very same string, if nothing in it changes.
func (m *repairer) repair(r *Record) string {
	out := rewriter{text: r.Body}
	var previous *head
	for stmt := range syntax.Statements(r.Body) { // the file's parser has been through it
		s := read(stmt, previous)
		previous = s.head
		table := s.target(m.then, m.path)
		m.onlyRows = m.onlyRows && (s.verb == "setval" || s.runsInAnyOrder(m.then, m.path))
		if s.loads() && table != nil {
			m.planLoad(s, table)
		}
		switch {
		case m.same && !m.verbose:
		case s.hasRows && table != nil:
			m.repairRows(s, stmt, &out, r.Statements)
		case s.hasRows:
			m.unmanaged.add("%s", strings.Join(s.table, "."))
		default:
			switch text := m.repairStatement(s, table); {
			case text == s.text || m.same:
			case text == "":
				// Its semicolon goes too: an empty statement between two COPY blocks makes psql 18 skip the second's rows.
				out.replace(stmt.At, stmt.End, "")
			default:
				out.replace(stmt.At, stmt.At+len(s.text), text)
			}
		}
	}
	return out.result()
}

// rebind binds SQL in the schema of the anchor, and renders it with the current names. It returns the text itself if that is still right.
func (m *repairer) rebind(text string, bindsSequences bool) string {
	bound, err := pgsql.Binder{Catalog: m.then, SearchPath: m.path}.Bind(pgsql.Site{Clause: pgsql.Statement}, text)
	if err != nil {
		m.checkOpaque(text, "cannot be read ("+diag.From(err).Message+")")
		return text
	}
	if m.verbose {
		m.listUnmanaged(bound)
	}
	m.checkWholeRows(bound)
	m.checkEnumsAsText(bound)
	changed, reshaped, starred := false, false, false
	for i, ref := range bound.Refs {
		e := m.then.Get(ref.Target)
		if e == nil {
			continue
		}
		differs := m.follows(e, bindsSequences) && m.compare(e)
		changed = changed || differs
		reshaped = reshaped || e.Kind.Is(schema.AnyRelation) && m.columnsChanged(e)
		starred = starred || ref.Form == "star" || ref.Form == "item"
		// A name that is still right keeps its spelling.
		if !differs && (ref.Form == "name" || ref.Form == "regclass") {
			bound.Refs[i] = schema.Ref{Form: "text", At: ref.At, Len: ref.Len, Text: bound.Text[ref.At : ref.At+ref.Len]}
		}
	}
	if !changed && !reshaped {
		return text
	}
	rendered := pgsql.Render(m.now, bound)
	switch {
	case changed:
	case starred:
		m.repairs.add("* is replaced by the columns that it stood for")
	case slices.ContainsFunc(syntax.Tokenize(text).List, func(t syntax.Token) bool { return t.Is("natural") }):
		m.repairs.add("a NATURAL JOIN is written with USING, so that it joins on the same columns")
	case rendered != pgsql.Render(m.then, bound):
		m.repairs.add("names are qualified, since a newer column would capture them")
	default:
		return text
	}
	return rendered
}

// listUnmanaged names the functions, sequences and tables of a statement that are passed through as written.
func (m *repairer) listUnmanaged(bound schema.SQL) {
	stmt := syntax.Stmt{Text: bound.Text}
	if stmt.Parse() != nil {
		return
	}
	var local []string
	syntax.Walk(stmt.Tree, func(t syntax.Tree) bool {
		switch n := t.(type) {
		case *syntax.WithClause:
			for _, cte := range n.Ctes {
				local = append(local, cte.GetCommonTableExpr().GetCtename())
			}
		case *syntax.FuncCall:
			name := strings.Join(syntax.Strings(n.Funcname), ".")
			m.unmanaged.add("%s()", name)
			if len(n.Args) > 0 && strings.HasSuffix(name, "val") {
				if sequence := n.Args[0].GetAConst().GetSval().GetSval(); sequence != "" {
					m.unmanaged.add("%s", sequence)
				}
			}
		case *syntax.RangeVar:
			names := slices.DeleteFunc([]string{n.Schemaname, n.Relname}, func(name string) bool { return name == "" })
			if find(m.then, m.path, names, schema.AnyRelation) == nil {
				m.unmanaged.add("%s", strings.Join(names, "."))
			}
		}
		return true
	})
	m.unmanaged = slices.DeleteFunc(m.unmanaged, func(name string) bool { return slices.Contains(local, name) })
}

func columnList(columns []*schema.Element) string {
	return string(ddl.Writer{}.F("(%v)", names(columns)))
}
