package core

import (
	"context"
	"maps"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// The question whether a database is behind, and its answers.
const (
	positionQuestion = "position"
	answerPending    = "pending"
	answerDrift      = "drift"
)

// driftBase is what a source is compared with: the head, or the ops that a database has.
type driftBase struct {
	history *history.History
	options drift.Options
	answers drift.Answers
	// pending are the ops that it lacks, and question is set where that had to be asked.
	pending  []history.Entry
	question *drift.Question
	// dropped are the elements that pending ops drop, and that the database lacks already.
	dropped map[schema.ID]bool
}

// AgainstHead returns the source as one that is compared with the head, even where it is a database with ops pending.
func (s *Source) AgainstHead() *Source {
	plain := *s
	plain.isTarget, plain.ledgers, plain.release = false, nil, nil
	return &plain
}

func (d *Draft) driftBase(ctx context.Context, source *Source, answers drift.Answers) (*driftBase, error) {
	h, err := d.ValidHistory()
	if err != nil {
		return nil, err
	}
	base := &driftBase{history: h, answers: answers}
	base.options, err = d.DriftOptions(source)
	if err == nil {
		err = source.checkEnforced(base.options)
	}
	if err != nil || !source.isTarget && len(source.ledgers) == 0 && source.release == nil {
		return base, err
	}
	p, err := d.place(ctx, source, nil)
	if err != nil {
		return nil, err
	}
	if unsure := p.mayBeDrift(base); len(unsure) > 0 {
		if err := base.ask(p, source.Name, unsure); err != nil {
			return nil, err
		}
	}
	comparing := p.comparing()
	base.options.LeavesOut = comparing.LeavesOut
	at := func(p *placement) *driftBase {
		placed := *base
		for i, has := range p.has {
			if !has {
				placed.pending = append(placed.pending, h.Entries[i])
			}
		}
		if len(placed.pending) > 0 {
			placed.history = h.Staged(p.stages(func(int) int { return 0 })).First(len(p.has) - len(placed.pending))
			if !d.all {
				placed.options.Schemas = comparing.Schemas
			}
		}
		return &placed
	}
	if without, dropped := p.withoutAssumedDrops(); len(dropped) > 0 {
		asking := at(without)
		asking.dropped = dropped
		if asking.asksAboutDropped(source) {
			return asking, nil
		}
	}
	return at(p), nil
}

// mayBeDrift returns the entries that the database lacks, and that no ledger shows to be pending: it may have run them and lost their changes.
func (p *placement) mayBeDrift(base *driftBase) (unsure []int) {
	for _, l := range p.logs {
		if !l.selected {
			continue
		}
		lacked := slices.DeleteFunc(slices.Clone(l.own), func(i int) bool {
			return p.has[i] || len(p.history.Entries[i].Changes) == 0 || (l.hasLedger() || l.inRelease) && !p.inLedger(l, i)
		})
		if len(lacked) > 0 && !l.hasLedger() && p.onlyCreate(lacked) {
			// A rename of the newest column looks like that too, and drift has a better question for it.
			result, err := drift.Compare(p.history, p.source.Catalog, base.options, drift.Answers{})
			if err == nil && len(result.Differences) == 0 {
				p.take(l, func(int) bool { return true })
				continue
			}
		}
		unsure = append(unsure, lacked...)
	}
	return unsure
}

// onlyCreate reports whether some entries change nothing but what they make.
func (p *placement) onlyCreate(entries []int) bool {
	born := map[schema.ID]bool{}
	for _, i := range entries {
		for _, change := range p.history.Entries[i].Changes {
			id := change.Element().ID
			born[id] = born[id] || change.Before == nil
			if !born[id] {
				return false
			}
		}
	}
	return true
}

// ask takes an open question, and any assumption, for "pending": that drops nothing.
func (b *driftBase) ask(p *placement, name string, unsure []int) error {
	q := &drift.Question{
		ID: positionQuestion, Kind: positionQuestion, Subject: name,
		Prompt: name + " lacks the changes of " + text.Count(len(unsure), "op") + ". Has it yet to run them? " + p.listEntries(unsure),
		Choices: []drift.Choice{
			{Key: answerPending, Label: "They are pending: record only what else differs", Keeps: "those ops' changes"},
			{Key: answerDrift, Label: "It ran them, and was changed back: record that too", Ops: []string{"the ops that take those back"}},
		},
	}
	q.Answer, b.question = b.answers.Given[q.ID], q
	b.answers.Given = maps.Clone(b.answers.Given)
	delete(b.answers.Given, q.ID)
	switch {
	case q.Answer == "" && b.answers.Assume != "":
		q.Answer = answerPending
	case q.Answer == answerDrift:
		for _, l := range p.logs {
			p.take(l, func(i int) bool { return p.has[i] || l.selected && (!l.hasLedger() || p.inLedger(l, i)) })
		}
	case q.Answer != "" && q.Answer != answerPending:
		return diag.Refuse(drift.BadAnswer, "%s has no choice %q", q.ID, q.Answer).WithHint("answer %s or %s", answerPending, answerDrift)
	}
	return nil
}

func (b *driftBase) withQuestion(result drift.Result) drift.Result {
	if b.question != nil {
		result.Questions = append([]drift.Question{*b.question}, result.Questions...)
	}
	return result
}

// converge appends at the head the ops that take the base to a source, and those that keep the pending ops' changes.
func (b *driftBase) converge(e *Edit, head *history.Author, source *Source) (drift.Result, error) {
	if len(b.pending) == 0 {
		result, err := drift.Converge(head, source.Catalog, b.options, b.answers)
		return b.withQuestion(result), err
	}
	author := b.history.Author()
	author.Engine = head.Engine
	result, err := drift.Converge(author, source.Catalog, b.options, b.answers)
	result = b.withQuestion(result)
	if err != nil || len(result.Open()) > 0 {
		return result, err
	}
	fix := hotfix{
		database: source.Name, base: b.history.Catalog, planned: head.Catalog.Clone(), actual: author.Catalog,
		pending: b.pending, entries: slices.DeleteFunc(slices.Clone(author.Added()), b.repeatsDrop), head: head,
	}
	for _, entry := range fix.entries {
		if _, err := head.AppendAct(ops.Act{ID: entry.ID, Op: entry.Op(), Transaction: entry.Transaction}); err != nil {
			hint := "revise the pending op to match the database, or take the change away with retrofit migrate --target " + source.Name + " --repair"
			if b.question != nil && b.question.Answer == answerPending {
				hint = "if it did run those ops and was changed back, add --answer " + positionQuestion + "=" + answerDrift + "; otherwise " + hint
			}
			return result, diag.Refuse(drift.NoWay, "%s needs a %s, which cannot follow the ops that it has pending: %s", source.Name, entry.Kind(), diag.From(err).Message).
				WithHint("%s", hint)
		}
	}
	notes, err := fix.keepPending()
	e.Advise(notes...)
	return result, err
}
