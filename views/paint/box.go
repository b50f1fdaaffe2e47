package paint

import "github.com/charmbracelet/lipgloss"

// Box is a border around rows, with a title in its top edge and a note in its bottom one.
type Box struct {
	Title, Note Line
	Rows        []Line
	// Focused boxes differ in shape as well as in colour.
	Focused bool
}

// Draw returns exactly height rows of exactly width cells.
func (b Box) Draw(width, height int) []Line {
	border, style := lipgloss.RoundedBorder(), Faint
	if b.Focused {
		border, style = lipgloss.DoubleBorder(), Green
	}
	inner := width - 2
	title, note := b.Title.Clip(inner-1), b.Note.Clip(inner-1)
	rows, side := make([]Line, height), style.Of(border.Left)
	for i := range rows {
		var row Line
		switch {
		case i == 0:
			row = Join(style.Of(border.TopLeft+border.Top), title, style.Repeat(border.Top, inner-1-title.Width()), style.Of(border.TopRight))
		case i == height-1:
			row = Join(style.Of(border.BottomLeft), style.Repeat(border.Bottom, inner-1-note.Width()), note, style.Of(border.Bottom+border.BottomRight))
		default:
			if i <= len(b.Rows) {
				row = b.Rows[i-1]
			}
			row = Join(side, row.Fit(inner), side)
		}
		rows[i] = row
	}
	return rows
}

// Beside sets two columns of rows side by side in so many cells, the left one so wide.
func Beside(left, right []Line, leftWidth, cells int) []Line {
	rows := make([]Line, max(len(left), len(right)))
	for i := range rows {
		rows[i] = Join(rowAt(left, i).Fit(leftWidth), Faint.Of(" │ "), rowAt(right, i).Clip(cells-leftWidth-3))
	}
	return rows
}

func rowAt(rows []Line, i int) Line {
	if i < len(rows) {
		return rows[i]
	}
	return nil
}

// Tabs names a box's tabs, with the one shown in brackets so that it needs no colour.
func Tabs(names []string, shown int) Line {
	var tabs []Line
	for i, name := range names {
		if i == shown {
			tabs = append(tabs, (Green | Bold).Of("["+name+"]"))
		} else {
			tabs = append(tabs, Plain.Of(" "+name+" "))
		}
	}
	return Spaced("│", tabs...)
}

// TabAt returns the tab that Tabs puts at a cell.
func TabAt(names []string, cell int) (int, bool) {
	for i, name := range names {
		cell -= width(name) + 3
		if cell < 0 {
			return i, true
		}
	}
	return 0, false
}
