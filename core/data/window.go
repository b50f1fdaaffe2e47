package data

import (
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// subWindows cuts records into groups, each rendered for its own end. A record that must run at its anchor
// ends a group, and so does an op that needs the rows of one.
func (d *decider) subWindows(records []located, window emit.Window, loads func(Band) bool) (groups []group) {
	if len(records) == 0 {
		return nil
	}
	end, needs := window[len(window)-1]+1, d.rowsNeeded(window)
	for len(records) > 0 {
		point, n := end, 0
		for ; n < len(records) && records[n].at < point; n++ {
			r := records[n]
			if r.Purpose.runsAtAnchor() {
				point = r.at + 1
			} else if i, _ := slices.BinarySearch(needs[r.table], r.at); i < len(needs[r.table]) {
				point = min(point, needs[r.table][i])
			}
		}
		last, _ := slices.BinarySearch(window, point)
		g := d.decide(records[:n], window[last-1]+1, loads)
		if point < end {
			g.after = d.Entries[window[last-1]].ID
		}
		groups, records = append(groups, g), records[n:]
	}
	return groups
}

// rowsNeeded lists, for a table, the entries that copy its rows, or check older rows against them by a foreign key.
func (d *decider) rowsNeeded(window emit.Window) map[schema.ID][]int {
	needs, born := map[schema.ID][]int{}, map[schema.ID]bool{}
	for _, i := range window {
		if op, copies := history.As[*ops.CopyTable](&d.Entries[i]); copies {
			needs[op.On] = append(needs[op.On], i)
		} else if history.Is[*ops.CopyColumn](&d.Entries[i]) {
			for _, change := range d.Entries[i].Changes {
				needs[change.Element().Parent] = append(needs[change.Element().Parent], i)
			}
		}
		for _, change := range d.Entries[i].Changes {
			switch e := change.After; {
			case e == nil:
			case e.Kind == schema.KindTable && change.Before == nil:
				born[e.ID] = true
			case e.Kind == schema.KindForeignKey && !born[e.Parent] && !e.ForeignKey().NotValid && (change.Before == nil || change.Before.ForeignKey().NotValid):
				needs[e.ForeignKey().Table] = append(needs[e.ForeignKey().Table], i)
			}
		}
	}
	return needs
}
