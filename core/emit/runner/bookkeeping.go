package runner

import (
	"slices"
	"strings"
	"sync"
)

// table is one in which a runner records its progress. Where applications use the same name,
// it is recognized by its columns: only is the full list, or some lists a few that it always has.
type table struct{ name, only, some string }

func named(names ...string) (tables []table) {
	for _, name := range names {
		tables = append(tables, table{name: name})
	}
	return tables
}

var tablesByName = sync.OnceValue(func() map[string][]table {
	index := map[string][]table{}
	for _, layout := range layouts {
		for _, t := range layout.tables {
			index[t.name] = append(index[t.name], t)
		}
	}
	return index
})

// MayOwnTable reports whether some runner has a table of a name.
func MayOwnTable(name string) bool { return tablesByName()[name] != nil }

// OwnsTable reports whether a table is a runner's. With no columns given, only a name that no application would use counts.
func OwnsTable(name string, columns []string) bool {
	return slices.ContainsFunc(tablesByName()[name], func(t table) bool {
		wanted := strings.Fields(t.only + t.some)
		lacks := func(column string) bool { return !slices.Contains(columns, column) }
		return !slices.ContainsFunc(wanted, lacks) && (t.only == "" || len(columns) == len(wanted))
	})
}

// TableNames lists the names of all runners' tables.
func TableNames() (names []string) {
	for name := range tablesByName() {
		names = append(names, name)
	}
	return names
}

// OwnsSchema reports whether a schema is one that a runner keeps for its own tables.
func OwnsSchema(name string) bool {
	return name != "" && slices.ContainsFunc(layouts, func(layout Layout) bool { return layout.schema == name })
}

// Creates reports whether a runner makes a table of a name before it applies any migration.
func (name Name) Creates(tableName string) bool {
	layout := layoutNamed(name)
	return layout != nil && slices.ContainsFunc(layout.tables, func(t table) bool { return t.name == tableName && t.some == "" })
}
