package tui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views"
	"example.com/retrofit/views/paint"
)

func (a *app) openReview() {
	labels := a.labels()
	show := func(error) {
		state := a.state
		views.Background(a, views.Job{Key: views.DecisionJob, Label: "Preparing the review", Holds: views.EveryKey}, func(context.Context) (*views.Review, error) {
			return views.NewReview(state, labels), nil
		}, func(review *views.Review, cancelled error) {
			if cancelled == nil && a.fault == nil {
				a.review = review.Open(a, a.write)
			}
		})
	}
	if a.state.Draft.Stale() {
		a.reload(show)
	} else {
		a.Cancel(reloadJob)
		show(nil)
	}
}

// write is the only way from the draft to the disk.
func (a *app) write() {
	state := a.state
	if state.Draft.Stale() {
		a.reload(func(error) { a.sayOvertaken() })
		return
	}
	// Not through Background: once the files are written, a cancel must not hide that.
	a.Run(views.Job{Key: views.DecisionJob, Label: "Writing", Holds: keymap.Global, Work: func(ctx context.Context, _ func(func())) func() {
		written, err := state.Draft.Write(ctx)
		if err != nil {
			return func() { views.Refuse(a, "Nothing was written", err) }
		}
		next := state.Written(written)
		fresh, err := next.Reloaded(context.WithoutCancel(ctx))
		if err != nil {
			fresh = next // the watcher meets the error again
		}
		return func() {
			a.undo, a.redone = nil, nil
			a.show(fresh)
			a.SayWritten(written.Command())
		}
	}})
}

// SayWritten implements views.Host. The status line wraps and cuts a long command, so only a copy is sure to paste whole.
func (a *app) SayWritten(command string) {
	offer := " " + a.keys.Key(keymap.Global, keymap.Copy) + " copies the command: "
	a.Say(paint.Spaced(offer, (paint.Green | paint.Bold).Of("✓ Written."), paint.Plain.Of(command)))
	a.shownCommand = command
}

func (a *app) sayOvertaken() {
	a.Say(paint.Yellow.F("The files have changed on disk, so nothing was written. %s reviews the draft again.", a.keys.Key(keymap.Global, keymap.Write)))
}

func (a *app) quit() {
	leave := func() { a.commands = append(a.commands, tea.Quit) }
	if len(a.undo) == 0 {
		leave()
		return
	}
	views.Ask(a, "Quit?", views.Listed("The draft has "+text.Count(len(a.undo), "decision")+", and nothing is written.", a.labels()), "discard and quit", leave)
}
