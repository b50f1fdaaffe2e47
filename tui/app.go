// Package tui is the Bubble Tea program: focus, layout, dialogs, the draft's history and background work.
package tui

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/keymap"
	_ "example.com/retrofit/tui/nostall" // must be initialised before Bubble Tea
	"example.com/retrofit/views"
	"example.com/retrofit/views/paint"
)

const paneCount = 4

// Start says what to open.
type Start struct {
	Project core.Options
	// Source, if set, is compared with the oplog at once, in the Drift pane.
	Source string
	// Skip names the kinds that Source does not describe.
	Skip drift.Skip
	// Suggested is offered as the Drift pane's source, and read when that pane is first shown.
	Suggested string
	// Greeting is the first status line.
	Greeting string
}

// app is the whole UI, apart from the terminal. Only post may be called from another goroutine.
type app struct {
	ctx   context.Context
	start Start
	keys  keymap.Map

	width, height int
	panes         [paneCount]*views.Pane
	focus         int
	// steered is set once the user has pressed a key, after which the focus is theirs.
	steered bool
	zoom    zoom
	layout  layout
	dialogs []views.Dialog
	// dialogAt is where the top dialog was last drawn.
	dialogAt rect
	status   paint.Line
	// shownCommand is the shell command in the status line, if it has one.
	shownCommand string
	branch       string

	drafts
	// watched is the draft whose files are polled for changes.
	watched atomic.Pointer[core.Draft]

	// held are keys that wait for a job, or for their turn.
	held []tea.KeyMsg
	// typedAhead is set while the held keys came right after the key that was pressed at lastKey.
	typedAhead bool
	lastKey    time.Time

	inbox    chan posted
	jobs     []*job
	workers  sync.WaitGroup
	spinning bool
	turns    int

	// commands are for Bubble Tea, when the current message has been handled.
	commands []tea.Cmd
	outside
	editing atomic.Bool
}

func newApp(ctx context.Context, start Start, keys keymap.Map) *app {
	a := &app{ctx: ctx, start: start, keys: keys, inbox: make(chan posted, 64), status: paint.Plain.Of(start.Greeting)}
	a.panes = [...]*views.Pane{views.NewOplog(a), views.NewForks(a), views.NewDrift(a, start.Source, start.Suggested, start.Skip), views.NewPlan(a)}
	a.load()
	return a
}

// update handles one message.
func (a *app) update(message tea.Msg) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		a.width, a.height = message.Width, message.Height
	case tea.KeyMsg:
		a.held, a.typedAhead = append(a.held, message), len(a.held) > 0 || time.Since(a.lastKey) < burst
	case tea.MouseMsg:
		a.point(message)
	case posted:
		message()
	}
	a.takeKeys()
}

// Keys implements views.Host.
func (a *app) Keys() keymap.Map { return a.keys }

// Say implements views.Host.
func (a *app) Say(line paint.Line) { a.status, a.shownCommand = line, "" }

// Open implements views.Host.
func (a *app) Open(dialog views.Dialog) { a.dialogs = append(a.dialogs, dialog) }

// Close implements views.Host.
func (a *app) Close(dialog views.Dialog) {
	a.dialogs = slices.DeleteFunc(a.dialogs, func(open views.Dialog) bool { return open == dialog })
}

// Focus implements views.Host.
func (a *app) Focus(scope keymap.Scope) {
	a.focusOn(slices.IndexFunc(a.panes[:], func(p *views.Pane) bool { return p.Scope == scope }))
}

// paneOf is the pane that an action goes to, or -1.
func (a *app) paneOf(action keymap.Action) int {
	return slices.IndexFunc(a.panes[:], func(p *views.Pane) bool { return p.Focus == action })
}

func (a *app) focusOn(pane int) {
	a.pane().Leave()
	a.focus = (pane + paneCount) % paneCount
}

func (a *app) pane() *views.Pane { return a.panes[a.focus] }

// dialog is the one on top, or nil.
func (a *app) dialog() views.Dialog {
	if len(a.dialogs) == 0 {
		return nil
	}
	return a.dialogs[len(a.dialogs)-1]
}
