package views

import (
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// choice is one thing that can be decided from a detail.
type choice struct {
	label, note paint.Line
	take        func()
}

// followingPieces is how much of what a choice leads to is brought into view with it.
const followingPieces = 5

// menu is the choices of the detail in view.
type menu struct {
	choices []choice
	// first is the piece of the page that shows the first choice.
	first, cursor int
	moved         bool
}

func (m *menu) move(action keymap.Action) {
	by := 1
	if action == keymap.Up {
		by = len(m.choices) - 1
	}
	m.cursor, m.moved = (m.cursor+by)%len(m.choices), true
}

// choose adds choices to a detail, and returns the one under the cursor: -1 until the user goes in.
func (p *Pane) choose(page *widget.Page, choices []choice) int {
	if len(choices) == 0 {
		return -1
	}
	p.menu.choices, p.menu.first, p.menu.cursor = choices, page.Len(), min(p.menu.cursor, len(choices)-1)
	under, widest, longest := -1, 0, 0
	if p.inDetail {
		under = p.menu.cursor
	}
	for _, c := range choices {
		widest, longest = max(widest, c.label.Width()), max(longest, c.note.Width())
	}
	page.Each(len(choices), func(i, width int) []paint.Line {
		width -= 2
		label := paint.Join(paint.Space(1), choices[i].label)
		row := paint.Join(label.Pad(widest+3), choices[i].note)
		var rows []paint.Line
		switch {
		case widest < width/3 || widest+3+longest <= width:
			rows = row.Wrap(width, widest+3)
		default: // there is no room beside the labels
			rows = append(label.Wrap(width, 1), paint.Join(paint.Space(3), choices[i].note).Wrap(width, 3)...)
		}
		for r, row := range rows {
			rows[r] = widget.Pointed(row.Pad(width), i == under && r == 0, true)
			if i == under && r > 0 {
				rows[r] = rows[r].Pad(width + 2).With(paint.Selected)
			}
		}
		return rows
	})
	return under
}
