package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// subWindows cuts records into groups, each rendered for its own end. A record that must run at its anchor
// ends a group, and so does an op that needs the rows of one.
func (d *decider) subWindows(records []located, window emit.Window, loads func(Band) bool) (groups []group) {
	if len(records) == 0 {
		return nil
	}
	end, needs, newest := window[len(window)-1]+1, d.rowsNeeded(window), map[chain]int{}
	checks, made := d.rowsChecked(window), madeIn(d.History, window)
	for _, r := range records {
		newest[r.chain()] = r.at
	}
	for len(records) > 0 {
		point, n := end, 0
		for ; n < len(records) && records[n].at < point; n++ {
			r := records[n]
			// Statements that the source had in one transaction with DDL stay in it.
			inTransaction := r.Purpose == Unclassified && d.Entries[r.at].Transaction != 0
			if r.Purpose.runsAtAnchor() || inTransaction || r.at < newest[r.chain()] && d.deletes(r) {
				point = r.at + 1
			}
			for _, entries := range [][]int{needs[d.topmost(r.table)], needs[anyTable]} {
				if i, _ := slices.BinarySearch(entries, r.at); i < len(entries) {
					point = min(point, entries[i])
				}
			}
			// Rows that are stale by the end stay there, to be refused or superseded.
			checked := checks[d.topmost(r.table)]
			i, _ := slices.BinarySearch(checked, r.at)
			if i < len(checked) && checked[i] < point && d.corrects(r, made) && d.render(r, end, false).Verdict != Refused {
				point = checked[i]
			}
		}
		// The anchor of a record that an earlier script has left may be before the window.
		point = max(point, window[0]+1)
		last, _ := slices.BinarySearch(window, point)
		g := d.decide(records[:n], window[last-1]+1, loads)
		if point < end || d.Entries[window[last-1]].Transaction != 0 {
			g.after = d.Entries[window[last-1]].ID
		}
		groups, records = append(groups, g), records[n:]
	}
	return groups
}

// deletes reports whether a record of a chain may take away rows that the database has, which no later capture would do for it.
func (d *decider) deletes(r located) bool {
	if r.Removal || !r.isChained() || d.loaded[r.chain()] == nil {
		return r.Removal
	}
	var previous *head
	for stmt := range syntax.Statements(r.Body) {
		s := read(stmt, previous)
		previous = s.head
		if s.changesRows() && !s.loads() {
			return true
		}
	}
	return false
}

// corrects reports whether a record of a chain may give other values to rows that the database has.
func (d *decider) corrects(r located, made map[schema.ID]bool) bool {
	return r.isChained() && (d.late.reloads(r) || d.loaded[r.chain()] != nil || !made[r.table] && strings.Contains(strings.ToUpper(r.Body), "ON CONFLICT"))
}

// rowsChecked lists, for a topmost table, the entries that hold its rows to a new rule.
func (d *decider) rowsChecked(window emit.Window) map[schema.ID][]int {
	checks := map[schema.ID][]int{}
	for _, i := range window {
		for _, change := range d.Entries[i].Changes {
			if addsRule(change) {
				table := d.topmost(change.After.Parent)
				checks[table] = append(checks[table], i)
			}
		}
	}
	return checks
}

func addsRule(change schema.Change) bool {
	switch before, e := change.Before, change.After; {
	case e == nil:
		return false
	case e.Kind == schema.KindColumn:
		return before != nil && e.Column().NotNull && !before.Column().NotNull
	default:
		return (e.Kind.Is(schema.AnyConstraint) || e.Kind == schema.KindIndex && e.Index().Unique) && change.Tightens()
	}
}

// anyTable stands, in rowsNeeded, for the rows of all tables.
const anyTable schema.ID = 0

// rowsNeeded lists, for a topmost table, the entries that read its rows, check older rows against them by a foreign key,
// or change the triggers that loading them fires.
func (d *decider) rowsNeeded(window emit.Window) map[schema.ID][]int {
	needs, born := map[schema.ID][]int{}, map[schema.ID]bool{}
	for _, i := range window {
		entry := &d.Entries[i]
		need := func(table schema.ID) { needs[d.topmost(table)] = append(needs[d.topmost(table)], i) }
		switch entry.Kind() {
		case "CopyTable":
			need(entry.Op().(*ops.CopyTable).On)
		case "FillColumn":
			need(d.Catalog.Last(entry.Op().(*ops.FillColumn).On).Parent)
		case "CopyColumn", "CreateTrigger", "ReplaceTrigger", "DropTrigger", "EnableTrigger", "DisableTrigger":
			for _, change := range entry.Changes {
				need(change.Element().Parent)
			}
		case "RunRawScript":
			need(anyTable)
		}
		for _, change := range entry.Changes {
			switch e := change.After; {
			case e == nil:
			case e.Kind == schema.KindTable && change.Before == nil:
				born[e.ID] = true
			case e.Kind == schema.KindMaterializedView && !e.View().NoData && (change.Before == nil || !change.Before.View().Query.Same(e.View().Query)):
				need(anyTable)
			case e.Kind == schema.KindForeignKey && !born[e.Parent] && !e.ForeignKey().NotValid && (change.Before == nil || change.Before.ForeignKey().NotValid):
				need(e.ForeignKey().Table)
			}
		}
	}
	return needs
}

// topmost returns the table through which a partition's or a child table's rows are also read, as the history last had it.
func (d *decider) topmost(table schema.ID) schema.ID {
	if e := d.Catalog.Last(table); e != nil && e.Kind == schema.KindTable && len(e.Table().Parents()) > 0 {
		return d.topmost(e.Table().Parents()[0])
	}
	return table
}
