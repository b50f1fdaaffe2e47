package tui

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/spinner"

	"example.com/retrofit/views"
	"example.com/retrofit/views/paint"
)

// posted is what a goroutine hands to the UI's, to run there.
type posted func()

type job struct {
	views.Job
	cancel context.CancelCauseFunc
	ended  chan struct{}
}

var errSuperseded = errors.New("a later job has the key")

// Run implements views.Host.
func (a *app) Run(work views.Job) {
	var earlier *job
	if at := slices.IndexFunc(a.jobs, func(j *job) bool { return j.Key == work.Key }); at >= 0 {
		earlier = a.jobs[at]
		earlier.cancel(errSuperseded)
		a.jobs = slices.Delete(a.jobs, at, at+1)
	}
	// It is not cancelled when the job ends: a decision uses it again if the files change.
	ctx, cancel := context.WithCancelCause(context.Background())
	started := &job{work, cancel, make(chan struct{})}
	a.jobs = append(a.jobs, started)
	a.spin()
	if work.Holds != "" {
		time.AfterFunc(holdAtMost, func() { a.post(func() { started.Holds = "" }) })
	}
	a.workers.Go(func() {
		defer close(started.ended)
		defer a.passOnPanic()
		// Jobs of one key take turns, so that a burst of keys costs two runs and not one each.
		if earlier != nil {
			<-earlier.ended
		}
		if errors.Is(context.Cause(ctx), errSuperseded) {
			return
		}
		result := work.Work(ctx, func(then func()) {
			a.post(func() {
				if slices.Contains(a.jobs, started) {
					then()
				}
			})
		})
		a.post(func() {
			if at := slices.Index(a.jobs, started); at >= 0 {
				a.jobs = slices.Delete(a.jobs, at, at+1)
				result()
			}
		})
	})
}

// passOnPanic moves a panic to the UI's goroutine, the only one on which it restores the terminal.
func (a *app) passOnPanic() {
	if fault := recover(); fault != nil {
		report := fmt.Sprintf("%v\n\n%s", fault, debug.Stack())
		a.post(func() { panic(report) })
	}
}

func (a *app) running(key string) bool {
	return slices.ContainsFunc(a.jobs, func(j *job) bool { return j.Key == key })
}

// post is for any goroutine.
func (a *app) post(then posted) {
	select {
	case a.inbox <- then:
	case <-a.ctx.Done():
	}
}

// Cancel implements views.Host.
func (a *app) Cancel(key string) {
	for _, j := range a.jobs {
		if j.Key == key {
			j.cancel(nil)
		}
	}
}

func (a *app) cancelAll() {
	for _, j := range a.jobs {
		j.cancel(nil)
	}
}

func (a *app) cancelLabelled() {
	for _, j := range a.jobs {
		if j.Label != "" {
			j.cancel(nil)
		}
	}
}

// working is the label of the latest job that has one.
func (a *app) working() string {
	for _, j := range slices.Backward(a.jobs) {
		if j.Progress != nil {
			return j.Label + " " + j.Progress()
		} else if j.Label != "" {
			return j.Label
		}
	}
	return ""
}

// spin keeps the spinner turning while there is work to show, and no longer.
func (a *app) spin() {
	if a.spinning || a.working() == "" {
		return
	}
	a.spinning = true
	time.AfterFunc(spinner.MiniDot.FPS, func() {
		a.post(func() {
			a.spinning, a.turns = false, a.turns+1
			if a.working() == "" {
				a.turns = 0
			}
			a.spin()
		})
	})
}

// progress shows the work in hand, once it has taken long enough to notice.
func (a *app) progress() paint.Line {
	if a.turns == 0 || a.working() == "" {
		return nil
	}
	return paint.Yellow.F("%s %s", spinner.MiniDot.Frames[a.turns%len(spinner.MiniDot.Frames)], a.working())
}
