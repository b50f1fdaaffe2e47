package views

import (
	"slices"
	"strings"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// Command is one line of the help or the palette.
type Command struct {
	Keys []string
	// Where names the pane that it belongs to.
	Where, Help string
	// Name is the action's in the config, by which it is found too.
	Name string
	Offer
}

// Commands opens a searchable list of commands, and runs the one that is picked.
func Commands(host Host, title string, commands []Command) {
	rows := make([]widget.Row, len(commands))
	for i, c := range commands {
		style := paint.Plain
		if c.Why != "" {
			style = paint.Faint
		}
		rows[i] = widget.Row{Text: paint.Join((paint.Cyan | paint.Bold).Of(strings.Join(c.Keys, " ")).Pad(12), style.Of(c.Help)), Note: paint.Faint.Of(c.Where)}
	}
	options := Named(rows, func(i int) { commands[i].Take(host) })
	for i, c := range commands {
		options.Texts[i] += " " + c.Name
	}
	Pick(host, title, options)
}

// Take runs the offer, or says why it cannot.
func (o Offer) Take(host Host) {
	if o.Why != "" {
		host.Say(paint.Yellow.Of("Not now: " + o.Why + "."))
	} else {
		o.Run()
	}
}

// Moves reports whether an action only moves the cursor, which is of no use in the palette.
func Moves(action keymap.Action) bool {
	return slices.Contains([]keymap.Action{
		keymap.Down, keymap.Up, keymap.PageDown, keymap.PageUp, keymap.ScrollDown, keymap.ScrollUp,
		keymap.Enter, keymap.Left, keymap.Right, keymap.Back, keymap.Palette,
	}, action)
}
