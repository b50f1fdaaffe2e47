package history

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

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

// RecodedColumns returns the columns that an entry gives other values: by a cast's using=, or as foreign keys to a new primary key.
func (e *Entry) RecodedColumns() (columns []*schema.Element) {
	casts, changesKey := e.Casts(), Is[*ops.ChangePrimaryKey](e)
	if !changesKey && !slices.ContainsFunc(casts, func(cast ops.CastColumn) bool { return cast.Recodes() }) {
		return nil
	}
	for _, change := range e.Changes {
		was, is := change.Before, change.After
		if was == nil || is == nil || was.Kind != schema.KindColumn {
			continue
		}
		// The new key's own columns only become NOT NULL, and a cast with no using= keeps its values.
		keepsValues := was.Column().NotNull != is.Column().NotNull ||
			slices.ContainsFunc(casts, func(cast ops.CastColumn) bool { return cast.On == was.ID && !cast.Recodes() })
		if !keepsValues && !slices.ContainsFunc(columns, func(seen *schema.Element) bool { return seen.ID == was.ID }) {
			columns = append(columns, was)
		}
	}
	return columns
}
