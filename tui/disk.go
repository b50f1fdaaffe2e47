package tui

import (
	"context"
	"slices"
	"time"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views"
	"example.com/retrofit/views/paint"
)

const (
	reloadJob = "reload"
	pollEvery = time.Second
	// restFactor makes the watcher pause between reloads, so that a large draft that no longer fits the files is not
	// replayed nonstop.
	restFactor = 10
)

// load reads the project for the first time, and turns to the pane that needs attention.
func (a *app) load() {
	options := a.start.Project
	views.Background(a, views.Job{Key: reloadJob, Label: "Reading the project", Holds: views.EveryKey}, func(ctx context.Context) (views.State, error) {
		d, err := core.Open(ctx, options)
		if err != nil {
			return views.State{}, err
		}
		return views.State{Draft: d.SelectMostUrgent()}.Outlined(views.State{}), nil
	}, func(state views.State, err error) {
		a.fault = err
		if err != nil {
			return
		}
		a.show(state)
		a.askGit()
		switch {
		case a.steered:
		case state.Outline.NeedsReconcile(), state.Outline.Unordered:
			a.Focus(keymap.Forks)
		case a.start.Source != "":
			a.Focus(keymap.Drift)
		}
	})
}

func (a *app) askGit() {
	d := a.state.Draft
	views.Background(a, views.Job{Key: "git"}, func(context.Context) (string, error) { return d.Branch(), nil }, func(branch string, _ error) { a.branch = branch })
}

// watch follows the files. It wakes the UI only when they have changed.
func (a *app) watch() {
	defer a.passOnPanic()
	for ticks := time.Tick(pollEvery); ; {
		select {
		case <-a.ctx.Done():
			return
		case <-ticks:
		}
		if d := a.watched.Load(); d != nil && d.Stale() {
			a.post(a.follow)
		}
	}
}

func (a *app) follow() {
	if !a.running(views.DecisionJob) && !a.running(reloadJob) && (a.fault == nil || time.Now().After(a.retryAt)) {
		a.reload(nil)
	}
}

// reload replays the draft on the files as they are now. If it cannot be, it is kept as it was.
func (a *app) reload(then func(error)) {
	from := a.state
	job, started := views.Job{Key: reloadJob}, time.Now()
	if then != nil {
		job.Holds = views.EveryKey
	}
	views.Background(a, job, from.Reloaded, func(state views.State, err error) {
		if diag.Is(err, views.ErrCancelled.Code) {
			return
		}
		a.fault = err
		if err == nil {
			a.show(state)
			a.askGit()
		} else {
			a.retryAt = time.Now().Add(restFactor * time.Since(started))
		}
		if slices.Contains(a.dialogs, a.review) {
			a.Close(a.review)
			a.sayOvertaken()
		}
		if then != nil {
			then(err)
		}
	})
}

// refresh reads the files again, and has the panes read their sources and targets again.
func (a *app) refresh() {
	if a.state.Draft == nil {
		a.load()
		return
	}
	a.reload(func(err error) {
		if err != nil {
			views.Refuse(a, "The files on disk cannot be shown with this draft", err)
			return
		}
		a.Say(paint.Plain.Of("Read again."))
		a.pane().Refresh()
	})
}
