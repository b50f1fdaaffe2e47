package schema

import (
	"math/bits"
	"slices"
	"sync/atomic"
)

// node is what a catalog knows of one id.
type node struct {
	id ID
	// element is the latest version, which is kept after a drop so that messages can name it.
	element    *Element
	children   []*Element // by Rank
	dependents []ID
	// defaultPartition spares each new partition a search of its siblings.
	defaultPartition ID
	alive            bool
}

// nodes is a map from id to node that only grows. Its copies share each page of nodes until one
// of them writes to it, so a copy of a large catalog costs little more than the changes made to it.
type nodes struct {
	// slots is an open-addressed table of node numbers, each plus one.
	slots []int32
	pages []*page
	count int32
	// writer marks the pages that are this map's alone. Copying changes it, and many goroutines may copy at once.
	writer atomic.Uint64
}

const pageSize = 128

type page struct {
	writer uint64
	nodes  [pageSize]node
}

var lastWriter atomic.Uint64

func (m *nodes) copyFrom(other *nodes) {
	m.slots, m.pages, m.count = slices.Clone(other.slots), slices.Clone(other.pages), other.count
	m.writer.Store(lastWriter.Add(1))
	other.writer.Store(lastWriter.Add(1))
}

func (m *nodes) at(number int32) *node {
	return &m.pages[uint32(number)/pageSize].nodes[uint32(number)%pageSize]
}

// slot returns where an id's node is numbered, or would be.
func (m *nodes) slot(id ID) *int32 {
	for i := id.Spread(bits.TrailingZeros(uint(len(m.slots)))); ; i = (i + 1) & (len(m.slots) - 1) {
		if slot := &m.slots[i]; *slot == 0 || m.at(*slot-1).id == id {
			return slot
		}
	}
}

// unknown stands for every id that has no node.
var unknown node

// read returns an id's node, which must not be changed.
func (m *nodes) read(id ID) *node {
	if number := *m.slot(id); number != 0 {
		return m.at(number - 1)
	}
	return &unknown
}

// write returns an id's node to change, and makes one for a new id.
func (m *nodes) write(id ID) *node {
	slot := m.slot(id)
	if *slot != 0 {
		return m.own(*slot - 1)
	}
	if m.count%pageSize == 0 {
		m.pages = append(m.pages, &page{writer: m.writer.Load()})
	}
	n := m.own(m.count)
	n.id = id
	m.count++
	if *slot = m.count; int(m.count) > len(m.slots)/2 {
		m.slots = make([]int32, 4*len(m.slots))
		for number := range m.count {
			*m.slot(m.at(number).id) = number + 1
		}
	}
	return n
}

func (m *nodes) own(number int32) *node {
	if shared := m.pages[number/pageSize]; shared.writer != m.writer.Load() {
		own := &page{m.writer.Load(), shared.nodes}
		for i := range own.nodes {
			n := &own.nodes[i]
			n.children, n.dependents = slices.Clone(n.children), slices.Clone(n.dependents)
		}
		m.pages[number/pageSize] = own
	}
	return m.at(number)
}
