package pgsql

import "example.com/retrofit/core/schema"

// Nextval returns the default of a serial column, bound to its sequence, without parsing.
func Nextval(sequence schema.ID) schema.SQL {
	return schema.SQL{
		Text: "nextval(''::regclass)",
		Refs: []schema.Ref{{Form: regclassRef, At: len("nextval("), Len: len("''"), Target: sequence}},
	}
}
