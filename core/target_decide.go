package core

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// whyUnsure says why a pending op may have run already, if it may.
func (d *deployment) whyUnsure(op oplog.OpID) string {
	at, _ := d.history.Find(op)
	entry := &d.history.Entries[at]
	if l := d.ledgers[entry.Log]; l != nil && l.Reverted[op] && history.Is[*ops.MarkData](entry) {
		return cmp.Or(d.unsure[op], "it ran before the database went back, and going back does not undo a data record")
	}
	return d.unsure[op]
}

// resolveUnsureOps asks about the ops that may have run already. One that is skipped counts as applied.
func (d *deployment) resolveUnsureOps() error {
	beyond, err := d.bounded(d.options.To, false)
	if err != nil {
		return err
	}
	for _, l := range d.logs {
		for _, i := range l.own {
			why := d.unsureReason(l, i)
			switch {
			case why == "":
			case beyond[i] || d.options.Down:
				d.undecided = append(d.undecided, i)
			default:
				err = d.decide(i, why)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// unsureReason says why the rows may or may not show an op, whichever the placement has taken.
func (d *deployment) unsureReason(l *placedLog, i int) string {
	entry := &d.history.Entries[i]
	row := l.ledger.UnsureOps[entry.ID]
	switch {
	case !l.selected:
	case d.has[i]:
		if !d.options.preview && d.isAssumed(l, i) {
			return whyAssumed
		}
	case d.unsure[entry.ID] != "":
		return d.unsure[entry.ID]
	case row == nil:
	case row.Event == ledger.Unsure:
		return "the database was changed without the ledger, and no script has settled it since"
	case history.Is[*ops.RunRawScript](entry) || d.recodes(i):
		return "it ran before, and was never undone"
	}
	return ""
}

// decide applies --if-unsure to an op. The records of an anchor are left to resolveUnsureRecords.
func (d *deployment) decide(i int, why string) error {
	entry, title := &d.history.Entries[i], pointAfter(d.history, []int{i}).String()
	skips := d.options.Unsure == emit.SkipUnsure
	switch {
	case history.Is[*ops.MarkData](entry):
		d.has[i], d.unsure[entry.ID] = d.has[i] && skips, why
	case d.options.Unsure == "":
		return emit.RefuseUnsure(title, why)
	case d.has[i] != skips && !d.leavesNoTrace(i) && !d.options.Repair && !d.options.preview:
		return diag.Refuse(TargetDrifted, "to %s %s, the script must first change the schema to match", d.options.Unsure, title).WithHint("add --repair")
	default:
		d.has[i] = skips
	}
	return nil
}

// withUndecided has a ledger's corrections leave a question open for the script that reaches its op.
func (d *deployment) withUndecided(l *placedLog, rows []ledger.Row) []ledger.Row {
	for _, i := range d.undecided {
		entry := &d.history.Entries[i]
		if entry.Log != l.index {
			continue
		}
		rows = slices.DeleteFunc(rows, func(row ledger.Row) bool { return row.Op == entry.ID && row.Event == ledger.Found })
		if l.ledger.UnsureOps[entry.ID] == nil {
			rows = append(rows, ledger.Row{Op: entry.ID, Event: ledger.Unsure, Title: d.history.Title(i)})
		}
	}
	return rows
}

// resolveUnsureRecords asks about the data records that may have run already, and tells the data files which have.
func (d *deployment) resolveUnsureRecords() error {
	r, resume := d.route, &data.Resume{Start: d.route.start, HasRun: d.hasRun, Reloads: d.isReload}
	if d.options.Down {
		return nil
	}
	for _, l := range d.logs {
		resume.Anchored = append(resume.Anchored, anchoredIn(cmp.Or(d.ledgers[l.index], &ledger.Ledger{}))...)
	}
	d.options.Data.Resume = resume
	isUnsure := func(op oplog.OpID) bool { return d.whyUnsure(op) != "" }
	asks := slices.ContainsFunc(resume.Anchored, isUnsure) || slices.ContainsFunc(r.window, func(i int) bool { return isUnsure(r.history.Entries[i].ID) })
	if d.options.Unsure == emit.RunUnsure || !asks {
		return nil
	}
	// A record that later ops have made stale can still be skipped.
	options := d.options.MigrateOptions
	options.Data.AllowStale = true
	plan, err := d.draft.windowData(r.history, r.window, options)
	if err != nil {
		return err
	}
	for _, o := range plan.Outcomes {
		why := d.whyUnsure(o.Anchor)
		at, _ := d.history.Find(o.Anchor)
		log := d.history.Entries[at].Log
		if why == "" || d.unsure[o.Anchor] == "" && !d.ledgers[log].MayHaveLoaded(o.Anchor, o.Name()) || o.Verdict == data.Omitted || o.WritesOnlyNew(r.history, r.window) {
			continue
		}
		if d.options.Unsure == "" {
			return emit.RefuseUnsure(o.Title(), why).At(o.Place())
		}
		d.open(log, ledger.Row{Op: o.Anchor, Event: ledger.Skipped, Title: o.Title(), Step: o.Name(), Detail: ledger.Detail{Record: o.Name()}})
	}
	return nil
}
