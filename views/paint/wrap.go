package paint

import (
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
)

// Wrap breaks the line into rows of at most so many cells, at spaces where it can. Rows after the first are indented by hang.
func (l Line) Wrap(cells, hang int) []Line {
	cells = max(cells, 4)
	hang = min(hang, cells/2)
	var rows []Line
	for indent := 0; ; indent = hang {
		head, tail := l.Split(cells - indent)
		if tail == nil || head.Width() == 0 {
			return append(rows, Join(Space(indent), l))
		}
		if !strings.HasPrefix(tail[0].Text, " ") {
			head, tail = l.cutAtSpace(head, tail)
		}
		rows, l = append(rows, Join(Space(indent), head)), tail.trimmed()
		if len(l) == 0 {
			return rows
		}
	}
}

// cutAtSpace moves a cut back to the last space before it, unless that leaves the row half empty.
func (l Line) cutAtSpace(head, tail Line) (Line, Line) {
	for i := len(head) - 1; i >= 0; i-- {
		if at := strings.LastIndexByte(head[i].Text, ' '); at >= 0 {
			if shorter, rest := l.cutAt(i, at); 2*shorter.Width() >= head.Width() {
				return shorter, rest
			}
			break
		}
	}
	return head, tail
}

func (l Line) trimmed() Line {
	for i, s := range l {
		if text := strings.TrimLeft(s.Text, " "); text != "" {
			_, tail := l.cutAt(i, len(s.Text)-len(text))
			return tail
		}
	}
	return nil
}

// Indent counts the spaces that the line starts with.
func (l Line) Indent() int {
	text := l.String()
	return len(text) - len(strings.TrimLeft(text, " "))
}

var whitespace = strings.NewReplacer("\r\n", "\n", "\t", "    ")

// Lines styles a text of several lines.
func (s Style) Lines(text string) []Line {
	var lines []Line
	for line := range strings.SplitSeq(whitespace.Replace(text), "\n") {
		lines = append(lines, s.Of(line))
	}
	return lines
}

var sqlStyles = map[syntax.Style]Style{
	syntax.KeywordStyle: Magenta, syntax.StringStyle: Green, syntax.NumberStyle: Cyan, syntax.CommentStyle: Faint,
}

// SQL highlights a script.
func SQL(script string) []Line {
	script = whitespace.Replace(strings.TrimRight(script, "\r\n"))
	lines := []Line{nil}
	add := func(style Style, text string) {
		for more := true; more; {
			var part string
			part, text, more = strings.Cut(text, "\n")
			lines[len(lines)-1] = append(lines[len(lines)-1], style.Of(part)...)
			if more {
				lines = append(lines, nil)
			}
		}
	}
	done := 0
	for token := range syntax.Scan(script) {
		if style := sqlStyles[token.Style()]; style != Plain {
			add(Plain, script[done:token.At])
			add(style, token.Text)
			done = token.End()
		}
	}
	add(Plain, script[done:])
	return lines
}
