package oplog

import "slices"

// Holds reports whether a position is in the block.
func (b Block) Holds(at int) bool { return b.From <= at && at < b.To }

// Span is all of the fork's blocks as one.
func (f Fork) Span() Block { return Block{f.Blocks[0].From, f.Blocks[len(f.Blocks)-1].To} }

// Reach returns the position after the last line that follows from the one at a position.
func (l *Log) Reach(at int) int {
	end := len(l.lines)
	for _, fork := range l.chainErrors.forks {
		for _, block := range fork.Blocks {
			if block.Holds(at) {
				end = block.To
			}
		}
	}
	return end
}

// Ancestors returns the chain that leads to the line at a position, without that line or the blocks beside it.
// The caller may append to it.
func (l *Log) Ancestors(at int) []Line {
	var chain []Line
	from := 0
	for _, fork := range l.chainErrors.forks {
		if own := slices.IndexFunc(fork.Blocks, func(b Block) bool { return b.Holds(at) }); own > 0 {
			chain, from = append(chain, l.lines[from:fork.Blocks[0].From]...), fork.Blocks[own].From
		}
	}
	if from == 0 {
		return l.lines[:at:at]
	}
	return append(chain, l.lines[from:at]...)
}

// Without leaves ops out of a log that need not be linear. What followed each then follows its predecessor.
func (l *Log) Without(ids map[OpID]bool) *Log {
	kept := make([]Line, 0, len(l.lines))
	for _, line := range l.lines {
		if !ids[line.ID] {
			line.Prev = l.Surviving(line.Prev, ids)
			kept = append(kept, line)
		}
	}
	return l.WithLines(kept)
}

// Surviving returns the nearest op at or before id in its chain that is not among those removed, or zero.
func (l *Log) Surviving(id OpID, removed map[OpID]bool) OpID {
	// The bound is for a log whose prev slots loop.
	for range len(removed) {
		if !removed[id] {
			break
		}
		at, _ := l.Index(id)
		id = l.lines[at].Prev
	}
	return id
}
