package data

import (
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// checkColumnOrder returns a statement that stops the script unless the database has a table's columns in the order that
// a record with no column list counts on. Nothing else holds a database to the oplog's order: drift ignores it, and a
// column that migrate --down brings back comes last.
func (l *loader) checkColumnOrder(o *Outcome) []ddl.Text {
	table := l.Get(o.table)
	if table == nil || l.made[o.table] {
		return nil
	}
	all := l.Columns(o.table)
	var longest []*schema.Element
	var previous *head
	for stmt := range syntax.Statements(o.body) {
		s := read(stmt, previous)
		if s.loads() && s.list == 0 && (s.head != previous || len(longest) < len(all)) {
			if columns := s.writes(l.Catalog, table); len(columns) > len(longest) {
				longest = columns
			}
		}
		previous = s.head
	}
	if len(longest) == 0 || len(all) == 1 {
		return nil
	}
	expected := names(all[:slices.Index(all, longest[len(longest)-1])+1])
	message := o.Path + " lists no columns, and " + table.Name + " has them in another order here; add the list to its statements"
	return []ddl.Text{ddl.Block(l.F(`
    IF ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = %v::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum LIMIT %v)
        <> ARRAY[%v] THEN
        RAISE EXCEPTION USING MESSAGE = %v;
    END IF`, ddl.Literal(string(l.Name(table))), len(expected), ddl.List(expected, ddl.Literal), ddl.Literal(message)))}
}

// madeIn returns the tables that a window creates, whose columns are therefore in the oplog's order.
func madeIn(h *history.History, window emit.Window) map[schema.ID]bool {
	made := map[schema.ID]bool{}
	for _, i := range window {
		for _, change := range h.Entries[i].Changes {
			if change.Before == nil && change.After.Kind.Is(schema.AnyRelation) {
				made[change.After.ID] = true
			}
		}
	}
	return made
}
