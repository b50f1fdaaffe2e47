package core

import (
	"regexp"
	"slices"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// rowUse is an entry's RowAccess, with what it reaches through routines and triggers. Reads and Inserts hold tables too,
// since a new row matters to a statement that names none of its columns.
type rowUse struct {
	history.RowAccess
	// defaulted are the columns that its new rows leave out.
	defaulted []schema.ID
	// fires has, by table, the events for which it sets off triggers.
	fires map[schema.ID][]string
}

// asBackfills returns the records that every target gets, labelled so that Set.RowAccess reads them all.
func asBackfills(set *data.Set) *data.Set {
	all := &data.Set{}
	for _, f := range set.Files {
		if f.Label == "" {
			backfill := *f
			backfill.Purpose = data.Transition
			all.Files = append(all.Files, &backfill)
		}
	}
	return all
}

// rowUseOf takes a raw script to read and write every column of the tables that it names. c is the schema before the entry.
func rowUseOf(c *schema.Catalog, entry *history.Entry, records *data.Set) rowUse {
	u := rowUse{fires: map[schema.ID][]string{}}
	raw, isRaw := history.As[*ops.RunRawScript](entry)
	switch {
	case history.Is[*ops.MarkData](entry):
		u.RowAccess = records.RowAccess(entry.ID, nil)
		u.write(c, u.Updates, u.Inserts)
	case isRaw:
		for _, e := range history.NamedIn(c, raw.SQL) {
			u.Reads = append(u.Reads, e.ID)
			if e.Kind == schema.KindTable {
				u.Updates = append(u.Updates, columnIDs(c, e.ID)...)
			}
		}
		u.scan(c, raw.SQL)
	default:
		u.RowAccess = entry.RowAccess(c)
	}
	// A routine or a trigger may lead to more of them.
	seen := map[schema.ID]bool{}
	for count := -1; count < len(seen); {
		count = len(seen)
		for _, id := range history.Sources(c, slices.Concat(u.Reads, u.triggerCalls(c))) {
			if e := c.Get(id); e != nil && e.Kind.Is(schema.AnyRoutine) && !seen[id] {
				seen[id], u.Reads = true, append(u.Reads, id)
				u.scan(c, e.Routine().Body)
			}
		}
	}
	u.Reads = history.Sources(c, u.Reads)
	return u
}

// write notes what follows from statements that update some columns and insert into others.
func (u *rowUse) write(c *schema.Catalog, updated, inserted []schema.ID) {
	fire := func(column schema.ID, event string) (table schema.ID, isNew bool) {
		e := c.Get(column)
		if e == nil || slices.Contains(u.fires[e.Parent], event) {
			return 0, false
		}
		u.fires[e.Parent] = append(u.fires[e.Parent], event)
		return e.Parent, true
	}
	for _, id := range updated {
		fire(id, "update")
	}
	for _, id := range inserted {
		if table, isNew := fire(id, "insert"); isNew {
			columns := columnIDs(c, table)
			u.Inserts = append(slices.Concat(u.Inserts, columns), table)
			u.defaulted = append(u.defaulted, slices.DeleteFunc(columns, func(id schema.ID) bool { return slices.Contains(inserted, id) })...)
		}
	}
}

// scan adds what SQL that has no bindings may do, going by the names in it.
func (u *rowUse) scan(c *schema.Catalog, sql string) {
	const target = `\s+(only\s+)?([^\s.(]+\.)?"?`
	for _, e := range history.NamedIn(c, sql) {
		if e.Kind != schema.KindTable {
			u.Reads = append(u.Reads, e.ID)
			continue
		}
		name := regexp.QuoteMeta(e.Name) + `($|[^\pL\pN_])`
		named := history.ColumnsNamedIn(c, sql, e.ID)
		rest := regexp.MustCompile(`(?i)insert\s+into`+target+name).ReplaceAllString(sql, " ")
		if rest != sql {
			u.write(c, nil, columnIDs(c, e.ID))
		}
		if history.Mentions(rest, e.Name) {
			u.Reads = append(slices.Concat(u.Reads, named), e.ID)
		}
		if regexp.MustCompile(`(?i)(update|merge\s+into)` + target + name).MatchString(sql) {
			u.Updates = append(u.Updates, named...)
			u.write(c, named, nil)
		}
	}
}

func (u *rowUse) setsOff(e *schema.Element) bool {
	return e != nil && e.Kind == schema.KindTrigger && e.Trigger().Firing != "disabled" &&
		slices.ContainsFunc(e.Trigger().Events, func(event string) bool { return slices.Contains(u.fires[e.Parent], event) })
}

func (u *rowUse) triggerCalls(c *schema.Catalog) (routines []schema.ID) {
	for table := range u.fires {
		for _, trigger := range c.Children(table, schema.KindTrigger) {
			for _, ref := range trigger.Trigger().Call.Refs {
				if u.setsOff(trigger) {
					routines = append(routines, ref.Target)
				}
			}
		}
	}
	slices.Sort(routines)
	return routines
}

// redefinedBy returns what may end with other values because an entry changes a default, a trigger, a view or a routine that is used.
func (u rowUse) redefinedBy(c *schema.Catalog, entry *history.Entry) *schema.Element {
	for _, change := range schema.NetChanges(entry.Changes) {
		was, now, e := change.Before, change.After, change.Element()
		var changed []string
		if was != nil && now != nil {
			changed = schema.ChangedProperties(was, now)
		}
		changes := func(names ...string) bool {
			return slices.ContainsFunc(changed, func(name string) bool { return slices.Contains(names, name) })
		}
		switch {
		case u.setsOff(was) != u.setsOff(now), u.setsOff(now) && changes("Timing", "Events", "Columns", "PerRow", "When", "Call"):
			return c.Last(e.Parent)
		case slices.Contains(u.defaulted, e.ID) && changes("Default"):
			return c.Last(e.ID)
		case slices.Contains(u.Reads, e.ID) && changes("Query", "Body", "SQLBody") && len(u.Updates)+len(u.Inserts) > 0:
			return c.Last(slices.Concat(u.Updates, u.Inserts)[0])
		}
	}
	return nil
}

func columnIDs(c *schema.Catalog, table schema.ID) (ids []schema.ID) {
	for _, column := range c.Columns(table) {
		ids = append(ids, column.ID)
	}
	return ids
}
