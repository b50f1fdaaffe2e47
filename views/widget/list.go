package widget

import (
	"slices"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
)

// Row is one item of a list.
type Row struct {
	Text paint.Line
	// Note is shown at the right edge.
	Note paint.Line
	// Heading rows cannot be selected.
	Heading bool
}

// List is a cursor over items, which may be narrowed to some of them.
type List struct {
	size int
	row  func(item int) Row
	// shown is nil when every item is.
	shown               []int
	cursor, top, height int
}

// Set gives the list its items, all shown. The cursor keeps its place.
func (l *List) Set(size int, row func(item int) Row) {
	item := max(l.Item(), 0)
	l.size, l.row, l.shown = size, row, nil
	l.Select(item)
}

// Narrow shows only some items, given in rising order; nil shows all. The cursor stays near its item.
func (l *List) Narrow(items []int) {
	item := max(l.Item(), 0)
	l.shown = items
	l.Select(item)
}

// Size counts all the items, and Len those shown.
func (l *List) Size() int { return l.size }

// Len counts the items shown.
func (l *List) Len() int {
	if l.shown != nil {
		return len(l.shown)
	}
	return l.size
}

func (l *List) itemAt(position int) int {
	if l.shown != nil {
		return l.shown[position]
	}
	return position
}

// Item is the one under the cursor, or -1.
func (l *List) Item() int {
	if l.cursor >= l.Len() {
		return -1
	}
	return l.itemAt(l.cursor)
}

// Position counts the cursor's place among those shown, from 1.
func (l *List) Position() int { return min(l.cursor+1, l.Len()) }

// Select moves the cursor to an item, or the nearest that is shown.
func (l *List) Select(item int) {
	if l.shown != nil {
		item, _ = slices.BinarySearch(l.shown, item)
	}
	l.moveTo(item, 1)
}

// moveTo steps over headings in a direction, or back where the list ends in them.
func (l *List) moveTo(position, direction int) {
	l.cursor = max(min(position, l.Len()-1), 0)
	for _, step := range []int{direction, -direction} {
		for at := l.cursor; at >= 0 && at < l.Len(); at += step {
			if !l.row(l.itemAt(at)).Heading {
				l.cursor = at
				return
			}
		}
	}
}

// By moves the cursor so many rows down.
func (l *List) By(rows int) { l.moveTo(l.cursor+rows, max(min(rows, 1), -1)|1) }

// Do moves for an action, and reports whether it is one that moves.
func (l *List) Do(action keymap.Action) bool {
	rows, moves := stride(action, l.height)
	switch {
	case action == keymap.Top:
		l.moveTo(0, 1)
	case action == keymap.Bottom:
		l.moveTo(l.Len()-1, -1)
	case moves:
		l.By(rows)
	default:
		return false
	}
	return true
}

// Click selects a row of the window, and reports whether it was selected already.
func (l *List) Click(row int) bool {
	again := l.top+row == l.cursor
	if row >= 0 && l.top+row < l.Len() {
		l.moveTo(l.top+row, 1)
	}
	return again
}

// Visible lists the items that were last in view.
func (l *List) Visible() []int {
	var items []int
	for at := l.top; at < min(l.top+l.height, l.Len()); at++ {
		items = append(items, l.itemAt(at))
	}
	return items
}

// View returns the rows in view. An active list lights its cursor's row.
func (l *List) View(width, height int, active bool) []paint.Line {
	l.height = max(height, 0)
	margin := min(2, (l.height-1)/2)
	l.top = max(min(l.top, l.cursor-margin), l.cursor+margin-l.height+1)
	l.top = max(min(l.top, l.Len()-l.height), 0)
	if l.Len() == 0 && height > 0 {
		return []paint.Line{paint.Faint.Of(" nothing matches")}
	}
	var rows []paint.Line
	for _, item := range l.Visible() {
		row := l.row(item)
		rows = append(rows, Pointed(paint.Spread(row.Text, row.Note, width-2), item == l.Item() && !row.Heading, active))
	}
	return rows
}

// Pointed gives a row its margins, and the cursor if it is under it.
func Pointed(row paint.Line, under, active bool) paint.Line {
	switch {
	case under && active:
		return paint.Join(paint.Bold.Of(">"), row, paint.Space(1)).With(paint.Selected)
	case under:
		return paint.Join(paint.Bold.Of(">"), row.With(paint.Bold))
	}
	return paint.Join(paint.Space(1), row)
}
