package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views"
)

const (
	// holdAtMost is how long a job may make keys wait for what it changes.
	holdAtMost = 200 * time.Millisecond
	// burst is a gap between two keys too short for the second to be an answer to the screen.
	burst = 10 * time.Millisecond
)

// looks are the actions that change nothing, in addition to those that focus a pane.
var looks = []keymap.Action{
	keymap.Down, keymap.Up, keymap.PageDown, keymap.PageUp, keymap.Top, keymap.Bottom, keymap.ScrollDown, keymap.ScrollUp,
	keymap.NextTab, keymap.PreviousTab, keymap.Zoom, keymap.Help, keymap.Cancel, keymap.NextPane, keymap.PreviousPane,
}

// waits reports whether a key must wait for a job that changes what it means. Typing and leaving a dialog mean the same whatever the
// result. A key that changes nothing applies to the screen as it is, unless it was typed ahead.
func (a *app) waits(key tea.KeyMsg) bool {
	scope := a.scope()
	action, bound := a.action(key)
	typing := scope == keymap.Input && !key.Alt && (!bound || len(key.Runes) > 1 || action == keymap.Back)
	looking := a.dialog() == nil && !a.typedAhead && (slices.Contains(looks, action) || a.paneOf(action) >= 0)
	return slices.ContainsFunc(a.jobs, func(j *job) bool {
		switch j.Holds {
		case views.EveryKey:
			return true
		case keymap.Global:
			return !looking
		}
		return j.Holds == scope && !typing && !looking
	})
}

// takeKeys presses the keys that no longer have to wait, in order.
func (a *app) takeKeys() {
	for len(a.held) > 0 && !a.waits(a.held[0]) {
		key := a.held[0]
		a.held = a.held[1:]
		if a.press(key) && len(a.held) > 0 {
			a.frame() // the next key acts on what this one would have shown
		}
		a.lastKey, a.typedAhead = time.Now(), len(a.held) > 0
	}
}
