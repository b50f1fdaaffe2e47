package views

import (
	"context"
	"fmt"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// driftPane lists the questions that a source raises, and then the changes that need none.
type driftPane struct {
	*Pane
	state State
	// wanted is the source as it was typed, and source what was read from it.
	wanted string
	source *core.Source
	// skip holds, for a source, the kinds that it does not describe.
	skip map[string]drift.Skip
	// observed is the source that the user has agreed to run on a throwaway server.
	observed string
	// eager is set when the source is to be read even while the pane is not in view.
	eager   bool
	session *DriftSession
	// plain are the session's differences that no question is about.
	plain []drift.Difference
	// busy says what is being waited for.
	busy  string
	fault error
	// sql is the script of the converging ops, computed for the session sqlOf.
	sql    *widget.Page
	sqlOf  *DriftSession
	counts *questionCounts
}

// NewDrift returns the third pane. A source is read at once, and a suggested one when the pane is first shown.
func NewDrift(host Host, source, suggested string, skip drift.Skip) *Pane {
	p := &driftPane{Pane: &Pane{Title: "Drift", Scope: keymap.Drift, Focus: keymap.FocusDrift, host: host}, wanted: source, eager: source != ""}
	p.skip = map[string]drift.Skip{source: skip}
	if source == "" {
		p.wanted = suggested
	}
	p.content = p
	return p.Pane
}

func (p *driftPane) waiting() bool { return p.state.Outline.Dirty != nil }

func (p *driftPane) show(state State) {
	old := p.state
	p.state = state
	if old.Draft != nil && schemaOf(old.Draft) != schemaOf(state.Draft) {
		p.source = nil // it was read for the other schema
	} else if state.DriftSession != old.DriftSession && state.DriftSession != nil {
		p.source = state.DriftSession.source
	}
	if state.Draft != old.Draft || state.DriftSession != old.DriftSession {
		p.compare()
	}
}

func schemaOf(d *core.Draft) string {
	schema, _ := d.Schema() // there may be none
	return schema.Name
}

func (p *driftPane) refresh() {
	p.source = nil
	p.compare()
}

func (p *driftPane) sync(focused bool) {
	if p.wanted != "" && p.source == nil && p.busy == "" && p.fault == nil && !p.waiting() && (focused || p.eager) {
		p.read()
	}
}

func (p *driftPane) read() {
	read, name := p.state.Draft.ReadSource, p.wanted
	if p.observed == name {
		read = p.state.Draft.ObserveSource
	}
	p.busy = "reading " + text.Redact(name)
	Background(p.host, Job{Key: "drift", Label: "Reading " + text.Redact(name), Holds: p.Scope}, func(ctx context.Context) (*core.Source, error) {
		if name == "-" {
			return nil, errKeyboard
		}
		return read(ctx, name)
	}, func(source *core.Source, err error) {
		p.busy, p.fault = "", err
		if err == nil {
			p.source = source.Skipping(p.skip[name])
			p.compare()
		} else if diag.Is(err, pgsql.NeedsObserve) && p.observed != name {
			askToObserve(p.host, err, func() {
				p.observed = name
				p.refresh()
			})
		}
	})
}

// compare shows the session that matches the state. It computes a new one if the state's is for another draft or
// source.
func (p *driftPane) compare() {
	kept, d := p.state.DriftSession, p.state.Draft
	p.busy, p.fault = "", nil
	if idle := p.source == nil || p.waiting(); idle || kept.describes(d) && kept.source == p.source {
		p.host.Run(Job{Key: "drift", Work: func(context.Context, func(func())) func() { return func() {} }}) // drops any earlier result
		if idle {
			kept = nil
		}
		p.fill(kept)
		return
	}
	next := DriftSession{source: p.source}
	if kept != nil && kept.converged == nil && kept.source.Name == p.source.Name {
		next.given, next.order = kept.given, kept.order
	}
	p.busy = "comparing"
	Background(p.host, Job{Key: "drift", Label: "Comparing with " + p.source.Name, Holds: p.Scope}, func(ctx context.Context) (*DriftSession, error) {
		return next.on(ctx, d)
	}, func(session *DriftSession, err error) {
		p.busy, p.fault = "", err
		if err != nil {
			session = nil
		}
		p.fill(session)
	})
}

func (p *driftPane) questions() []drift.Question {
	if p.session == nil {
		return nil
	}
	return p.session.result.Questions
}

func (p *driftPane) fill(session *DriftSession) {
	fresh := p.session == nil
	p.session, p.inDetail, p.seen, p.plain = session, false, -1, nil
	var rows []widget.Row
	for _, q := range p.questions() {
		row := widget.Row{Text: paint.Join((paint.Yellow | paint.Bold).Of("? "), paint.Plain.Of(q.Subject)), Note: paint.Yellow.Of(q.Kind + "?")}
		if at := answerOf(q); at >= 0 {
			row = widget.Row{Text: paint.Join(paint.Green.Of("✓ "), paint.Plain.Of(q.Subject)), Note: paint.Join(paint.Faint.Of(q.Answer).Clip(22), lossMark(q.Choices[at].Loses))}
		}
		rows = append(rows, row)
	}
	if session != nil {
		asked := map[string]bool{}
		for _, q := range p.questions() {
			asked[q.Subject] = true
		}
		p.plain = slices.DeleteFunc(slices.Clone(session.result.Differences), func(d drift.Difference) bool {
			return d.Change != "changed" && asked[fmt.Sprint(d.Kind, " ", d.Name)]
		})
	}
	if len(p.plain) > 0 {
		rows = append(rows, widget.Row{Heading: true, Text: (paint.Cyan | paint.Bold).F("No question (%d)", len(p.plain))})
		for _, difference := range p.plain {
			rows = append(rows, widget.Row{Text: differenceLine(difference), Note: lossMark(difference.Loses)})
		}
	}
	p.setRows(rows)
	if fresh {
		p.list.Select(0)
	}
}

func answerOf(q drift.Question) int {
	return slices.IndexFunc(q.Choices, func(c drift.Choice) bool { return q.Answer != "" && c.Key == q.Answer })
}

func lossMark(loses string) paint.Line {
	if loses == "" {
		return nil
	}
	return (paint.Red | paint.Bold).Of(" !!")
}

func differenceLine(d drift.Difference) paint.Line {
	sign := paint.Cyan.Of("~ ")
	switch d.Change {
	case "added":
		sign = paint.Green.Of("+ ")
	case "dropped":
		sign = paint.Red.Of("- ")
	}
	return paint.Join(sign, paint.Faint.F("%s ", d.Kind), paint.Plain.Of(d.Name))
}

func (p *driftPane) summary() paint.Line {
	switch {
	case p.state.Outline.NeedsReconcile():
		return paint.Faint.Of("waiting on the fork")
	case p.waiting():
		return paint.Faint.Of("waiting on the oplog")
	case p.fault != nil:
		return paint.Join(paint.Red.Of("✗ "), faultLine(p.fault))
	case p.session == nil && p.busy != "":
		return paint.Faint.Of(p.busy + "…")
	case p.session == nil && p.wanted != "":
		return paint.Plain.Of(text.Redact(p.wanted) + " is not compared yet")
	case p.session == nil:
		return paint.Faint.Of("no source chosen")
	}
	result, name := p.session.result, paint.Faint.Of(" · "+p.session.source.Name)
	switch open := len(result.Open()); {
	case open > 0:
		return paint.Join(paint.Yellow.F("%d/%d answered", len(result.Questions)-open, len(result.Questions)), name)
	case p.session.converged != nil:
		return paint.Join(paint.Green.Of("✓ in the draft"), name)
	case result.InSync():
		return paint.Join(paint.Green.Of("✓ no drift"), name)
	}
	return paint.Join(paint.Yellow.Of(text.Count(len(result.Differences), "change")), name)
}
