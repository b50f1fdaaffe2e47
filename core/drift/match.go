package drift

import (
	"slices"

	"example.com/retrofit/core/base/parallel"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

const (
	members = schema.KindColumn | schema.KindEnumValue
	// constraintsAndIndexes can be matched by their definitions, whatever their names.
	constraintsAndIndexes = schema.AnyConstraint | schema.KindIndex
)

// stages are the kinds in the order that they are paired, since matching each depends on those before it.
var stages = []schema.Kind{
	schema.KindSchema, schema.KindExtension | schema.AnyType, schema.KindTable, members, schema.KindSequence,
	schema.AnyView, schema.AnyRoutine, schema.KindVerbatim, constraintsAndIndexes, schema.KindTrigger | schema.KindPolicy,
}

// match pairs all that it can. After each stage, ask may pair what is left of it.
func (m *comparison) match(ask func(kinds schema.Kind)) {
	if m.ByID {
		for _, h := range m.log.single(schema.AnyKind) {
			if s := m.source.Get(h.ID); s != nil && !m.source.paired(s.ID) && s.Kind == h.Kind && (s.Parent == h.Parent || !h.Kind.Is(members|constraintsAndIndexes|schema.KindTrigger|schema.KindPolicy)) {
				m.pair(h, s)
			}
		}
	}
	for _, kinds := range stages {
		m.matchStage(kinds)
		if ask != nil {
			ask(kinds)
		}
		// Inherited elements are matched through the parent table's, and a view's columns through the view, whatever those are now called.
		if kinds.Is(members | schema.AnyView | constraintsAndIndexes) {
			m.pairEach(kinds&(members|constraintsAndIndexes)|schema.KindColumn, m.counterpart)
		}
	}
}

func (m *comparison) matchStage(kinds schema.Kind) {
	switch kinds {
	case members:
		m.pairOnAllCores(kinds, m.ownNamesake)
	case schema.KindSequence:
		m.pairEach(kinds, m.namesake)
		m.pairEach(kinds, m.sequenceOfSameColumn)
	case schema.AnyView:
		m.pairEach(kinds|schema.AnyRoutine, m.namesake)
		m.pairEach(schema.KindColumn, m.counterpart)
	case schema.AnyRoutine:
		m.pairEach(kinds, m.namesake)
		m.pairEach(kinds, m.loneOverload)
	case constraintsAndIndexes:
		m.pairOnAllCores(kinds, m.quick().unchangedNamesake)
		m.pairEach(kinds, m.unchangedNamesake)
		m.pairEach(kinds, m.lookalike)
		m.pairEach(kinds, m.ownNamesake)
	default:
		m.pairEach(kinds, m.namesake)
	}
}

func (m *comparison) pairEach(kinds schema.Kind, find func(h *schema.Element) *schema.Element) {
	for at, elements := range m.log.loose {
		if kinds.Is(1 << at) {
			m.log.loose[at] = slices.DeleteFunc(elements, func(h *schema.Element) bool { return m.log.paired(h.ID) || m.pairIfFree(h, find(h)) })
		}
	}
}

// pairOnAllCores is pairEach for a find that changes nothing, and needs no pair that the same pass makes.
func (m *comparison) pairOnAllCores(kinds schema.Kind, find func(h *schema.Element) *schema.Element) {
	for at, elements := range m.log.loose {
		if !kinds.Is(1 << at) {
			continue
		}
		type candidatePair struct{ h, s *schema.Element }
		pairs := make([]candidatePair, len(elements))
		for i, h := range elements {
			pairs[i].h = h
		}
		parallel.Split(pairs, func(part []candidatePair) {
			for i := range part {
				part[i].s = find(part[i].h)
			}
		})
		m.log.loose[at] = elements[:0]
		for _, p := range pairs {
			if !m.log.paired(p.h.ID) && !m.pairIfFree(p.h, p.s) {
				m.log.loose[at] = append(m.log.loose[at], p.h)
			}
		}
	}
}

// pairIfFree pairs h with s, which may be nil, unless s has a partner or an answer has parted the two.
func (m *comparison) pairIfFree(h, s *schema.Element) bool {
	free := s != nil && !m.source.paired(s.ID) && !m.parted[h.ID]
	if free {
		m.pair(h, s)
	}
	return free
}

// adopt pairs an element that an op made without being told its name.
func (m *comparison) adopt(h *schema.Element) *schema.Element {
	s := m.counterpart(h)
	if h.Kind == schema.KindSequence && h.Sequence().OwnedBy != 0 {
		s = m.sequenceOfSameColumn(h)
	}
	if s == nil || m.source.paired(s.ID) {
		return nil
	}
	m.pair(h, s)
	return s
}

// namesake returns the source's element of the same kind, place and name, or nil.
func (m *comparison) namesake(h *schema.Element) *schema.Element {
	home := m.log.partner[h.Parent]
	switch {
	case h.Kind == schema.KindSchema:
		return m.source.FindSchema(h.Name)
	case h.Kind == schema.KindExtension:
		return first(m.source.all(h.Kind), func(s *schema.Element) bool { return s.Name == h.Name })
	case h.Kind == schema.KindVerbatim:
		return m.sameVerbatim(h)
	case home == 0:
		return nil
	case h.Kind.Is(schema.AnyRoutine):
		return first(m.source.FindAll(home, h.Kind, h.Name), func(s *schema.Element) bool { return m.sameSignature(h, s) })
	case h.Kind == schema.KindSequence:
		s := m.source.Find(home, h.Kind, h.Name)
		// An identity's sequence is part of its column.
		if s != nil && (h.Sequence().Identity || s.Sequence().Identity) && s != m.sequenceOfSameColumn(h) {
			return nil
		}
		return s
	case h.Kind == schema.KindPolicy:
		s := m.source.Child(home, h.Kind, h.Name)
		if s != nil && m.losesEveryRole(h, s) {
			return nil
		}
		return s
	case h.Kind.Is(members | constraintsAndIndexes | schema.KindTrigger):
		return m.source.Child(home, h.Kind, h.Name)
	}
	return m.source.Find(home, h.Kind, h.Name)
}

// ownNamesake is namesake, but nil for an inherited element.
func (m *comparison) ownNamesake(h *schema.Element) *schema.Element {
	if m.log.isCopy(h) {
		return nil
	}
	return m.namesake(h)
}

// unchangedNamesake is ownNamesake, but nil if the two definitions differ.
func (m *comparison) unchangedNamesake(h *schema.Element) *schema.Element {
	if s := m.ownNamesake(h); s != nil && m.sameDefinition(h, s) {
		return s
	}
	return nil
}

// counterpart is namesake, but matches an inherited element through the parent table's.
func (m *comparison) counterpart(h *schema.Element) *schema.Element {
	home := m.log.partner[h.Parent]
	if home == 0 || !m.log.isCopy(h) {
		return m.namesake(h)
	}
	if h.AttachedTo == 0 {
		for _, name := range m.inheritedNames(h) {
			if s := m.source.Child(home, h.Kind, name); s != nil {
				return s
			}
		}
		return m.namesake(h)
	}
	origin := m.inSource(h.AttachedTo)
	if origin == nil {
		origin = m.counterpart(m.log.Get(h.AttachedTo))
	}
	if s := first(m.source.Children(home, h.Kind), func(s *schema.Element) bool { return origin != nil && s.AttachedTo == origin.ID }); s != nil {
		return s
	}
	return m.namesake(h)
}

// inheritedNames returns the source's names for the elements of the topmost tables that h stands for, each once.
func (m *comparison) inheritedNames(h *schema.Element) (names []string) {
	origins := m.log.Origins(h)
	if s := m.inSource(h.ID); len(origins) == 0 && s != nil {
		return []string{s.Name}
	}
	for _, origin := range origins {
		for _, name := range m.inheritedNames(origin) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// lookalike returns the source's index or constraint that differs from h in no more than its name and flags.
func (m *comparison) lookalike(h *schema.Element) *schema.Element {
	home := m.log.partner[h.Parent]
	if home == 0 || m.log.isCopy(h) || m.leftOut(&m.log, h) {
		return nil
	}
	return first(m.source.Children(home, h.Kind), func(s *schema.Element) bool {
		return !m.source.paired(s.ID) && !m.leftOut(&m.source, s) && m.sameDefinition(h, s)
	})
}

func (m *comparison) sequenceOfSameColumn(h *schema.Element) *schema.Element {
	return first(m.source.Dependents(m.log.partner[h.Sequence().OwnedBy], schema.KindSequence), func(s *schema.Element) bool {
		return !m.source.paired(s.ID) && (s.Sequence().Identity == h.Sequence().Identity || m.log.counts(h) && m.source.counts(s))
	})
}

// counts reports whether a sequence is that of an identity or a serial column, between which its counter can pass.
func (s *side) counts(sequence *schema.Element) bool {
	column := s.Get(sequence.Sequence().OwnedBy).Column()
	return sequence.Sequence().Identity || column.NotNull && column.Default.Same(pgsql.Nextval(sequence.ID))
}

// loneOverload pairs a routine whose parameters changed, if it is the only unmatched one of its name on each side.
func (m *comparison) loneOverload(h *schema.Element) *schema.Element {
	free := func(side *side, home schema.ID) []*schema.Element {
		return slices.DeleteFunc(side.FindAll(home, h.Kind, h.Name), func(e *schema.Element) bool { return side.paired(e.ID) })
	}
	if theirs := free(&m.source, m.log.partner[h.Parent]); len(theirs) == 1 && len(free(&m.log, h.Parent)) == 1 {
		return theirs[0]
	}
	return nil
}

func (m *comparison) sameSignature(h, s *schema.Element) bool {
	return slices.EqualFunc(h.Routine().Signature(), s.Routine().Signature(), m.sameBaseType)
}

// sameVerbatim looks in every schema for an object that belongs to none, since that is filed under any.
func (m *comparison) sameVerbatim(h *schema.Element) *schema.Element {
	for _, home := range m.source.Children(0, schema.KindSchema) {
		if !isFiledAnywhere(h) && !m.sameID(h.Parent, home.ID) {
			continue
		}
		for _, s := range m.source.FindAll(home.ID, h.Kind, h.Name) {
			if s.Verbatim().Class == h.Verbatim().Class && !m.source.paired(s.ID) &&
				m.compareSQL(h, s, pgsql.Site{Clause: pgsql.Identity}, h.Verbatim().Identity, s.Verbatim().Identity) == schema.Alike {
				return s
			}
		}
	}
	return nil
}

func first(elements []*schema.Element, fits func(*schema.Element) bool) *schema.Element {
	if at := slices.IndexFunc(elements, fits); at >= 0 {
		return elements[at]
	}
	return nil
}
