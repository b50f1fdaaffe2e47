package rowcheck

import (
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// followOp applies the entry at an index to the rows, and adds the checks for what it imposes and loses.
func (s *simulation) followOp(i int) error {
	entry, first := &s.history.Entries[i], len(s.checks)
	outcome, err := s.cursor.Up(i)
	if err != nil {
		return err
	}
	changes := schema.NetChanges(entry.Changes)
	s.now = s.cursor.Seek(i)
	if history.Is[*ops.RunRawScript](entry) || entry.EffectOf != 0 {
		s.followRawScript(entry, i)
		return nil
	}
	hasLoss := slices.ContainsFunc(outcome.Steps, func(step ops.Step) bool { return step.Loses != "" })
	if hasLoss {
		s.countDropped(changes)
	}
	s.checkGuards(outcome.Rows.Guards, entry.Kind())
	assigned := s.readAssignments(outcome.Rows.Sets, changes, s.history.Catalog.Last(s.history.Root(entry.Log)))

	s.now = s.cursor.Seek(i + 1)
	s.checkDroppedLabels(changes)
	s.noteChangedDefinitions(changes)
	s.load(outcome.Rows.Loads)
	s.assign(assigned, hasLoss)
	s.addValues(changes, hasLoss)
	s.forgetUndescribed(outcome, entry.Kind())
	s.followRefilled(outcome.Steps)
	if len(outcome.Rows.Loads) == 0 {
		s.checkChanges(changes, outcome.Steps)
	} else {
		s.checkMoved(outcome, changes)
	}
	s.checkAdvance(entry.Op(), outcome.Steps)
	switch {
	case len(s.current) == 0:
	case s.steps[s.current[0]].Phase != "":
		s.coverHazards(first, func(message string) bool {
			return slices.ContainsFunc(outcome.Steps, func(step ops.Step) bool { return step.Imposes == message || step.Loses == message })
		})
	case s.steps[s.current[0]].Op == entry.ID:
		s.coverHazards(first, anyHazard)
	}
	return nil
}

func (s *simulation) followRawScript(entry *history.Entry, i int) {
	s.now = s.cursor.Seek(i + 1)
	for _, change := range entry.Changes {
		if change.Before == nil && change.After.Kind.Is(schema.AnyRelation) {
			s.table(change.After.ID)
		}
	}
	s.routinesChanged = true
	s.forgetAll("a raw script runs before it")
	if entry.EffectOf == 0 {
		s.cannotKnow(breaks("the raw script"), "its statements are not followed")
	}
}

// forgetUndescribed is for an op whose steps move or rewrite rows in a way that it does not describe.
func (s *simulation) forgetUndescribed(outcome ops.Outcome, kind string) {
	writesRows := func(step ops.Step) bool {
		return step.Moves && (step.Scans || step.Rewrites) || step.Rewrites && step.Lock == ops.RowExclusive
	}
	if len(outcome.Rows.Loads)+len(outcome.Rows.Sets) == 0 && slices.ContainsFunc(outcome.Steps, writesRows) {
		s.forgetAll(kind + " moves rows before it")
		s.cannotKnow(breaks(kind), "the rows that it moves are not followed")
	}
}

// followRefilled is for the materialized views that an op makes again, whose queries then run on the rows as they are.
func (s *simulation) followRefilled(steps []ops.Step) {
	for _, step := range steps {
		if e := s.now.Get(step.On); step.Rebuilds && e != nil && e.Kind == schema.KindMaterializedView {
			s.forget(e.ID, "the script fills "+s.now.Describe(e))
			s.cannotKnow(breaks("the query of "+s.now.Describe(e)), "it is not run")
		}
	}
}

// countDropped counts what is in the tables and columns that an op drops. The catalog stands before it.
func (s *simulation) countDropped(changes []schema.Change) {
	dropped := map[schema.ID]bool{}
	for _, change := range changes {
		dropped[change.Element().ID] = change.After == nil
	}
	for _, change := range changes {
		switch e := change.Before; {
		case change.After != nil:
		case e.Kind == schema.KindTable && !dropped[e.Table().PartitionOf]:
			s.add(s.table(e.ID), loses(s.now.PathOf(e), emit.UnitRow), boolean(true))
		case e.Kind == schema.KindSequence:
			s.holds(loses(s.now.PathOf(e), emit.UnitValue))
		case e.Kind == schema.KindColumn && !dropped[e.Parent] && s.now.Get(e.Parent).Kind == schema.KindTable && s.partitionOf(e.Parent) == 0:
			t := s.table(e.Parent)
			s.add(t, loses(s.now.PathOf(e), emit.UnitValue), combine("NOT %s", s.column(t, e.ID).isNull()))
		}
	}
}

// checkDroppedLabels looks for rows that hold an enum value which goes.
func (s *simulation) checkDroppedLabels(changes []schema.Change) {
	for _, change := range changes {
		label := change.Before
		if change.After != nil || label.Kind != schema.KindEnumValue {
			continue
		}
		for _, column := range s.storing(label.Parent) {
			t, c := s.table(column.Parent), breaks("the drop of "+s.now.Describe(label)+" in "+s.now.PathOf(column))
			s.add(t, c, s.holdsLabel(t, column, label))
		}
	}
}

// storing returns the columns of tables whose type is, or is built on, a type.
func (s *simulation) storing(id schema.ID) (columns []*schema.Element) {
	for _, e := range s.now.Dependents(id, schema.KindColumn|schema.KindDomain|schema.KindRange) {
		switch parent := s.now.Get(e.Parent); {
		case e.Kind == schema.KindRange, e.Kind == schema.KindDomain && e.Column().Type.Element == id:
			columns = append(columns, s.storing(e.ID)...)
		case e.Column().Type.Element != id:
		case parent.Kind == schema.KindComposite:
			columns = append(columns, s.storing(parent.ID)...)
		case parent.Kind == schema.KindTable && s.partitionOf(parent.ID) == 0:
			columns = append(columns, e)
		}
	}
	return columns
}

// noteChangedDefinitions records the types and routines that the database can no longer stand in for.
func (s *simulation) noteChangedDefinitions(changes []schema.Change) {
	for _, change := range changes {
		e := change.Element()
		switch parent := s.now.Last(e.Parent); {
		case e.Kind.Is(schema.AnyRoutine|schema.KindExtension) && change.Before != nil && change.After != nil:
			s.routinesChanged = true
		case e.Kind.Is(schema.AnyType):
			s.changed[e.ID] = s.changed[e.ID] || change.Before == nil || change.After == nil || !(schema.Equality{}).SameDefinition(change.Before, change.After)
		case parent != nil && parent.Kind.Is(schema.AnyType):
			s.changed[parent.ID] = true
		}
	}
}
