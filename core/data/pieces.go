package data

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// loader writes one group's records, with what they need around them.
type loader struct {
	family
	// base is what all the pieces have in common.
	base   emit.Data
	pieces []emit.Data
	// made holds the tables that a migration makes itself.
	made map[schema.ID]bool
}

// pieces writes the group. made is as in loader, and nil for a snapshot.
func (g group) pieces(t *timeline, options EmitOptions, made map[schema.ID]bool) []emit.Data {
	emitted := slices.DeleteFunc(slices.Clone(g.outcomes), func(o *Outcome) bool { return o.Verdict == Omitted || o.Statements == 0 })
	if len(emitted) == 0 {
		return nil
	}
	l := &loader{family: family{ddl.Writer{Catalog: t.at(g.point)}}, base: emit.Data{After: g.after}, made: made}
	if made == nil {
		// As in a dump, rows go in before foreign keys and triggers; unless they may rely on those.
		l.base.Early = !slices.ContainsFunc(emitted, func(o *Outcome) bool {
			return !o.onlyRows || !o.IncludesTriggerEffects && len(l.triggers(o.table)) > 0
		})
	}
	emitted = l.sorted(emitted)
	before, after := l.guards(emitted)
	l.add("before the rows", nil, before...)
	if before != nil {
		l.pieces[0].Suspends = true
	}
	lastOfAnchor := map[[2]uint64]*Outcome{}
	for _, o := range emitted {
		lastOfAnchor[[2]uint64{uint64(o.table), uint64(o.Anchor)}] = o
	}
	loaded := map[schema.ID]map[schema.ID]bool{}
	for _, o := range emitted {
		if made != nil {
			l.add(o.Title(), o.SearchPath, l.checkColumnOrder(o)...)
		}
		l.record(o, options)
		if loaded[o.table] == nil {
			loaded[o.table] = map[schema.ID]bool{}
		}
		// Records of one capture may count on the ids that they draw, so counters wait for the last of them.
		maps.Copy(loaded[o.table], o.loaded)
		if lastOfAnchor[[2]uint64{uint64(o.table), uint64(o.Anchor)}] == o {
			l.add(o.Title(), o.SearchPath, l.counters(o.table, loaded[o.table])...)
			delete(loaded, o.table)
		}
	}
	l.add("after the rows", nil, after...)
	return l.pieces
}

func (l *loader) add(title string, path []string, statements ...ddl.Text) {
	if len(statements) > 0 {
		l.addText(title, path, string(ddl.Join(statements, "\n", func(sql ddl.Text) ddl.Text { return sql + ";" })))
	}
}

func (l *loader) addText(title string, path []string, sql string) {
	piece := l.base
	piece.Title, piece.SearchPath, piece.SQL, piece.OnlyInserts = title, path, sql, true
	l.pieces = append(l.pieces, piece)
}

func (l *loader) record(o *Outcome, options EmitOptions) {
	var comments []string
	for _, reason := range o.Reasons {
		comments = append(comments, "-- WARNING: stale reference: "+text.EscapeLine(reason))
	}
	for _, repair := range o.Repairs {
		comments = append(comments, "-- repaired: "+text.EscapeLine(repair))
	}
	if comments != nil {
		l.addText(o.Title(), o.SearchPath, strings.Join(comments, "\n"))
	}
	body, single := o.body, l.refersToItself(o.table)
	if options.NoCopy {
		body = withoutCopy(body, single)
	}
	if strings.TrimSpace(body) != "" {
		l.addText(o.Title(), o.SearchPath, closed(body))
		piece := &l.pieces[len(l.pieces)-1]
		piece.Settings, piece.OnlyInserts = o.Settings.forScript(), o.onlyRows && !o.Removal && o.Purpose.isState()
		piece.WithoutCopy = func() string { return closed(withoutCopy(body, single)) }
	}
}

// closed gives a body the ending that an editor may have taken from it.
func closed(body string) string {
	if strings.HasSuffix(body, ";") || strings.HasSuffix(strings.TrimRight(body, "\r\n"), "\n"+endOfRows) {
		return body + strings.TrimSuffix(lineEnd(body), "\n")
	}
	var last syntax.Stmt
	for last = range syntax.Statements(body) {
	}
	switch {
	case last.Rows != "":
		return strings.TrimSuffix(body, "\n") + "\n" + endOfRows
	case last.Text == "" || strings.HasSuffix(body[:last.End], ";"):
		return body
	}
	return body + "\n;"
}

// counters moves each sequence that feeds a loaded column past the column's values, and never back.
func (l *loader) counters(table schema.ID, loaded map[schema.ID]bool) (statements []ddl.Text) {
	if l.Get(table) == nil {
		return nil
	}
	for _, column := range l.Columns(table) {
		sequence := l.feeder(column)
		if _, isInteger := schema.IntegerLimit(column.Column().Type.Parts().Base); sequence == nil || !loaded[column.ID] || !isInteger {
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

// feeder returns the sequence that a column's values come from, or nil.
func (l *loader) feeder(column *schema.Element) *schema.Element {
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
		return l.feeder(origins[0])
	}
	return nil
}
