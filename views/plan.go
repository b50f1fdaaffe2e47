package views

import (
	"context"
	"fmt"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/keymap"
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
	// release is the name that the user has given for a rolling deploy, if any.
	release string
	scriptForm
	// from holds the op that the user has said a target is at, by target and schema.
	from    map[string]map[string]string
	refs    []string
	origins []*origin
	// started is set once this state's plans have been asked for. No database is read until the pane is looked at.
	started bool
	// hazard is the step after the one last gone to.
	hazard int
}

// NewPlan returns the fourth pane.
func NewPlan(host Host) *Pane {
	p := &planPane{Pane: &Pane{Title: "Plan", Scope: keymap.Plan, Focus: keymap.FocusPlan, host: host}, from: map[string]map[string]string{}}
	p.content = p
	return p.Pane
}

func (p *planPane) show(state State) {
	same := state.Draft == p.state.Draft
	p.state = state
	if !same {
		p.refresh()
	}
}

func (p *planPane) refresh() {
	config, all := p.state.Draft.Config(), p.state.Draft.SelectForReport()
	if _, known := config.Targets[p.current]; !known {
		target, _ := config.Target("") // with no default, every target is a preview
		p.current = target.Name
	}
	for _, o := range p.origins {
		p.host.Cancel("plan " + o.name)
		p.host.Cancel("rows " + o.name)
	}
	first := p.origins == nil
	p.origins, p.started = nil, false
	for _, name := range config.TargetNames() {
		p.origins = append(p.origins, &origin{name: name, target: name, draft: all})
	}
	if log := p.state.Outline.Log; log != nil && log.Linear() {
		for _, ref := range p.refs {
			p.origins = append(p.origins, p.refOrigin(ref))
		}
		seals := log.Seals()
		for _, at := range slices.Backward(seals[max(len(seals)-sealsListed, 0):]) {
			from := core.Bounds{From: []string{log.Lines()[at].ID.String()}}
			p.origins = append(p.origins, &origin{name: fmt.Sprintf("seal at %d", at+1), draft: all.Select(schemaOf(all)), bounds: from})
		}
		p.origins = append(p.origins, &origin{name: "scratch", draft: all})
	}
	if p.state.Outline.NeedsReconcile() {
		p.origins = nil
	}
	p.setOrigins(p.origins)
	if first {
		p.list.Select(slices.IndexFunc(p.origins, func(o *origin) bool { return o.target == p.current }))
	}
}

func (p *planPane) refOrigin(ref string) *origin {
	return &origin{name: "git " + ref, draft: p.state.Draft.SelectForReport(), bounds: core.Bounds{Since: ref}}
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
	d := p.state.Draft
	if !p.started {
		p.started = true
		for _, o := range p.origins {
			if o.bounds.Since == "" {
				p.plan(o)
			}
		}
		Background(p.host, Job{Key: "refs"}, func(context.Context) ([]string, error) { return d.ReleaseRefs(), nil }, p.addRefs)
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
		o := p.refOrigin(ref)
		origins = slices.Insert(origins, len(p.state.Draft.Config().Targets)+i, o)
		p.plan(o)
	}
	p.refs = refs
	p.setOrigins(origins)
	if selected != nil {
		p.list.Select(slices.IndexFunc(origins, func(o *origin) bool { return o.name == selected.name }))
	}
}

func (p *planPane) setOrigins(origins []*origin) {
	p.origins = origins
	p.setItems(len(origins), func(i int) widget.Row { return p.row(origins[i]) }, func(i int) string { return origins[i].name })
}
