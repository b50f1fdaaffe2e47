package hexid

import (
	"math/bits"
	"slices"
)

// Map is a map from ids that only grows, in which zero is no key. It is a flat table that needs no
// hash function, which makes it several times faster than Go's where every element or op has an entry.
// The zero Map is empty.
type Map[Key ~uint64, Value any] struct {
	slots []slot[Key, Value]
	count int
}

type slot[Key, Value any] struct {
	key   Key
	value Value
}

// NewMap returns a Map with room for so many entries.
func NewMap[Key ~uint64, Value any](room int) Map[Key, Value] {
	return Map[Key, Value]{slots: make([]slot[Key, Value], 1<<bits.Len(uint(room+room/2+8)))}
}

// Clone returns a Map that can change independently.
func (m *Map[Key, Value]) Clone() Map[Key, Value] {
	return Map[Key, Value]{slices.Clone(m.slots), m.count}
}

// Get returns a key's value, or the zero value.
func (m *Map[Key, Value]) Get(key Key) (value Value) {
	if len(m.slots) == 0 {
		return value
	}
	return m.find(key).value
}

// Set gives a key a value.
func (m *Map[Key, Value]) Set(key Key, value Value) {
	if m.count >= len(m.slots)/4*3 {
		grown := NewMap[Key, Value](m.count)
		for _, s := range m.slots {
			if s.key != 0 {
				*grown.find(s.key) = s
			}
		}
		m.slots = grown.slots
	}
	if s := m.find(key); s.key != 0 {
		s.value = value
	} else if key != 0 {
		*s = slot[Key, Value]{key, value}
		m.count++
	}
}

// find returns a key's slot, or the free one that it would take.
func (m *Map[Key, Value]) find(key Key) *slot[Key, Value] {
	const goldenRatio = 0x9e3779b97f4a7c15 // spreads ids that were typed by hand and count up
	mask := uint64(len(m.slots) - 1)
	for i := uint64(key) * goldenRatio >> bits.LeadingZeros64(mask); ; i++ {
		if s := &m.slots[i&mask]; s.key == key || s.key == 0 {
			return s
		}
	}
}
