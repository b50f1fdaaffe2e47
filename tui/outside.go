package tui

import (
	"cmp"
	"os"
	"os/signal"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/views"
	"example.com/retrofit/views/paint"
)

// outside is what the app asks of the terminal, besides showing frames.
type outside struct {
	clipboard func(text string)
	editor    func(text string, then func(edited string))
}

// Copy implements views.Host. The terminal sets the clipboard, so it works over SSH too.
func (a *app) Copy(copied string) {
	a.clipboard(copied)
	a.Say(paint.Plain.F("Copied %s.", text.Count(strings.Count(strings.TrimSuffix(copied, "\n"), "\n")+1, "line")))
}

// Edit implements views.Host.
func (a *app) Edit(text string, then func(edited string)) { a.editor(text, then) }

func (a *app) runEditor(original string, then func(edited string)) {
	file, err := os.CreateTemp("", "retrofit-*.tail")
	if err == nil {
		_, err = file.WriteString(original)
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		views.Refuse(a, "The editor cannot be opened", err)
		return
	}
	a.editing.Store(true)
	a.commands = append(a.commands, tea.ExecProcess(text.Editor(a.ctx, file.Name()), func(failed error) tea.Msg {
		defer os.Remove(file.Name())
		edited, err := text.Read(file.Name())
		return handedBack{func() {
			a.editing.Store(false)
			if err := cmp.Or(failed, err); err != nil {
				views.Refuse(a, "Nothing is changed, since the editor failed", err)
			} else {
				then(edited)
			}
		}}
	}))
}

// interrupts takes over the handling of the interrupt signal.
func interrupts() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt)
	signal.Notify(signals, os.Interrupt)
	return signals
}

// stopOnInterrupt ignores a ctrl+c that was meant for the editor, so that the draft is not lost.
func (a *app) stopOnInterrupt(signals <-chan os.Signal, stop func()) {
	for range signals {
		if !a.editing.Load() {
			stop()
		}
	}
}
