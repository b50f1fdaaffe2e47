package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// fromItem is a relation of a FROM clause. number is what the tree calls it, and table what it reads.
type fromItem struct {
	number, table string
	columns       ModelColumns
}

// traceScope is what the expressions of one SELECT can see.
type traceScope struct {
	items []fromItem
	// all is what * stands for.
	all ModelColumns
	// from is a hash of the FROM clause.
	from  string
	outer *traceScope
}

// soFar is the scope of a lateral item, which sees the relations before it.
func (s *traceScope) soFar() *traceScope {
	lateral := &traceScope{items: slices.Clip(s.items), outer: s.outer}
	for _, item := range s.items {
		lateral.all = lateral.all.concat(item.columns)
	}
	return lateral
}

func (s *traceScope) item(number string) (*fromItem, *traceScope) {
	for ; s != nil; s = s.outer {
		if i := slices.IndexFunc(s.items, func(item fromItem) bool { return item.number == number }); i >= 0 {
			return &s.items[i], s
		}
	}
	return nil, nil
}

func (t *tracer) column(ref *pg.ColumnRef, scope *traceScope) ModelColumn {
	names := syntax.Strings(ref.Fields)
	if len(names) == 1 {
		return t.unqualified(ref, names[0], scope)
	}
	item, level := scope.item(names[0])
	switch {
	case item == nil:
		return t.former.column(strings.Join(names[:len(names)-1], "."), last(names))
	case last(ref.Fields).GetAStar() != nil:
		return t.wholeRow(item)
	}
	c := item.columns.Column(names[1])
	t.noteUse(ref, c, "")
	if len(level.items) > 1 && c.Repeats != "" {
		c.Expression = shortHash(item.table, c.Expression)
	}
	return c
}

func (t *tracer) unqualified(ref *pg.ColumnRef, name string, scope *traceScope) ModelColumn {
	var guess *ModelColumn // from a nearer table, which may or may not have such a column
	for level := scope; level != nil; level = level.outer {
		if c, ok := level.all.known(name); ok {
			t.noteUnqualifiedUse(ref, c, scope, level, guess != nil)
			if guess == nil {
				return c
			}
		}
		if guess == nil && !level.all.Complete() {
			guess = new(level.all.Column(name))
			if len(level.all.unknown) > 1 {
				guess.RowSets = level.possibleRowSets(name)
			}
		}
	}
	for level := scope; level != nil; level = level.outer {
		if i := slices.IndexFunc(level.items, func(item fromItem) bool { return t.aliases[item.number] == name }); i >= 0 {
			row := t.wholeRow(&level.items[i])
			if guess == nil || len(level.items[i].columns.Known) > 0 {
				return row
			}
		}
	}
	if guess == nil {
		guess = new(baseColumn("", name))
	}
	t.noteUse(ref, *guess, "")
	return *guess
}

// possibleRowSets lists the row sets of each relation that may have a column of that name.
func (s *traceScope) possibleRowSets(name string) (sets []string) {
	for _, item := range s.items {
		if !item.columns.Complete() {
			sets = sortedUnion(sets, item.columns.Column(name).RowSets)
		}
	}
	return sets
}

// wholeRow depends on the names of the row's columns, which to_jsonb, for one, writes out.
func (t *tracer) wholeRow(item *fromItem) ModelColumn {
	t.dependsOnNames(item.columns)
	hash := shortHash(append(item.columns.Names(), item.table)...)
	return ModelColumn{Lineage: hash, Expression: hash, Formula: hash, Arithmetic: hash}
}
