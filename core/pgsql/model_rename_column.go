package pgsql

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// upstreamRenaming collects what a query must change when a column of a model that it reads gets a new name.
type upstreamRenaming struct {
	from, to string
	tokens   syntax.Tokens
	// splices is by where each starts, since a recursive CTE is traced twice.
	splices map[int]Splice
	uses    map[*pg.ColumnRef]bool
	// unsafe is set where changing the references would not do, or might change the query's meaning.
	unsafe bool
}

// FollowRename gives the changes by which the query goes on meaning the same after the column from is
// renamed in the Refs for which renamed is true. upstream gives each ref's columns before that.
// passesOn reports that a * hands the new name to the query's own result. Where the names cannot
// simply be replaced, as in USING or a whole row, ok is false.
func (q *ModelQuery) FollowRename(upstream func(i int) ModelColumns, renamed func(i int) bool, from, to string) (splices []Splice, passesOn, ok bool) {
	t := q.newTracer(func(i int) ModelColumns {
		columns := upstream(i)
		if !renamed(i) {
			return columns
		}
		if _, listed := columns.known(from); !listed {
			columns = columns.With(from)
		}
		return columns.mapped(func(c ModelColumn) ModelColumn {
			c.renaming = c.Name == from
			return c
		})
	})
	r := &upstreamRenaming{from: from, to: to, tokens: syntax.Tokenize(q.text), splices: map[int]Splice{}, uses: map[*pg.ColumnRef]bool{}}
	for _, form := range q.newer {
		r.unsafe = r.unsafe || strings.Contains(strings.ToLower(form), strings.ToLower(from))
	}
	t.renaming = r
	columns, _ := t.query(q.tree, nil)
	passesOn = slices.ContainsFunc(columns.Known, func(c ModelColumn) bool { return c.renaming })
	_, taken := columns.known(to)
	return sortedSplices(slices.Collect(maps.Values(r.splices))), passesOn, !r.unsafe && (!passesOn || !taken)
}

func sortedSplices(splices []Splice) []Splice {
	return slices.SortedStableFunc(slices.Values(splices), func(a, b Splice) int { return cmp.Compare(a.Start, b.Start) })
}

// noteUse sees each reference that has been resolved to a column.
func (t *tracer) noteUse(ref *pg.ColumnRef, c ModelColumn, qualifier string) {
	r := t.renaming
	switch {
	case r == nil:
	case c.renaming:
		name := r.tokens.Get(r.tokens.Index(ref.Location) + 2*(len(ref.Fields)-1))
		r.splices[name.At], r.uses[ref] = Splice{name.At, name.End(), qualifier + Ident(r.to)}, true
	case loneName(ref) == r.to: // it could come to mean the renamed column
		r.unsafe = true
	}
}

// noteUnqualifiedUse qualifies the new name wherever another relation might have it too.
// The reference is in scope, and was found at level.
func (t *tracer) noteUnqualifiedUse(ref *pg.ColumnRef, c ModelColumn, scope, level *traceScope, shadowable bool) {
	qualifier := ""
	if r := t.renaming; r != nil && c.renaming {
		if _, taken := level.all.known(r.to); taken || scope != level || len(level.items) > 1 {
			i := slices.IndexFunc(level.items, func(item fromItem) bool { return item.columns.Column(r.from).renaming })
			alias := t.aliases[level.items[max(i, 0)].number]
			qualifier = Ident(alias) + "."
			r.unsafe = r.unsafe || shadowable || i < 0 || alias == ""
		}
	}
	t.noteUse(ref, c, qualifier)
}

// noteImplicitName keeps the name of a select list's item that took it from the renamed column.
func (t *tracer) noteImplicitName(target *pg.ResTarget, source *pg.ColumnRef) {
	r := t.renaming
	if r == nil {
		return
	}
	end := itemEnd(r.tokens, target)
	if r.uses[source] {
		at := r.tokens.Get(end - 1).End()
		r.splices[at] = Splice{at, at, " AS " + Ident(r.from)}
	} else if ref := target.Val.GetColumnRef(); r.uses[ref] && target.Name == r.to { // the alias has become redundant
		at := r.tokens.Get(r.tokens.NameEnd(r.tokens.Index(ref.Location)) - 1).End()
		if r.tokens.Index(target.Location) == r.tokens.Index(ref.Location) {
			r.splices[at] = Splice{at, r.tokens.Get(end - 1).End(), ""}
		}
	}
}

func (t *tracer) dependsOnNames(columns ModelColumns) {
	if r := t.renaming; r != nil {
		r.unsafe = r.unsafe || slices.ContainsFunc(columns.Known, func(c ModelColumn) bool { return c.renaming || c.Name == r.to })
	}
}

// itemEnd is the token after an item of a select list.
func itemEnd(ts syntax.Tokens, target *pg.ResTarget) int {
	for i := ts.Index(target.Location); ; i++ {
		i = ts.Until(i, ",", ";", "from", "where", "group", "having", "window", "order", "limit", "offset", "fetch", "for", "union", "intersect", "except")
		partOfItem := ts.Get(i-1).IsAny(".", "as", "within", "collation") || ts.Get(i-1).Is("distinct") && ts.Get(i-2).IsAny("is", "not")
		if ts.Get(i).Kind != syntax.WordToken || !partOfItem {
			return i
		}
	}
}

func sameTree(a, b syntax.Tree) bool {
	return bytes.Equal(appendTree(nil, reflect.ValueOf(a), nil), appendTree(nil, reflect.ValueOf(b), nil))
}

// selectList writes out a list of columns, and gives the one named has the alias wants.
func selectList(qualifier string, names []string, has, wants string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = qualifier + Ident(name)
		if name == has {
			items[i] += " AS " + Ident(wants)
		}
	}
	return strings.Join(items, ", ")
}

// ReadUnderOldName replaces the i-th of Refs by a subquery that renames its column to back to from. That is correct in
// any query. names are all the ref's columns after the rename.
func (q *ModelQuery) ReadUnderOldName(i int, names []string, from, to string) []Splice {
	ref, ts := q.Refs[i], syntax.Tokenize(q.text)
	splice := Splice{ref.Start, ref.End, "(SELECT " + selectList("", names, to, from) + " FROM " + q.text[ref.Start:ref.End] + ")"}
	next := ts.Get(ts.Index(int32(ref.End)))
	aliased := next.Is("as") || next.Kind == syntax.QuotedToken || next.Kind == syntax.WordToken && Ident(next.Name()) == next.Name()
	if !aliased {
		splice.Text += " AS " + Ident(cmp.Or(ref.alias, ref.Name)) + ref.gap
	}
	if before := ts.Get(ts.Index(int32(ref.Start)) - 1); before.Is("table") {
		splice.Start, splice.Text = before.At, "SELECT * FROM "+splice.Text
	}
	return append(ref.requalified(), splice)
}

// RenameOutput gives the changes that rename a column of the query's result. names are all the
// result's columns, or nil where they are not known; then ok is false if they are needed.
func (q *ModelQuery) RenameOutput(upstream func(i int) ModelColumns, names []string, from, to string) (splices []Splice, ok bool) {
	ts, first := syntax.Tokenize(q.text), q.tree
	sorts := sortNames(first)
	for first.Larg != nil {
		first = first.Larg
		sorts = append(sorts, sortNames(first)...)
	}
	captures := slices.ContainsFunc(sorts, func(ref *pg.ColumnRef) bool { return loneName(ref) == to })
	rename := func(ref *pg.ColumnRef, text string) {
		name := ts.Get(ts.Index(ref.Location))
		if loneName(ref) == from {
			splices = append(splices, Splice{name.At, name.End(), text})
		}
	}
	for _, ref := range sorts {
		rename(ref, Ident(to))
	}
	var stars []int
	for i, node := range first.TargetList {
		target := node.GetResTarget()
		implicit, _ := implicitColumnName(target.Val)
		if selectsAll(target) {
			stars = append(stars, i)
		} else if cmp.Or(target.Name, implicit) == from && !captures {
			if q.groupsByOutput(upstream, first, from) {
				position := strconv.Itoa(i + 1) // the new name could be that of an input column, which GROUP BY would prefer
				if stars != nil {
					position = Ident(to)
				}
				for _, ref := range groupNames(first.GroupClause) {
					rename(ref, position)
				}
			}
			return sortedSplices(append(splices, aliasSplice(ts, target, implicit, to))), true
		}
	}
	if names == nil {
		return nil, false
	}
	if len(stars) == 1 && !captures && len(names) >= len(first.TargetList) {
		i, star := stars[0], first.TargetList[stars[0]].GetResTarget()
		if covered := names[i : len(names)-(len(first.TargetList)-i-1)]; star.Location >= 0 && slices.Contains(covered, from) { // TABLE x has no location
			start, end := ts.Get(ts.Index(star.Location)).At, ts.Get(itemEnd(ts, star)-1)
			list := selectList(q.text[start:end.At], covered, from, to)
			if start > 0 && !syntax.IsSpace(q.text[start-1]) {
				list = " " + list
			}
			if end.End() < len(q.text) && syntax.IsLetter(q.text[end.End()]) {
				list += " "
			}
			return sortedSplices(append(splices, Splice{start, end.End(), list})), true
		}
	}
	return []Splice{{q.start, q.start, "SELECT " + selectList("", names, from, to) + " FROM (\n"}, {q.end, q.end, "\n) AS renamed"}}, true
}

// groupsByOutput reports whether a name in GROUP BY can only mean the select list's column.
func (q *ModelQuery) groupsByOutput(upstream func(i int) ModelColumns, s *pg.SelectStmt, name string) bool {
	t, scope := q.newTracer(upstream), &traceScope{}
	t.query(q.tree, nil) // for its CTEs
	for _, item := range s.FromClause {
		t.from(item, scope)
	}
	_, isInput := scope.soFar().all.known(name)
	return !isInput && !selectListReads(s, name)
}

// aliasSplice gives an item of a select list another name, with no alias where it needs none.
func aliasSplice(ts syntax.Tokens, target *pg.ResTarget, implicit, name string) Splice {
	end := itemEnd(ts, target)
	expressionEnd := end
	if target.Name != "" {
		expressionEnd--
		if ts.Get(expressionEnd - 1).Is("as") {
			expressionEnd--
		}
	}
	splice := Splice{Start: ts.Get(expressionEnd - 1).End(), End: ts.Get(end - 1).End()}
	switch {
	case implicit == name:
	case end-expressionEnd == 2:
		splice.Start, splice.Text = ts.Get(end-1).At, Ident(name)
	default:
		splice.Text = " AS " + Ident(name)
	}
	return splice
}

// RenameInCondition renames a column in a condition on one table.
func RenameInCondition(condition, from, to string) string {
	const opening = `SELECT FROM __ref("t") WHERE `
	q, fault := ParseModelQuery(opening+condition, nil)
	if fault != nil {
		return condition
	}
	splices, _, _ := q.FollowRename(func(int) ModelColumns { return tableColumns("t") }, func(int) bool { return true }, from, to)
	return Spliced(opening+condition, splices)[len(opening):]
}
