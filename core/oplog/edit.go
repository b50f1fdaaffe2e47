package oplog

import "slices"

// The edits in this file are mechanical. They take a linear log, set each Prev themselves,
// and check neither seals nor meaning.

// Append adds lines at the end. It copies the log, so add many lines in one call.
func (l *Log) Append(lines ...Line) *Log { return l.Splice(len(l.lines), len(l.lines), lines...) }

// Extended is Append for a caller that holds the log's lines and the new ones in one chain. The log keeps the slice.
func (l *Log) Extended(all []Line) *Log { return newLog(l.engine, all, l.source, true) }

// Insert puts lines before position at.
func (l *Log) Insert(at int, lines ...Line) *Log { return l.Splice(at, at, lines...) }

// Replace puts line in the place of the op at a position.
func (l *Log) Replace(at int, line Line) *Log {
	line.Number = l.lines[at].Number
	return l.Splice(at, at+1, line)
}

// Remove leaves out the op at a position.
func (l *Log) Remove(at int) *Log { return l.Splice(at, at+1) }

// Truncate keeps the first n ops.
func (l *Log) Truncate(n int) *Log { return l.Splice(n, len(l.lines)) }

// Splice puts lines in the place of positions [from, to).
func (l *Log) Splice(from, to int, lines ...Line) *Log {
	spliced := slices.Concat(l.lines[:from], lines, l.lines[to:])
	Chain(l.before(from), spliced[from:min(from+len(lines)+1, len(spliced))])
	return newLog(l.engine, spliced, l.source, true)
}

// Chain makes each line follow the one before it, and the first follow prev.
func Chain(prev OpID, lines []Line) {
	for i := range lines {
		lines[i].Prev, prev = prev, lines[i].ID
	}
}

// WithLines gives a log of exactly these lines, each with the Prev it carries, and diagnoses it afresh.
// It works on any log, and leaves conflict markers behind. The log keeps the slice.
func (l *Log) WithLines(lines []Line) *Log {
	return newLog(l.engine, lines, l.source, true).diagnosed()
}

// WithEngine changes the engine version in the header.
func (l *Log) WithEngine(engine int) *Log {
	changed := *l
	changed.engine, changed.edited, changed.markers = engine, true, nil
	return &changed
}
