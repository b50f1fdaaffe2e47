package core

import (
	"cmp"
	"context"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/drift/position"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// markLeadingUnsure is for a catalog that is ahead of the ledger. A runner may have brought it there; or the first op that
// shows in it is a hotfix, and those before that are still pending.
func (p *placement) markLeadingUnsure(l *placedLog, shown oplog.OpID) {
	for _, i := range l.own {
		entry := &p.history.Entries[i]
		switch {
		case entry.ID == shown:
			return
		case !p.has[i] || p.inLedger(l, i) || entry.Position < l.from:
		case p.changesOnlyRows(i) || history.Is[*ops.Rename](entry): // two columns may swap their names
			p.has[i], p.unsure[entry.ID] = false, "the ledger lacks it, but the database has a change that follows it"
		case len(entry.Changes) > 0 && shown == 0:
			return
		}
	}
}

// takeHotfixes adds the pending ops whose changes the database has already.
func (p *placement) takeHotfixes(ctx context.Context, l *placedLog) {
	search := p.search(l)
	all, _ := p.count(l)
	ahead, left := search.Ahead(ctx, all, l.differences, p.options)
	if len(ahead) == 0 || !l.hasLedger() && l.from >= 0 && ahead[0] == search.Own()[all] {
		return // the user has said that the database lacks that very op
	}
	l.differences = left
	found := map[int]bool{}
	for _, i := range ahead {
		at, _ := p.history.Find(search.History.Entries[i].ID)
		found[at], p.has[at] = true, true
	}
	if position.ReusedName(search.History, ahead) != nil {
		l.byNameOnly = found
	}
	// A record beside such an op may have come with it. With a ledger, one that follows a pending op is as pending as that.
	var between []int
	previous := -1
	for _, i := range append(slices.Clone(l.own), len(p.has)) {
		if i < len(p.has) && p.leavesNoTrace(i) {
			between = append(between, i)
			continue
		}
		if found[previous] || found[i] && (!l.hasLedger() || previous < 0 || p.has[previous]) {
			for _, traceless := range between {
				p.markUnsure(traceless, "the database has the change beside it, which no ledger records")
			}
		}
		previous, between = i, nil
	}
}

// leavesNoTrace reports whether the catalog is the same after an entry as before it.
func (p *placement) leavesNoTrace(i int) bool {
	entries := p.history.Entries
	changes := func(change schema.Change) bool {
		return change.Before == nil || change.After == nil || !schema.SameElement(change.Before, change.After)
	}
	return !slices.ContainsFunc(entries[i].Changes, changes) && (i+1 == len(entries) || entries[i+1].EffectOf != entries[i].ID)
}

func (p *placement) changesOnlyRows(i int) bool {
	entry := &p.history.Entries[i]
	return p.leavesNoTrace(i) &&
		(history.Is[*ops.MarkData](entry) || history.Is[*ops.RunRawScript](entry) || history.Is[*ops.FillColumn](entry) ||
			history.Is[*ops.MoveRows](entry) || entry.Casts() != nil)
}

const whyAssumed = "the ledger lacks it, and the catalog cannot show what it does to the rows"

// isFound reports whether an op counts as applied by the catalog alone, in a database that has a ledger.
func (p *placement) isFound(l *placedLog, i int) bool {
	return p.has[i] && l.hasLedger() && !l.inRelease && !p.inLedger(l, i) && p.history.Entries[i].Position >= l.from
}

// isAssumed reports whether an op counts as applied by the catalog alone, though the rows may lack its values.
func (p *placement) isAssumed(l *placedLog, i int) bool {
	return p.isFound(l, i) && (p.setsValues(i) || l.byNameOnly[i] || p.isCoveredUp(l, i))
}

// warnOfAssumed keeps a plan from passing over the ops that migrate --target will ask about.
func (plan *TargetPlan) warnOfAssumed() {
	p := plan.placement
	for _, l := range p.logs {
		if assumed := slices.DeleteFunc(slices.Clone(l.own), func(i int) bool { return !l.selected || !p.isAssumed(l, i) }); len(assumed) > 0 {
			plan.Advisories = append(plan.Advisories, diag.Warn(emit.MayHaveRun, "%s may not have run: %s", p.listEntries(assumed), whyAssumed).
				WithHint("look at its rows, and then give retrofit migrate --target %s --if-unsure run or skip", plan.Target))
		}
	}
}

// setsValues reports whether a change by hand can give an op's catalog and not its rows.
func (p *placement) setsValues(i int) bool {
	entry := &p.history.Entries[i]
	return p.changesOnlyRows(i) || p.recodes(i) || history.Is[*ops.CopyColumn](entry) || history.Is[*ops.CopyTable](entry)
}

// isCoveredUp reports whether an op gives a column's rows their values by a default, an expression or a type that a later op
// of the database replaces. One change by hand then gives the catalog of both.
func (p *placement) isCoveredUp(l *placedLog, i int) bool {
	for _, change := range p.history.Entries[i].Changes {
		if change.After == nil || change.After.Kind != schema.KindColumn {
			continue
		}
		now := change.After.Column()
		was := &schema.Column{Type: now.Type}
		if change.Before != nil {
			was = change.Before.Column()
		}
		fills := change.Before == nil && !now.Default.IsZero()
		computes, casts := !now.Generated.IsZero() && !now.Generated.Same(was.Generated), !now.Type.Same(was.Type)
		if !fills && !computes && !casts || !p.mayHaveRows(l, change.After.Parent) {
			continue
		}
		later := p.lastVersion(l, i, change.After).Column()
		if fills && !now.Default.Same(later.Default) || computes && !now.Generated.Same(later.Generated) || casts && was.Type.Same(later.Type) {
			return true
		}
	}
	return false
}

// mayHaveRows reports whether an element is a table that the ledger has seen made.
func (p *placement) mayHaveRows(l *placedLog, id schema.ID) bool {
	makes := func(change schema.Change) bool { return change.Before == nil && change.After.ID == id }
	return p.history.Catalog.Last(id).Kind == schema.KindTable &&
		!slices.ContainsFunc(l.own, func(i int) bool { return p.isFound(l, i) && slices.ContainsFunc(p.history.Entries[i].Changes, makes) })
}

// lastVersion returns an element of an entry as the later ops of the database leave it. One that they drop is returned as it is.
func (p *placement) lastVersion(l *placedLog, i int, e *schema.Element) *schema.Element {
	last := e
	for _, later := range l.own[slices.Index(l.own, i)+1:] {
		for _, change := range p.history.Entries[later].Changes {
			if p.has[later] && change.Element().ID == e.ID {
				last = cmp.Or(change.After, e)
			}
		}
	}
	return last
}

func (p *placement) recodes(i int) bool {
	return slices.ContainsFunc(p.history.Entries[i].Casts(), func(cast ops.CastColumn) bool { return cast.Recodes() })
}

// markUnsure notes why an op may have run, if it is one that changes rows and leaves no trace.
func (p *placement) markUnsure(i int, why string) {
	if p.changesOnlyRows(i) {
		p.unsure[p.history.Entries[i].ID] = why
	}
}
