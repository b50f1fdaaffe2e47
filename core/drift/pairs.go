package drift

import (
	"math/bits"
	"slices"
	"sync"

	"example.com/retrofit/core/schema"
)

// side is one of the two catalogs.
type side struct {
	*schema.Catalog
	// partner maps an element to the one that it is on the other side.
	partner map[schema.ID]schema.ID
	// whole is the catalog as it was last indexed, and loose the part of it that may still have no partner.
	whole, loose byKind
	// freed lists the elements that have lost a partner since the last survey.
	freed []schema.ID
}

// byKind holds elements under the number of their kind's bit.
type byKind [32][]*schema.Element

func (b *byKind) add(e *schema.Element) {
	at := bits.TrailingZeros32(uint32(e.Kind))
	if len(b[at]) == cap(b[at]) {
		b[at] = slices.Grow(b[at], len(b[at])) // append grows a long list by a quarter at a time, which would copy it five times over
	}
	b[at] = append(b[at], e)
}

func (b *byKind) of(kinds schema.Kind) (found []*schema.Element) {
	for at, elements := range b {
		if kinds.Is(1 << at) {
			found = append(found, elements...)
		}
	}
	return found
}

// listed are the kinds for which whole is kept.
const listed = schema.KindExtension | schema.KindTable | schema.KindPrimaryKey

// index sorts the catalog's elements by kind, and returns how many there are.
func (s *side) index() (count int) {
	s.loose = byKind{}
	for e := range s.Tree(0) {
		s.loose.add(e)
		count++
	}
	for at, elements := range s.loose {
		if listed.Is(1 << at) {
			s.whole[at] = slices.Clone(elements)
		}
	}
	return count
}

func (s *side) paired(id schema.ID) bool { return s.partner[id] != 0 }

// all returns the elements of some listed kinds, as they were last indexed.
func (s *side) all(kinds schema.Kind) []*schema.Element { return s.whole.of(kinds) }

// single returns the elements of some kinds that have no partner.
func (s *side) single(kinds schema.Kind) []*schema.Element {
	for at, elements := range s.loose {
		if kinds.Is(1 << at) {
			s.loose[at] = slices.DeleteFunc(elements, func(e *schema.Element) bool { return s.paired(e.ID) })
		}
	}
	return s.loose.of(kinds)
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
	log, source  side
	equivalences *equivalences
	// parted holds the log's elements that are not the source's of the same name, and redistributed the tables whose
	// rows are redistributed under the same key. Only answers can say either.
	parted, redistributed map[schema.ID]bool
	// distributions are the tables whose rows are yet to go to their new child tables.
	distributions []distribution
	// enacted holds the elements that the answers' own ops have made, which no database has had.
	enacted map[schema.ID]bool
	// former maps a source's element to the log's that was dropped to be made again as it.
	former map[schema.ID]*schema.Element
}

func newComparison(log, source *schema.Catalog, options Options) *comparison {
	m := &comparison{Options: options, log: side{Catalog: log}, source: side{Catalog: source}, equivalences: newEquivalences()}
	m.parted, m.redistributed = map[schema.ID]bool{}, map[schema.ID]bool{}
	m.enacted, m.former = map[schema.ID]bool{}, map[schema.ID]*schema.Element{}
	var group sync.WaitGroup
	for _, s := range []*side{&m.log, &m.source} {
		group.Go(func() { s.partner = make(map[schema.ID]schema.ID, s.index()) })
	}
	group.Wait()
	return m
}

// quick returns a comparison that takes SQL for different unless it is plainly the same. It examines no spelling and
// asks nothing, and so can use all cores.
func (m *comparison) quick() *comparison {
	quick := *m
	quick.equivalences = nil
	return &quick
}

func (m *comparison) pair(h, s *schema.Element) {
	m.log.partner[h.ID] = s.ID
	m.source.partner[s.ID] = h.ID
}

func (m *comparison) unpair(logID schema.ID) {
	if sourceID := m.log.partner[logID]; sourceID != 0 {
		delete(m.source.partner, sourceID)
		delete(m.log.partner, logID)
		m.log.freed, m.source.freed = append(m.log.freed, logID), append(m.source.freed, sourceID)
	}
}

// pairAnew pairs two elements, whatever each was paired with by its name.
func (m *comparison) pairAnew(h, s *schema.Element) {
	m.unpair(h.ID)
	m.unpair(m.source.partner[s.ID])
	m.pair(h, s)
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

// follow updates the pairs after an op: what it dropped has no partner, and what it implied finds one.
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
