package history

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// RedefinedBy returns a default's column or domain, a generated column, a view, a routine or a table that is used, and that an entry makes act differently.
func (u RowUse) RedefinedBy(c *schema.Catalog, entry *Entry) *schema.Element {
	for _, change := range schema.NetChanges(entry.Changes) {
		was, now, e := change.Before, change.After, change.Element()
		changes := func(names ...string) bool {
			return was != nil && now != nil && slices.ContainsFunc(schema.ChangedProperties(was, now), func(name string) bool { return slices.Contains(names, name) })
		}
		switch {
		case u.SetsOff(was) != u.SetsOff(now), u.SetsOff(now) && changes("Timing", "Events", "Columns", "PerRow", "When", "Call"):
			return c.Last(e.Parent)
		case u.followsKey(c, was) != u.followsKey(c, now), u.followsKey(c, now) && changes("OnDelete", "OnUpdate", "SetColumns"):
			return c.Last(e.Parent)
		case u.ruledTable(e) != 0 && (was == nil || now == nil || changes("Statement")):
			return c.Last(u.ruledTable(e))
		case slices.Contains(u.defaulted, e.ID) && changes("Default"), slices.ContainsFunc(frozenInputs(change), u.writes):
			return c.Last(e.ID)
		case slices.Contains(u.Reads, e.ID) && (Is[*ops.ReplaceFunction](entry) && was != nil && now != nil && !schema.SameElement(was, now) || changes("Query", "Body", "SQLBody")):
			return c.Last(e.ID)
		case e.Kind == schema.KindTable && changesFamily(entry) && changes("PartitionOf", "Inherits"):
			used := tablesOf(c, slices.Concat(u.Reads, u.Updates, u.CopiesWhole))
			for _, parent := range slices.Concat(was.Table().Parents(), now.Table().Parents()) {
				stays := slices.Contains(was.Table().Parents(), parent) && slices.Contains(now.Table().Parents(), parent)
				at := slices.IndexFunc(used, func(table schema.ID) bool { return holdsRowsOf(c, table, parent) })
				if !stays && at >= 0 {
					return c.Last(used[at])
				}
			}
		}
	}
	return nil
}

// changesFamily reports whether an entry makes a table's rows those of a parent too, or no longer.
func changesFamily(entry *Entry) bool {
	return Is[*ops.AttachPartition](entry) || Is[*ops.DetachPartition](entry) || Is[*ops.Inherit](entry) || Is[*ops.Disinherit](entry)
}

// followsKey reports whether an element is a foreign key whose action is set off, in a table that had such a key for the author too.
func (u RowUse) followsKey(c *schema.Catalog, e *schema.Element) bool {
	if e == nil || e.Kind != schema.KindForeignKey || !slices.Contains(u.referring, e.Parent) {
		return false
	}
	key := e.ForeignKey()
	return writesRows(key.OnDelete) && slices.ContainsFunc(u.Deletes, func(table schema.ID) bool { return holdsRowsOf(c, key.Table, table) }) ||
		writesRows(key.OnUpdate) && shareColumn(c, key.References, u.Updates)
}
