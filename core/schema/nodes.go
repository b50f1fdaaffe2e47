package schema

import (
	"maps"
	"slices"
	"sync/atomic"
)

// node is what a catalog knows of one id.
type node struct {
	// last is the latest version, which is kept after a drop so that messages can name it; alive is nil then.
	last, alive *Element
	children    []*Element // by Rank
	dependents  []ID
}

// nodes is a map from id to node that only grows. Its copies share each page of nodes until one
// of them writes to it, so a copy of a large catalog costs little more than the changes made to it.
type nodes struct {
	// numbers gives each id's place in the pages. Place 0 stays empty for unknown ids, and place 1 is the root's.
	numbers map[ID]uint32
	pages   []page
	count   uint32
	// writer marks the pages that are this map's alone. Copying changes it, and many goroutines may copy at once.
	writer atomic.Uint64
}

const (
	pageSize    = 127 // with the allocator's header, 8 KiB
	firstNumber = 2
)

type page struct {
	nodes  *[pageSize]node
	writer uint64
}

var lastWriter atomic.Uint64

func (m *nodes) start() {
	m.numbers, m.pages, m.count = map[ID]uint32{}, []page{{nodes: new([pageSize]node)}}, firstNumber
}

func (m *nodes) copyFrom(other *nodes) {
	m.numbers, m.pages, m.count = maps.Clone(other.numbers), slices.Clone(other.pages), other.count
	m.writer.Store(lastWriter.Add(1))
	other.writer.Store(lastWriter.Add(1))
}

func (m *nodes) number(id ID) uint32 {
	if id == 0 {
		return 1
	}
	return m.numbers[id]
}

// read returns an id's node, which must not be changed.
func (m *nodes) read(id ID) *node {
	number := m.number(id)
	return &m.pages[number/pageSize].nodes[number%pageSize]
}

// write returns an id's node to change, and makes one for a new id.
func (m *nodes) write(id ID) *node {
	number, writer := m.number(id), m.writer.Load()
	if number == 0 {
		number = m.count
		m.numbers[id] = number
		m.count++
		if number%pageSize == 0 {
			m.pages = append(m.pages, page{new([pageSize]node), writer})
		}
	}
	p := &m.pages[number/pageSize]
	if p.writer != writer {
		*p = page{new(*p.nodes), writer}
		for i := range p.nodes {
			n := &p.nodes[i]
			n.children, n.dependents = slices.Clone(n.children), slices.Clone(n.dependents)
		}
	}
	return &p.nodes[number%pageSize]
}
