package pgsql

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// SelectsFrom reports whether a query names a relation, rather than only calls a function that returns its rows.
func SelectsFrom(query schema.SQL, relation schema.ID) bool {
	return slices.ContainsFunc(query.Refs, func(ref schema.Ref) bool { return ref.Target == relation && ref.Form == nameRef })
}
