package views

import (
	"slices"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

func (o *origin) modelSteps() []*build.Step {
	if o.planned == nil || o.modelsErr != nil || o.models == nil {
		return nil
	}
	return o.models.Steps
}

func (o *origin) modelCounts() paint.Line {
	moves, columns, blocked := 0, 0, 0
	for _, step := range o.modelSteps() {
		columns += len(step.Columns)
		if step.Problem() != nil {
			blocked++
		} else if step.Move != nil && step.Move.Verdict.Copies() {
			moves++
		}
	}
	switch {
	case o.modelsErr != nil:
		return paint.Red.Of("✗ models")
	case blocked > 0:
		return paint.Red.F("✗ %d blocked", blocked)
	case moves > 0:
		return paint.Cyan.Of(text.Count(moves, "move"))
	case columns > 0:
		return paint.Cyan.Of(text.Count(columns, "column"))
	}
	return nil
}

// effects are the changes to a model's columns, and what becomes of other views on it.
func effects(step *build.Step) (lines []paint.Line) {
	for _, change := range step.Columns {
		style := paint.Cyan
		if change.Archives || change.Change == state.Dropped || change.Change == state.Kept {
			style = paint.Yellow
		}
		lines = append(lines, paint.Join(style.Of(string(change.Change)+" "), paint.Plain.Of(change.String())))
	}
	for _, view := range step.Views {
		style := map[build.Effect]paint.Style{build.Follows: paint.Green, build.Stays: paint.Yellow, build.Blocks: paint.Red}[view.Effect]
		lines = append(lines, paint.Join(style.F("view %s ", view.Effect), paint.Plain.Of(view.String())))
	}
	for _, object := range step.LeftBehind {
		lines = append(lines, paint.Join(paint.Yellow.Of("left behind "), paint.Plain.Of(object)))
	}
	return lines
}

func addEffects(page *widget.Page, step *build.Step) {
	for _, line := range effects(step) {
		page.Item(paint.Space(2), line)
	}
}

// verdict is a model's decision and action in a few words.
func verdict(step *build.Step) paint.Line {
	action := paint.Plain.Of(string(step.Action))
	if step.Blocked != nil {
		action = (paint.Red | paint.Bold).Of("✗ blocked")
	} else if step.Failure != nil {
		action = (paint.Red | paint.Bold).Of("✗ fails")
	}
	if step.Move == nil {
		return action
	}
	style := paint.Green
	if step.Move.Verdict.Copies() {
		style = paint.Cyan | paint.Bold
	}
	return paint.Spaced(", ", style.Of(string(step.Move.Verdict)), action)
}

func addModelSteps(page *widget.Page, steps []*build.Step) {
	page.EachPage(len(steps), func(i int, piece *widget.Page) {
		step := steps[i]
		piece.Add()
		piece.Add(paint.Bold.Of(step.Model), paint.Faint.F(" %s  ", step.Kind), verdict(step))
		if move := step.Move; move != nil {
			piece.Item(paint.Space(2), paint.Plain.F("%s → %s", move.Origin, move.Destination), paint.Faint.Of(": "+move.Reason))
			if move.How != "" {
				piece.Item(paint.Space(2), paint.Cyan.Of(move.How))
			}
		}
		addEffects(piece, step)
		if problem := step.Problem(); problem != nil {
			addRefusal(piece, problem)
		} else if step.Reason != "" {
			piece.Item(paint.Space(2), paint.Faint.Of(step.Reason))
		}
	})
}

func (p *planPane) addModels(page *widget.Page, o *origin) {
	switch {
	case o.modelsErr != nil:
		addRefusal(page, o.modelsErr)
	case len(o.modelSteps()) == 0:
		page.Add(paint.Plain.Of("The project has no models. A model is a query in models/NAME.sql, which is built as a view or a table."))
	default:
		addModelSteps(page, o.modelSteps())
		page.Gap()
		addAdvisories(page, o.models.Advisories)
		if o.target == p.current {
			p.addKeyHint(page, keymap.Build, "runs the moves and builds, in schema "+o.models.Schema)
		} else {
			p.addKeyHint(page, keymap.MakeCurrent, "makes "+o.target+" the current target, which alone can be built")
		}
	}
}

// other is the target that is shown beside one: that chosen, or else the current one, or else the first other.
func (p *planPane) other(o *origin) *origin {
	for _, name := range append([]string{p.beside, p.current}, p.state.Draft.Config().TargetNames()...) {
		if at := slices.IndexFunc(p.origins, func(other *origin) bool { return other != o && name != "" && other.target == name }); at >= 0 {
			return p.origins[at]
		}
	}
	return nil
}

// addComparison sets two targets side by side, row for row.
func (p *planPane) addComparison(page *widget.Page, left, right *origin) {
	if slices.Index(p.origins, left) > slices.Index(p.origins, right) {
		left, right = right, left
	}
	pair := func(fill func(*widget.Page, *origin)) {
		var pages [2]widget.Page
		fill(&pages[0], left)
		fill(&pages[1], right)
		page.Beside(&pages[0], &pages[1], 12)
	}
	section := func(heading string, n int, cell func(o *origin, i, width int) []paint.Line) {
		if n > 0 {
			pair(func(column *widget.Page, _ *origin) {
				column.Add()
				column.Add((paint.Cyan | paint.Bold).Of(heading))
			})
		}
		page.Each(n, func(i, width int) []paint.Line {
			half := (width - 3) / 2
			return paint.Beside(cell(left, i, half), cell(right, i, half), half, width)
		})
	}
	pair(func(column *widget.Page, o *origin) {
		column.Add(p.banner(o))
		if o.planned != nil {
			column.Add(o.counts)
		}
	})
	section("Models", max(len(left.modelSteps()), len(right.modelSteps())), func(o *origin, i, width int) []paint.Line {
		if i >= len(o.modelSteps()) {
			return nil
		}
		step := o.modelSteps()[i]
		details := effects(step)
		if problem := step.Problem(); problem != nil {
			details = append(details, faultLine(problem))
		}
		lines := []paint.Line{paint.Spread(paint.Plain.Of(step.Model), verdict(step), width)}
		for _, detail := range details {
			lines = append(lines, paint.Join(paint.Space(2), detail).Wrap(width, 4)...)
		}
		return lines
	})
	ops := pendingOnEither(left, right)
	section("Pending ops", len(ops), func(o *origin, i, width int) []paint.Line {
		if o.planned != nil && o.pending[ops[i]] {
			at, _ := o.history.Find(ops[i])
			return []paint.Line{paint.Spread(title(o.history.Title(at)), mark(o.worst[ops[i]]), width)}
		} else if o.planned != nil && o.script != nil {
			return []paint.Line{paint.Faint.Of("✓ applied")}
		}
		return nil
	})
}

// pendingOnEither lists the ops that either of two targets lacks. Each may have some that the other lacks.
func pendingOnEither(left, right *origin) (ops []oplog.OpID) {
	known := slices.DeleteFunc([]*origin{left, right}, func(o *origin) bool { return o.planned == nil })
	slices.SortStableFunc(known, func(a, b *origin) int { return len(b.window) - len(a.window) })
	for n, o := range known {
		for _, i := range o.window {
			if op := o.history.Entries[i].ID; n == 0 || !known[0].pending[op] {
				ops = append(ops, op)
			}
		}
	}
	return ops
}
