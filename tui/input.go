package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views"
)

const wheelRows = 3

func (a *app) scope() keymap.Scope {
	if dialog := a.dialog(); dialog != nil {
		return dialog.Scope()
	}
	return a.pane().Scope
}

func (a *app) action(key tea.KeyMsg) (keymap.Action, bool) {
	name := key.String()
	if key.Type == tea.KeySpace {
		name = "space"
	}
	return a.keys.Action(a.scope(), name)
}

// press handles a key, and reports whether it was a single one.
func (a *app) press(key tea.KeyMsg) bool {
	action, bound := a.action(key)
	typing := a.scope() == keymap.Input
	switch {
	case key.Paste && !typing: // pasted text is never a run of commands
		return false
	case key.Alt && !bound && (!typing || key.Type != tea.KeyRunes && key.Type != tea.KeyBackspace):
		// Esc and the key after it, read together.
		a.held = slices.Insert(a.held, 0, tea.KeyMsg{Type: tea.KeyEsc}, tea.KeyMsg{Type: key.Type, Runes: key.Runes})
		return false
	case len(key.Runes) > 1 && !typing:
		// Keys that were read together.
		a.held = slices.Insert(a.held, 0, tea.KeyMsg{Type: tea.KeyRunes, Runes: key.Runes[:1]}, tea.KeyMsg{Type: tea.KeyRunes, Runes: key.Runes[1:]})
		return false
	}
	command := a.shownCommand
	a.Say(nil)
	a.steered = true
	// Typed letters may spell a key's name.
	bound = bound && len(key.Runes) <= 1
	switch dialog := a.dialog(); {
	case command != "" && bound && action == keymap.Copy:
		a.Copy(command)
	case dialog != nil && !bound:
		dialog.Type(key)
	case dialog != nil && action != keymap.Suspend:
		dialog.Do(action)
	case bound:
		a.offer(a.focus, action).Take(a)
	}
	return true
}

func (a *app) point(mouse tea.MouseMsg) {
	rows := map[tea.MouseButton]int{tea.MouseButtonWheelDown: 1, tea.MouseButtonWheelUp: -1}[mouse.Button]
	if mouse.Action != tea.MouseActionPress || rows == 0 && mouse.Button != tea.MouseButtonLeft {
		return
	}
	a.Say(nil)
	a.steered = true
	if dialog := a.dialog(); dialog != nil {
		picker, picks := dialog.(*views.Picker)
		switch {
		case rows > 0:
			dialog.Do(keymap.Down)
		case rows < 0:
			dialog.Do(keymap.Up)
		case picks && a.dialogAt.holds(mouse.X, mouse.Y):
			picker.Click(mouse.Y - a.dialogAt.y)
		}
		return
	}
	if at := a.layout.detail; at.holds(mouse.X, mouse.Y) {
		if rows != 0 {
			a.pane().Wheel(rows*wheelRows, true)
		} else {
			a.pane().ClickDetail(mouse.X-at.x, mouse.Y-at.y)
		}
	}
	for i, at := range a.layout.panes {
		switch {
		case !at.holds(mouse.X, mouse.Y):
		case rows != 0 && at.h > 3:
			a.panes[i].Wheel(rows, false)
		case rows == 0:
			a.focusOn(i)
			if at.h > 3 {
				a.pane().ClickList(mouse.Y - at.y)
			}
		}
	}
}
