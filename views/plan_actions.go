package views

import (
	"context"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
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
		return onScript(func() { p.nextHazard(p.script(o)) }), true
	case keymap.Export:
		if p.tab == phasesTab {
			return onScript(func() { p.exportPhase(o) }).Unless(unwritten, writeFirst), true
		}
		return onScript(func() { p.export(o, p.script(o), p.options(o)) }).Unless(unwritten, writeFirst), true
	case keymap.Phases:
		return onScript(func() { p.askRelease(o) }), true
	case keymap.Rehearse:
		return onScript(func() {
			options := p.options(o)
			if p.tab == phasesTab {
				options.Phase, options.Release = core.Contract, p.releaseOf(o)
			}
			rehearse(p.host, o.draft, o.name, options)
		}), true
	case keymap.CheckRows:
		return onScript(func() { p.checkRows(o) }).Unless(o.target == "", "no target is selected").Unless(p.down, "rows are checked for the way up"), true
	case keymap.Compare:
		return onTarget(func() { p.compare(o) }).Unless(p.other(o) == nil, "there is no other target"), true
	case keymap.MakeCurrent:
		return onTarget(func() {
			p.current = o.target
			p.refresh()
		}).Unless(o.target == p.current, "it is the current target"), true
	case keymap.From:
		return onTarget(func() { p.askPosition(o) }).Unless(p.state.Outline.Log == nil, "there is no oplog"), true
	case keymap.Build:
		return onTarget(func() { p.askBuild(o) }).
			Unless(o.target != p.current, "this is a READ-ONLY preview; "+p.key(keymap.MakeCurrent)+" makes "+o.target+" the current target").
			Unless(reading, "still reading "+o.name).Unless(len(o.modelSteps()) == 0, "there is no model to build").Unless(unwritten, writeFirst), true
	case keymap.RenameModel:
		return Offer{Run: func() { p.pickModel("Rename a model", p.askModelName) }}, true
	case keymap.RenameModelColumn:
		return Offer{Run: func() { p.pickModel("Rename a column of", p.pickModelColumn) }}, true
	}
	return Offer{}, false
}

func (p *planPane) nextHazard(made *scripted) {
	p.tab = stepsTab
	p.page()
	script := made.script
	for step := range script.Steps {
		if at := (p.hazard + step) % len(script.Steps); core.Worst(script.Steps[at]) != emit.Note {
			p.scroll.To(1 + made.firstStep + at) // after the banner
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

func (p *planPane) setPosition(o *origin, schema, opid string) {
	if p.from[o.target] == nil {
		p.from[o.target] = map[string]string{}
	}
	p.from[o.target][schema] = opid
	if opid == "" {
		delete(p.from[o.target], schema)
	}
	p.Leave()
	p.refresh()
}

func (p *planPane) askPosition(o *origin) {
	h, entries := p.state.Draft.History(), p.state.Outline.Entries
	picker := Pick(p.host, "The last op that "+o.name+" has applied", Options{})
	Background(p.host, Job{Key: "find", Holds: keymap.Input}, func(context.Context) (Options, error) {
		rows, ids := []widget.Row{{Text: paint.Plain.Of("Find out from its catalog")}}, []string{""}
		for _, i := range slices.Backward(entries) {
			rows = append(rows, widget.Row{Text: title(h.Title(i)), Note: paint.Faint.F("%d  %s", h.Entries[i].Position+1, h.Entries[i].ID)})
			ids = append(ids, h.Entries[i].ID.String())
		}
		return Named(rows, func(i int) { p.setPosition(o, schemaOf(p.state.Draft), ids[i]) }), nil
	}, func(options Options, _ error) { picker.set(options) })
}
