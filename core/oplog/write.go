package oplog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// source is the file that a log was parsed from. It lets unchanged lines keep their bytes.
type source struct {
	file, text string
	newline    string
	engine     int
	header     string
	lines      []Line // in file order
	// spans holds each line's bytes, with the blank lines and comments above it and its line end.
	spans   []string
	trailer string
}

// find returns the position in the source of the line that was read at a line number.
func (s *source) find(number, guess int) (int, bool) {
	if guess < len(s.lines) && s.lines[guess].Number == number {
		return guess, true
	}
	return slices.BinarySearchFunc(s.lines, number, func(l Line, n int) int { return cmp.Compare(l.Number, n) })
}

// String returns the file's content.
func (l *Log) String() string {
	s := l.source
	if !l.edited {
		return s.text
	}
	size := len(s.text) + 128
	for i := range l.lines {
		if line := &l.lines[i]; line.Number == 0 {
			size += len(line.Kind) + len(line.Payload) + 2*idDigits + len("(, prev=, )\r\n")
		}
	}
	var out strings.Builder
	out.Grow(size)
	buf := l.appendHeader(nil)
	out.Write(buf)
	next := 0
	for i := range l.lines {
		line := &l.lines[i]
		if at, ok := s.find(line.Number, next); ok {
			next = at + 1
			if s.lines[at] == *line {
				out.WriteString(s.spans[at])
				if !strings.HasSuffix(s.spans[at], "\n") {
					out.WriteString(s.newline)
				}
				continue
			}
			out.WriteString(remarksAbove(s.spans[at]))
		}
		buf = append(line.appendTo(buf[:0]), s.newline...)
		out.Write(buf)
	}
	out.WriteString(s.trailer)
	return out.String()
}

func (l *Log) appendHeader(buf []byte) []byte {
	s := l.source
	if s.header != "" && s.engine == l.engine {
		return s.ended(append(buf, s.header...))
	}
	for i, value := range [...]int{formatVersion, modelVersion, l.engine} {
		buf = fmt.Appendf(buf, "# %s: %d%s", headerKeys[i], value, s.newline)
	}
	return buf
}

// ended adds a line end to a file's last line if it has none.
func (s *source) ended(buf []byte) []byte {
	if buf[len(buf)-1] == '\n' {
		return buf
	}
	return append(buf, s.newline...)
}

func remarksAbove(span string) string {
	return span[:strings.LastIndexByte(span[:len(span)-1], '\n')+1]
}
