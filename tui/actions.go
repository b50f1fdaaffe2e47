package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views"
)

// offer says what an action would do with a pane in focus.
func (a *app) offer(pane int, action keymap.Action) views.Offer {
	always := func(run func()) views.Offer { return views.Offer{Run: run} }
	if to := a.paneOf(action); to >= 0 {
		return always(func() { a.focusOn(to) })
	}
	switch action {
	case keymap.NextPane:
		return always(func() { a.focusOn(a.focus + 1) })
	case keymap.PreviousPane:
		return always(func() { a.focusOn(a.focus - 1) })
	case keymap.Zoom:
		return always(func() { a.zoom = (a.zoom + 1) % (showList + 1) })
	case keymap.Back:
		return always(func() {
			if !a.pane().Back() {
				a.zoom = showBoth
			}
		})
	case keymap.Help:
		return always(func() { views.Commands(a, "Keys", a.listCommands(false)) })
	case keymap.Palette:
		return always(func() {
			views.Commands(a, "Commands", append(a.listCommands(true), views.OperatorCommands(a.panes[0])...))
		})
	case keymap.Suspend:
		return always(func() { a.commands = append(a.commands, tea.Suspend) })
	case keymap.Quit:
		return always(a.quit)
	case keymap.Refresh:
		return always(a.refresh)
	case keymap.Cancel:
		return always(a.cancelLabelled).Unless(a.working() == "", "no work is in progress")
	}
	if a.State().Draft != nil {
		if offer, known := a.draftOffer(action); known {
			return offer
		}
	}
	offer, known := a.panes[pane].Offer(action)
	return offer.Unless(!known, "this pane has no such action")
}

// listCommands lists the focused pane's actions, the global ones, and then those of the other panes.
func (a *app) listCommands(palette bool) []views.Command {
	var commands []views.Command
	add := func(pane int, b keymap.Binding) {
		offer, where := a.offer(pane, b.Action), ""
		run := offer.Run
		if b.Scope != keymap.Global {
			where = a.panes[pane].Title
			offer.Run = func() {
				a.focusOn(pane)
				run()
			}
		}
		if !palette || offer.Why == "" && !views.Moves(b.Action) {
			commands = append(commands, views.Command{Keys: b.Keys, Where: where, Help: b.Help, Name: b.Name(), Offer: offer})
		}
	}
	for _, b := range a.keys.In(a.pane().Scope) {
		add(a.focus, b)
	}
	for i, pane := range a.panes {
		for _, b := range a.keys {
			if b.Scope == pane.Scope && i != a.focus {
				add(i, b)
			}
		}
	}
	return commands
}

// hints lists what the footer would show if there were room, the most useful first.
func (a *app) hints() []views.Hint {
	if dialog := a.dialog(); dialog != nil {
		return dialog.Hints()
	}
	var own, global []views.Hint
	for _, b := range a.keys.In(a.pane().Scope) {
		if b.Label == "" || b.Action == keymap.Help || b.Action == keymap.Cancel && a.progress() == nil || b.Action == keymap.Import && a.panes[0].Len() > 1 {
			continue
		}
		offer := a.offer(a.focus, b.Action)
		hint := views.Hint{Action: b.Action, Label: b.Label}
		if offer.Label != "" {
			hint.Label = offer.Label
		}
		if offer.Why == "" && b.Scope == keymap.Global {
			global = append(global, hint)
		} else if offer.Why == "" {
			own = append(own, hint)
		}
	}
	// The draft's keys must not be crowded out.
	first := min(len(own), 3)
	return slices.Concat(a.pane().Hints(), own[:first], global, own[first:])
}
