package views

import (
	"context"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

var movePhases = []move.Phase{move.Staging, move.Checking, move.Swapping, move.Recording}

// building is a build as far as it has got.
type building struct {
	steps []*build.Step
	// moves and builds hold each model's latest progress.
	moves, builds map[string]build.Progress
	waiting       bool
}

func (p *planPane) askBuild(o *origin) {
	var page widget.Page
	page.Add(paint.Plain.Of("This writes to "), paint.Bold.Of(o.target), paint.Plain.F(" (%s), in schema %s.", o.targetPlan.Database, o.models.Schema))
	page.Gap()
	d, steps := p.state.Draft, o.modelSteps()
	page.EachPage(len(steps), func(i int, piece *widget.Page) {
		piece.Item(paint.Bold.Of(steps[i].Model+"  "), verdict(steps[i]))
		addEffects(piece, steps[i])
	})
	Ask(p.host, "Build "+o.target+"?", &page, "build", func() { p.build(d, o.target, steps) })
}

func (p *planPane) build(d *core.Draft, target string, steps []*build.Step) {
	b := &building{steps: steps, moves: map[string]build.Progress{}, builds: map[string]build.Progress{}}
	notice := Tell(p.host, "Building "+target, b.page())
	notice.cancel = func() { p.host.Cancel("build") }
	p.host.Run(Job{Key: "build", Label: "Building " + target, Work: func(ctx context.Context, post func(func())) func() {
		result, err := d.Build(ctx, target, build.Options{Progress: func(progress build.Progress) {
			post(func() {
				b.note(progress)
				notice.pages[0] = b.page()
			})
		}})
		return func() {
			var outcome widget.Page
			switch {
			case err != nil && ctx.Err() != nil:
				outcome.Add(paint.Yellow.Of("Cancelled. What was under way is rolled back, and what is marked ✓ stays."))
			case err != nil:
				addRefusal(&outcome, err)
			default:
				outcome.Add(paint.Green.F("✓ Built %s, with %s.", text.Count(result.Count(build.Built), "model"), text.Count(result.Count(build.Moved), "move")))
				outcome.Add(paint.Faint.Of("The same from a shell: "), paint.Plain.Of(text.Command("retrofit", "build", "--target", target)))
			}
			outcome.Gap()
			b.waiting = false
			outcome.Append(b.page())
			addAdvisories(&outcome, result.Advisories)
			notice.title, notice.pages[0], notice.cancel = "Build of "+target, &outcome, nil
			p.refresh()
		}
	}})
}

func (b *building) note(progress build.Progress) {
	b.waiting = progress.Step == nil
	switch {
	case b.waiting:
	case progress.Phase == build.Moved || slices.Contains(movePhases, progress.Phase):
		b.moves[progress.Step.Model] = progress
	default:
		b.builds[progress.Step.Model] = progress
	}
}

func (b *building) page() *widget.Page {
	page := &widget.Page{}
	if b.waiting {
		page.Add(paint.Yellow.Of("Waiting for another build, or the janitor, to finish."))
	}
	page.EachPage(len(b.steps), func(i int, piece *widget.Page) {
		step := b.steps[i]
		news, name := b.builds[step.Model], paint.Bold.Of(step.Model+"  ")
		switch news.Phase {
		case build.Built:
			piece.Add(paint.Green.Of("✓ "), name, paint.Faint.Of(news.Summary()))
		case build.Building:
			piece.Add(paint.Yellow.Of("● "), name, paint.Yellow.Of("building"))
		case build.Failed:
			lines := paint.Red.Lines(text.Redact(news.Err.Message))
			piece.Item(paint.Red.Of("✗ "), name, lines[0])
			for _, line := range lines[1:] {
				piece.Item(paint.Space(2), line)
			}
		default:
			piece.Add(paint.Faint.Of("· "), name, paint.Faint.Of(string(news.Phase)))
		}
		if step.Move != nil && step.Move.Verdict.Copies() {
			piece.Item(paint.Faint.Of("  move "), moveLine(b.moves[step.Model]))
		}
	})
	return page
}

func moveLine(news build.Progress) paint.Line {
	reached := slices.Index(movePhases, news.Phase)
	var done paint.Line
	if news.Phase == build.Moved {
		reached, done = len(movePhases), paint.Faint.Of(news.Summary())
	}
	var phases []paint.Line
	for i, phase := range movePhases {
		phases = append(phases, stageLine(string(phase), i, reached))
	}
	return paint.Spaced("  ", append(phases, done)...)
}

// stageLine shows one of a row of stages as done, under way or to come.
func stageLine(name string, place, reached int) paint.Line {
	switch {
	case place < reached:
		return paint.Green.Of("✓ " + name)
	case place == reached:
		return (paint.Yellow | paint.Bold).Of("● " + name)
	}
	return paint.Faint.Of("· " + name)
}
