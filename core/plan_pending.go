package core

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
)

// findPending fills in the plan's window and script. The script is nil while a position is ambiguous.
func (plan *TargetPlan) findPending(online bool) (err error) {
	if plan.Release != nil && plan.Refusal() == nil {
		return plan.findNextPhase()
	}
	p, options := plan.placement, MigrateOptions{Online: online}
	usesLedger := slices.ContainsFunc(p.logs, (*placedLog).hasLedger)
	if plan.Refusal() == nil && (usesLedger || !p.inOrder()) {
		d, refusal := p.deploy(DeployOptions{MigrateOptions: options, preview: true})
		if diag.Is(refusal, emit.MayHaveRun) {
			plan.warnOf(refusal)
			d, refusal = p.deploy(DeployOptions{MigrateOptions: options, preview: true, Unsure: emit.RunUnsure})
		}
		switch {
		case refusal == nil:
			plan.History, plan.Window, plan.Script = d.route.history, d.route.window, d.Script
			return nil
		case !p.inOrder():
			return refusal
		case diag.Is(refusal, emit.CannotResume):
			plan.warnOf(refusal)
		}
	}
	if err := plan.arrangeInOrder(); err != nil {
		return err
	}
	plan.Script = nil
	if plan.Refusal() == nil {
		plan.Script, err = p.draft.MigrateWindow(plan.History, plan.Window, options)
	}
	return err
}

// WithOnline returns the plan with its pending steps in their online forms. It does not read the target again.
func (plan *TargetPlan) WithOnline() (*TargetPlan, error) {
	if plan.placement == nil {
		return plan, nil
	}
	online := *plan
	online.Advisories = slices.DeleteFunc(slices.Clone(plan.Advisories), func(a diag.Advisory) bool { return a.Code == emit.MayHaveRun || a.Code == emit.CannotResume })
	return &online, online.findPending(true)
}

func (plan *TargetPlan) warnOf(refusal error) {
	why := diag.From(refusal)
	plan.Advisories = append(plan.Advisories, diag.Warn(why.Code, "%s", why.Message).WithHint("for migrate --target, %s", why.Hint))
}

// arrangeInOrder gives the plan the window from each log's point to its head.
func (plan *TargetPlan) arrangeInOrder() (err error) {
	p := plan.placement
	ends := newCuts(p.history)
	for _, l := range p.logs {
		_, leading := p.count(l)
		switch {
		case l.selected:
			ends.migrate(emit.Span{Log: l.index, From: leading, To: len(l.own)})
		case len(l.fits) > 0:
			ends.leave(l.index, l.fits[0].Ops, false)
		case len(l.differences) == 0:
			ends.leave(l.index, leading, true)
		}
	}
	plan.History, plan.Window, err = ends.arrange(p.history)
	if diag.Is(err, WindowInvalid) {
		clear(ends.pinned) // another schema has to be migrated first
		plan.History, plan.Window, err = ends.arrange(p.history)
	}
	if err != nil && (plan.Drifted() || plan.Refusal() != nil) {
		// The positions are only the nearest, and the plan says so.
		plan.History, plan.Window, err = p.history, emit.WindowOf(p.history, ends.spans()...), nil
	}
	return err
}
