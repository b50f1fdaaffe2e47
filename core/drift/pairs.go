package drift

import (
	"math/bits"
	"slices"

	"example.com/retrofit/core/schema"
)

// side is one of the two catalogs.
type side struct {
	*schema.Catalog
	// partner maps an element to the one that it is on the other side.
	partner map[schema.ID]schema.ID
	byKind  [32][]*schema.Element
}

// index sorts the catalog's elements by kind, and returns how many there are.
func (s *side) index() (count int) {
	s.byKind = [32][]*schema.Element{}
	for e := range s.Tree(0) {
		at := bits.TrailingZeros32(uint32(e.Kind))
		s.byKind[at] = append(s.byKind[at], e)
		count++
	}
	return count
}

func (s *side) paired(id schema.ID) bool { return s.partner[id] != 0 }

// all returns the elements of some kinds, as they were last indexed.
func (s *side) all(kinds schema.Kind) []*schema.Element {
	var found []*schema.Element
	for at, elements := range s.byKind {
		if kinds.Is(1 << at) {
			found = append(found, elements...)
		}
	}
	return found
}

// single is all, less the elements that have a partner.
func (s *side) single(kinds schema.Kind) []*schema.Element {
	return slices.DeleteFunc(s.all(kinds), func(e *schema.Element) bool { return s.paired(e.ID) })
}

// isCopy reports whether e stands for an element of a parent table.
func (s *side) isCopy(e *schema.Element) bool { return len(s.Origins(e)) > 0 }

// original returns the element in the topmost table that e stands for, or e.
func (s *side) original(e *schema.Element) *schema.Element {
	for origins := s.Origins(e); len(origins) > 0; origins = s.Origins(e) {
		e = origins[0]
	}
	return e
}

// comparison is two catalogs, and which element of one is which of the other.
// Throughout the package h is an element that the log has, and s one of the source.
type comparison struct {
	Options
	log, source side
	spellings   *spellings
	// parted holds the log's elements that are not their namesakes, and redistributed the tables whose
	// rows are dealt out anew under the same key. Only answers can say either.
	parted, redistributed map[schema.ID]bool
}

func newComparison(log, source *schema.Catalog, options Options) *comparison {
	m := &comparison{Options: options, log: side{Catalog: log}, source: side{Catalog: source}, spellings: newSpellings()}
	m.parted, m.redistributed = map[schema.ID]bool{}, map[schema.ID]bool{}
	m.log.partner = make(map[schema.ID]schema.ID, m.log.index())
	m.source.partner = make(map[schema.ID]schema.ID, m.source.index())
	return m
}

func (m *comparison) pair(h, s *schema.Element) {
	m.log.partner[h.ID], m.source.partner[s.ID] = s.ID, h.ID
}

func (m *comparison) unpair(logID schema.ID) {
	delete(m.source.partner, m.log.partner[logID])
	delete(m.log.partner, logID)
}

// inSource returns the partner of a log's element, or nil.
func (m *comparison) inSource(logID schema.ID) *schema.Element {
	return m.source.Get(m.log.partner[logID])
}

// inLog returns the partner of a source's element, as it is now, or nil.
func (m *comparison) inLog(sourceID schema.ID) *schema.Element {
	return m.log.Get(m.source.partner[sourceID])
}

func (m *comparison) sameID(logID, sourceID schema.ID) bool {
	if logID == 0 || sourceID == 0 {
		return logID == sourceID
	}
	return m.log.partner[logID] == sourceID
}

func (m *comparison) sameIDs(logIDs, sourceIDs []schema.ID) bool {
	return slices.EqualFunc(logIDs, sourceIDs, m.sameID)
}

// follow keeps the pairs true after an op: what it dropped has no partner, and what it implied finds one.
// It returns the source's elements that lost or gained a partner.
func (m *comparison) follow(changes []schema.Change) []*schema.Element {
	var touched []*schema.Element
	for _, change := range changes {
		id := change.Element().ID
		switch h := m.log.Get(id); {
		case h == nil && m.log.paired(id):
			touched = append(touched, m.inSource(id))
			m.unpair(id)
		case h != nil && change.Before == nil && !m.log.paired(id):
			if s := m.adopt(h); s != nil {
				touched = append(touched, s)
			}
		}
	}
	return touched
}
