package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
)

// rekeyings finds the missing rows whose unique value a new row has under another key. It returns the statements that give them
// that key in place, and the other missing rows. Deleting them first instead would take the rows that point to them along.
func (f *folded) rekeyings(next *folded, missing [][]string, key []int) (statements []string, rest [][]string) {
	added, _ := next.without(f, key)
	for _, unique := range f.keys() {
		if slices.Equal(unique, key) || !f.isComparable(unique) {
			continue
		}
		children := map[string][]string{}
		for _, r := range added {
			if id, known := f.identity(r, unique); known {
				children[id] = r
			}
		}
		missing = slices.DeleteFunc(missing, func(old []string) bool {
			id, known := f.identity(old, unique)
			child := children[id]
			if !known || child == nil {
				return false
			}
			added = slices.DeleteFunc(added, func(r []string) bool { return &r[0] == &child[0] })
			statements = append(statements, "UPDATE "+pgsql.Name(f.Catalog, f.table.ID)+" SET "+f.equations(child, key, ", ")+" WHERE "+f.equations(old, key, " AND ")+";")
			return true
		})
	}
	return statements, missing
}

func (f *folded) equations(r []string, positions []int, separator string) string {
	parts := make([]string, len(positions))
	for i, position := range positions {
		parts[i] = pgsql.Ident(f.columns[position].Name) + " = " + r[position]
	}
	return strings.Join(parts, separator)
}
