// Package widget holds the parts that panes and dialogs are made of. Each renders only the rows that are seen.
package widget

import (
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/views/paint"
)

// Page is a document that is laid out piece by piece, as pieces come into view.
type Page struct {
	parts []part
	size  int
	// Copy gives the page's text for the clipboard, where that is not simply what it shows.
	Copy func() string
}

// part is a run of pieces from the piece first on.
type part struct {
	first int
	rows  func(i, width int) []paint.Line
}

// Len counts the pieces.
func (p *Page) Len() int { return p.size }

// Each adds n pieces that are made only when they are seen.
func (p *Page) Each(n int, rows func(i, width int) []paint.Line) {
	if n > 0 {
		p.parts, p.size = append(p.parts, part{p.size, rows}), p.size+n
	}
}

// EachPage is Each for pieces that are pages themselves.
func (p *Page) EachPage(n int, fill func(i int, piece *Page)) {
	p.Each(n, func(i, width int) []paint.Line {
		var piece Page
		fill(i, &piece)
		return piece.Rows(width)
	})
}

func (p *Page) piece(i, width int) []paint.Line {
	at, found := slices.BinarySearchFunc(p.parts, i, func(part part, i int) int { return part.first - i })
	if !found {
		at--
	}
	return p.parts[at].rows(i-p.parts[at].first, width)
}

// Rows lays out the whole page.
func (p *Page) Rows(width int) []paint.Line {
	var rows []paint.Line
	for i := range p.size {
		rows = append(rows, p.piece(i, width)...)
	}
	return rows
}

// Text is the page for the clipboard.
func (p *Page) Text() string {
	if p.Copy != nil {
		return p.Copy()
	}
	var out strings.Builder
	for _, row := range p.Rows(120) {
		out.WriteString(strings.TrimRight(row.String(), " ") + "\n")
	}
	return out.String()
}

// Add adds a paragraph made of some parts, which wraps at its own indent.
func (p *Page) Add(parts ...paint.Line) {
	line := paint.Join(parts...)
	p.Each(1, func(_, width int) []paint.Line { return line.Wrap(width, line.Indent()) })
}

// Item adds a paragraph that hangs from a label.
func (p *Page) Item(label paint.Line, parts ...paint.Line) {
	p.Each(1, func(_, width int) []paint.Line {
		return paint.Join(label, paint.Join(parts...)).Wrap(width, label.Width())
	})
}

// Gap adds an empty row, except at the top.
func (p *Page) Gap() {
	if p.size > 0 {
		p.Add()
	}
}

// Heading starts a section.
func (p *Page) Heading(title string) {
	p.Gap()
	p.Add((paint.Cyan | paint.Bold).Of(title))
}

// Code adds lines whose wrapped rows are indented further.
func (p *Page) Code(lines []paint.Line) {
	p.Each(len(lines), func(i, width int) []paint.Line { return lines[i].Wrap(width, lines[i].Indent()+4) })
}

// Clipped adds lines that are cut short rather than wrapped.
func (p *Page) Clipped(lines []paint.Line) {
	p.Each(len(lines), func(i, width int) []paint.Line { return []paint.Line{lines[i].Clip(width)} })
}

// SQL adds a highlighted script. A long one is highlighted a few statements at a time.
func (p *Page) SQL(script string) {
	const pieceSize = 4096
	for script != "" {
		piece := script
		if len(script) > pieceSize {
			if end := strings.Index(script[pieceSize:], ";\n"); end >= 0 {
				piece = script[:pieceSize+end+2]
			}
		}
		script = script[len(piece):]
		lines := sync.OnceValue(func() []paint.Line { return paint.SQL(piece) })
		p.Each(strings.Count(strings.TrimRight(piece, "\r\n"), "\n")+1, func(i, width int) []paint.Line {
			return lines()[i].Wrap(width, lines()[i].Indent()+4)
		})
	}
}

// Beside adds two pages side by side, or one under the other where a column would have fewer cells than least.
func (p *Page) Beside(left, right *Page, least int) {
	p.Each(1, func(_, width int) []paint.Line {
		half := (width - 3) / 2
		if half < least {
			return slices.Concat(left.Rows(width), []paint.Line{nil}, right.Rows(width))
		}
		return paint.Beside(left.Rows(half), right.Rows(width-3-half), half, width)
	})
}

// Append adds another page's pieces.
func (p *Page) Append(other *Page) { p.Each(other.size, other.piece) }
