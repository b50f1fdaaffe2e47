package widget

import (
	"slices"
	"strings"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/views/paint"
)

// lines edits a text of several lines and keeps every byte that is not typed over.
// The text areas of bubbles turn tabs into spaces and drop carriage returns, which would change a routine's body.
type lines struct {
	text []rune
	at   int
}

// isExact reports whether a text holds something that an input of one line would change.
func isExact(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar })
}

// start and end bound the line around a position. A line's end is before its CRLF or LF.
func (l *lines) start(at int) int {
	for at > 0 && l.text[at-1] != '\n' {
		at--
	}
	return at
}

func (l *lines) end(at int) int {
	for at < len(l.text) && l.text[at] != '\n' && !l.isCRLF(at) {
		at++
	}
	return at
}

func (l *lines) isCRLF(at int) bool {
	return at >= 0 && at+1 < len(l.text) && l.text[at] == '\r' && l.text[at+1] == '\n'
}

// left and right step over one character, of which a CRLF is one.
func (l *lines) left(at int) int {
	if l.isCRLF(at - 2) {
		return at - 2
	}
	return max(at-1, 0)
}

func (l *lines) right(at int) int {
	if l.isCRLF(at) {
		return at + 2
	}
	return min(at+1, len(l.text))
}

// move goes to the line above or below, and reports whether there is one.
func (l *lines) move(down bool) bool {
	start, end := l.start(l.at), l.end(l.at)
	if down && end == len(l.text) || !down && start == 0 {
		return false
	}
	next := l.right(end)
	if !down {
		next = l.start(l.left(start))
	}
	l.at = min(next+l.at-start, l.end(next))
	return true
}

func (l *lines) replace(from, to int, with string) bool {
	typed := []rune(with)
	l.text, l.at = slices.Replace(l.text, from, to, typed...), from+len(typed)
	return from < to || with != ""
}

// insert types a text, whose line ends become those that the text has already. A terminal pastes them as CR.
func (l *lines) insert(typed string) bool {
	newline := "\n"
	if strings.Contains(string(l.text), "\r\n") {
		newline = "\r\n"
	}
	return l.replace(l.at, l.at, strings.NewReplacer("\r\n", newline, "\r", newline, "\n", newline).Replace(typed))
}

// press applies a key, and reports whether the text changed.
func (l *lines) press(key tea.KeyMsg) bool {
	if key.Type == tea.KeySpace || key.Type == tea.KeyRunes && !key.Alt {
		return l.insert(string(key.Runes))
	}
	switch key.String() {
	case "left", "ctrl+b":
		l.at = l.left(l.at)
	case "right", "ctrl+f":
		l.at = l.right(l.at)
	case "alt+b", "ctrl+left":
		l.at = l.wordStart()
	case "alt+f", "ctrl+right":
		l.at = l.wordEnd()
	case "home", "ctrl+a":
		l.at = l.start(l.at)
	case "end", "ctrl+e":
		l.at = l.end(l.at)
	case "backspace", "ctrl+h":
		return l.replace(l.left(l.at), l.at, "")
	case "delete", "ctrl+d":
		return l.replace(l.at, l.right(l.at), "")
	case "ctrl+w", "alt+backspace":
		return l.replace(l.wordStart(), l.at, "")
	case "ctrl+u":
		return l.replace(l.start(l.at), l.at, "")
	case "ctrl+k":
		return l.replace(l.at, l.end(l.at), "")
	}
	return false
}

// wordStart and wordEnd stay within the line, so that deleting a word never joins two.
func (l *lines) wordStart() int {
	before := strings.TrimRightFunc(string(l.text[l.start(l.at):l.at]), unicode.IsSpace)
	return l.start(l.at) + len([]rune(strings.TrimRightFunc(before, isWordRune)))
}

func (l *lines) wordEnd() int {
	after := strings.TrimLeftFunc(string(l.text[l.at:l.end(l.at)]), unicode.IsSpace)
	return l.end(l.at) - len([]rune(strings.TrimLeftFunc(after, isWordRune)))
}

func isWordRune(r rune) bool { return !unicode.IsSpace(r) }

// view shows at most so many lines: those around the cursor if the text is active, and else its first that hold anything.
func (l *lines) view(width, height int, active bool) (rows []paint.Line) {
	all := strings.Split(string(l.text), "\n")
	cursor := strings.Count(string(l.text[:l.at]), "\n")
	from := max(min(cursor-height/2, len(all)-height), 0)
	if !active {
		from = max(slices.IndexFunc(all, func(line string) bool { return strings.TrimSpace(line) != "" }), 0)
	}
	for n := from; n < min(from+height, len(all)); n++ {
		line := []rune(strings.TrimSuffix(all[n], "\r"))
		if active && n == cursor {
			rows = append(rows, withCursor(line, min(l.at-l.start(l.at), len(line)), paint.Plain, width))
		} else {
			rows = append(rows, paint.Plain.Of(shown(line)).Clip(width))
		}
	}
	if len(rows) < len(all) && active {
		rows = append(rows, paint.Faint.F("line %d of %d", cursor+1, len(all)))
	} else if len(rows) < len(all) {
		last := &rows[len(rows)-1]
		*last = paint.Spread(*last, paint.Faint.F(" %d lines", len(all)), width)
	}
	return rows
}

func shown(text []rune) string { return strings.ReplaceAll(string(text), "\t", "    ") }

// withCursor shows the part of a line around the cursor.
func withCursor(line []rune, at int, style paint.Style, width int) paint.Line {
	line = append(slices.Clip(line), ' ')
	before := style.Of(shown(line[:at]))
	if excess := before.Width() - max(width-4, 0); excess > 0 {
		_, before = before.Split(excess + 1)
		before = paint.Join(paint.Faint.Of("…"), before)
	}
	return paint.Join(before, paint.Reverse.Of(shown(line[at:at+1])), style.Of(shown(line[at+1:]))).Clip(width)
}
