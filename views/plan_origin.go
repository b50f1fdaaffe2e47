package views

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// origin is one starting point for a migration, with what is known of the migration from there to the head.
type origin struct {
	name, target string
	// draft has the schemas selected that the migration covers: for a seal its own, and otherwise those of retrofit
	// plan.
	draft  *core.Draft
	bounds core.Bounds
	// planned is nil until it is known.
	*planned
	// scripts holds the script in each form that has been asked for.
	scripts map[scriptForm]*scripted
	// phased holds the window as a release, under each name that has been asked for.
	phased map[string]*phased
}

type scriptForm struct{ down, online bool }

type scripted struct {
	script *emit.Script
	err    error
	// plan is a target's, in the script's form.
	plan *core.TargetPlan
	// whole is the script to apply: for a target, that of migrate --target. refusal says why there is none.
	whole   *emit.Script
	refusal error
	// steps is the Steps tab, of which the piece firstStep shows the first step.
	steps     *widget.Page
	firstStep int
	// text is the script as a page, once that has been wanted.
	text *widget.Page
}

type planned struct {
	err     error
	history *history.History
	window  emit.Window
	script  *emit.Script
	// targetPlan and models are those of a target.
	targetPlan *core.TargetPlan
	models     *core.ModelPlan
	modelsErr  error
	// counts is its steps, hazards and moves in a few words, and worst each pending op's worst hazard.
	counts paint.Line
	worst  map[oplog.OpID]emit.Severity
	// pending holds the ops of a target's window, and ledger is its Ledger tab.
	pending map[oplog.OpID]bool
	ledger  *widget.Page
}

// as is plan's --as for a target.
func (p *planPane) as(target string) string {
	if target == p.current {
		return ""
	}
	return target
}

// saidFrom is the --from that the user has given for a target.
func (p *planPane) saidFrom(o *origin) []string { return slices.Sorted(maps.Values(p.from[o.target])) }

func (p *planPane) plan(o *origin) {
	options := core.PlanOptions{Target: p.current, As: p.as(o.target), From: p.saidFrom(o)}
	job, asked := Job{Key: "plan " + o.name}, *o
	if o.target != "" {
		job.Label = "Reading " + o.target
	}
	o.planned, o.scripts = nil, nil
	Background(p.host, job, func(ctx context.Context) (origin, error) {
		asked.planned = asked.find(ctx, options)
		if asked.err == nil && asked.script != nil {
			asked.phased = map[string]*phased{}
			asked.scripts = map[scriptForm]*scripted{{}: asked.inForm(core.MigrateOptions{})}
		}
		asked.count()
		return asked, nil
	}, func(found origin, cancelled error) {
		*o = found
		if cancelled != nil {
			o.planned = &planned{err: cancelled}
			o.count()
		}
	})
}

func (o *origin) find(ctx context.Context, options core.PlanOptions) *planned {
	found := &planned{}
	var err error
	if o.target == "" {
		found.history, found.window, err = o.draft.Window(o.bounds)
		if err == nil {
			found.script, err = o.draft.MigrateWindow(found.history, found.window, core.MigrateOptions{})
		}
	} else {
		found.targetPlan, err = o.draft.PlanTarget(ctx, options)
		if err == nil {
			found.history, found.window, found.script = found.targetPlan.History, found.targetPlan.Window, found.targetPlan.Script
			found.ledger, found.pending = ledgerPage(found.targetPlan), map[oplog.OpID]bool{}
			for _, i := range found.window {
				found.pending[found.history.Entries[i].ID] = true
			}
			found.models, found.modelsErr = o.draft.PlanModels(ctx, options.Target, options.As, build.Options{})
		}
	}
	if err != nil {
		return &planned{err: err}
	}
	return found
}

// script returns an origin's script in the form that is chosen. It is empty until that has been worked out.
func (p *planPane) script(o *origin) *scripted {
	if o.planned == nil || o.planned.script == nil {
		return &scripted{}
	}
	made := o.scripts[p.scriptForm]
	if made == nil {
		made = &scripted{}
		o.scripts[p.scriptForm] = made
		asked, options := *o, p.options(o)
		Background(p.host, Job{Key: fmt.Sprint("script ", o.name, p.scriptForm), Holds: p.Scope}, func(context.Context) (*scripted, error) {
			return asked.inForm(options), nil
		}, func(found *scripted, _ error) { *made = *found })
	}
	return made
}

// inForm works out the origin's script in one form. It belongs in the background.
func (o *origin) inForm(options core.MigrateOptions) *scripted {
	plan, script := o.targetPlan, o.script
	var err error
	switch {
	case o.deploys() && !options.Down && options.Online:
		plan, err = plan.WithOnline()
		script = plan.Script
	case options.Down || options.Online:
		script, err = o.draft.MigrateWindow(o.history, o.window, options)
	}
	if err != nil {
		return &scripted{err: err}
	}
	made := &scripted{script: script, plan: plan, whole: script}
	if o.deploys() {
		deploy, form := plan.DeployBack, core.MigrateOptions{Online: options.Online}
		if !options.Down {
			deploy, form = plan.Deploy, plan.NextPhase(form)
		}
		deployment, refusal := deploy(core.DeployOptions{MigrateOptions: form})
		made.whole, made.refusal = deployment.Script, refusal
	}
	o.layOut(made)
	return made
}

// deploys reports whether the script is that of migrate --target.
func (o *origin) deploys() bool { return o.targetPlan != nil && len(o.targetPlan.Positions) > 0 }

// options are migrate's for the script that is shown.
func (p *planPane) options(o *origin) core.MigrateOptions {
	options := core.MigrateOptions{Bounds: o.bounds, Down: p.down, Online: p.online}
	if o.targetPlan != nil {
		for _, position := range o.targetPlan.Positions {
			if position.At.Ops > 0 {
				options.From = append(options.From, position.At.Op.String())
			}
		}
	}
	return options
}

func (o *origin) count() {
	switch {
	case o.err != nil:
		o.counts = paint.Join(paint.Red.Of("✗ "), faultLine(o.err))
		return
	case o.script == nil:
		o.counts = paint.Yellow.Of("? position unclear")
		return
	}
	o.rank()
	parts := []paint.Line{paint.Green.Of("✓ no steps")}
	if steps := len(o.script.Steps); steps > 0 {
		parts[0] = paint.Plain.Of(text.Count(steps, "step"))
	}
	for _, severity := range []emit.Severity{emit.Loss, emit.Caution} {
		if n := o.script.Count(severity); n > 0 {
			parts = append(parts, severityStyles[severity].F("%s%d", severity.Mark(), n))
		}
	}
	if o.targetPlan != nil && o.targetPlan.Drifted() {
		parts = append(parts, paint.Yellow.Of("drifted"))
	}
	if o.targetPlan != nil && o.targetPlan.Release != nil {
		parts = append(parts, paint.Yellow.Of(o.targetPlan.Release.Name+" open"))
	}
	if o.targetPlan != nil && o.targetPlan.HalfDone() {
		parts = append(parts, paint.Yellow.Of("half done"))
	}
	o.counts = paint.Spaced("  ", append(parts, o.modelCounts())...)
}

// rank notes each pending op's worst hazard.
func (o *origin) rank() {
	o.worst = map[oplog.OpID]emit.Severity{}
	for _, step := range o.script.Steps {
		if worst := core.Worst(step); worst != emit.Note && o.worst[step.Op] != emit.Loss {
			o.worst[step.Op] = worst
		}
	}
}
