package release

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// keepTriggersTogether holds a change to a trigger or its function back while contract still has to change what the same write fires.
// Work that moves from one trigger to another would otherwise be done twice, or not at all. It reports whether it has moved an op.
func (s *splitter) keepTriggersTogether() (moved bool) {
	var waiting []*schema.Element
	for _, m := range s.members {
		if !m.stage.InExpand() {
			waiting = append(waiting, slices.DeleteFunc(s.triggersChangedBy(m), s.firesAsAtEnd)...)
		}
	}
	for _, m := range s.members {
		for _, e := range s.triggersChangedBy(m) {
			firesToo := func(other *schema.Element) bool {
				return other.Parent == e.Parent && slices.ContainsFunc(other.Trigger().Events, func(event string) bool { return slices.Contains(e.Trigger().Events, event) })
			}
			if slices.ContainsFunc(waiting, firesToo) {
				moved = m.raise(ops.Switching) || moved
			}
		}
	}
	return moved
}

// triggersChangedBy lists the triggers that an op makes, drops or redefines, or whose function it does, on relations that both versions know.
func (s *splitter) triggersChangedBy(m *member) (triggers []*schema.Element) {
	for _, change := range m.Changes {
		before, after := change.Before, change.After
		switch {
		case before != nil && after != nil && !slices.ContainsFunc(schema.ChangedProperties(before, after), after.IsOfDefinition):
		case change.Element().Kind == schema.KindTrigger:
			triggers = append(triggers, before, after)
		case before != nil && before.Routine() != nil:
			triggers = slices.Concat(triggers, s.start.Dependents(before.ID, schema.KindTrigger), s.end.Dependents(before.ID, schema.KindTrigger))
		}
	}
	return slices.DeleteFunc(triggers, func(e *schema.Element) bool {
		return e == nil || s.start.Get(e.Parent) == nil || s.end.Get(e.Parent) == nil
	})
}

// firesAsAtEnd reports whether a trigger does between the phases what it will do after contract.
func (s *splitter) firesAsAtEnd(trigger *schema.Element) bool {
	now, e := s.mid.Get(trigger.ID), s.end.Get(trigger.ID)
	if now == nil || e == nil {
		return now == e
	}
	return (schema.Equality{}).SameDefinition(now, e) && !slices.ContainsFunc(e.Uses(), func(id schema.ID) bool {
		return s.end.Get(id).Routine() != nil && !s.onlyFollowsRenames(s.mid.Get(id), s.end.Get(id))
	})
}
