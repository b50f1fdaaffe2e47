package history

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// RowAccess is what an op or a backfill does with the values in rows.
type RowAccess struct {
	// Reads are the columns, views and routines from which it computes values or chooses rows.
	Reads []schema.ID
	// Updates are the columns to which it gives other values in existing rows, and Inserts those that it fills in new rows.
	Updates, Inserts []schema.ID
	// CopiesWhole are the tables of which it copies every column, without naming them.
	CopiesWhole []schema.ID
	// Adds and Deletes are the tables that gain and lose rows, and Scans those whose rows it takes values from, or counts.
	// The table that a statement updates or deletes from is among its Reads, but it is not scanned.
	Adds, Deletes, Scans []schema.ID
	// Cascades says that it deletes along every foreign key, as TRUNCATE ... CASCADE does.
	Cascades bool
	// Counters returns the sequences to which it gives a value, from the schema that its author had. It may be nil.
	Counters func(*schema.Catalog) []schema.ID
	// SQL is the text of its statements or expressions.
	SQL []schema.SQL
}

// RowAccess says what an entry's op does with values. Moving them unchanged does not count. c is the schema at any later point.
func (e *Entry) RowAccess(c *schema.Catalog) (access RowAccess) {
	reads := func(sql schema.SQL) {
		access.Reads, access.SQL = slices.Concat(access.Reads, targets(sql), wholeRowColumns(c, sql)), append(access.SQL, sql)
		for _, ref := range sql.Refs {
			if ref.Form == "name" {
				access.Scans = append(access.Scans, ref.Target)
			}
		}
	}
	for _, column := range e.RecodedColumns() {
		access.Updates = append(access.Updates, column.ID)
	}
	for _, cast := range e.Casts() {
		if cast.Recodes() {
			reads(cast.Using)
		}
	}
	switch op := e.Op().(type) {
	case *ops.FillColumn:
		access.Updates = append(access.Updates, op.On)
		access.Reads = append(access.Reads, tablesOf(c, []schema.ID{op.On})...)
		reads(op.Expr)
	case *ops.SetGeneratedExpression:
		access.Updates = append(access.Updates, op.On)
		for _, change := range e.Changes {
			access.Reads = append(access.Reads, generatedBy(c, change.After)...)
		}
	case *ops.DropGeneratedExpression:
		for _, change := range e.Changes {
			access.Reads = append(access.Reads, frozenInputs(change)...)
		}
	case *ops.SplitTable:
		for _, part := range op.Into {
			reads(part.Where)
		}
	case *ops.MoveRows:
		access.Scans = append(access.Scans, op.On)
		reads(op.Where)
	case *ops.CopyColumn:
		access.Reads = append(access.Reads, op.On)
	case *ops.CopyTable:
		access.Scans = append(access.Scans, op.On)
		for _, column := range c.Columns(op.On) {
			access.Reads = append(access.Reads, column.ID)
		}
	}
	return access
}

// frozenInputs returns what a generated column was computed from, if a change makes it a plain one.
func frozenInputs(change schema.Change) []schema.ID {
	was, now := change.Before, change.After
	if was == nil || now == nil || was.Kind != schema.KindColumn || !now.Column().Generated.IsZero() {
		return nil
	}
	return targets(was.Column().Generated)
}

// Sources returns some elements, and those that their values come from through views, routines and generated columns.
func Sources(c *schema.Catalog, ids []schema.ID) (found []schema.ID) {
	seen := map[schema.ID]bool{}
	for pending := append([]schema.ID(nil), ids...); len(pending) > 0; pending = pending[1:] {
		e := c.Last(pending[0])
		if e == nil || seen[e.ID] {
			continue
		}
		seen[e.ID], found = true, append(found, e.ID)
		if e.Kind.Is(schema.AnyView | schema.AnyRoutine) {
			pending = append(pending, e.Uses()...)
			e.Walk(&schema.Walker{SQL: func(sql *schema.SQL) { pending = append(pending, wholeRowColumns(c, *sql)...) }})
		} else if e.Kind == schema.KindColumn {
			pending = append(pending, targets(e.Column().Generated)...)
		}
	}
	return found
}

// SharedColumn returns, for a column of a partition or an inheriting table, that of the topmost parent, which shows the same values. It returns any other id as it is.
func SharedColumn(c *schema.Catalog, id schema.ID) schema.ID {
	column := c.Last(id)
	if column == nil || column.Kind != schema.KindColumn {
		return id
	}
	if table := c.Last(column.Parent); table != nil && table.Kind == schema.KindTable {
		for _, parent := range table.Table().Parents() {
			if above := c.Child(parent, schema.KindColumn, column.Name); above != nil {
				return SharedColumn(c, above.ID)
			}
		}
	}
	return id
}

// Contested returns a column whose values depend on which of two accesses comes first, or nil.
func (a RowAccess) Contested(c *schema.Catalog, b RowAccess) *schema.Element {
	for _, pair := range [][2]RowAccess{{a, b}, {b, a}} {
		writer, other := pair[0], pair[1]
		used := map[schema.ID]bool{}
		for _, id := range slices.Concat(Sources(c, other.Reads), other.Updates) {
			used[SharedColumn(c, id)] = true
		}
		for _, id := range slices.Concat(writer.Updates, writer.Inserts) {
			if column := c.Last(id); column != nil && used[SharedColumn(c, id)] {
				return column
			}
		}
	}
	return nil
}

// wholeRowColumns returns the columns that SQL reads without naming them, as to_jsonb(t) does.
func wholeRowColumns(c *schema.Catalog, sql schema.SQL) (ids []schema.ID) {
	for _, ref := range sql.Refs {
		if (ref.Form == "row" || ref.Form == "lone") && ref.Target != 0 {
			ids = append(ids, schema.IDs(c.Columns(ref.Target))...)
		}
	}
	return ids
}

func targets(sql schema.SQL) (ids []schema.ID) {
	for _, ref := range sql.Refs {
		ids = append(ids, ref.Target)
	}
	return ids
}
