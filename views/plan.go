package views

import (
	"context"
	"fmt"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// sealsListed is how many of the latest seals are offered as starting points.
const sealsListed = 3

// planPane lists the places that a migration could start from: targets, git revisions and seals.
type planPane struct {
	*Pane
	state State
	// current is the target that may be built. Any other is previewed.
	current string
	// beside is the target shown next to the selected one, if any is.
	beside string
	scriptForm
	// from holds where the user has said that a target stands.
	from    map[string]string
	refs    []string
	origins []*origin
	// started is set once this state's plans have been asked for. No database is read until the pane is looked at.
	started bool
	// firstStep is the piece of the Steps tab that shows the first step, and hazard the step last gone to.
	firstStep, hazard int
}

// origin is one place to start from, with what is known of the way from there to the head.
type origin struct {
	name, target string
	bounds       core.Bounds
	// planned is nil until it is known.
	*planned
	// scripts holds the script in each form that has been asked for.
	scripts map[scriptForm]*scripted
	// counts is its steps, hazards and moves in a few words.
	counts paint.Line
	worst  map[oplog.OpID]emit.Severity
}

type scriptForm struct{ down, online bool }

type scripted struct {
	script *emit.Script
	err    error
	// text is the script as a page, once that has been wanted.
	text *widget.Page
}

type planned struct {
	err     error
	history *history.History
	window  emit.Window
	script  *emit.Script
	// standing and models are those of a target.
	standing  *core.TargetPlan
	models    *core.ModelPlan
	modelsErr error
}

// NewPlan returns the fourth pane.
func NewPlan(host Host) *Pane {
	p := &planPane{Pane: &Pane{Title: "Plan", Scope: keymap.Plan, host: host}, from: map[string]string{}}
	p.content = p
	return p.Pane
}

func (p *planPane) show(state State) {
	same := state.Draft == p.state.Draft
	if p.state = state; !same {
		p.refresh()
	}
}

func (p *planPane) refresh() {
	config := p.state.Draft.Config()
	if _, known := config.Targets[p.current]; !known {
		target, _ := config.Target("") // with no default, every target is a preview
		p.current = target.Name
	}
	for _, o := range p.origins {
		p.host.Cancel("plan " + o.name)
	}
	first := p.origins == nil
	p.origins, p.started = nil, false
	for _, name := range config.TargetNames() {
		p.origins = append(p.origins, &origin{name: name, target: name})
	}
	if log := p.state.Outline.Log; log != nil && log.Linear() {
		for _, ref := range p.refs {
			p.origins = append(p.origins, &origin{name: "git " + ref, bounds: core.Bounds{Since: ref}})
		}
		seals := log.Seals()
		for _, at := range slices.Backward(seals[max(len(seals)-sealsListed, 0):]) {
			p.origins = append(p.origins, &origin{name: fmt.Sprintf("seal at %d", at+1), bounds: core.Bounds{From: []string{log.Lines()[at].ID.String()}}})
		}
		p.origins = append(p.origins, &origin{name: "scratch"})
	}
	if p.state.Outline.Tangled() {
		p.origins = nil
	}
	if p.setOrigins(p.origins); first {
		p.list.Select(slices.IndexFunc(p.origins, func(o *origin) bool { return o.target == p.current }))
	}
}

func (p *planPane) selected() *origin {
	if at := p.list.Item(); at >= 0 {
		return p.origins[at]
	}
	return nil
}

func (p *planPane) sync(focused bool) {
	if !focused {
		return
	}
	if d := p.state.Draft; !p.started {
		p.started = true
		for _, o := range p.origins {
			if o.bounds.Since == "" {
				p.plan(o)
			}
		}
		Background(p.host, Job{Key: "refs"}, func(context.Context) ([]string, error) { return d.Shipped(), nil }, p.addRefs)
	}
	if o := p.selected(); o != nil {
		p.script(o)
	}
}

// addRefs lists git's revisions after the targets.
func (p *planPane) addRefs(refs []string, _ error) {
	if log := p.state.Outline.Log; !p.started || log == nil || !log.Linear() {
		return
	}
	selected := p.selected()
	origins := slices.DeleteFunc(slices.Clone(p.origins), func(o *origin) bool { return o.bounds.Since != "" })
	for i, ref := range refs {
		o := &origin{name: "git " + ref, bounds: core.Bounds{Since: ref}}
		origins = slices.Insert(origins, len(p.state.Draft.Config().Targets)+i, o)
		p.plan(o)
	}
	p.refs = refs
	if p.setOrigins(origins); selected != nil {
		p.list.Select(slices.IndexFunc(origins, func(o *origin) bool { return o.name == selected.name }))
	}
}

func (p *planPane) setOrigins(origins []*origin) {
	p.origins = origins
	p.setItems(len(origins), func(i int) widget.Row { return p.row(origins[i]) }, func(i int) string { return origins[i].name })
}

// as is plan's --as for a target.
func (p *planPane) as(target string) string {
	if target == p.current {
		return ""
	}
	return target
}

func (p *planPane) plan(o *origin) {
	d, options := p.state.Draft, core.PlanOptions{Target: p.current, As: p.as(o.target)}
	job := Job{Key: "plan " + o.name}
	if from := p.from[o.target]; from != "" {
		options.From = []string{from}
	}
	if o.target != "" {
		job.Label = "Reading " + o.target
	}
	o.planned, o.scripts = nil, map[scriptForm]*scripted{}
	Background(p.host, job, func(ctx context.Context) (_ *planned, err error) {
		found := &planned{}
		if o.target == "" {
			if found.history, found.window, err = d.Window(o.bounds); err == nil {
				found.script, err = d.MigrateWindow(found.history, found.window, core.MigrateOptions{})
			}
			return found, err
		}
		if found.standing, err = d.PlanTarget(ctx, options); err != nil {
			return found, err
		}
		found.history, found.window, found.script = found.standing.History, found.standing.Window, found.standing.Script
		found.models, found.modelsErr = d.PlanModels(ctx, options.Target, options.As, nil)
		return found, nil
	}, func(found *planned, err error) {
		if o.planned = found; err != nil {
			o.planned = &planned{err: err}
		}
		o.scripts[scriptForm{}] = &scripted{script: o.script}
		o.count()
	})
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
		d, found, options := p.state.Draft, o.planned, p.options(o)
		Background(p.host, Job{Key: fmt.Sprint("script ", o.name, p.scriptForm), Holds: true}, func(context.Context) (*emit.Script, error) {
			return d.MigrateWindow(found.history, found.window, options)
		}, func(script *emit.Script, err error) { made.script, made.err = script, err })
	}
	return made
}

// options are migrate's for the script that is shown.
func (p *planPane) options(o *origin) core.MigrateOptions {
	options := core.MigrateOptions{Bounds: o.bounds, Down: p.down, Online: p.online}
	if o.standing != nil {
		for _, standing := range o.standing.Standings {
			if standing.At.Ops > 0 {
				options.From = append(options.From, standing.At.Op.String())
			}
		}
	}
	return options
}
