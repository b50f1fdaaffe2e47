package history

import (
	"maps"
	"regexp"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// RowUse is an entry's RowAccess, with what it reaches through views, routines, triggers, rules, defaults and foreign keys.
type RowUse struct {
	RowAccess
	// defaulted are the columns that its new rows leave out, and the domains that give those a default.
	defaulted []schema.ID
	// updated are those of its Updates that have been followed.
	updated []schema.ID
	// referring are the tables with a foreign key to what it updates or deletes.
	referring []schema.ID
	// fires has, by table, the events for which it sets off triggers.
	fires map[schema.ID][]string
	// enumsAsText are the enums whose values it may turn into text, or take from text.
	enumsAsText []schema.ID
	// counters are the sequences to which it gives a value.
	counters []schema.ID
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
	u.Updates, u.Deletes = nil, nil
	u.update(c, a.Updates)
	u.insert(c, a.Inserts)
	if a.Counters != nil {
		u.counters = a.Counters(c)
	}
	for _, table := range a.Deletes {
		u.delete(c, table)
	}
	return u.followed(c)
}

func (u *RowUse) followed(c *schema.Catalog) RowUse {
	// A routine, a trigger or a rule may lead to more of them.
	seen := map[schema.ID]bool{}
	for count := -1; count < len(seen); {
		count = len(seen)
		for _, id := range Sources(c, slices.Concat(u.Reads, u.triggerCalls(c))) {
			if e := c.Get(id); e != nil && e.Kind.Is(schema.AnyRoutine) && !seen[id] {
				seen[id], u.Reads = true, append(u.Reads, id)
				u.scan(c, e.Routine().Body)
			}
		}
		for _, rule := range u.rules(c) {
			if !seen[rule.ID] {
				seen[rule.ID] = true
				u.scan(c, pgsql.Render(c, rule.Verbatim().Statement))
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
func (u RowUse) UsesRows() bool { return len(u.Elements())+len(u.defaulted) > 0 }

// Elements lists all that it uses.
func (u RowUse) Elements() []schema.ID {
	return slices.Concat(u.Reads, u.Updates, u.Adds, u.Deletes, u.Scans, u.enumsAsText, u.counters)
}

// SharedCounters returns the sequences to which both uses give a value, so that only the later one's stays.
func (u RowUse) SharedCounters(c *schema.Catalog, other RowUse) (sequences []*schema.Element) {
	for _, id := range u.counters {
		if slices.Contains(other.counters, id) {
			sequences = append(sequences, c.Last(id))
		}
	}
	return sequences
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
	for _, below := range tablesOf(c, shownColumns(c, schema.IDs(c.Columns(table)))) {
		u.delete(c, below)
	}
	for _, e := range keysTo(c, table) {
		u.referring = append(u.referring, e.Parent)
		switch key := e.ForeignKey(); {
		case key.OnDelete == "cascade" || u.Cascades:
			u.delete(c, e.Parent)
		case writesRows(key.OnDelete):
			u.update(c, key.Columns)
		}
	}
}

// writesRows reports whether a foreign key's action changes the rows that refer.
func writesRows(action string) bool { return action != "" && action != "restrict" }

// update notes that columns get other values, and what views and foreign keys pass those on to.
func (u *RowUse) update(c *schema.Catalog, columns []schema.ID) {
	columns = slices.DeleteFunc(slices.Clone(columns), func(id schema.ID) bool { return slices.Contains(u.updated, id) })
	if len(columns) == 0 {
		return
	}
	u.Updates, u.updated = append(u.Updates, columns...), append(u.updated, columns...)
	u.update(c, shownColumns(c, columns))
	for _, table := range tablesOf(c, columns) {
		u.fire(c, table, "update")
		for _, e := range keysTo(c, table) {
			key := e.ForeignKey()
			if !shareColumn(c, key.References, columns) {
				continue
			}
			u.referring = append(u.referring, e.Parent)
			if writesRows(key.OnUpdate) {
				u.update(c, key.Columns)
			}
		}
	}
}

// keysTo returns the foreign keys to a table, and to those that it is a partition of.
func keysTo(c *schema.Catalog, table schema.ID) (keys []*schema.Element) {
	for e := c.Get(table); e != nil && e.Kind == schema.KindTable; e = c.Get(e.Table().PartitionOf) {
		for _, key := range c.Dependents(e.ID, schema.KindForeignKey) {
			if key.ForeignKey().Table == e.ID {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func shareColumn(c *schema.Catalog, some, others []schema.ID) bool {
	return slices.ContainsFunc(some, func(id schema.ID) bool {
		return slices.ContainsFunc(others, func(other schema.ID) bool { return SharedColumn(c, id) == SharedColumn(c, other) })
	})
}

// insert notes that new rows fill some columns, and take the defaults of the others.
func (u *RowUse) insert(c *schema.Catalog, inserted []schema.ID) {
	for _, table := range tablesOf(c, inserted) {
		u.fire(c, table, "insert")
		columns := schema.IDs(c.Columns(table))
		u.Inserts, u.Adds = slices.Concat(u.Inserts, columns), append(u.Adds, table)
		for _, id := range columns {
			if !slices.Contains(inserted, id) {
				u.takeDefault(c, c.Get(id))
			}
		}
	}
	if shown := shownColumns(c, inserted); len(shown) > 0 {
		u.insert(c, shown)
	}
}

// takeDefault notes the default of a column or a domain, and the routines that it calls.
func (u *RowUse) takeDefault(c *schema.Catalog, e *schema.Element) {
	u.defaulted = append(u.defaulted, e.ID)
	u.Reads = append(u.Reads, routinesIn(c, e.Column().Default)...)
	if domain := c.Get(e.Column().Type.Element); domain != nil && domain.Kind == schema.KindDomain && e.Column().Default.Text == "" {
		u.takeDefault(c, domain)
	}
}

// shownColumns returns, for the columns of views among some, the columns that a write to them goes to.
func shownColumns(c *schema.Catalog, columns []schema.ID) (shown []schema.ID) {
	for _, table := range tablesOf(c, columns) {
		view := c.Get(table)
		if view == nil || view.Kind != schema.KindView {
			continue
		}
		outputs := view.View().Query.Outputs
		for at, id := range schema.IDs(c.Columns(table)) {
			if slices.Contains(columns, id) && at < len(outputs) && outputs[at].Source != 0 {
				shown = append(shown, outputs[at].Source)
			}
		}
	}
	// A recursive view shows its own columns.
	return slices.DeleteFunc(shown, func(id schema.ID) bool { return slices.Contains(columns, id) })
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
		}
		if !e.Kind.Is(schema.KindTable | schema.KindView) {
			continue
		}
		name := regexp.QuoteMeta(e.Name) + `($|[^\pL\pN_])`
		named := ColumnsNamedIn(c, sql, e.ID)
		rest := regexp.MustCompile(`(?i)insert\s+into`+target+name).ReplaceAllString(sql, " ")
		if rest != sql {
			u.insert(c, schema.IDs(c.Columns(e.ID)))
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
			u.update(c, named)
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

// rules returns those that rewrite its statements.
func (u RowUse) rules(c *schema.Catalog) (found []*schema.Element) {
	for _, table := range slices.Sorted(maps.Keys(u.fires)) {
		for _, e := range c.Dependents(table, schema.KindVerbatim) {
			if u.ruledTable(e) == table {
				found = append(found, e)
			}
		}
	}
	return found
}

// ruledTable returns the table of an element that is a rule for an event that is set off, or else 0.
func (u RowUse) ruledTable(e *schema.Element) schema.ID {
	if e.Kind != schema.KindVerbatim || e.Verbatim().Class != "RULE" {
		return 0
	}
	ts := syntax.Tokenize(e.Verbatim().Statement.Text)
	event := ts.Get(ts.Find(0, "as", "on") + 2)
	for _, table := range targets(e.Verbatim().Identity) {
		if event.IsAny(u.fires[table]...) {
			return table
		}
	}
	return 0
}

func (u RowUse) triggerCalls(c *schema.Catalog) (routines []schema.ID) {
	for _, trigger := range u.Triggers(c) {
		routines = append(routines, targets(trigger.Trigger().Call)...)
	}
	return routines
}

func (u RowUse) writes(column schema.ID) bool {
	return slices.Contains(u.Updates, column) || slices.Contains(u.Inserts, column)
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
