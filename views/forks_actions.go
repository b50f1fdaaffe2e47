package views

import (
	"context"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

func (f *forksPane) offer(action keymap.Action) (Offer, bool) {
	item := f.item()
	onFork := func(run func()) Offer { return Offer{Run: run}.Unless(item.fork == nil, "no fork is selected") }
	op := item.op
	if item.problem != nil && item.problem.Conflict != nil {
		op = &item.problem.Conflict.Op
	} else if item.problem != nil && item.problem.Clash != nil {
		op = new(item.problem.Clash.Winner())
	}
	var offer Offer
	switch action {
	case keymap.Swap:
		offer = onFork(func() {
			f.bias = item.fork.Result().Bias.Other()
			f.judge()
		})
	case keymap.Accept, keymap.AcceptDirty:
		order := f.orderOf(item.fork)
		clean := item.fork != nil && item.fork.Result().ReplaysWhole()
		offer = onFork(func() { f.take(order, order.Resolutions[0]) }).
			Unless(action == keymap.Accept && !clean, "ops fail in this order; decide the conflicts first").
			Unless(action == keymap.Accept && clean && item.fork.NeedsChoice(), "the order decides whose change stays; press enter and choose").
			Unless(action == keymap.AcceptDirty && clean, "no op fails in this order").
			Unless(order == nil || len(order.Resolutions) == 0, "the seals allow no such order")
	case keymap.Remove:
		offer = Offer{Run: func() { f.take(&core.Problem{Title: op.Title}, f.state.Draft.Dropping(op)) }}.Unless(op == nil, "no op is selected")
	case keymap.Revise:
		offer = Offer{Run: func() { f.revise(item.fork, op) }}.Unless(op == nil, "no op is selected")
	default:
		return offer, false
	}
	return offer.Unless(f.judging, "still replaying"), true
}

// orderOf finds the problem of a fork's order.
func (f *forksPane) orderOf(fork *reconcile.Fork) *core.Problem {
	at := slices.IndexFunc(f.problems(), func(p core.Problem) bool { return p.Fork == fork && p.Code == oplog.CodeForked })
	if at < 0 {
		return nil
	}
	return &f.merge.Problems[at]
}

// take asks for any input that a resolution needs, and applies it.
func (f *forksPane) take(problem *core.Problem, way core.Resolution) {
	resolved := ResolvedProblem{problem.Title, way.Label}
	if problem.Code == oplog.CodeForked {
		resolved.Title = "the order"
	}
	decision := func(args []ops.Arg) Decision {
		return Decision{Label: resolved.Title + ": " + way.Label, Make: func(_ context.Context, state State) (_ State, err error) {
			state.Resolved = append(slices.Clip(state.Resolved), resolved)
			state.Draft, err = way.Take(state.Draft, args)
			return state, err
		}}
	}
	decide := func() { f.host.Decide(decision(nil)) }
	if way.Asks == core.AsksTexts {
		decide = func() { f.mergeTexts(slices.Clone(way.Texts), 0, decision) }
	}
	switch {
	case f.judging:
		f.host.Say(paint.Yellow.Of("Not now: still replaying."))
	case way.Asks == core.AsksArgs:
		f.revise(problem.Fork, way.Op)
	case way.Asks == core.AsksName:
		(&prompt{
			title: way.Label, about: "A new name for " + way.Op.String() + ":", input: widget.NewInput("", ""),
			take: func(p *prompt, name string) { p.decide(decision([]ops.Arg{{Slot: "name", Text: name}})) },
		}).open(f.host)
	case len(way.Unseals) > 0:
		var seals []string
		for _, id := range way.Unseals {
			seals = append(seals, "Seal "+id.String())
		}
		warning := way.Label + " rewrites sealed history. A database that has applied those ops will no longer match the log. It removes:"
		Ask(f.host, "Rewrite sealed ops?", Listed(warning, seals), "consent", decide)
	default:
		decide()
	}
}

// mergeTexts opens each text in the editor in turn, and then decides. After a refusal they can be edited again as they were saved.
func (f *forksPane) mergeTexts(texts []core.TextToEdit, next int, decision func([]ops.Arg) Decision) {
	if next < len(texts) {
		editText(f.host, texts[next].Text, func(edited string) {
			texts[next].Text = edited
			f.mergeTexts(texts, next+1, decision)
		})
		return
	}
	args := make([]ops.Arg, len(texts))
	for i, edited := range texts {
		args[i].Text = edited.Text
	}
	merged := decision(args)
	merged.Refused = func(err error) {
		var page widget.Page
		addRefusal(&page, err)
		Ask(f.host, "The merged text is not taken", &page, "edit it again", func() { f.mergeTexts(texts, 0, decision) })
	}
	f.host.Decide(merged)
}

func (f *forksPane) revise(fork *reconcile.Fork, op *reconcile.Op) {
	scope := f.state.Draft.Scope
	if fork != nil {
		dryRun := fork.Result().DryRun
		scope = func() (ops.Scope, error) {
			at, _ := dryRun.Find(op.ID)
			return dryRun.Cursor().Scope(at), nil
		}
	}
	revising(f.host, op.Line.Kind, op.ID, op.Args(), scope, func(d *core.Draft, args []ops.Arg) (*core.Draft, error) {
		return d.ReviseOp(op.ID.String(), args, true)
	})
}
