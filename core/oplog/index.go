package oplog

import "math/bits"

// index finds lines by opid. Every load builds one to rule out a doubled opid,
// and this flat table of positions builds several times faster than a map.
type index struct {
	lines []Line
	slots []int32 // a position plus one; zero is free
	bits  int
	// repeats are the positions whose opid an earlier line has.
	repeats []int
}

func newIndex(lines []Line) *index {
	size := bits.Len(uint(2*len(lines) + 1))
	x := &index{lines: lines, slots: make([]int32, 1<<size), bits: size}
	for at := range lines {
		if slot := x.slot(lines[at].ID); *slot == 0 {
			*slot = int32(at + 1)
		} else {
			x.repeats = append(x.repeats, at)
		}
	}
	return x
}

func (x *index) slot(id OpID) *int32 {
	for i := id.Spread(x.bits); ; i = (i + 1) & (len(x.slots) - 1) {
		if slot := &x.slots[i]; *slot == 0 || x.lines[*slot-1].ID == id {
			return slot
		}
	}
}

// find returns the first position of id, or -1.
func (x *index) find(id OpID) (int, bool) {
	at := int(*x.slot(id)) - 1
	return at, at >= 0
}
