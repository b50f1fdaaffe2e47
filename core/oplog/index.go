package oplog

// index finds lines by opid. Every load builds one, to rule out a duplicate opid.
type index struct {
	lines []Line
	// numbers are positions plus one.
	numbers map[OpID]int
	// repeats are the positions whose opid an earlier line has.
	repeats []int
}

func newIndex(lines []Line) *index {
	x := &index{lines: lines, numbers: make(map[OpID]int, len(lines))}
	for at := range lines {
		if id := lines[at].ID; x.numbers[id] == 0 {
			x.numbers[id] = at + 1
		} else {
			x.repeats = append(x.repeats, at)
		}
	}
	return x
}

// find returns the first position of id, or -1.
func (x *index) find(id OpID) (int, bool) {
	at := x.numbers[id] - 1
	return at, at >= 0
}
