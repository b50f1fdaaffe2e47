package views

import (
	"context"
	"fmt"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

const (
	stepsTab  = "Steps"
	modelsTab = "Models"
	ledgerTab = "Ledger"
	besideTab = "Side by side"
)

func (p *planPane) row(o *origin) widget.Row {
	name := paint.Plain.Of("  " + o.name)
	if o.target == "" {
		name = paint.Faint.Of("  " + o.name)
	} else if o.target == p.current {
		name = paint.Join(paint.Green.Of("* "), paint.Plain.Of(o.name))
	}
	var counts paint.Line
	if o.planned != nil {
		counts = o.counts
	} else if p.started {
		counts = paint.Faint.Of("…")
	}
	return widget.Row{Text: paint.Join(name.Pad(min(p.widestName(), 14)+3), paint.Space(1), counts)}
}

func (p *planPane) widestName() (cells int) {
	for _, o := range p.origins {
		cells = max(cells, len(o.name))
	}
	return cells
}

func (p *planPane) summary() paint.Line {
	targets := len(p.state.Draft.Config().Targets)
	at := slices.IndexFunc(p.origins, func(o *origin) bool { return o.target != "" && o.target == p.current && o.planned != nil })
	switch {
	case p.state.Outline.NeedsReconcile():
		return paint.Faint.Of("waiting on the fork")
	case at >= 0:
		return paint.Join(paint.Plain.Of(p.current+": "), p.origins[at].counts)
	case targets == 0:
		return paint.Faint.Of("no target")
	}
	return paint.Plain.Of(text.Count(targets, "target"))
}

func (p *planPane) tabs() []string {
	o := p.selected()
	if o == nil {
		return []string{"Plan"}
	}
	tabs := []string{stepsTab, sqlTab}
	if p.releaseOf(o) != "" {
		tabs = append(tabs, phasesTab)
	}
	if o.target != "" {
		tabs = append(tabs, modelsTab, ledgerTab)
	}
	if o.target != "" && p.other(o) != nil {
		tabs = append(tabs, besideTab)
	}
	return tabs
}

func (p *planPane) detail(tab string) *widget.Page {
	page, o := &widget.Page{}, p.selected()
	switch {
	case p.state.Outline.NeedsReconcile():
		page.Add(paint.Plain.Of("There is no plan until the fork is closed."))
		page.Gap()
		p.addKeyHint(page, keymap.FocusForks, "goes to the fork")
		return page
	case o == nil:
		teachTargets(page)
		return page
	case tab == besideTab:
		p.addComparison(page, o, p.other(o))
		return page
	}
	page.Add(p.banner(o))
	made := p.script(o)
	switch {
	case o.planned == nil:
	case o.err != nil:
		addRefusal(page, o.err)
		page.Gap()
		p.addKeyHint(page, keymap.Refresh, "tries again")
	case tab == modelsTab:
		p.addModels(page, o)
	case tab == ledgerTab:
		page.Append(o.ledger)
	case o.script == nil:
		p.addFits(page, o)
	case tab == phasesTab:
		p.addPhases(page, o)
	case made.err != nil:
		addRefusal(page, made.err)
	case made.script == nil:
	case tab == sqlTab && made.refusal != nil:
		addRefusal(page, made.refusal)
	case tab == sqlTab:
		if made.text == nil {
			made.text = &widget.Page{}
			Background(p.host, Job{Key: fmt.Sprint("text ", o.name, p.scriptForm)}, func(context.Context) (text widget.Page, _ error) {
				text.SQL(made.whole.Text())
				return text, nil
			}, func(text widget.Page, _ error) { made.text = &text })
		}
		page.Append(made.text)
		page.Copy = made.whole.Text
	default:
		page.Append(made.steps)
		if made.refusal == nil {
			page.Copy = made.whole.Text
		}
	}
	return page
}

func teachTargets(page *widget.Page) {
	page.Add(paint.Plain.Of("To see what a database has yet to run, name it in retrofit.toml:"))
	page.Gap()
	page.Code(paint.Cyan.Lines("  [targets.dev]\n  url = \"${DEV_DATABASE_URL}\""))
}

// banner names an origin and the form of its script.
func (p *planPane) banner(o *origin) paint.Line {
	parts := []paint.Line{paint.Bold.Of("From " + o.name)}
	if o.target != "" && o.target == p.current {
		parts = []paint.Line{paint.Bold.Of(o.name), paint.Green.Of("current")}
	} else if o.target != "" {
		parts = []paint.Line{paint.Bold.Of(o.name), (paint.Yellow | paint.Reverse).Of(" READ-ONLY ")}
	}
	if p.down {
		parts = append(parts, (paint.Magenta | paint.Reverse).Of(" DOWN "))
	}
	if p.online {
		parts = append(parts, (paint.Cyan | paint.Reverse).Of(" ONLINE "))
	}
	if o.planned != nil && o.targetPlan != nil && o.targetPlan.Through != o.target {
		parts = append(parts, paint.Faint.Of("through the connection of "+o.targetPlan.Through))
	}
	return paint.Spaced("  ", parts...)
}

func positionLine(s core.Position) paint.Line {
	at := paint.Join(paint.Plain.F("op %d ", s.At.Ops), paint.Faint.F("(%s)", s.At.Title))
	switch {
	case s.Ambiguous():
		return paint.Yellow.F("Fits %d points of the log.", len(s.Fits))
	case len(s.Differences) > 0:
		return paint.Join(paint.Yellow.Of("Drifted. Nearest to "), at, paint.Plain.F(", with %s after it.", text.Count(s.Pending, "op")))
	case s.Pending == 0 && len(s.HalfDone) > 0:
		return paint.Join(paint.Plain.Of("At "), at, paint.Plain.Of(", with steps left to finish."))
	case s.Pending == 0:
		return paint.Green.Of("✓ Up to date with the oplog.")
	}
	return paint.Join(paint.Plain.Of("At "), at, paint.Plain.F(", with %s pending.", text.Count(s.Pending, "op")))
}

// remarksFirst is how many of a script's advisories are shown above its steps. A long history has enough to bury the
// steps.
const remarksFirst = 2

// layOut makes the Steps tab for one form of the origin's script. It belongs in the background.
func (o *origin) layOut(made *scripted) {
	page, script := &widget.Page{}, made.script
	var size func(emit.Step) string
	if o.targetPlan != nil {
		for _, s := range o.targetPlan.Positions {
			page.Add(schemaLabel(o.targetPlan, s), positionLine(s))
			page.EachPage(len(s.Differences), func(i int, piece *widget.Page) { piece.Item(paint.Space(2), paint.Yellow.F("%s", s.Differences[i])) })
			addDeployState(page, s)
		}
		if open := o.targetPlan.Release; open != nil {
			page.Add(paint.Yellow.F("The release %s is open, and is %s. ", open.Name, open.State), paint.Plain.Of("These steps are those of its next phase."))
		}
		if counts := o.modelCounts(); counts != nil {
			page.Add(paint.Plain.Of("Models: "), counts, paint.Faint.Of(", in the Models tab"))
		}
		if o.targetPlan.Drifted() {
			page.Add(paint.Yellow.Of("! The steps may fail or miss something. "), paint.Plain.F("To record its changes, compare with %s in the Drift pane.", o.name))
		}
		addAdvisories(page, without(made.plan.Advisories, core.TargetDrifted, core.HalfDone))
		size = func(step emit.Step) string {
			if found, known := o.targetPlan.Sizes[step.TableID]; known {
				return found.String()
			}
			return ""
		}
	} else if len(script.Steps) == 0 {
		page.Add(paint.Green.Of("✓ There is nothing to run."))
	}
	if len(script.Steps) > 0 {
		addBrokenRules(page, script)
		addLosses(page, script.Steps)
		for _, rewrite := range o.targetPlan.Rewrites(script) {
			page.Item(paint.Space(3), paint.Spaced(" ", title(rewrite.Title), paint.Plain.Of("works on a copy: "+rewrite.String())))
		}
	}
	remarks := without(script.Advisories, emit.LosesRows, emit.ImposesRule, emit.NoOnlineForm)
	first := min(len(remarks), remarksFirst)
	addAdvisories(page, remarks[:first])
	if later := len(remarks) - first; later > 0 {
		page.Item(paint.Space(2), paint.Yellow.F("and %d more, after the steps", later))
	}
	page.Gap()
	made.steps, made.firstStep = page, page.Len()
	addSteps(page, script.Steps, size)
	if len(remarks) > first {
		page.Heading("More remarks")
		addAdvisories(page, remarks[first:])
	}
	if len(o.draft.Config().Targets) == 0 {
		page.Gap()
		teachTargets(page)
	}
}

// schemaLabel names a position's schema, where there are several.
func schemaLabel(plan *core.TargetPlan, s core.Position) paint.Line {
	if len(plan.Positions) == 1 {
		return nil
	}
	return paint.Cyan.Of(s.Schema + ": ")
}

// addFits asks which op a target is at, when several points match because ops between them leave no trace in the
// catalog.
func (p *planPane) addFits(page *widget.Page, o *origin) {
	page.Add(paint.Plain.F("%s fits several points of the log, between which ops change rows and leave no trace in the catalog. Which op is it at?", o.name))
	page.Gap()
	var choices []choice
	for _, s := range o.targetPlan.Positions {
		for _, fit := range s.Fits {
			choices = append(choices, choice{
				paint.Join(schemaLabel(o.targetPlan, s), paint.Bold.F("After op %d", fit.Ops)), title(fit.Title), func() { p.setPosition(o, s.Schema, fit.Op.String()) },
			})
		}
	}
	p.choose(page, choices)
}
