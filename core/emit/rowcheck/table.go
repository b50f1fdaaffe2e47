package rowcheck

import (
	"cmp"
	"maps"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// rowAlias is what expressions call a source's row.
const rowAlias = "t"

// source is a FROM item on the database as it is now: one of its tables, or a query that moves rows.
type source struct {
	from string
	// name is for messages.
	name string
	// key identifies a row in a sample, and keyName says what that is.
	key     []string
	keyName string
}

var noRows = &source{from: "(SELECT WHERE false)"}

// table is a table's own rows at some point of the script. Those of a partitioned table include its partitions'.
type table struct {
	source *source
	// filter holds for the rows that have not been deleted; "" for all.
	filter string
	values map[schema.ID]value
	// unknown is why the rows cannot be known, if they cannot.
	unknown string
}

func (t *table) isEmpty() bool { return t.source == noRows && t.unknown == "" }

func (t *table) clone() *table {
	copied := *t
	copied.values = maps.Clone(t.values)
	return &copied
}

// table returns the rows of a table or a materialized view.
func (s *simulation) table(id schema.ID) *table {
	if t := s.tables[id]; t != nil {
		return t
	}
	t := &table{source: noRows, values: map[schema.ID]value{}}
	s.tables[id] = t
	e := s.target.Get(id)
	if e == nil {
		return t
	}
	t.source, t.unknown = &source{from: pgsql.Name(s.target, id), name: s.target.Path(id)}, s.allUnknown
	if !e.IsPartitioned() {
		t.source.from = "ONLY " + t.source.from
	}
	for _, column := range s.target.Columns(id) {
		t.values[column.ID] = value{sql: rowAlias + "." + pgsql.Ident(column.Name)}
	}
	t.takeKey(s.target, id)
	return t
}

func (t *table) takeKey(c *schema.Catalog, id schema.ID) {
	key := c.PrimaryKey(id)
	if key == nil {
		return
	}
	var names []string
	for _, column := range key.Key().Columns {
		t.source.key, names = append(t.source.key, t.values[column].sql), append(names, c.Get(column).Name)
	}
	t.source.keyName = strings.Join(names, ", ")
	if len(names) > 1 {
		t.source.keyName = "(" + t.source.keyName + ")"
	}
}

// forget notes that a table's rows can no longer be known, nor so those of the partitioned tables above it.
func (s *simulation) forget(id schema.ID, why string) {
	for ; id != 0; id = s.partitionOf(id) {
		t := s.table(id)
		t.unknown = cmp.Or(t.unknown, why)
	}
}

func (s *simulation) partitionOf(id schema.ID) schema.ID {
	if def := s.now.Last(id).Table(); def != nil {
		return def.PartitionOf
	}
	return 0
}

func (s *simulation) forgetAll(why string) {
	s.allUnknown = cmp.Or(s.allUnknown, why)
	for _, t := range s.tables {
		t.unknown = cmp.Or(t.unknown, why)
	}
}

// withChildTables returns a table and all below it.
func (s *simulation) withChildTables(id schema.ID) []schema.ID {
	family := []schema.ID{id}
	for i := 0; i < len(family); i++ {
		family = append(family, schema.IDs(s.now.ChildTables(family[i]))...)
	}
	return family
}

// subquery selects some expressions from the table's rows.
func (t *table) subquery(selected string) string {
	where := ""
	if t.filter != "" {
		where = " WHERE " + t.filter
	}
	return "(SELECT " + selected + " FROM " + t.source.from + " " + rowAlias + where + ")"
}
