package core

import (
	"context"
	"slices"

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
		(history.Is[*ops.MarkData](entry) || history.Is[*ops.RunRawScript](entry) || history.Is[*ops.FillColumn](entry) || entry.Casts() != nil)
}

// markUnsure notes why an op may have run, if it is one that changes rows and leaves no trace.
func (p *placement) markUnsure(i int, why string) {
	if p.changesOnlyRows(i) {
		p.unsure[p.history.Entries[i].ID] = why
	}
}
