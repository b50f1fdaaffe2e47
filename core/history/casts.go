package history

import "example.com/retrofit/core/ops"

// Casts returns the casts that an entry makes: one for CastColumn, several for CastColumns, and otherwise none.
func (e *Entry) Casts() []ops.CastColumn {
	if op, is := As[*ops.CastColumn](e); is {
		return []ops.CastColumn{*op}
	}
	if op, is := As[*ops.CastColumns](e); is {
		return op.Casts
	}
	return nil
}
