package views

import (
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// content is the part of a pane that differs from one pane to another.
type content interface {
	// show takes a new state.
	show(state State)
	// sync starts the work that the rows and detail in view still need.
	sync(focused bool)
	// summary is the one line of a folded pane.
	summary() paint.Line
	// tabs names the detail's tabs for the row under the cursor.
	tabs() []string
	detail(tab string) *widget.Page
	offer(action keymap.Action) (Offer, bool)
	// refresh forgets what was read from outside the project.
	refresh()
}

// Pane is a list, and the detail of the row under its cursor.
type Pane struct {
	Title string
	Scope keymap.Scope
	// Focus is the action that goes to the pane.
	Focus keymap.Action

	host    Host
	content content
	list    widget.List
	search  search
	scroll  widget.Scroll
	tab     string
	// inDetail is set while the keys that move go to the detail.
	inDetail bool
	menu     menu
	// seen is the item that the detail was last made for.
	seen int
}

// Show takes a new state.
func (p *Pane) Show(state State) { p.content.show(state) }

// Sync starts the work that what is in view still needs.
func (p *Pane) Sync(focused bool) { p.content.sync(focused) }

// Refresh makes the pane read its sources and targets again.
func (p *Pane) Refresh() { p.content.refresh() }

// Summary is the pane's status in one line.
func (p *Pane) Summary() paint.Line {
	if p.host.State().Draft == nil {
		return paint.Faint.Of("…")
	}
	return p.content.summary()
}

// Len counts the list's rows.
func (p *Pane) Len() int { return p.list.Size() }

// InDetail reports whether the keys that move go to the detail.
func (p *Pane) InDetail() bool { return p.inDetail }

// Leave puts the keys back on the list.
func (p *Pane) Leave() { p.inDetail = false }

// List draws the list in a box of some size.
func (p *Pane) List(width, height int, focused bool) paint.Box {
	active := focused && !p.inDetail
	box := paint.Box{Focused: active, Rows: p.list.View(width-2, height-2, active)}
	if p.list.Len() > height-2 || p.list.Len() < p.list.Size() {
		box.Note = paint.Faint.F(" %d of %d ", p.list.Position(), p.list.Len())
	}
	box.Note = paint.Join(p.search.note(), box.Note)
	return box
}

// Detail draws the detail in a box of some size.
func (p *Pane) Detail(width, height int) paint.Box {
	page := p.page()
	rows := p.scroll.View(page, width-4, height-2)
	if p.menu.moved {
		p.menu.moved = false
		p.scroll.Reveal(page, p.menu.first, min(p.menu.first+len(p.menu.choices)+followingPieces, page.Len()-1))
		p.scroll.Reveal(page, p.menu.first+p.menu.cursor, p.menu.first+p.menu.cursor)
		rows = p.scroll.View(page, width-4, height-2)
	}
	up, down := keymap.ScrollUp, keymap.ScrollDown
	tabs, shown := p.tabs()
	return paint.Box{Title: paint.Tabs(tabs, shown), Note: p.scroll.Note(p.key(up), p.key(down)), Rows: widget.Inset(rows), Focused: p.inDetail}
}

// tabs returns the tabs there are now, and the one shown: that last chosen, or else the first.
func (p *Pane) tabs() (names []string, shown int) {
	if p.host.State().Draft == nil {
		return []string{p.Title}, 0
	}
	names = p.content.tabs()
	for i, name := range names {
		if name == p.tab {
			shown = i
		}
	}
	return names, shown
}

func (p *Pane) page() *widget.Page {
	if item := p.list.Item(); item != p.seen {
		p.seen, p.menu.cursor = item, 0
		p.scroll.To(0)
	}
	p.menu.choices = nil
	if p.host.State().Draft == nil {
		return &widget.Page{}
	}
	tabs, shown := p.tabs()
	return p.content.detail(tabs[shown])
}

func (p *Pane) showTab(name string) {
	p.tab = name
	p.scroll.To(0)
}

func (p *Pane) key(action keymap.Action) string { return p.host.Keys().Key(p.Scope, action) }

// addKeyHint adds a line that names a key and what it does.
func (p *Pane) addKeyHint(page *widget.Page, action keymap.Action, does string) {
	page.Item(paint.Join(paint.Space(2), (paint.Cyan|paint.Bold).Of(p.key(action)).Pad(3), paint.Space(1)), paint.Plain.Of(does))
}
