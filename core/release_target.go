package core

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/release"
	"example.com/retrofit/core/oplog"
)

// takeRelease gives a log the ops of an open release's expand, which a runner may have applied with no ledger.
// It reports whether the release has any op of the log.
func (p *placement) takeRelease(l *placedLog) bool {
	open := p.source.release
	if open == nil || open.State != release.Expanded {
		return false
	}
	first := slices.IndexFunc(l.own, func(i int) bool { return slices.Contains(open.Ops, p.history.Entries[i].ID) })
	if first >= 0 {
		p.take(l, func(i int) bool {
			return p.inLedger(l, i) || slices.Contains(open.Expand, p.history.Entries[i].ID) || !l.hasLedger() && i < l.own[first]
		})
	}
	return first >= 0
}

// nextSteps says what can be done with an open release.
func nextSteps(target string, open *release.Record) string {
	giveUp := phaseCommand(target, Expand, open.Name, "--down")
	switch open.State {
	case release.Expanding:
		return "finish it with " + phaseCommand(target, Expand, open.Name) + ", or give it up by adding --down"
	case release.GivingUp:
		return "finish that with " + giveUp
	case release.Closing:
		return "finish it with " + phaseCommand(target, Contract, open.Name)
	}
	return "close it with " + phaseCommand(target, Contract, open.Name) + ", or give it up with " + giveUp
}

// checkRelease refuses a script that does not go on from where the target's release stands.
func (plan *TargetPlan) checkRelease(options DeployOptions) error {
	open := plan.Release
	switch {
	case options.Phase != "" && options.Repair:
		return diag.Refuse(emit.BadOption, "a repair may break either version, so it is no part of a phase").
			WithHint("record the drift with retrofit drift %s, or repair it while no release is open", plan.Target)
	case open == nil:
		if options.Phase == "" || options.Phase == Expand && !options.Down || release.HasEnded(plan.placement.source.ledgers, options.Release, !options.Down) {
			return nil
		}
		return diag.Refuse(ReleaseNotOpen, "%s has no open release", plan.Target).WithHint("open one with %s", phaseCommand(plan.Target, Expand, options.Release))
	case options.Release != open.Name:
	case options.Down && open.State != release.Closing,
		options.Phase == Expand && !options.Down && (open.State == release.Expanding || open.State == release.Expanded),
		options.Phase == Contract && (open.State == release.Expanded || open.State == release.Closing):
		return nil
	}
	return diag.Refuse(ReleaseOpen, "the release %s is open on %s, and is %s", open.Name, plan.Target, open.State).WithHint("%s", nextSteps(plan.Target, open))
}

// openRelease splits the window of the database's open release again.
func (p *placement) openRelease() (*release.Release, error) {
	open, before := p.source.release, *p
	changed := func(how string) error {
		return diag.Refuse(ReleaseChanged, "the oplog is not the one that the release %s was opened with: %s", open.Name, how).
			WithHint("close the release or give it up from the revision that opened it, and make the change a new op")
	}
	before.has = slices.Clone(p.has)
	inWindow, size := map[int]bool{}, 0
	for _, op := range open.Ops {
		at, found := p.history.Find(op)
		if !found {
			continue // the digest tells whether it was only a seal
		}
		if !slices.ContainsFunc(p.logs, func(l *placedLog) bool { return l.selected && l.index == p.history.Entries[at].Log }) {
			return nil, diag.Refuse(WindowInvalid, "the release %s has ops of the schema %s too", open.Name, p.history.Logs[p.history.Entries[at].Log].Name).WithHint("leave out --schema")
		}
		before.has[at], inWindow[at] = false, true
		size++
	}
	first := 0
	for _, has := range before.has {
		if has {
			first++
		}
	}
	h := p.history.Staged(before.stages(func(i int) int {
		if inWindow[i] {
			return 0
		}
		return 1
	}))
	for _, i := range h.Faults() {
		if i < first+size {
			return nil, changed(h.Title(i) + " cannot run in its place: " + h.Refusal(i).Message)
		}
	}
	r, err := p.draft.splitWith(h, emit.Between(first, first+size), open.Name, nil) // expand has checked its records
	if diag.Is(err, release.NoRollingForm) || err == nil && r.Record(open.State).Digest != open.Digest {
		return nil, changed("one of its ops has been revised or removed")
	}
	return r, err
}

func (p *placement) hasOp(op oplog.OpID) bool {
	at, _ := p.history.Find(op)
	return p.has[at]
}

// routeOfPhase splits the pending window, or that of the open release, and returns the route through the phase's ops.
func (d *deployment) routeOfPhase() (_ *route, err error) {
	var state release.State
	switch open := d.source.release; {
	case open != nil:
		state = open.State
		d.release, err = d.openRelease()
	case d.options.Phase == Contract || d.options.Down:
		d.release = &release.Release{Name: d.options.Release, History: d.history} // it has ended already
	default:
		var pending *route
		pending, err = d.up(d.options.To, false)
		if err == nil {
			d.release, err = d.draft.split(pending.history, pending.window, d.options.MigrateOptions)
		}
	}
	if err != nil {
		return nil, err
	}
	d.progress = d.release.After(d.hasOp, state)
	r := &route{history: d.progress.History, start: d.progress.Start}
	for _, op := range d.release.Ops {
		at, _ := r.history.Find(op)
		if d.options.Down == (at < r.start) && (d.options.Down || d.options.Phase == Contract || d.release.Stages[op].InExpand()) {
			r.window = append(r.window, at)
		}
	}
	slices.Sort(r.window)
	return r, nil
}

// writePhase is write for a phase. What an earlier script has left goes to the piece that has its op, or else to the first that has any.
func (d *deployment) writePhase() (err error) {
	if !d.options.preview && len(d.release.Ops) > 0 {
		d.keepLedgers()
	}
	unfinished, counters, resumes := d.unfinished(), d.counterSteps(), true
	d.Script, err = d.draft.phaseScript(d.release, d.progress, d.options.MigrateOptions, func(piece release.Piece, options *MigrateOptions) {
		options.deploy = &emit.Deploy{Writer: d.writer, Start: d.route.start, Digest: d.digest, Loads: d.loads, Unsure: d.options.Unsure, LeftOut: d.leftOut}
		if d.writer != nil {
			d.writer.AddToAll(piece.Marks...)
		}
		if piece.Work == nil || len(piece.Window) > 0 {
			options.deploy.Opening, counters = counters, nil
		}
		isFirst := resumes && piece.Work == nil
		for _, half := range unfinished {
			at, found := d.route.history.Find(half.Op)
			if found && slices.Contains(piece.Window, at) || isFirst && !(found && slices.Contains(d.route.window, at)) {
				options.deploy.Unfinished = append(options.deploy.Unfinished, half)
			}
		}
		if resume := options.Data.Resume; resume != nil && isFirst {
			options.deploy.Anchored = resume.Anchored
		} else if resume != nil {
			options.Data.Resume = &data.Resume{HasRun: resume.HasRun}
		}
		resumes = resumes && !isFirst
	})
	return err
}

// NextPhase returns some options with the phase that goes on with the plan's open release, if it has one.
func (plan *TargetPlan) NextPhase(options MigrateOptions) MigrateOptions {
	if open := plan.Release; open != nil {
		options.Release, options.Phase, options.Down = open.Name, Contract, open.State == release.GivingUp
		if open.State == release.Expanding || open.State == release.GivingUp {
			options.Phase = Expand
		}
	}
	return options
}

// findNextPhase is findPending while a release is open: the script is what is left of the phase that comes next.
func (plan *TargetPlan) findNextPhase() error {
	d, err := plan.placement.deploy(DeployOptions{MigrateOptions: plan.NextPhase(MigrateOptions{}), preview: true, Unsure: emit.RunUnsure})
	if err != nil {
		return err
	}
	plan.History, plan.Window, plan.Script = d.route.history, d.route.window, d.Script
	return nil
}

// NextSteps says what can be done with the plan's open release.
func (plan *TargetPlan) NextSteps() string { return nextSteps(plan.Target, plan.Release) }

// Phases splits the plan's pending ops under a release's name. While a release is open, it returns that one.
func (plan *TargetPlan) Phases(options MigrateOptions) (*Phases, error) {
	if plan.Release == nil {
		return plan.placement.draft.PhasesOf(plan.History, plan.Window, options)
	}
	r, err := plan.placement.openRelease()
	if err != nil {
		return nil, err
	}
	state := plan.Release.State
	between := r.After(func(op oplog.OpID) bool { return plan.placement.hasOp(op) || r.Stages[op].InExpand() }, state)
	return plan.placement.draft.phases(r, r.After(plan.placement.hasOp, state), between, options)
}
