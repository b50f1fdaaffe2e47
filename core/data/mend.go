package data

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// mender rewrites one record from the schema that it was captured against to the one that it is emitted for.
type mender struct {
	then, now *schema.Catalog
	// same says that they are one schema, so that nothing needs looking at.
	same, verbose bool
	path          []string
	between       span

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

// mend returns a record's body as it is to be emitted: the very same string, if nothing in it changes.
func (m *mender) mend(r *Record) string {
	out := rewriter{text: r.Body}
	var previous *head
	for stmt := range pgsql.Statements(r.Body) { // the file's parser has been through it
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
			m.mendRows(s, stmt, &out, r.Statements)
		case s.hasRows:
			m.unmanaged.add("%s", strings.Join(s.table, "."))
		default:
			switch text := m.mendStatement(s, table); {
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

// rewriter copies a text with replacements, made in order. With none it copies nothing.
type rewriter struct {
	text string
	out  strings.Builder
	done int
	// growth is how much longer the result is expected to be.
	growth int
}

func (w *rewriter) replace(at, end int, with string) {
	if w.out.Cap() == 0 {
		w.out.Grow(len(w.text) + max(w.growth, len(with)) + 1)
	}
	w.out.WriteString(w.text[w.done:at])
	w.out.WriteString(with)
	w.done = end
}

func (w *rewriter) result() string {
	if w.out.Cap() == 0 {
		return w.text
	}
	w.out.WriteString(w.text[w.done:])
	return w.out.String()
}

// rebind binds SQL as it was meant then, and spells it for now. It returns the text itself where that is still right.
func (m *mender) rebind(text string, bindsSequences bool) string {
	bound, err := pgsql.Binder{Catalog: m.then, SearchPath: m.path}.Bind(pgsql.Site{Clause: pgsql.Statement}, text)
	if err != nil {
		m.checkOpaque(text, "cannot be read ("+diag.From(err).Message+")")
		return text
	}
	if m.verbose {
		m.listUnmanaged(bound)
	}
	changed, reshaped, starred := false, false, false
	for i, ref := range bound.Refs {
		e := m.then.Get(ref.Target)
		if e == nil {
			continue
		}
		unmanaged := e.Kind.Is(schema.AnyRoutine) || e.Kind == schema.KindSequence && !bindsSequences
		differs := !unmanaged && m.compare(e)
		changed = changed || differs
		reshaped = reshaped || e.Kind.Is(schema.AnyRelation) && !slices.Equal(schema.IDs(m.then.Columns(e.ID)), schema.IDs(m.now.Columns(e.ID)))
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
		m.repairs.add("* is spelled out as the columns that it stood for")
	case rendered != pgsql.Render(m.then, bound):
		m.repairs.add("names are qualified, since a newer column would capture them")
	default:
		return text
	}
	return rendered
}

// compare notes what has become of an element that the record uses, and reports whether it is spelled differently now.
func (m *mender) compare(was *schema.Element) bool {
	is, what := m.now.Get(was.ID), m.then.Describe(was)
	switch {
	case is == nil:
		m.faults.add("%s %s", what, m.fate(was))
		return false
	case was.Kind == schema.KindColumn && is.Parent != was.Parent:
		m.faults.add("%s has moved to table %s", what, m.now.Path(is.Parent))
		return false
	case was.Kind == schema.KindColumn:
		m.checkValues(was, is)
	case was.Kind.Is(schema.AnyRelation | schema.AnyType | schema.KindSequence):
		if partition, lost := m.between.lostPartition(was.ID); lost {
			m.faults.add("partition %s was detached or dropped from %s, and may have taken some of the rows along", partition, what)
		}
		from, to := qualifiedName(m.then, was), qualifiedName(m.now, is)
		if shadow := find(m.now, m.path, []string{is.Name}, is.Kind); from == to && shadow != nil && shadow != is &&
			find(m.then, m.path, []string{was.Name}, was.Kind) == was {
			m.repairs.add("%s is named in full, since %s now hides it", what, qualifiedName(m.now, shadow))
			return true
		}
		if from != to {
			m.repairs.add("%s %s is now %s", was.Kind, from, to)
		}
		return from != to
	}
	if is.Name != was.Name {
		m.repairs.add("%s is now %s", what, is.Name)
	}
	return is.Name != was.Name
}

// fate says why an element is gone.
func (m *mender) fate(was *schema.Element) string {
	if m.between.Catalog.Last(was.ID) == nil {
		return "is no longer in the oplog"
	}
	if kind, consumed := m.between.upheaval(was.ID); consumed {
		return "was consumed by " + kind
	}
	if m.isReplaced(was) {
		return "was dropped, and the " + was.Name + " that was added later is another column"
	}
	return "was dropped"
}

func (m *mender) isReplaced(was *schema.Element) bool {
	namesake := m.now.Child(was.Parent, schema.KindColumn, was.Name)
	return was.Kind == schema.KindColumn && namesake != nil && m.then.Get(namesake.ID) == nil
}

// isShed reports whether a column was plainly dropped, so that a value for it can just be left out.
func (m *mender) isShed(column *schema.Element) bool {
	if column == nil || m.now.Get(column.ID) != nil || m.fate(column) != "was dropped" {
		return false
	}
	m.repairs.add("%s was dropped, so its values are left out", m.then.Describe(column))
	return true
}

// checkValues faults a column whose values no longer mean what they did.
func (m *mender) checkValues(was, is *schema.Element) {
	from, to := was.Column().Type, is.Column().Type
	if !from.IsZero() && ops.Convert(m.now, from, to) >= ops.MayFail {
		m.faults.add("%s was cast from %s to %s, which is lossy", m.then.Describe(was), pgsql.TypeName(m.then, from), pgsql.TypeName(m.now, to))
	} else if kind, rewritten := m.between.upheaval(was.ID); rewritten {
		m.faults.add("the values of %s went through %s", m.then.Describe(was), kind)
	} else if !m.byCell {
		for _, d := range m.doubts(was, is) {
			m.faults.add("%s", d.reason)
		}
	}
}

// checkOpaque faults SQL that cannot be rewritten, if it seems to name something that has changed.
func (m *mender) checkOpaque(text, why string) {
	words := map[string]bool{}
	for t := range pgsql.Scan(text) {
		if t.Kind == pgsql.StringToken && isBlock(text) {
			for inner := range pgsql.Scan(blockBody(t)) {
				words[wordOf(inner)] = true
			}
		}
		words[wordOf(t)] = true
	}
	probe := mender{then: m.then, now: m.now, path: m.path, between: m.between}
	for _, e := range mentioned(m.then, m.path, text, schema.AnyRelation|schema.AnyType, nil) {
		probe.compare(e)
		for _, column := range m.then.Columns(e.ID) {
			// Without a list of columns, an INSERT uses them all.
			if words[column.Name] || words["insert"] && m.now.Get(column.ID) == nil {
				probe.compare(column)
				for _, label := range m.then.Children(column.Column().Type.Element, schema.KindEnumValue) {
					if column.Column().Type.Element != 0 && words[label.Name] {
						probe.compare(label)
					}
				}
			}
		}
	}
	for _, change := range slices.Concat(probe.faults, probe.repairs) {
		m.faults.add("%s, in a statement that %s", change, why)
	}
}

func wordOf(t pgsql.Token) string {
	if t.IsName() {
		return t.Name()
	}
	value, _ := cell{text: t.Text, plain: true}.value()
	return value
}

// listUnmanaged names the functions, sequences and tables of a statement that are passed through as written.
func (m *mender) listUnmanaged(bound schema.SQL) {
	stmt := pgsql.Stmt{Text: bound.Text}
	if stmt.Parse() != nil {
		return
	}
	var local []string
	pgsql.Walk(stmt.Tree, func(t pgsql.Tree) bool {
		switch n := t.(type) {
		case *pgsql.WithClause:
			for _, cte := range n.Ctes {
				local = append(local, cte.GetCommonTableExpr().GetCtename())
			}
		case *pgsql.FuncCall:
			name := strings.Join(pgsql.Strings(n.Funcname), ".")
			m.unmanaged.add("%s()", name)
			if len(n.Args) > 0 && strings.HasSuffix(name, "val") {
				if sequence := n.Args[0].GetAConst().GetSval().GetSval(); sequence != "" {
					m.unmanaged.add("%s", sequence)
				}
			}
		case *pgsql.RangeVar:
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
