package rowcheck

import (
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// addValues gives new columns their values, and recomputes those whose generation expression has changed.
func (s *simulation) addValues(changes []schema.Change, hasLoss bool) {
	for _, change := range changes {
		e := change.After
		switch {
		case e == nil:
		case e.Kind == schema.KindTable && change.Before == nil:
			s.table(e.ID)
		case e.Kind == schema.KindMaterializedView && (change.Before == nil || !change.Before.View().Query.Same(e.View().Query)):
			s.table(e.ID).unknown = "the script fills " + s.now.Describe(e)
		case e.Kind != schema.KindColumn || s.now.Get(e.Parent).Kind != schema.KindTable:
		case change.Before == nil:
			t := s.table(e.Parent)
			if _, has := t.values[e.ID]; !has {
				t.values[e.ID] = s.initialValue(t, e)
			}
		case !e.Column().Generated.IsZero() && change.Before.Parent == e.Parent &&
			!(e.Column().Generated.Same(change.Before.Column().Generated) && e.Column().Type.Same(change.Before.Column().Type)):
			t := s.table(e.Parent)
			old := s.column(t, e.ID)
			t.values[e.ID] = s.initialValue(t, e)
			if hasLoss && !s.isPartitionCopy(e) {
				s.add(t, loses(s.now.PathOf(e), emit.UnitValue), differ(old, t.values[e.ID]))
			}
			s.recheck(e.Parent, []schema.ID{e.ID}, false)
		}
	}
}

// differ holds where a value that is not NULL gives way to another. As text, any type compares.
func differ(old, now value) value {
	return combine(`NOT %s AND (%s)::text COLLATE "C" IS DISTINCT FROM (%s)::text COLLATE "C"`, old.isNull(), old.exact(), now.exact())
}

// initialValue is what PostgreSQL gives a new column in the rows that are there.
func (s *simulation) initialValue(t *table, column *schema.Element) value {
	def, v := column.Column(), value{sql: "NULL"}
	sql := def.Default
	if sql.IsZero() {
		sql = s.now.BaseDefault(def.Type)
	}
	switch {
	case t.isEmpty():
		return value{sql: "NULL" + s.castTo(def.Type)}
	case !def.Generated.IsZero():
		v = s.expression(t, def.Generated)
	case s.now.OwnedSequence(column.ID) != nil:
		s.checkCapacity(t, s.now.OwnedSequence(column.ID))
		v = uniqueValue("the values come from a new sequence")
	case !sql.IsZero():
		v = s.expression(t, sql)
	case def.Type.Element == 0:
		return value{sql: "NULL" + s.castTo(def.Type)}
	}
	c := breaks("the type of " + s.now.PathOf(column))
	c.quiet = true
	return s.convert(t, column, v, value{}, c)
}

// checkChanges checks the constraints that an op adds or tightens.
func (s *simulation) checkChanges(changes []schema.Change, steps []ops.Step) {
	inOp := map[schema.ID]bool{}
	for _, change := range changes {
		inOp[change.Element().ID] = true
	}
	for _, change := range changes {
		before, e := change.Before, change.After
		if e == nil {
			if before.Kind == schema.KindTable && before.Table().PartitionOf != 0 {
				s.followDetached(before)
			}
			continue
		}
		parent := s.now.Get(e.Parent)
		switch {
		case e.Kind == schema.KindTable:
			s.followTable(before, e)
		case e.Kind == schema.KindMaterializedView && (before == nil || !before.View().Query.Same(e.View().Query)) && !e.View().NoData:
			s.cannotKnow(breaks("the query of "+s.now.Describe(e)), "it is not run")
		case e.Kind == schema.KindDomain && before != nil && e.Column().NotNull && !before.Column().NotNull:
			s.checkDomain(e, "NOT NULL on "+s.now.Describe(e), value.isNull)
		case e.Kind == schema.KindSequence && before != nil:
			s.checkBounds(before.Sequence(), e)
		case parent == nil:
		case parent.Kind == schema.KindDomain && e.Kind == schema.KindCheck && change.Tightens():
			s.checkDomain(parent, s.now.Describe(e), func(v value) value { return s.violatesDomainCheck(v, e) })
		case !parent.Kind.Is(schema.KindTable | schema.KindMaterializedView):
		case s.isPartitionCopy(e) && inOp[s.now.Origins(e)[0].ID]:
		case e.Kind == schema.KindColumn && e.Column().NotNull && (before == nil || !before.Column().NotNull):
			s.checkNotNull(scope{table: e.Parent}, e)
		case e.Kind.Is(constraintKinds) && change.Tightens():
			s.checkConstraint(scope{table: e.Parent}, e)
		}
	}
	// Some steps check an element again that the op leaves as it is, as after a change to a function that it calls.
	for _, step := range steps {
		if e := s.now.Get(step.On); e != nil && step.Scans && !inOp[e.ID] && e.Kind.Is(constraintKinds) && s.now.Get(e.Parent).Kind == schema.KindTable && e.IsEnforced() {
			s.checkConstraint(scope{table: e.Parent, quiet: true}, e)
		}
	}
}

func (s *simulation) followTable(before, e *schema.Element) {
	var was schema.ID
	if before != nil {
		was = before.Table().PartitionOf
	}
	switch is := e.Table().PartitionOf; {
	case is == was:
	case is == 0:
		s.followDetached(before)
	default:
		s.followPartition(e, before == nil)
	}
}

// followDetached is for a partition that has been detached or dropped.
func (s *simulation) followDetached(partition *schema.Element) {
	if parent := partition.Table().PartitionOf; !s.table(partition.ID).isEmpty() {
		s.forget(parent, "the script takes "+partition.Name+" out of it")
	}
}

func (s *simulation) checkDomain(domain *schema.Element, rule string, violates func(value) value) {
	s.holds(breaks(rule))
	for _, column := range append(s.storing(domain.ID), s.materializing(domain.ID)...) {
		t := s.table(column.Parent)
		s.add(t, breaks(rule+" in "+s.now.PathOf(column)), violates(s.column(t, column.ID)))
	}
}

// materializing returns the columns of materialized views whose type is a domain, or a domain over it.
func (s *simulation) materializing(domain schema.ID) (columns []*schema.Element) {
	for _, home := range s.now.Children(0, schema.KindSchema) {
		for _, view := range s.now.Children(home.ID, schema.KindMaterializedView) {
			for _, column := range s.now.Columns(view.ID) {
				if !view.View().NoData && s.isOfDomain(s.now.TypeOf(column), domain) {
					columns = append(columns, column)
				}
			}
		}
	}
	return columns
}

func (s *simulation) isOfDomain(t schema.Type, domain schema.ID) bool {
	e := s.now.Get(t.Element)
	return e != nil && e.Kind == schema.KindDomain && (e.ID == domain || s.isOfDomain(e.Column().Type, domain))
}

// holdsLabel holds where a column has an enum's value, as its own or in an array.
func (s *simulation) holdsLabel(t *table, column, label *schema.Element) value {
	v, base, stored := s.column(t, column.ID), ops.Underlying(s.now, column.Column().Type), s.target.Get(label.ID)
	switch {
	case base.Element != label.Parent || t.values[column.ID].standIn != "":
		return value{unknown: "the script converts the column, or it has the enum inside another type"}
	case stored == nil:
		return value{sql: "false", unknown: v.unknown}
	case base.IsArray():
		return combine("%s = ANY ((%s)::text[])", value{sql: pgsql.Literal(stored.Name)}, v)
	}
	return combine("(%s)::text = %s", v, value{sql: pgsql.Literal(stored.Name)})
}

// checkMoved checks the tables that a move has loaded. Unless it imposes a rule, their constraints held for the same rows before.
func (s *simulation) checkMoved(outcome ops.Outcome, changes []schema.Change) {
	var loaded []schema.ID
	for _, load := range outcome.Rows.Loads {
		loaded = append(loaded, load.Table)
		if e := s.now.Get(load.Table); e.IsPartitioned() && load.Routes {
			s.checkRouting(e)
		}
	}
	if !slices.ContainsFunc(outcome.Steps, func(step ops.Step) bool { return step.Imposes != "" }) {
		return
	}
	for _, change := range changes {
		e := change.After
		if e == nil || !e.Kind.Is(schema.KindColumn|constraintKinds) || s.now.Get(e.Parent).Kind != schema.KindTable || s.isPartitionCopy(e) {
			continue
		}
		switch sc := (scope{table: e.Parent, quiet: slices.Contains(loaded, e.Parent)}); {
		case e.Kind != schema.KindColumn && e.IsEnforced():
			s.checkConstraint(sc, e)
		case e.Kind == schema.KindColumn && e.Column().NotNull:
			s.checkNotNull(sc, e)
		}
	}
}
