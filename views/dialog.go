package views

import (
	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// Dialog is drawn over the panes and takes all keys until it closes itself.
type Dialog interface {
	Scope() keymap.Scope
	Do(keymap.Action)
	// Type takes a key that is no action's.
	Type(tea.KeyMsg)
	// Draw returns rows of one width, within a size.
	Draw(width, height int) []paint.Line
	Hints() []Hint
}

// Notice is a dialog that takes no typing: a question, a refusal, a review or work in progress.
type Notice struct {
	host   Host
	title  string
	tabs   []string
	pages  []*widget.Page
	tab    int
	scroll widget.Scroll
	// wide notices take all the room there is.
	wide bool
	// yes, if set, is what the Confirm action does, and yesLabel its name.
	yes      func()
	yesLabel string
	// cancel, if set, is what Back does in place of closing.
	cancel func()
}

// Tell opens a notice that asks nothing.
func Tell(host Host, title string, page *widget.Page) *Notice {
	s := &Notice{host: host, title: title, pages: []*widget.Page{page}}
	host.Open(s)
	return s
}

// Ask opens a notice that runs an action when the user confirms. Enter does not confirm.
func Ask(host Host, title string, page *widget.Page, yesLabel string, yes func()) *Notice {
	s := Tell(host, title, page)
	s.yes, s.yesLabel = yes, yesLabel
	return s
}

// Scope implements Dialog.
func (*Notice) Scope() keymap.Scope { return keymap.Dialog }

// Type implements Dialog.
func (*Notice) Type(tea.KeyMsg) {}

// Hints implements Dialog.
func (s *Notice) Hints() []Hint {
	hints := []Hint{{keymap.Back, "close"}}
	if s.cancel != nil {
		hints = []Hint{{keymap.Back, "cancel"}}
	} else if s.yes != nil {
		hints = []Hint{{keymap.Confirm, s.yesLabel}, {keymap.Back, "not now"}}
	}
	if len(s.pages) > 1 {
		hints = append(hints, Hint{keymap.NextTab, s.tabs[(s.tab+1)%len(s.tabs)]})
	}
	return append(hints, Hint{keymap.Copy, "copy"})
}

// Do implements Dialog.
func (s *Notice) Do(action keymap.Action) {
	switch {
	case s.scroll.Do(action, s.pages[s.tab]):
	case action == keymap.NextTab:
		s.turn(1)
	case action == keymap.PreviousTab:
		s.turn(len(s.pages) - 1)
	case action == keymap.Copy:
		s.host.Copy(s.pages[s.tab].Text())
	case action == keymap.Confirm && s.yes != nil:
		s.host.Close(s)
		s.yes()
	case action == keymap.Enter && s.yes != nil:
		s.host.Say(paint.Yellow.F("Press %s to %s.", s.host.Keys().Key(keymap.Dialog, keymap.Confirm), s.yesLabel))
	case action == keymap.Back && s.cancel != nil:
		s.cancel()
	case action != keymap.Confirm && s.cancel == nil:
		s.host.Close(s)
	}
}

func (s *Notice) turn(by int) {
	s.tab = (s.tab + by) % len(s.pages)
	s.scroll.To(0)
}

// Draw implements Dialog.
func (s *Notice) Draw(width, height int) []paint.Line {
	if !s.wide {
		width = min(width, 76)
	}
	rows := s.scroll.View(s.pages[s.tab], width-4, height-2)
	if len(s.pages) == 1 {
		height = len(rows) + 2
	}
	keys := s.host.Keys()
	box := paint.Box{
		Title: paint.Join(dialogTitle(s.title), paint.Tabs(s.tabs, s.tab)), Rows: widget.Inset(rows), Focused: true,
		Note: paint.Join(s.scroll.Note(keys.Key(keymap.Dialog, keymap.Up), keys.Key(keymap.Dialog, keymap.Down))),
	}
	if s.yes != nil {
		box.Note = paint.Join(box.Note, paint.Space(1), Footer(keys, keymap.Dialog, s.Hints()[:2]), paint.Space(1))
	}
	return box.Draw(width, height)
}

func dialogTitle(title string) paint.Line { return (paint.Green | paint.Bold).F(" %s ", title) }

// Footer formats hints with their keys. A hint whose action has no key is left out.
func Footer(keys keymap.Map, scope keymap.Scope, hints []Hint) paint.Line {
	var entries []paint.Line
	for _, hint := range hints {
		if key := keys.Key(scope, hint.Action); key != "" {
			entries = append(entries, paint.Join((paint.Cyan|paint.Bold).Of(key), paint.Plain.Of(" "+hint.Label)))
		}
	}
	return paint.Spaced("  ", entries...)
}
