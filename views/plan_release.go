package views

import (
	"cmp"
	"context"
	"fmt"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

const phasesTab = "Phases"

// phased is an origin's window as a rolling deploy. It is empty until that has been worked out.
type phased struct {
	*core.Phases
	err  error
	page *widget.Page
}

// releaseOf returns the name of the origin's open release, or else the one that the user has given.
func (p *planPane) releaseOf(o *origin) string {
	if o.planned != nil && o.targetPlan != nil && o.targetPlan.Release != nil {
		return o.targetPlan.Release.Name
	}
	return p.release
}

// askRelease shows the two phases, after asking for a name unless a release is open.
func (p *planPane) askRelease(o *origin) {
	if o.targetPlan != nil && o.targetPlan.Release != nil {
		p.showTab(phasesTab)
		return
	}
	(&prompt{
		title: "Rolling deploy", about: "A name for the release, which ends that of the new clients' schema:",
		input: widget.NewInput(cmp.Or(p.release, core.DefaultRelease), ""),
		take: func(asking *prompt, name string) {
			if err := core.CheckReleaseName(name); err != nil {
				asking.refuse(err)
				return
			}
			p.host.Close(asking)
			p.release = name
			p.showTab(phasesTab)
		},
	}).open(p.host)
}

func (p *planPane) phases(o *origin) *phased {
	name := p.releaseOf(o)
	if o.phased[name] == nil {
		made, asked := &phased{}, *o
		o.phased[name] = made
		Background(p.host, Job{Key: fmt.Sprint("phases ", o.name, name), Holds: p.Scope}, func(context.Context) (phased, error) {
			return asked.inPhases(name), nil
		}, func(found phased, _ error) { *made = found })
	}
	return o.phased[name]
}

// inPhases belongs in the background.
func (o *origin) inPhases(name string) (made phased) {
	options := core.MigrateOptions{Release: name}
	if o.deploys() {
		made.Phases, made.err = o.targetPlan.Phases(options)
	} else {
		made.Phases, made.err = o.draft.PhasesOf(o.history, o.window, options)
	}
	if made.err != nil {
		return made
	}
	made.page = &widget.Page{}
	if len(made.ExpandOps)+len(made.ContractOps) == 0 {
		made.page.Add(paint.Green.Of("✓ There is nothing to run."))
		return made
	}
	if made.State != "" {
		made.page.Add(paint.Yellow.F("The release %s is open, and is %s.", name, made.State))
	}
	made.page.Add(paint.Plain.Of("Deploy new clients with "), paint.Cyan.Of("search_path = "+made.SearchPath))
	made.page.Gap()
	made.page.Beside(phaseColumn("1. Expand", "old and new clients both work", made.ExpandOps, made.Expand),
		phaseColumn("2. Contract", "once the old ones are gone", made.ContractOps, made.Contract), leastColumn)
	if len(made.Remarks) > 0 {
		made.page.Gap()
		addAdvisories(made.page, made.Remarks)
	}
	return made
}

func phaseColumn(heading, when string, titles []string, script *emit.Script) *widget.Page {
	page := &widget.Page{}
	page.Add(paint.Bold.Of(heading), paint.Faint.Of("  "+when))
	if len(script.Steps) == 0 {
		page.Add(paint.Green.Of("✓ It has run."))
	}
	for _, op := range titles {
		page.Item(paint.Space(2), title(op))
	}
	addLosses(page, script.Steps)
	var last string
	for _, step := range script.Steps {
		if step.Op == 0 && step.Purpose != "" && step.Purpose != last && !step.OnlyGuards() {
			page.Item(paint.Faint.Of("· "), paint.Faint.Of(step.Purpose))
			last = step.Purpose
		}
	}
	return page
}

func (p *planPane) addPhases(page *widget.Page, o *origin) {
	switch made := p.phases(o); {
	case made.err != nil:
		addRefusal(page, made.err)
	case made.page != nil:
		page.Append(made.page)
		page.Gap()
		p.addKeyHint(page, keymap.Export, "exports either phase")
		p.addKeyHint(page, keymap.Rehearse, "rehearses both, and giving up")
	}
}

// exportPhase asks which script of the release is wanted, and works it out.
func (p *planPane) exportPhase(o *origin) {
	choices := []core.MigrateOptions{{Phase: core.Expand}, {Phase: core.Contract}, {Phase: core.Expand, Down: true}}
	labels := []string{"Expand", "Contract", "Give the release up"}
	rows := make([]widget.Row, len(labels))
	for i, label := range labels {
		rows[i].Text = paint.Plain.Of(label)
	}
	name := p.releaseOf(o)
	Pick(p.host, "Export from the release "+name, Named(rows, func(i int) {
		options, asked := p.options(o), *o
		options.Phase, options.Down, options.Online, options.Release = choices[i].Phase, choices[i].Down, false, name
		Background(p.host, Job{Key: "export phase", Holds: p.Scope}, func(context.Context) (*scripted, error) {
			if !asked.deploys() {
				script, err := asked.draft.MigrateWindow(asked.history, asked.window, options)
				return &scripted{script: script, whole: script}, err
			}
			choices[i].Release = name
			deployment, err := asked.targetPlan.Deploy(core.DeployOptions{MigrateOptions: choices[i]})
			return &scripted{script: deployment.Script, whole: deployment.Script}, err
		}, func(made *scripted, err error) {
			if err != nil {
				Refuse(p.host, "There is no such script yet", err)
				return
			}
			p.export(o, made, options)
		})
	}))
}
