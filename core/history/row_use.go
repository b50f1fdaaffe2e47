package history

import (
	"maps"
	"regexp"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// RowUse is an entry's RowAccess, with what it reaches through views, routines, triggers and foreign keys.
type RowUse struct {
	RowAccess
	// defaulted are the columns that its new rows leave out.
	defaulted []schema.ID
	// fires has, by table, the events for which it sets off triggers.
	fires map[schema.ID][]string
	// enumsAsText are the enums whose values it may turn into text, or take from text.
	enumsAsText []schema.ID
}

// RowUse says what an entry does with rows. c is the schema before it, and records gives the access of the data records at an anchor.
// A raw script is taken to read and write every column of the tables that it names.
func (e *Entry) RowUse(c *schema.Catalog, records func() RowAccess) RowUse {
	u := RowUse{fires: map[schema.ID][]string{}}
	raw, isRaw := As[*ops.RunRawScript](e)
	switch {
	case Is[*ops.MarkData](e):
		return records().Use(c)
	case isRaw:
		for _, named := range NamedIn(c, raw.SQL) {
			u.Reads = append(u.Reads, named.ID)
			if named.Kind == schema.KindTable {
				u.Updates = append(u.Updates, schema.IDs(c.Columns(named.ID))...)
			}
		}
		u.SQL = []schema.SQL{{Text: raw.SQL}}
		u.scan(c, raw.SQL)
	default:
		u.RowAccess, u.enumsAsText = e.RowAccess(c), e.enumsCast(c)
	}
	return u.followed(c)
}

// Use adds what statements with some access reach.
func (a RowAccess) Use(c *schema.Catalog) RowUse {
	u := RowUse{RowAccess: a, fires: map[schema.ID][]string{}}
	u.write(c, a.Updates, a.Inserts)
	u.Deletes = nil
	for _, table := range a.Deletes {
		u.delete(c, table)
	}
	return u.followed(c)
}

func (u *RowUse) followed(c *schema.Catalog) RowUse {
	// A routine or a trigger may lead to more of them.
	seen := map[schema.ID]bool{}
	for count := -1; count < len(seen); {
		count = len(seen)
		for _, id := range Sources(c, slices.Concat(u.Reads, u.triggerCalls(c))) {
			if e := c.Get(id); e != nil && e.Kind.Is(schema.AnyRoutine) && !seen[id] {
				seen[id], u.Reads = true, append(u.Reads, id)
				u.scan(c, e.Routine().Body)
			}
		}
	}
	u.Reads = Sources(c, u.Reads)
	for _, id := range u.Reads {
		if c.Last(id).Kind.Is(schema.AnyView | schema.AnyRoutine) {
			u.Scans = append(u.Scans, id)
		}
	}
	u.Adds, u.Deletes, u.Scans = Sources(c, u.Adds), Sources(c, u.Deletes), Sources(c, u.Scans)
	u.enumsAsText = append(u.enumsAsText, u.findEnumsAsText(c)...)
	return *u
}

// UsesRows is false for an op that only changes the schema.
func (u RowUse) UsesRows() bool { return len(u.Elements()) > 0 }

// Elements lists all that it uses.
func (u RowUse) Elements() []schema.ID {
	return slices.Concat(u.Reads, u.Updates, u.Adds, u.Deletes, u.Scans, u.enumsAsText)
}

// ChangedRows returns a table that gains or loses rows, where what another use does depends on which rows it has.
// Two that only insert into a table, or that only update it and delete from it, give the same rows in either order.
func (u RowUse) ChangedRows(c *schema.Catalog, other RowUse) *schema.Element {
	if len(u.Reads)+len(other.Reads)+len(other.Scans) == 0 {
		return nil // two captures of reference rows, which have their own rule
	}
	for _, pair := range [][2][]schema.ID{{u.Adds, slices.Concat(other.Reads, other.Scans)}, {u.Deletes, slices.Concat(other.Scans, other.Adds)}} {
		for _, table := range pair[0] {
			if slices.ContainsFunc(pair[1], func(id schema.ID) bool { return holdsRowsOf(c, table, id) || holdsRowsOf(c, id, table) }) {
				return c.Last(table)
			}
		}
	}
	return nil
}

// holdsRowsOf reports whether a table is another, or one above it by partitioning or inheritance.
func holdsRowsOf(c *schema.Catalog, table, other schema.ID) bool {
	e := c.Last(other)
	return e != nil && e.Kind == schema.KindTable &&
		(table == other || slices.ContainsFunc(e.Table().Parents(), func(parent schema.ID) bool { return holdsRowsOf(c, table, parent) }))
}

// delete notes that a table loses rows, and what its foreign keys then do.
func (u *RowUse) delete(c *schema.Catalog, table schema.ID) {
	if slices.Contains(u.Deletes, table) {
		return
	}
	u.Deletes = append(u.Deletes, table)
	u.fire(c, table, "delete", "truncate")
	for _, e := range c.Dependents(table, schema.KindForeignKey) {
		switch key := e.ForeignKey(); {
		case key.Table != table:
		case key.OnDelete == "cascade" || u.Cascades:
			u.delete(c, e.Parent)
		case key.OnDelete == "set_null" || key.OnDelete == "set_default":
			u.Updates = append(u.Updates, key.Columns...)
			u.write(c, key.Columns, nil)
		}
	}
}

// write notes what follows from statements that update some columns and insert into others.
func (u *RowUse) write(c *schema.Catalog, updated, inserted []schema.ID) {
	for _, table := range tablesOf(c, updated) {
		u.fire(c, table, "update")
	}
	for _, table := range tablesOf(c, inserted) {
		u.fire(c, table, "insert")
		columns := schema.IDs(c.Columns(table))
		u.Inserts, u.Adds = slices.Concat(u.Inserts, columns), append(u.Adds, table)
		u.defaulted = append(u.defaulted, slices.DeleteFunc(columns, func(id schema.ID) bool { return slices.Contains(inserted, id) })...)
	}
}

// fire notes events for a table, and for those above and below it, whose row triggers fire for the same rows.
func (u *RowUse) fire(c *schema.Catalog, table schema.ID, events ...string) {
	for e := c.Get(table); e != nil && e.Kind == schema.KindTable && e.Table().PartitionOf != 0; e = c.Get(e.Table().PartitionOf) {
		u.fires[e.Table().PartitionOf] = append(u.fires[e.Table().PartitionOf], events...)
	}
	for below := []schema.ID{table}; len(below) > 0; below = below[1:] {
		u.fires[below[0]] = append(u.fires[below[0]], events...)
		for _, child := range c.ChildTables(below[0]) {
			if child.Table().PartitionOf != 0 || events[0] != "insert" {
				below = append(below, child.ID)
			}
		}
	}
}

// scan adds what SQL that has no bindings may do, going by the names in it.
func (u *RowUse) scan(c *schema.Catalog, sql string) {
	const target = `\s+(only\s+)?([^\s.(]+\.)?"?`
	for _, e := range NamedIn(c, sql) {
		if e.Kind != schema.KindTable {
			u.Reads = append(u.Reads, e.ID)
			continue
		}
		name := regexp.QuoteMeta(e.Name) + `($|[^\pL\pN_])`
		named := ColumnsNamedIn(c, sql, e.ID)
		rest := regexp.MustCompile(`(?i)insert\s+into`+target+name).ReplaceAllString(sql, " ")
		if rest != sql {
			u.write(c, nil, schema.IDs(c.Columns(e.ID)))
		}
		if pgsql.HasWord(rest, e.Name) {
			u.Reads = append(slices.Concat(u.Reads, named), e.ID)
		}
		if pgsql.HasWord(sql, "returning") && pgsql.HasWord(rest, e.Name) || pgsql.HasWord(regexp.MustCompile(`(?i)(update|delete\s+from)`+target+name).ReplaceAllString(rest, " "), e.Name) {
			u.Scans = append(u.Scans, e.ID)
		}
		if regexp.MustCompile(`(?i)(delete\s+from|merge\s+into|truncate[^;]*)` + target + name).MatchString(sql) {
			u.delete(c, e.ID)
		}
		if regexp.MustCompile(`(?i)(update|merge\s+into)` + target + name).MatchString(sql) {
			u.Updates = append(u.Updates, named...)
			u.write(c, named, nil)
		}
	}
}

// SetsOff reports whether an element is a trigger that fires.
func (u RowUse) SetsOff(e *schema.Element) bool {
	return e != nil && e.Kind == schema.KindTrigger && e.Trigger().Firing != "disabled" && e.Trigger().Firing != "replica" &&
		slices.ContainsFunc(e.Trigger().Events, func(event string) bool { return slices.Contains(u.fires[e.Parent], event) })
}

// Triggers returns those that fire.
func (u RowUse) Triggers(c *schema.Catalog) (found []*schema.Element) {
	for _, table := range slices.Sorted(maps.Keys(u.fires)) {
		for _, trigger := range c.Children(table, schema.KindTrigger) {
			if u.SetsOff(trigger) {
				found = append(found, trigger)
			}
		}
	}
	return found
}

func (u RowUse) triggerCalls(c *schema.Catalog) (routines []schema.ID) {
	for _, trigger := range u.Triggers(c) {
		routines = append(routines, targets(trigger.Trigger().Call)...)
	}
	return routines
}

// RedefinedBy returns a default's column, a trigger's table, a view, a routine or a partitioned table that is used, and that an entry changes.
func (u RowUse) RedefinedBy(c *schema.Catalog, entry *Entry) *schema.Element {
	for _, change := range schema.NetChanges(entry.Changes) {
		was, now, e := change.Before, change.After, change.Element()
		changes := func(names ...string) bool {
			return was != nil && now != nil && slices.ContainsFunc(schema.ChangedProperties(was, now), func(name string) bool { return slices.Contains(names, name) })
		}
		switch {
		case u.SetsOff(was) != u.SetsOff(now), u.SetsOff(now) && changes("Timing", "Events", "Columns", "PerRow", "When", "Call"):
			return c.Last(e.Parent)
		case slices.Contains(u.defaulted, e.ID) && changes("Default"):
			return c.Last(e.ID)
		case slices.Contains(u.Reads, e.ID) && (Is[*ops.ReplaceFunction](entry) && was != nil && now != nil && !schema.SameElement(was, now) || changes("Query", "Body", "SQLBody")):
			return c.Last(e.ID)
		case was != nil && was.Kind == schema.KindTable && Is[*ops.DetachPartition](entry) && changes("PartitionOf"):
			for table := c.Last(was.Table().PartitionOf); table != nil; table = c.Last(table.Table().PartitionOf) {
				if slices.Contains(tablesOf(c, slices.Concat(u.Reads, u.Updates, u.CopiesWhole)), table.ID) {
					return table
				}
			}
		}
	}
	return nil
}

// tablesOf returns some elements, with each column's table or view in its place.
func tablesOf(c *schema.Catalog, ids []schema.ID) (tables []schema.ID) {
	for _, id := range ids {
		if e := c.Last(id); e != nil && e.Kind == schema.KindColumn {
			id = e.Parent
		}
		if !slices.Contains(tables, id) {
			tables = append(tables, id)
		}
	}
	return tables
}
