package tui

import (
	"context"
	"slices"
	"time"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// drafts is the state, with those that undo and redo lead to.
type drafts struct {
	state        views.State
	undo, redone []views.State
	// fault is why the files on disk cannot be shown, or the draft replayed on them.
	fault   error
	retryAt time.Time
	// review is the dialog that shows the state for writing, while it is open.
	review views.Dialog
}

// State implements views.Host.
func (a *app) State() views.State { return a.state }

func (a *app) show(state views.State) {
	a.state, a.fault = state, nil
	a.watched.Store(state.Draft)
	for _, pane := range a.panes {
		pane.Show(state)
	}
}

// change works out a new state in the background. Changes go one at a time, each from the last.
func (a *app) change(job views.Job, work func(context.Context, views.State) (views.State, error), done func(views.State, error)) {
	if a.running(views.DecisionJob) {
		a.Say(paint.Yellow.F("Not now: still working. %s cancels.", a.keys.Key(keymap.Global, keymap.Cancel)))
		return
	}
	a.Cancel(reloadJob)
	from := a.state
	job.Key, job.Holds = views.DecisionJob, keymap.Global
	views.Background(a, job, func(ctx context.Context) (views.State, error) {
		state, err := work(ctx, from)
		if err == nil {
			state = state.Outlined(from)
		}
		return state, err
	}, done)
}

// Decide implements views.Host.
func (a *app) Decide(decision views.Decision) {
	a.change(views.Job{Label: decision.Label, Progress: decision.Progress}, decision.Make, func(state views.State, err error) {
		switch {
		case err != nil && decision.Refused != nil:
			decision.Refused(err)
		case err != nil:
			views.Refuse(a, decision.Label, err)
		default:
			before := a.state
			state.Label = decision.Label
			a.undo, a.redone = append(a.undo, before), nil
			a.Say(views.Decided(before, state))
			a.show(state)
			if decision.Then != nil {
				decision.Then()
			}
		}
	})
}

// step moves to the last state of one stack, and puts the present one on the other.
func (a *app) step(from, onto *[]views.State, said paint.Line) {
	last := len(*from) - 1
	state := (*from)[last]
	*from, *onto = (*from)[:last], append(*onto, a.state)
	a.Cancel(reloadJob)
	a.show(state)
	a.Say(said)
}

func (a *app) draftOffer(action keymap.Action) (views.Offer, bool) {
	var offer views.Offer
	switch action {
	case keymap.Undo:
		offer.Run = func() { a.step(&a.undo, &a.redone, paint.Plain.Of("Undone: "+a.state.Label)) }
		offer = offer.Unless(len(a.undo) == 0, "there is nothing to undo")
	case keymap.Redo:
		offer.Run = func() { a.step(&a.redone, &a.undo, paint.Plain.Of("Redone: "+a.redone[len(a.redone)-1].Label)) }
		offer = offer.Unless(len(a.redone) == 0, "there is nothing to redo")
	case keymap.Discard:
		offer = views.Offer{Run: a.discard}.Unless(len(a.undo) == 0, "the draft is empty")
	case keymap.Write:
		offer = views.Offer{Run: a.openReview}.Unless(a.fault != nil, "the draft does not fit the files on disk; undo or discard it").
			Unless(a.state.Unanswered() > 0 && len(a.state.Draft.Decisions()) == 0, text.Count(a.state.Unanswered(), "drift question")+" must be answered first").
			Unless(len(a.state.Draft.Decisions()) == 0, "the draft is empty")
	case keymap.Import:
		offer.Run = func() { views.AskImport(a) }
	case keymap.SwitchSchema:
		offer = views.Offer{Run: a.pickSchema}.Unless(len(a.state.Draft.Config().Schemas) < 2, "the project has no other schema")
	default:
		return offer, false
	}
	return offer.Unless(a.running(views.DecisionJob), "still working"), true
}

// discard undoes every decision, so that redo can still bring them back.
func (a *app) discard() {
	said := paint.Plain.F("Discarded %s. %s brings them back, one at a time.", text.Count(len(a.undo), "decision"), a.keys.Key(keymap.Global, keymap.Redo))
	for len(a.undo) > 1 {
		last := len(a.undo) - 1
		a.state, a.undo, a.redone = a.undo[last], a.undo[:last], append(a.redone, a.state)
	}
	a.step(&a.undo, &a.redone, said)
}

// labels names the decisions, oldest first.
func (a *app) labels() []string {
	var labels []string
	for _, state := range slices.Concat(a.undo, []views.State{a.state})[1:] {
		labels = append(labels, state.Label)
	}
	return labels
}

func (a *app) draftStatus() paint.Line {
	switch {
	case a.fault != nil:
		return (paint.Red | paint.Bold).F("✗ files changed; %s says how", a.keys.Key(keymap.Global, keymap.Refresh))
	case len(a.undo) == 0:
		return nil
	}
	return paint.Yellow.F("draft: %s, nothing written", text.Count(len(a.undo), "decision"))
}

func (a *app) pickSchema() {
	names := a.state.Draft.Config().SchemaNames()
	rows := make([]widget.Row, len(names))
	for i, schema := range a.state.Draft.Config().Schemas {
		rows[i] = widget.Row{Text: paint.Plain.Of(schema.Name), Note: paint.Faint.Of(schema.Path)}
	}
	views.Pick(a, "Switch schema", views.Named(rows, func(i int) {
		a.change(views.Job{Label: "Switching schema"}, func(_ context.Context, state views.State) (views.State, error) {
			state.Draft, state.DriftSession = state.Draft.Select(names[i]), nil
			return state, nil
		}, func(state views.State, cancelled error) {
			if cancelled == nil {
				a.show(state)
			}
		})
	}))
}
