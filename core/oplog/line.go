// Package oplog is the oplog file: its lines, chain, forks and seals. It does not know what an op means.
package oplog

import "example.com/retrofit/core/base/hexid"

const idDigits = 12

type opLayer struct{}

// OpID names one act. Zero is the predecessor of a log's first op.
type OpID = hexid.ID[opLayer]

// NewOpID mints an opid.
func NewOpID() OpID { return hexid.Draw[opLayer]() }

// ParseOpID reads an opid written in full.
func ParseOpID(text string) (OpID, bool) { return hexid.Parse[opLayer](text) }

// Line is one op as the file holds it.
type Line struct {
	Kind     string
	ID, Prev OpID
	// Payload is the text of the slots after prev, such as `in=a9c670f51071, name="people"`.
	Payload string
	// Number is the line's place in its file, or 0 before it is written.
	Number int
}

func (l Line) String() string { return string(l.appendTo(make([]byte, 0, 64+len(l.Payload)))) }

func (l Line) appendTo(buf []byte) []byte {
	buf = l.ID.Append(append(append(buf, l.Kind...), '('))
	buf = l.Prev.Append(append(buf, ", prev="...))
	if l.Payload != "" {
		buf = append(append(buf, ", "...), l.Payload...)
	}
	return append(buf, ')')
}
