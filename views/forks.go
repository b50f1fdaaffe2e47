package views

import (
	"context"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// ResolvedProblem is a problem of a merge, and the resolution that was chosen.
type ResolvedProblem struct{ Title, Way string }

// forksPane lists what a merge has left to decide, and then the ops that merge freely.
type forksPane struct {
	*Pane
	state State
	bias  reconcile.Bias
	// merge is nil while there is nothing to reconcile, or until the merge has been analyzed.
	merge   *core.Merge
	judging bool
	fault   error
	items   []forkItem
	// pages holds the tabs and the results of choices that have been asked for, and making is the one being made.
	pages  map[forkPage]*widget.Page
	making forkPage
}

// forkItem is a row: a problem, an op that merges freely, a problem that is resolved, or a heading.
type forkItem struct {
	problem  *core.Problem
	fork     *reconcile.Fork
	op       *reconcile.Op
	resolved *ResolvedProblem
}

// NewForks returns the second pane.
func NewForks(host Host) *Pane {
	f := &forksPane{Pane: &Pane{Title: "Forks", Scope: keymap.Forks, Focus: keymap.FocusForks, host: host}}
	f.content = f
	return f.Pane
}

func (f *forksPane) show(state State) {
	same := state.Draft == f.state.Draft
	f.state = state
	if !same {
		f.judge()
	}
}

func (f *forksPane) refresh() { f.judge() }
func (*forksPane) sync(bool)  {}

func (f *forksPane) judge() {
	d, outline, bias := f.state.Draft, f.state.Outline, f.bias
	f.judging = outline.Log != nil && (outline.Dirty != nil || outline.Unordered)
	if !f.judging {
		f.host.Cancel("merge")
		f.merge, f.fault, f.bias = nil, nil, reconcile.NoBias
		f.fill()
		return
	}
	Background(f.host, Job{Key: "merge", Label: "Replaying both orders", Holds: f.Scope}, func(context.Context) (*core.Merge, error) {
		return d.Merge(reconcile.Request{Bias: bias})
	}, func(merge *core.Merge, err error) {
		if f.judging {
			f.merge, f.fault, f.judging = merge, err, false
			f.fill()
		}
	})
}

func (f *forksPane) problems() []core.Problem {
	if f.merge == nil {
		return nil
	}
	return f.merge.Problems
}

func (f *forksPane) fill() {
	var rows []widget.Row
	f.items, f.pages = nil, map[forkPage]*widget.Page{}
	add := func(item forkItem, row widget.Row) { f.items, rows = append(f.items, item), append(rows, row) }
	for i, resolved := range f.state.Resolved {
		add(forkItem{resolved: &f.state.Resolved[i]}, widget.Row{Text: paint.Join(paint.Green.Of("✓ "), paint.Plain.Of(resolved.Title)), Note: paint.Faint.Of(resolved.Way).Clip(20)})
	}
	first := len(rows)
	for i := range f.problems() {
		problem := &f.merge.Problems[i]
		row := widget.Row{Text: paint.Join((paint.Yellow | paint.Bold).Of("? "), paint.Plain.Of(problem.Title)), Note: paint.Yellow.Of(problem.Summary)}
		if problem.Code != oplog.CodeForked || problem.Fork == nil {
			add(forkItem{problem: problem, fork: problem.Fork}, row)
			continue
		}
		row.Text = paint.Join(row.Text[:1], paint.Plain.Of("the order"))
		if problem.Fork.Refusal == nil && !problem.Fork.NeedsChoice() {
			row.Note = paint.Green.Of(problem.Summary)
		}
		add(forkItem{problem: problem, fork: problem.Fork}, row)
		free := problem.Fork.Free()
		if len(free) > 0 {
			add(forkItem{}, widget.Row{Heading: true, Text: (paint.Cyan | paint.Bold).F("No conflict (%d)", len(free))})
		}
		for k, op := range free {
			add(forkItem{fork: problem.Fork, op: &free[k]}, widget.Row{Text: paint.Join(paint.Space(2), title(op.Title)), Note: paint.Faint.Of(op.Side).Clip(12)})
		}
	}
	f.setRows(rows)
	f.list.Select(first)
	f.seen, f.inDetail = -1, false
}

func (f *forksPane) item() forkItem {
	if at := f.list.Item(); at >= 0 {
		return f.items[at]
	}
	return forkItem{}
}

func (f *forksPane) summary() paint.Line {
	problems := f.problems()
	open := len(slices.DeleteFunc(slices.Clone(problems), func(p core.Problem) bool { return p.Code == oplog.CodeForked }))
	switch {
	case f.fault != nil:
		return faultLine(f.fault)
	case f.judging && f.merge == nil:
		return paint.Faint.Of("replaying…")
	case len(problems) == 0 && len(f.state.Resolved) > 0:
		return paint.Green.Of("✓ closed, in the draft")
	case len(problems) == 0:
		return paint.Faint.Of("no fork")
	case open == 0:
		return paint.Yellow.Of(text.Count(len(problems), "fork") + " to close")
	}
	return paint.Yellow.Of(text.Count(open, "conflict") + " to decide")
}
