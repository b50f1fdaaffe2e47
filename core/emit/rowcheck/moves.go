package rowcheck

import (
	"cmp"
	"maps"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// query returns one of a move's queries with each table replaced by its rows at this point of the script.
func (s *simulation) query(sql schema.SQL) value {
	var tables []value
	listed := map[schema.ID]bool{}
	rendered := s.render(sql, func(e *schema.Element) string {
		if e.Kind != schema.KindColumn && !listed[e.ID] {
			listed[e.ID] = true
			tables = append(tables, combine(placeholder(e.ID)+" AS NOT MATERIALIZED %s", s.rowsRead(e, sql)))
		}
		return placeholder(e.ID)
	})
	return combine("(WITH %s %s)", join(tables, ", "), rendered)
}

// rowsRead selects the columns of a table that a query reads.
func (s *simulation) rowsRead(e *schema.Element, query schema.SQL) value {
	t := s.table(e.ID)
	var selected []value
	for _, id := range slices.Sorted(maps.Keys(t.values)) {
		if query.Mentions(id) {
			selected = append(selected, combine("%s AS "+placeholder(id), s.column(t, id).exact()))
		}
	}
	list := join(selected, ", ")
	if !e.IsPartitioned() && len(s.now.ChildTables(e.ID)) > 0 {
		list.unknown = e.Name + " has child tables"
	}
	return value{sql: t.subquery(list.sql), unknown: cmp.Or(t.unknown, list.unknown)}
}

// checkGuards counts what the queries find that stop a move.
func (s *simulation) checkGuards(guards []ops.Guard, kind string) {
	for _, guard := range guards {
		found := s.query(guard.Query)
		t := &table{source: &source{from: found.sql, name: s.now.Path(guard.Table)}, unknown: found.unknown}
		s.add(t, breaks(kind+": "+guard.Message), boolean(true))
	}
}

// load gives the tables that a move fills or changes their rows.
func (s *simulation) load(loads []ops.Load) {
	for _, load := range loads {
		var wanted []pgsql.Wanted
		t := &table{values: map[schema.ID]value{}}
		for _, column := range s.now.Columns(load.Table) {
			if column.Column().Generated.IsZero() {
				wanted = append(wanted, pgsql.Wanted{ID: column.ID, Name: placeholder(column.ID)})
				t.values[column.ID] = value{sql: rowAlias + "." + placeholder(column.ID)}
			}
		}
		rows := s.query(load.Query(wanted))
		t.source, t.unknown = &source{from: rows.sql, name: s.now.Path(load.Table)}, rows.unknown
		for _, column := range s.now.Columns(load.Table) {
			if generated := column.Column().Generated; !generated.IsZero() {
				t.values[column.ID] = combine("(%s)%s", s.expression(t, generated), value{sql: s.castTo(column.Column().Type)})
			}
		}
		t.takeKey(s.now, load.Table)
		s.tables[load.Table] = t
		why := "the script moves the rows of " + s.now.Path(load.Table)
		for _, child := range s.withChildTables(load.Table)[1:] {
			s.table(child).unknown = why
		}
		s.forget(s.partitionOf(load.Table), why)
	}
}
