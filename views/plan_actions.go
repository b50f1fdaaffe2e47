package views

import (
	"context"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/text"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

func (p *planPane) offer(action keymap.Action) (Offer, bool) {
	o := p.selected()
	if o == nil {
		o = &origin{}
	}
	script := p.script(o).script
	reading := o.name != "" && o.planned == nil
	onScript := func(run func()) Offer {
		return Offer{Run: run}.Unless(reading, "still reading "+o.name).Unless(script == nil, "there is no script to show").Unless(script != nil && len(script.Steps) == 0, "there is nothing to run")
	}
	onTarget := func(run func()) Offer { return Offer{Run: run}.Unless(o.target == "", "no target is selected") }
	unwritten := len(p.state.Draft.Decisions()) > 0
	writeFirst := "the draft must be written first, with " + p.key(keymap.Write)
	switch action {
	case keymap.Direction:
		return Offer{Run: func() { p.down = !p.down }, Label: map[bool]string{false: "down", true: "up"}[p.down]}.Unless(o.name == "", "there is no plan"), true
	case keymap.Online:
		return Offer{Run: func() { p.online = !p.online }, Label: map[bool]string{false: "online", true: "plain"}[p.online]}.Unless(o.name == "", "there is no plan"), true
	case keymap.NextHazard:
		return onScript(func() { p.nextHazard(script) }), true
	case keymap.Export:
		return onScript(func() { p.export(o, script) }).Unless(unwritten, writeFirst), true
	case keymap.Rehearse:
		return onScript(func() { rehearse(p.host, o.name, p.options(o)) }), true
	case keymap.Compare:
		return onTarget(func() { p.compare(o) }).Unless(p.other(o) == nil, "there is no other target"), true
	case keymap.MakeCurrent:
		return onTarget(func() {
			p.current = o.target
			p.refresh()
		}).Unless(o.target == p.current, "it is the current target"), true
	case keymap.From:
		return onTarget(func() { p.askStanding(o) }).Unless(p.state.Outline.Log == nil, "there is no oplog"), true
	case keymap.Build:
		return onTarget(func() { p.askBuild(o) }).
			Unless(o.target != p.current, "this is a READ-ONLY preview; "+p.key(keymap.MakeCurrent)+" makes "+o.target+" the current target").
			Unless(reading, "still reading "+o.name).Unless(len(o.modelSteps()) == 0, "there is no model to build").Unless(unwritten, writeFirst), true
	case keymap.RenameModel:
		return Offer{Run: p.askModelName}, true
	}
	return Offer{}, false
}

func (p *planPane) nextHazard(script *emit.Script) {
	p.tab = stepsTab
	p.page()
	for step := range script.Steps {
		if at := (p.hazard + step) % len(script.Steps); core.Worst(script.Steps[at]) != emit.Note {
			p.scroll.To(p.firstStep + at)
			p.hazard = at + 1
			p.host.Say(paint.Join(paint.Plain.F("Step %d of %d: ", at+1, len(script.Steps)), title(script.Steps[at].Title)))
			return
		}
	}
	p.host.Say(paint.Plain.Of("No step has a hazard."))
}

// compare shows another target beside one, and asks which if there are several.
func (p *planPane) compare(o *origin) {
	others := slices.DeleteFunc(slices.Clone(p.origins), func(other *origin) bool { return other == o || other.target == "" })
	show := func(i int) {
		p.beside = others[i].target
		p.showTab(besideTab)
	}
	switch {
	case p.tab == besideTab:
		p.showTab(stepsTab)
	case len(others) == 1:
		show(0)
	default:
		rows := make([]widget.Row, len(others))
		for i, other := range others {
			rows[i] = p.row(other)
		}
		Pick(p.host, "Beside "+o.name, Named(rows, show))
	}
}

func (p *planPane) standAt(o *origin, opid string) {
	p.from[o.target] = opid
	p.Leave()
	p.refresh()
}

func (p *planPane) askStanding(o *origin) {
	h, entries := p.state.Draft.History(), p.state.Outline.Entries
	picker := Pick(p.host, "The last op that "+o.name+" has applied", Options{})
	Background(p.host, Job{Key: "find", Holds: true}, func(context.Context) (Options, error) {
		rows, ids := []widget.Row{{Text: paint.Plain.Of("Find out from its catalog")}}, []string{""}
		for _, i := range slices.Backward(entries) {
			rows = append(rows, widget.Row{Text: title(h.Title(i)), Note: paint.Faint.F("%d  %s", h.Entries[i].Position+1, h.Entries[i].ID)})
			ids = append(ids, h.Entries[i].ID.String())
		}
		return Named(rows, func(i int) { p.standAt(o, ids[i]) }), nil
	}, func(options Options, _ error) { picker.set(options) })
}

func (p *planPane) export(o *origin, script *emit.Script) {
	d, options := p.state.Draft, p.options(o)
	save := func(path string) {
		Background(p.host, Job{Key: "export", Holds: true}, func(ctx context.Context) (bool, error) { return true, d.Export(ctx, path, script) }, func(_ bool, err error) {
			if err != nil {
				Refuse(p.host, "Nothing was saved", err)
			} else {
				p.host.Say(Written(d.MigrateCommand(options) + " > " + text.Command(path)))
			}
		})
	}
	name := map[bool]string{false: "migration.sql", true: "migration.down.sql"}[p.down]
	(&prompt{title: "Export", about: "Save the script as:", input: widget.NewInput(name, ""), take: func(asking *prompt, path string) {
		exists, err := d.CheckExport(path)
		if err != nil {
			asking.refuse(err)
			return
		}
		p.host.Close(asking)
		page := Listed("Save "+text.Count(len(script.Steps), "step")+" to "+path+"?", nil)
		if addEffect(page, script.Steps); exists {
			page.Item((paint.Red | paint.Bold).Of("!! "), paint.Red.Of("replaces the file that is there"))
		}
		Ask(p.host, "Export", page, "save", func() { save(path) })
	}}).open(p.host)
}

func (p *planPane) askModelName() {
	d := p.state.Draft
	Background(p.host, Job{Key: "models", Holds: true}, func(context.Context) ([]string, error) {
		set, err := d.Models()
		if err != nil {
			return nil, err
		}
		return set.Names(), nil
	}, func(names []string, err error) {
		if err != nil {
			Refuse(p.host, "The models cannot be read", err)
			return
		} else if len(names) == 0 {
			p.host.Say(paint.Yellow.Of("Not now: the project has no models."))
			return
		}
		rows := make([]widget.Row, len(names))
		for i, name := range names {
			rows[i].Text = paint.Plain.Of(name)
		}
		Pick(p.host, "Rename a model", Named(rows, func(i int) {
			(&prompt{title: "Rename " + names[i], about: "Its new name. Its rows and the models that read it follow.", input: widget.NewInput("", ""),
				take: func(asking *prompt, to string) {
					asking.decide(drafting("Rename model "+names[i]+" to "+to, func(_ context.Context, d *core.Draft) (*core.Draft, error) { return d.RenameModel(names[i], to) }))
				}}).open(p.host)
		}))
	})
}
