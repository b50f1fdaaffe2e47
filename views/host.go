// Package views is the panes and dialogs of the terminal UI. They take engine values and actions, and return rows.
package views

import (
	"context"

	"example.com/retrofit/core"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
)

// State is everything that undo restores. It is immutable.
type State struct {
	// Draft is nil until the project has been read.
	Draft *core.Draft
	// Outline is of the draft's selected schema. Making it has replayed the history.
	Outline *core.Outline
	// DriftSession is the drift questions being answered, if any are.
	DriftSession *DriftSession
	// Resolved are the conflicts of a merge that have been decided.
	Resolved []ResolvedProblem
	// Label names the decision that led here.
	Label string
}

// Job is work that must not hold up a key.
type Job struct {
	// Key names what the job is for. A later job with the same key cancels this one, and its results are dropped.
	Key string
	// Label is shown while the job runs. Only a job that has one can be cancelled by the user.
	Label string
	// Progress, if set, says how far the work has got.
	Progress func() string
	// Holds is the scope whose keys wait briefly for the result, because it changes what they mean. Global means every
	// pane's keys.
	Holds keymap.Scope
	// Work runs on a goroutine of its own. What it posts and what it returns run on the UI's.
	Work func(ctx context.Context, post func(func())) func()
}

// EveryKey is what a job holds if it opens a dialog.
const EveryKey keymap.Scope = "every"

// Decision is a change to the state, made in the background.
type Decision struct {
	Label    string
	Progress func() string
	Make     func(ctx context.Context, from State) (State, error)
	// Then, if set, runs once the state is the new one. Refused, if set, takes the place of showing the error.
	Then    func()
	Refused func(error)
}

// Host is the program around the panes. Its methods are for the UI's goroutine.
type Host interface {
	Keys() keymap.Map
	State() State
	Run(Job)
	// Cancel cancels a job's context. What it posts still arrives.
	Cancel(key string)
	Decide(Decision)
	Open(Dialog)
	Close(Dialog)
	Focus(keymap.Scope)
	// Say puts a line in the status line, until the next key.
	Say(paint.Line)
	// SayWritten says that a write is done, and offers the command that does the same.
	SayWritten(command string)
	Copy(text string)
	// Edit hands a text to the user's editor.
	Edit(text string, then func(edited string))
}

// Background runs work as a job, and hands its result to done unless a later job has taken its key.
func Background[T any](host Host, job Job, work func(context.Context) (T, error), done func(T, error)) {
	job.Work = func(ctx context.Context, _ func(func())) func() {
		result, err := work(ctx)
		return func() {
			if ctx.Err() != nil {
				err = ErrCancelled
			}
			done(result, err)
		}
	}
	host.Run(job)
}

// drafting wraps an engine call in a Decision.
func drafting(label string, call func(context.Context, *core.Draft) (*core.Draft, error)) Decision {
	return Decision{Label: label, Make: func(ctx context.Context, state State) (_ State, err error) {
		state.Draft, err = call(ctx, state.Draft)
		return state, err
	}}
}

// Offer is what an action would do now. Where it can do nothing, Why says so.
type Offer struct {
	Why string
	Run func()
	// Label, if set, replaces the action's own in the footer.
	Label string
}

// Unless withdraws the offer for a reason, if none was given before.
func (o Offer) Unless(condition bool, why string) Offer {
	if condition && o.Why == "" {
		o.Why = why
	}
	return o
}

// Hint is one entry of the footer.
type Hint struct {
	Action keymap.Action
	Label  string
}
