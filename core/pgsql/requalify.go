package pgsql

import (
	"slices"

	"example.com/retrofit/core/pgsql/syntax"
)

// Requalify renames a relation where it qualifies a column, in SQL as the server prints it.
func Requalify(sql, from, to string) string {
	ts := syntax.Tokenize(sql)
	for i, t := range slices.Backward(ts.List) {
		column := ts.Get(i+1).Is(".") && !ts.Get(i-1).IsAny(".", "from", "join", "on", "::") && !ts.Get(i+3).Is("(")
		if column && t.IsName() && t.Name() == from {
			sql = sql[:t.At] + Ident(to) + sql[t.End():]
		}
	}
	return sql
}
