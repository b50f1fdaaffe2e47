package release

import (
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// aspect is something of an element that ops set or rely on: a property, or one of the constants.
type aspect struct {
	id   schema.ID
	name string
}

const (
	// shape is what any op that names the element relies on: that it exists, and its type or values.
	shape = "shape"
	// mentioned is any change or use, which the element's drop must follow.
	mentioned = "mentioned"
	// held is the name and type of a column that a fill's trigger reads or writes.
	held = "held"
	// rows is what data records and fills write, and has no element.
	rows = "rows"
)

// assignStages takes the ops in the order of the logs. Each comes no earlier than those that set what it relies on.
func (s *splitter) assignStages() {
	set := map[aspect]ops.Stage{}
	for _, m := range s.members {
		relies, sets := s.aspectsOf(m)
		m.stage = max(m.Stage, m.floor)
		for _, a := range relies {
			m.stage = max(m.stage, set[a])
		}
		isCast := m.Casts() != nil
		switch {
		case isCast && m.stage == ops.Tightening:
			m.stage = ops.Switching
		case m.Slow && m.stage == ops.Switching && m.Stage != ops.Switching && !isCast:
			m.stage = ops.Finishing
		case m.stage == ops.Tightening && slices.ContainsFunc(m.Changes, concernsViews):
			m.stage = ops.Switching
		}
		for _, a := range sets {
			set[a] = max(set[a], m.stage)
		}
		if fill := s.fills[m.ID]; fill != nil {
			for _, id := range m.uses {
				if s.end.Last(id).Kind.Is(schema.KindColumn | schema.AnyRoutine | schema.AnyType) {
					set[aspect{id, held}] = ops.Switching
				}
			}
		}
	}
}

// concernsViews reports whether a change must not come while the release's views and routines stand.
func concernsViews(change schema.Change) bool {
	e := change.Element()
	isRenamed := change.Before == nil || change.After == nil || change.Before.Name != change.After.Name
	return e.Kind.Is(schema.AnyRoutine|schema.KindView) || isRenamed && e.Kind.Is(schema.AnyRelation|schema.KindColumn|schema.AnyType)
}

func (s *splitter) aspectsOf(m *member) (relies, sets []aspect) {
	both := func(a aspect) { relies, sets = append(relies, a), append(sets, a) }
	for _, id := range m.uses {
		relies, sets = append(relies, aspect{id, shape}), append(sets, aspect{id, mentioned})
		if history.Is[*ops.CreateTrigger](m.Entry) {
			relies = append(relies, aspect{id, "Body"})
		}
	}
	for _, id := range m.named {
		relies = append(relies, aspect{id, shape}, aspect{id, "Name"}, aspect{id, "Parent"})
	}
	switch op := m.op.(type) {
	case *ops.MarkData:
		both(aspect{name: rows})
	case *ops.FillColumn:
		both(aspect{name: rows})
		sets = append(sets, aspect{op.On, shape})
	case *ops.Grant:
		// One role's privileges do not depend on another's, and a table's reach its columns.
		on := s.relationOr(op.On)
		both(aspect{on, "privileges of " + op.Role})
		return append(relies, aspect{on, "Owner"}), sets
	}
	for _, change := range m.Changes {
		id := change.Element().ID
		sets = append(sets, aspect{id, mentioned})
		switch {
		case change.Before == nil:
			sets = append(sets, aspect{id, shape})
		case change.After == nil:
			relies = append(relies, aspect{id, mentioned}, aspect{id, held})
		default:
			for _, property := range schema.ChangedProperties(change.Before, change.After) {
				both(aspect{id, property})
				if slices.Contains([]string{"Type", "Collation", "Query", "Params", "Returns"}, property) {
					sets = append(sets, aspect{id, shape})
				}
				if property == "Name" || property == "Type" {
					relies = append(relies, aspect{id, held})
				}
			}
		}
	}
	// A cast with using= may change no property.
	for _, cast := range m.Casts() {
		sets = append(sets, aspect{cast.On, shape})
	}
	return relies, sets
}

// relationOr returns the table or view that an element is a part of, or else the element.
func (s *splitter) relationOr(id schema.ID) schema.ID {
	if parent := s.end.Last(s.end.Last(id).Parent); parent != nil && parent.Kind.Is(schema.AnyRelation) {
		return parent.ID
	}
	return id
}

func (m *member) raise(stage ops.Stage) bool {
	if m.stage >= stage {
		return false
	}
	m.floor = stage
	return true
}

const replaceable = schema.AnyConstraint | schema.KindIndex | schema.KindPolicy

// keepReplaced puts a drop and what replaces it in one stage, so that a table is never without both.
// Checks are the exception: between the phases, a row may pass either. It reports whether it has moved an op.
func (s *splitter) keepReplaced() (moved bool) {
	s.checks = nil
	for _, dropping := range s.members {
		drop, isDrop := dropping.op.(*ops.Drop)
		if !isDrop || s.start.Get(drop.On) == nil || !s.start.Get(drop.On).Kind.Is(replaceable) {
			continue
		}
		old := s.start.Get(drop.On)
		for _, making := range s.members {
			if len(making.Changes) == 0 || !making.makes(func(e *schema.Element) bool { return s.end.Get(e.ID) != nil && replaces(e, old) }) {
				continue
			}
			now := making.Changes[0].Element()
			switch {
			case old.Kind == schema.KindCheck && now.Kind == schema.KindCheck && making.stage == ops.Tightening && dropping.stage.InExpand() && s.canHoldToEither(old, now):
				moved = dropping.raise(ops.Filling) || moved
				if !slices.ContainsFunc(s.checks, func(pair [2]*schema.Element) bool { return pair[0].ID == old.ID }) {
					s.checks = append(s.checks, [2]*schema.Element{old, now})
				}
			case old.Kind == schema.KindPolicy:
				moved = making.raise(dropping.stage) || moved
			default:
				moved = dropping.raise(making.stage) || moved
			}
		}
	}
	return moved
}

func replaces(now, old *schema.Element) bool {
	if now.Parent != old.Parent || !now.Kind.Is(replaceable) {
		return false
	}
	return now.Name == old.Name || emit.SameRole(old, now)
}

func (m *member) makes(is func(e *schema.Element) bool) bool {
	return slices.ContainsFunc(m.Changes, func(change schema.Change) bool { return change.Before == nil && is(change.After) })
}

func (s *splitter) canHoldToEither(old, now *schema.Element) bool {
	isLate := func(id schema.ID) bool {
		return slices.ContainsFunc(s.members, func(m *member) bool {
			return m.stage != ops.Expanding && m.makes(func(e *schema.Element) bool { return e.ID == id })
		})
	}
	return s.start.Get(old.Parent).Kind == schema.KindTable && !old.Check().NoInherit && !now.Check().NoInherit && !slices.ContainsFunc(now.Uses(), isLate)
}
