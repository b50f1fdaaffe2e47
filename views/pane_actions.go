package views

import (
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
)

// Offer says what an action would do in the pane, if the pane knows it at all.
func (p *Pane) Offer(action keymap.Action) (Offer, bool) {
	if p.host.State().Draft == nil {
		return Offer{Why: "the project has not been read yet"}, true
	}
	if offer, known := p.content.offer(action); known {
		return offer, true
	}
	switch action {
	case keymap.Down, keymap.Up, keymap.PageDown, keymap.PageUp, keymap.Top, keymap.Bottom:
		return Offer{Run: func() { p.move(action) }}, true
	case keymap.ScrollDown:
		return Offer{Run: func() { p.scroll.By(scrollRows) }}, true
	case keymap.ScrollUp:
		return Offer{Run: func() { p.scroll.By(-scrollRows) }}, true
	case keymap.NextTab:
		return Offer{Run: func() { p.turn(1) }}, true
	case keymap.PreviousTab:
		return Offer{Run: func() { p.turn(-1) }}, true
	case keymap.Enter:
		return Offer{Run: p.enter}, true
	case keymap.Right:
		return Offer{Run: p.goIn}, true
	case keymap.Left:
		return Offer{Run: p.Leave}, true
	case keymap.Search:
		return Offer{Run: p.startSearch}.Unless(p.list.Size() == 0, "the list is empty"), true
	case keymap.Copy:
		return Offer{Run: func() { p.host.Copy(p.page().Text()) }}, true
	}
	return Offer{}, false
}

const scrollRows = 5

// Back leaves the detail or the search, and reports whether there was one to leave.
func (p *Pane) Back() bool {
	switch {
	case p.inDetail:
		p.inDetail = false
	case p.search.query != "":
		p.searchFor("")
	case p.search.within != nil:
		p.narrow("", nil)
	default:
		return false
	}
	return true
}

// Hints are the footer's entries for moving about, which come before those of the pane's own actions.
func (p *Pane) Hints() []Hint {
	p.page()
	switch {
	case p.inDetail && len(p.menu.choices) > 0:
		return []Hint{{keymap.Enter, "take this choice"}, {keymap.Back, "back"}}
	case p.inDetail:
		return []Hint{{keymap.Back, "back"}}
	case len(p.menu.choices) > 0:
		return []Hint{{keymap.Enter, "choose"}}
	case p.search.query != "" || p.search.within != nil:
		return []Hint{{keymap.Back, "all rows"}}
	}
	return nil
}

func (p *Pane) move(action keymap.Action) {
	page := p.page()
	switch {
	case !p.inDetail:
		p.list.Do(action)
	case len(p.menu.choices) > 0 && (action == keymap.Down || action == keymap.Up):
		p.menu.move(action)
	default:
		p.scroll.Do(action, page)
	}
}

func (p *Pane) turn(by int) {
	tabs, shown := p.tabs()
	p.showTab(tabs[(shown+by+len(tabs))%len(tabs)])
}

func (p *Pane) goIn() {
	p.page()
	p.inDetail, p.menu.moved = true, len(p.menu.choices) > 0
}

func (p *Pane) enter() {
	p.page()
	if !p.inDetail || len(p.menu.choices) == 0 {
		p.goIn()
		return
	}
	p.menu.choices[p.menu.cursor].take()
}

// ClickList selects a row of the list's box.
func (p *Pane) ClickList(row int) {
	p.inDetail = false
	p.list.Click(row - 1)
}

// ClickDetail picks a tab or a choice. A choice that is picked already is taken.
func (p *Pane) ClickDetail(cell, row int) {
	p.page()
	tabs, _ := p.tabs()
	if row == 0 {
		if at, ok := paint.TabAt(tabs, cell-2); ok {
			p.showTab(tabs[at])
		}
		return
	}
	at := p.scroll.PieceAt(row-1) - p.menu.first
	switch {
	case at < 0 || at >= len(p.menu.choices):
		p.inDetail = true
	case p.inDetail && at == p.menu.cursor:
		p.enter()
	default:
		p.inDetail, p.menu.cursor = true, at
	}
}

// Wheel moves the list, or the detail, so many rows down.
func (p *Pane) Wheel(rows int, detail bool) {
	if detail {
		p.scroll.By(rows)
	} else {
		p.list.By(rows)
	}
}
