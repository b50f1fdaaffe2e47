package views

import (
	"slices"
	"strings"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// question is the one under the cursor, or nil.
func (p *driftPane) question() *drift.Question {
	if at := p.list.Item(); at >= 0 && at < len(p.questions()) {
		return &p.questions()[at]
	}
	return nil
}

func (p *driftPane) offer(action keymap.Action) (Offer, bool) {
	q, session := p.question(), p.session
	if action == keymap.Source || action == keymap.Enter && session == nil {
		return Offer{Run: p.askSource}.Unless(p.state.Outline.NeedsReconcile(), "the fork must be closed first").Unless(p.waiting(), "there is no clean oplog to compare"), true
	}
	if session == nil {
		session = &DriftSession{}
	}
	var offer Offer
	switch action {
	case keymap.Accept:
		offer = Offer{Run: func() {
			p.host.Decide(Decision{Label: "Take the changes from " + session.source.Name, Make: session.decide})
		}}.
			Unless(len(session.result.Open()) > 0, "questions are open").Unless(session.converged != nil, "the changes are in the draft").
			Unless(p.list.Size() == 0, "nothing differs")
	case keymap.Defer:
		offer = Offer{Run: func() { p.nextOpen(q.ID) }}.Unless(q == nil || q.Answer != "", "no open question is selected").
			Unless(len(session.result.Open()) < 2, "this is the last open question")
	case keymap.GoBack:
		offer = Offer{Run: p.goBack}.Unless(len(session.order) == 0, "nothing is answered yet")
	case keymap.Unanswer:
		offer = Offer{Run: func() { p.answer(q, drift.Choice{Label: "open again"}) }}.Unless(q == nil || session.given[q.ID] == "", "no answered question is selected")
	default:
		return offer, false
	}
	return Offer{Run: offer.Run}.Unless(p.session == nil, "no source is chosen").Unless(offer.Why != "", offer.Why), true
}

func (p *driftPane) askSource() {
	d := p.state.Draft
	input := widget.NewInput("", "prod, schema.sql or postgres://…")
	input.Secret = true
	(&prompt{
		title: "Compare with", about: "A target, a SQL file, a folder of migrations, or a database's URL:", input: input,
		suggest: func(typed string) []string {
			targets := slices.DeleteFunc(d.Config().TargetNames(), func(name string) bool { return !strings.HasPrefix(name, typed) })
			return append(targets, d.CompletePath(typed)...)
		},
		take: func(asking *prompt, name string) {
			p.host.Close(asking)
			p.wanted, p.eager = name, true
			p.refresh()
		},
	}).open(p.host)
}

func (p *driftPane) answer(q *drift.Question, chosen drift.Choice) {
	if p.busy != "" {
		p.host.Say(paint.Yellow.Of("Not now: still " + p.busy + "."))
		return
	}
	p.host.Decide(Decision{Label: q.Subject + ": " + chosen.Label, Make: p.session.answering(q.ID, chosen.Key).decide, Then: func() {
		if chosen.Key != "" {
			p.nextOpen(q.ID)
		}
	}})
}

// nextOpen goes to the first open question after one, wrapping around at the end.
func (p *driftPane) nextOpen(after string) {
	questions := p.questions()
	from := slices.IndexFunc(questions, func(q drift.Question) bool { return q.ID == after })
	for step := range questions {
		if at := (from + 1 + step) % len(questions); questions[at].Answer == "" {
			p.reveal(at)
			break
		}
	}
	p.Leave()
}

// goBack goes to the question answered last; from an answered one, to that answered before it.
func (p *driftPane) goBack() {
	order := p.session.order
	if q := p.question(); q != nil && slices.Index(order, q.ID) > 0 {
		order = order[:slices.Index(order, q.ID)]
	}
	for _, id := range slices.Backward(order) {
		if at := slices.IndexFunc(p.questions(), func(q drift.Question) bool { return q.ID == id }); at >= 0 {
			p.reveal(at)
			break
		}
	}
	p.Leave()
}
