package views

import (
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// choice is one thing that can be decided from a detail. Without take, its note says why not.
type choice struct {
	label, note paint.Line
	take        func()
}

// followingPieces is how much of what a choice leads to is brought into view with it.
const followingPieces = 12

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
	under, widest := -1, 0
	if p.inDetail {
		under = p.menu.cursor
	}
	for _, c := range choices {
		widest = max(widest, c.label.Width())
	}
	page.Each(len(choices), func(i, width int) []paint.Line {
		label := paint.Join(paint.Space(1), choices[i].label).Pad(min(widest+1, width/2))
		rows := paint.Join(label, paint.Space(2), choices[i].note).Wrap(width-2, min(widest+3, width/2))
		for r, row := range rows {
			rows[r] = widget.Pointed(row.Pad(width-2), i == under && r == 0, true)
		}
		return rows
	})
	return under
}
