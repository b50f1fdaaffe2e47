package history

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// FillsRows reports whether entry i adds a column to a table that may have rows.
// One that is created at entry from or later has none, until a data record or a raw script runs.
func (h *History) FillsRows(from, i int) bool {
	if !Is[*ops.AddColumn](&h.Entries[i]) {
		return false
	}
	added, _ := As[*ops.AddColumn](&h.Entries[i])
	creates := func(c schema.Change) bool { return c.Before == nil && c.After.ID == added.In }
	for at := i - 1; at >= from; at-- {
		switch entry := &h.Entries[at]; {
		case Is[*ops.MarkData](entry), Is[*ops.RunRawScript](entry):
			return true
		case Is[*ops.CreateTable](entry) && slices.ContainsFunc(entry.Changes, creates):
			return false
		}
	}
	return true
}

// FillUse is the RowUse of an entry that adds a column: the routines and domains that give the rows its value. c is the schema before it.
func (e *Entry) FillUse(c *schema.Catalog) RowUse {
	u := RowUse{fires: map[schema.ID][]string{}}
	for _, change := range e.Changes {
		if column := change.After; change.Before == nil && column.Kind == schema.KindColumn {
			u.takeDefault(c, column)
			u.Reads = append(u.Reads, generatedBy(c, column)...)
			u.defaulted = slices.DeleteFunc(u.defaulted, func(id schema.ID) bool { return id == column.ID })
		}
	}
	return u.followed(c)
}

// generatedBy returns the routines whose results a generated column stores.
func generatedBy(c *schema.Catalog, column *schema.Element) []schema.ID {
	if column == nil || column.Kind != schema.KindColumn || column.Column().Virtual {
		return nil
	}
	return routinesIn(c, column.Column().Generated)
}

func routinesIn(c *schema.Catalog, sql schema.SQL) []schema.ID {
	return slices.DeleteFunc(targets(sql), func(id schema.ID) bool { return c.Last(id) == nil || !c.Last(id).Kind.Is(schema.AnyRoutine) })
}
