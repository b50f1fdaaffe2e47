package rowcheck

import (
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// assignment is a column's new value in one table, read from the old row.
type assignment struct {
	table, column schema.ID
	value         value
	// where is set for an UPDATE, and unset where every row is rewritten, as in a cast.
	where value
	// oldType is the cast back, where the value is only converted. exact is as in ops.Assignment.
	oldType string
	exact   bool
	// recollates says that the column gets another collation, under which the same values may compare differently.
	recollates bool
}

// readAssignments reads an op's expressions for each table that they apply to. The catalog stands before the op.
func (s *simulation) readAssignments(sets []ops.Assignment, changes []schema.Change, home *schema.Element) (assigned []assignment) {
	after := map[schema.ID]*schema.Element{}
	for _, change := range changes {
		after[change.Element().ID] = change.After
	}
	path := []string{"public"}
	if home != nil && s.now.Get(home.ID) != nil {
		path = []string{s.now.Get(home.ID).Name, "public"}
	}
	for _, set := range sets {
		column := after[set.Column]
		if column == nil {
			column = s.now.Get(set.Column)
		}
		if s.now.Get(column.Parent).Kind != schema.KindTable {
			continue
		}
		for _, id := range s.withChildTables(column.Parent) {
			t := s.table(id)
			a := assignment{table: id, column: set.Column, exact: set.Exact}
			a.value = s.bind(t, id, s.withoutFinalCast(string(set.Value), column.Column().Type), path)
			if set.Where != "" {
				a.where = combine("(%s) IS TRUE", s.bind(t, id, string(set.Where), path))
			}
			old := s.now.Get(set.Column)
			if old != nil && !set.Computes {
				a.oldType = s.castTo(old.Column().Type)
			}
			a.recollates = old != nil && s.collationOf(old) != s.collationOf(column)
			assigned = append(assigned, a)
		}
	}
	return assigned
}

// assign stores new values, and checks what relies on them. The catalog stands after the op or statement.
func (s *simulation) assign(assigned []assignment, hasLoss bool) {
	var tables []schema.ID
	byTable := map[schema.ID][]assignment{}
	for _, a := range assigned {
		if byTable[a.table] == nil {
			tables = append(tables, a.table)
		}
		a.column = s.now.Child(a.table, schema.KindColumn, s.now.Get(a.column).Name).ID
		byTable[a.table] = append(byTable[a.table], a)
	}
	old, written := map[schema.ID]*table{}, map[schema.ID][]schema.ID{}
	for _, id := range tables {
		old[id] = s.table(id).clone()
		// The partitioned table's checks cover its partitions' rows.
		first := len(s.checks)
		written[id] = s.store(id, byTable[id], hasLoss)
		if parent := s.partitionOf(id); byTable[parent] != nil {
			s.checks = s.checks[:first]
		} else {
			s.forget(parent, "the script changes the rows of "+s.now.Path(id))
		}
	}
	for _, id := range tables {
		if where := byTable[id][0].where; where != (value{}) {
			s.recheckUpdated(id, old[id], written[id], where)
		} else {
			s.recheck(id, written[id], !slices.ContainsFunc(byTable[id], func(a assignment) bool { return !a.exact || a.recollates }))
		}
	}
}

// store gives one table's columns their values, and returns them with the generated columns that follow them.
func (s *simulation) store(id schema.ID, assigned []assignment, hasLoss bool) (written []schema.ID) {
	t := s.table(id)
	set := func(a assignment) {
		column, first := s.now.Get(a.column), len(s.checks)
		old, c := t.values[a.column], breaks("the type of "+s.now.PathOf(column))
		c.quiet = a.where != (value{}) || !column.Column().Generated.IsZero()
		v := s.convert(t, column, a.value, a.where, c)
		if a.recollates && s.collationOf(column) == "" && isString(ops.Underlying(s.now, column.Column().Type)) {
			v = combine(`%s COLLATE pg_catalog."default"`, v) // a cast keeps the old one
		}
		if a.exact {
			s.checks = s.checks[:first]
		}
		if a.where != (value{}) {
			v = combine("CASE WHEN %s THEN %s ELSE %s END", a.where, v, s.column(t, a.column))
		}
		if hasLoss && !a.exact {
			s.countConverted(t, column, old, v, a.oldType)
		}
		t.values[a.column], written = v, append(written, a.column)
	}
	for _, a := range assigned {
		set(a)
	}
	for _, column := range s.now.Columns(id) {
		if generated := column.Column().Generated; slices.ContainsFunc(written, generated.Mentions) {
			set(assignment{column: column.ID, value: s.expression(t, generated), where: assigned[0].where})
		}
	}
	return written
}

// countConverted counts the values that do not come back from their new type.
func (s *simulation) countConverted(t *table, column *schema.Element, old, now value, oldType string) {
	changed := value{unknown: "only its author knows what the expression keeps"}
	if oldType != "" {
		changed = differ(old, combine("(%s)%s", now, value{sql: oldType}))
		if base := ops.Underlying(s.now, column.Column().Type).Parts().Base; oldType == "::numeric" || base == "numeric" || slices.Contains(fixedSizeTypes[:3], base) {
			// 1.50 and 1.5 are one number.
			changed = combine("%s AND (%s) IS DISTINCT FROM (%s)%s", changed, old, now, value{sql: oldType})
		}
	}
	s.add(t, loses(s.now.PathOf(column), emit.UnitValue), changed)
}

// recheckUpdated checks the rows that an UPDATE writes. PostgreSQL holds those even to constraints that are NOT VALID.
func (s *simulation) recheckUpdated(id schema.ID, old *table, columns []schema.ID, where value) {
	updated := scope{table: id, where: where, quiet: true}
	for _, column := range columns {
		if e := s.now.Get(column); e.Column().NotNull && !s.isPartitionCopy(e) {
			s.checkNotNull(updated, e)
		}
	}
	for _, e := range s.now.Children(id, constraintKinds) {
		sc := updated
		switch validity := e.Validity(); {
		case validity != nil && validity.NotEnforced, e.IsEnforced() && !usesAny(e, columns), s.isPartitionCopy(e):
			continue
		case e.Deferral() != nil && e.Deferral().Deferrable:
			sc.unlessNone = "the constraint is deferrable, so a later statement may repair the rows"
		case e.Kind == schema.KindForeignKey && !e.IsEnforced():
			sc.unlessNone = "PostgreSQL checks a NOT VALID foreign key only in some of the rows that are updated"
		case e.Key() != nil || e.Kind == schema.KindIndex && e.Index().Unique:
			s.checkUpdateOrder(old, e, columns, where)
		}
		s.checkConstraint(sc, e)
	}
}

// checkUpdateOrder is for a unique index, which PostgreSQL checks row by row: a new value may meet an old one that is yet to change.
func (s *simulation) checkUpdateOrder(old *table, e *schema.Element, columns []schema.ID, where value) {
	c := breaks(s.now.Describe(e))
	c.quiet, c.unlessNone = true, "keys change, and may collide in the order that the rows are updated"
	hadKey := combine("pg_catalog.num_nonnulls(%s) > 0", join(s.columns(old, slices.DeleteFunc(slices.Clone(columns), func(id schema.ID) bool { return !slices.Contains(e.Uses(), id) })), ", "))
	s.add(old, c, combine("%s AND %s", where, hadKey))
}
