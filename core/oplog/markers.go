package oplog

import "strings"

// Markers is one conflict that git left in the file. The log holds both sides' ops, as a union merge would.
type Markers struct {
	// Number is the line of the first marker.
	Number int
	Sides  [2]Side
}

// Side is one branch's part of a conflict.
type Side struct {
	// Label is the text after the marker, often a branch's name.
	Label string
	Lines []Line
}

// markerReader follows the sections of git's conflicts, in the merge and diff3 styles.
type markerReader struct {
	found []Markers
	// open is the character of the marker that began the current section, or zero outside a conflict.
	open byte
}

// skips reports whether a line is a marker, or part of the common ancestor that diff3 shows.
func (m *markerReader) skips(content string, number int) bool {
	const width = 7
	if len(content) < width || content[0] != content[1] || !strings.Contains("<|=>", content[:1]) ||
		strings.Count(content[:width], content[:1]) < width {
		return m.open == '|'
	}
	if m.open == 0 {
		m.found = append(m.found, Markers{Number: number})
	}
	sides, label := &m.found[len(m.found)-1].Sides, trim(strings.TrimLeft(content, content[:1]))
	m.open = content[0]
	switch m.open {
	case '<':
		sides[0].Label = label
	case '>':
		sides[1].Label, m.open = label, 0
	}
	return true
}

func (m *markerReader) saw(line Line) {
	if m.open == 0 {
		return
	}
	side := &m.found[len(m.found)-1].Sides[0]
	if m.open == '=' {
		side = &m.found[len(m.found)-1].Sides[1]
	}
	side.Lines = append(side.Lines, line)
}
