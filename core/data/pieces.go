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
func (g group) pieces(t *timeline, options EmitOptions, made map[schema.ID]bool, counters map[*Outcome]*captureCounters) []emit.Data {
	emitted := slices.DeleteFunc(slices.Clone(g.outcomes), func(o *Outcome) bool { return !o.isEmitted() })
	if len(emitted) == 0 {
		return nil
	}
	l := &loader{family: family{ddl.Writer{Catalog: t.at(g.point)}}, base: emit.Data{After: g.after}, made: made}
	if made == nil {
		// As in a dump, rows go in before foreign keys and triggers; unless they may rely on those.
		l.base.Early = !slices.ContainsFunc(emitted, func(o *Outcome) bool {
			return !o.onlyRows || !o.IncludesTriggerEffects && slices.ContainsFunc(o.firing.kept, firesOnInsert)
		})
	}
	for emitted = l.sorted(emitted); len(emitted) > 0; {
		n := sameTriggers(emitted)
		l.load(emitted[:n], options, counters)
		emitted = emitted[n:]
	}
	return l.pieces
}

// load writes some records between their guards.
func (l *loader) load(emitted []*Outcome, options EmitOptions, counters map[*Outcome]*captureCounters) {
	before, after := l.guards(emitted)
	if before != nil && len(l.pieces) > 0 {
		// A table with pending trigger events cannot be altered.
		before = slices.Insert(before, 0, "SET CONSTRAINTS ALL IMMEDIATE")
	}
	l.add("before the rows", nil, before...)
	if before != nil {
		l.pieces[len(l.pieces)-1].Suspends = true
	}
	lastOfAnchor := map[[2]uint64]*Outcome{}
	for _, o := range emitted {
		if o.Purpose.isState() {
			lastOfAnchor[[2]uint64{uint64(o.table), uint64(o.Anchor)}] = o
		}
	}
	loaded := map[schema.ID]map[schema.ID]bool{}
	for _, o := range emitted {
		if l.made != nil {
			l.add(o.Title(), o.SearchPath, l.checkColumnOrder(o)...)
		}
		l.record(o, options)
		if !o.Purpose.isState() {
			l.advanceAfter(o, counters[o])
			continue
		}
		if loaded[o.table] == nil {
			loaded[o.table] = map[schema.ID]bool{}
		}
		// Records of one capture may count on the ids that they draw, so counters wait for the last of them.
		maps.Copy(loaded[o.table], o.loaded)
		if lastOfAnchor[[2]uint64{uint64(o.table), uint64(o.Anchor)}] == o {
			l.add(o.Title(), o.SearchPath, l.counters(o.table, loaded[o.table], counters[o].setBySource)...)
			delete(loaded, o.table)
		}
	}
	l.add("after the rows", nil, after...)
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
		piece.Anchor, piece.Name = o.Anchor, o.Name()
		piece.Settings, piece.OnlyInserts = o.Settings.forScript(), o.onlyRows && !o.Removal && o.Purpose.isState()
		piece.WithoutCopy = func() string { return closed(withoutCopy(body, single)) }
	}
}

// closed adds the final semicolon or end-of-COPY line that an editor may have removed.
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
