package paint

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

type span struct {
	Text  string
	Style Style
	cells int
}

// Line is one row of styled text. No method changes it.
type Line []span

// Join puts lines end to end.
func Join(lines ...Line) Line { return slices.Concat(lines...) }

// Spaced joins those of the lines that are not empty, with a separator between them.
func Spaced(separator string, lines ...Line) Line {
	var joined Line
	for _, line := range lines {
		if len(line) > 0 && len(joined) > 0 {
			joined = append(joined, span{separator, Faint, width(separator)})
		}
		joined = append(joined, line...)
	}
	return joined
}

// Space is so many blank cells.
func Space(cells int) Line { return Plain.Repeat(" ", cells) }

// Repeat is a run of a symbol that is one cell wide.
func (s Style) Repeat(symbol string, times int) Line {
	if times <= 0 {
		return nil
	}
	return Line{{strings.Repeat(symbol, times), s, times}}
}

func (l Line) String() string {
	var out strings.Builder
	for _, span := range l {
		out.WriteString(span.Text)
	}
	return out.String()
}

// Width counts the cells that the line takes.
func (l Line) Width() (cells int) {
	for _, span := range l {
		cells += span.cells
	}
	return cells
}

func width(text string) int {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return ansi.StringWidth(text)
		}
	}
	return len(text)
}

// With adds attributes to all of the line.
func (l Line) With(attributes Style) Line {
	styled := slices.Clone(l)
	for i := range styled {
		styled[i].Style |= attributes
	}
	return styled
}

// Split cuts the line after at most so many cells, between characters.
func (l Line) Split(cells int) (head, tail Line) {
	for i, s := range l {
		if s.cells <= cells {
			cells -= s.cells
			continue
		}
		at := 0
		for at < len(s.Text) {
			size, wide := 1, 1
			if s.Text[at] >= utf8.RuneSelf || at+1 < len(s.Text) && s.Text[at+1] >= utf8.RuneSelf {
				var cluster string
				cluster, wide = ansi.FirstGraphemeCluster(s.Text[at:], ansi.GraphemeWidth)
				size = len(cluster)
			}
			if wide > cells {
				return l.cutAt(i, at)
			}
			at, cells = at+size, cells-wide
		}
	}
	return l, nil
}

// cutAt cuts before a byte of a span.
func (l Line) cutAt(i, at int) (head, tail Line) {
	s := l[i]
	cells := width(s.Text[:at])
	return append(l[:i:i], span{s.Text[:at], s.Style, cells}), append(Line{{s.Text[at:], s.Style, s.cells - cells}}, l[i+1:]...)
}

// Clip shortens the line to at most so many cells, and shows that it did.
func (l Line) Clip(cells int) Line {
	if cells <= 0 {
		return nil
	}
	if _, tail := l.Split(cells); tail == nil {
		return l
	}
	head, _ := l.Split(cells - 1)
	return Join(head, Faint.Of("…"))
}

// Pad makes the line at least so many cells wide.
func (l Line) Pad(cells int) Line { return Join(l, Space(cells-l.Width())) }

// Fit makes the line exactly so many cells wide.
func (l Line) Fit(cells int) Line { return l.Clip(cells).Pad(cells) }

// Spread puts one line at each end of so many cells. The left one is clipped if both do not fit.
func Spread(left, right Line, cells int) Line {
	right = right.Clip(cells)
	if len(right) == 0 {
		return left.Fit(cells)
	}
	room := cells - right.Width()
	return Join(left.Clip(room-1).Pad(room), right)
}

// Over returns the line with another laid on it from a cell on.
func (l Line) Over(at int, top Line) Line {
	head, _ := l.Split(at)
	end := at + top.Width()
	covered, tail := l.Split(end)
	if covered.Width() < end && tail != nil { // a wide character is half covered
		_, tail = tail.Split(2)
		tail = Join(Space(1), tail)
	}
	return Join(head.Pad(at), top, tail)
}

// Dimmed returns the line as it looks behind a dialog.
func (l Line) Dimmed() Line { return Line{{l.String(), Faint, l.Width()}} }
