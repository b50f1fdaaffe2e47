package data

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
)

// statements writes the rows as literal INSERTs. With a key, a row that is there already is brought up to date:
// also in the columns that only old, which may be nil, gave. A value that a row leaves to a volatile default stays as it was.
func (f *folded) statements(key []int, old *folded, single bool) (statements []string) {
	var drawn, reset []int
	for i, column := range f.columns {
		switch {
		case key == nil:
		case isVolatileDefault(column.Column(), defaultOf(f.Get, column)):
			drawn = append(drawn, i)
		case old != nil && gives(old.rows, i):
			reset = append(reset, i)
		}
	}
	for rows := f.rows; len(rows) > 0; {
		n := slices.IndexFunc(rows, func(r []string) bool {
			return slices.ContainsFunc(drawn, func(i int) bool { return (r[i] == "") != (rows[0][i] == "") })
		})
		if n < 0 {
			n = len(rows)
		}
		statements, rows = append(statements, f.upserts(rows[:n], key, reset, single)...), rows[n:]
	}
	return statements
}

func gives(rows [][]string, position int) bool {
	return slices.ContainsFunc(rows, func(r []string) bool { return r[position] != "" })
}

func (f *folded) upserts(rows [][]string, key, reset []int, single bool) []string {
	var given []int
	var updates []string
	overriding := ""
	for i, column := range f.columns {
		if gives(rows, i) {
			given = append(given, i)
		} else if !slices.Contains(reset, i) {
			continue
		}
		if column.Column().Identity == "always" {
			overriding = " OVERRIDING SYSTEM VALUE"
		} else if name := pgsql.Ident(column.Name); !slices.Contains(key, i) {
			updates = append(updates, name+" = excluded."+name)
		}
	}
	if given == nil {
		given = []int{0}
	}
	w := inserts{head: "INSERT INTO " + pgsql.Name(f.Catalog, f.table.ID) + " " + columnList(f.at(given)) + overriding + " VALUES", single: single}
	if key != nil {
		w.tail = "\nON CONFLICT " + columnList(f.at(key)) + " DO NOTHING"
		if updates != nil {
			w.tail = strings.TrimSuffix(w.tail, "NOTHING") + "UPDATE SET " + strings.Join(updates, ", ")
		}
	}
	values := make([]string, len(given))
	for _, r := range rows {
		for i, position := range given {
			values[i] = cmp.Or(r[position], "DEFAULT")
		}
		w.add(values)
	}
	return w.statements()
}
