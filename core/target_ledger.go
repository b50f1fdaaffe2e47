package core

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/drift/position"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
)

// The codes for a ledger that disagrees with the log or the catalog.
const (
	OpChanged    diag.Code = "ledger-op-changed"
	OpUnknown    diag.Code = "ledger-op-unknown"
	LedgerBehind diag.Code = "ledger-behind"
	LedgerAhead  diag.Code = "ledger-ahead"
	HalfDone     diag.Code = "deploy-half-done"
)

// ledgerOf returns a log's ledger, or an empty one. Two schemas may have had one name, so the ops in it decide first.
func (p *placement) ledgerOf(search position.Search) *ledger.Ledger {
	best := ledger.New("", "", nil)
	if len(p.source.ledgers) == 0 {
		return best
	}
	names := search.SchemaNames()
	for _, l := range p.source.ledgers {
		if !slices.Contains(names, l.Schema) {
			continue
		}
		owner := -1
		for n := 0; n < len(l.Rows) && owner < 0; n++ {
			if at, found := p.history.Find(l.Rows[n].Op); found {
				owner = p.history.Entries[at].Log
			}
		}
		if owner == search.Log {
			return l
		} else if owner < 0 {
			best = l
		}
	}
	return best
}

// expected tells the differences that a half-done script accounts for. It is nil where there is no such script.
func (p *placement) expected(l *placedLog) func(drift.Difference) bool {
	if len(l.ledger.Unfinished) == 0 {
		return nil
	}
	return func(d drift.Difference) bool {
		return slices.ContainsFunc(l.ledger.Unfinished, func(half *ledger.Unfinished) bool { return p.accountsFor(half, d) })
	}
}

func (p *placement) accountsFor(half *ledger.Unfinished, d drift.Difference) bool {
	own := pgsql.Ident(d.Name[strings.LastIndexByte(d.Name, '.')+1:])
	validates := func(rest ledger.Statement) bool { return strings.Contains(rest.SQL, "VALIDATE CONSTRAINT "+own) }
	if len(d.Details) == 1 && strings.Contains(d.Details[0], "NOT VALID") && slices.ContainsFunc(half.Rest, validates) {
		return true
	}
	at, found := p.history.Find(half.Op)
	if slices.ContainsFunc(half.Parts, func(part ledger.Row) bool { return strings.HasSuffix(part.Detail.Builds, "."+own) }) {
		// An index that a repair has failed to bring back is still missing.
		return found || d.Change == drift.Added
	}
	for entries := p.history.Entries; found && half.Begun() && at < len(entries) && (entries[at].ID == half.Op || entries[at].EffectOf == half.Op); at++ {
		for _, change := range entries[at].Changes {
			if e := change.Element(); e.Kind == d.Kind && (d.Name == e.Name || strings.HasSuffix(d.Name, "."+e.Name)) {
				return true
			}
		}
	}
	return false
}

// loadRecordDigests makes digest and loads ready.
func (p *placement) loadRecordDigests() error {
	set, err := p.draft.dataFiles()
	if err == nil {
		p.recordDigests, err = set.Digests()
	}
	if err == nil {
		p.loads, err = digestLoads(p.history, set)
	}
	return err
}

// digest covers an op's line, and the records that run at it.
func (p *placement) digest(op oplog.OpID) string {
	at, _ := p.history.Find(op)
	return p.history.Line(at).ActDigest(p.recordDigests[op])
}

// disagreement is where a ledger differs from the log, and from the ops that the database has.
type disagreement struct {
	// changed and unknown are the ledger's rows for the ops that the log has otherwise, or lacks.
	changed, unknown []*ledger.Row
	// found and missing are the entries that only the database has, and only the ledger.
	found, missing []int
}

func (p *placement) disagreement(l *placedLog) (d disagreement) {
	known := 0
	for _, i := range l.own {
		row := l.ledger.Done[p.history.Entries[i].ID]
		switch {
		case row == nil && p.has[i]:
			d.found = append(d.found, i)
		case row == nil:
		case !p.has[i]:
			d.missing = append(d.missing, i)
		// The records of an anchor can still be corrected until they have run, and a seal has no step.
		case row.Event != ledger.Anchored && !p.history.Line(i).IsSeal() && (row.Digest != p.digest(row.Op) || p.lacksLoads(row)):
			d.changed = append(d.changed, row)
		}
		if row != nil {
			known++
		}
	}
	for n := 0; known < len(l.ledger.Done) && n < len(l.ledger.Rows); n++ {
		row := &l.ledger.Rows[n]
		if _, inLog := p.history.Find(row.Op); !inLog && l.ledger.Done[row.Op] == row && row.Kind() != "Seal" {
			d.unknown = append(d.unknown, row)
		}
	}
	return d
}

// corrections returns the rows that bring a ledger to the set of ops that the database has.
func (p *placement) corrections(d disagreement) (rows []ledger.Row) {
	for _, row := range d.unknown {
		rows = append(rows, ledger.Row{Op: row.Op, Event: ledger.Missing, Title: row.Title})
	}
	for _, row := range d.changed {
		rows = append(rows, ledger.Row{Op: row.Op, Event: ledger.Found, Digest: p.digest(row.Op), Title: row.Title, Detail: ledger.Detail{Loads: p.loads[row.Op]}})
	}
	for _, i := range d.missing {
		rows = append(rows, ledger.Row{Op: p.history.Entries[i].ID, Event: ledger.Missing, Title: p.history.Title(i)})
	}
	for _, i := range d.found {
		rows = append(rows, p.foundRow(i))
	}
	return rows
}

// foundRow has only the op's kind for a title, since a first ledger holds a whole log.
func (p *placement) foundRow(i int) ledger.Row {
	line := p.history.Line(i)
	return ledger.Row{Op: line.ID, Event: ledger.Found, Digest: p.digest(line.ID), Title: line.Kind, Detail: ledger.Detail{Loads: p.loads[line.ID]}}
}

// showsInCatalog reports whether the catalog shows all that an op of some kind has done.
func showsInCatalog(row *ledger.Row) bool {
	return slices.ContainsFunc([]string{"Create", "Add", "Set", "Replace", "Grant", "Revoke", "Comment", "Rename", "Enable", "Disable", "Validate"},
		func(verb string) bool { return strings.HasPrefix(row.Kind(), verb) })
}

// report says how a ledger disagrees. The refusal is for what a script must not pass over: an op that may have left other rows than the log's would.
func (p *placement) report(target string, l *placedLog, d disagreement) (advisories []diag.Advisory, refusal *diag.Refusal) {
	const repair = "add --repair to take the database as it is"
	if len(d.changed) > 0 {
		warning := diag.Warn(OpChanged, "the oplog has changed %s since %s ran it: %s", text.Count(len(d.changed), "op"), target, listRows(d.changed)).
			WithHint("put it back as it was, and make the change a new op; or %s", repair)
		advisories = append(advisories, warning)
		if len(l.differences)+len(d.missing) > 0 || slices.ContainsFunc(d.changed, func(row *ledger.Row) bool { return !showsInCatalog(row) }) {
			refusal = diag.Refuse(warning.Code, "%s", warning.Message).WithHint("%s", warning.Hint)
		}
	}
	if len(d.unknown) > 0 {
		warning := diag.Warn(OpUnknown, "%s has run %s that the oplog lacks: %s", target, text.Count(len(d.unknown), "op"), listRows(d.unknown)).
			WithHint("merge the branch that it was deployed from, or go --down from there; or %s", repair)
		advisories = append(advisories, warning)
		if len(l.differences)+len(d.missing) > 0 || slices.ContainsFunc(d.unknown, func(row *ledger.Row) bool { return !p.hasTwin(row, d.found) }) {
			refusal = diag.Refuse(warning.Code, "%s", warning.Message).WithHint("%s", warning.Hint)
		}
	}
	found := slices.DeleteFunc(slices.Clone(d.found), func(i int) bool { return p.history.Line(i).IsSeal() })
	if l.hasLedger() && len(found) > 0 && len(l.fits) == 0 {
		advisories = append(advisories, diag.Note(LedgerBehind, "%s has %s that its ledger lacks: %s", target, text.Count(len(found), "op"), p.listEntries(found)))
	}
	if len(d.missing) > 0 && len(l.fits) == 0 {
		advisories = append(advisories, diag.Warn(LedgerAhead, "%s lacks %s that its ledger has, as after a restore or a change by hand: %s",
			target, text.Count(len(d.missing), "op"), p.listEntries(d.missing)))
	}
	if l.ledger.Denied {
		advisories = append(advisories, diag.Note(ledger.Unreadable, "this role cannot read the ledger of %s, so the catalog alone places %s", l.name, target).
			WithHint("GRANT SELECT ON %s.%s TO the role", pgsql.Ident(l.ledger.Schema), ledger.Table))
	}
	for _, half := range p.halfDone(l) {
		advisories = append(advisories, diag.Note(HalfDone, "a script has left %s half done on %s, or is still at it", half, target))
	}
	return advisories, refusal
}

// hasTwin reports whether an op may have been dropped in a merge for one of the other branch that does the same.
func (p *placement) hasTwin(row *ledger.Row, found []int) bool {
	return showsInCatalog(row) && slices.ContainsFunc(found, func(i int) bool { return p.history.Line(i).Kind == row.Kind() })
}

// halfDone names the ops of a log that a script has begun and not finished.
func (p *placement) halfDone(l *placedLog) (titles []string) {
	for _, half := range l.ledger.Unfinished {
		titles = append(titles, half.Title)
	}
	for _, op := range anchoredIn(l.ledger) {
		if !slices.ContainsFunc(l.ledger.Unfinished, func(half *ledger.Unfinished) bool { return half.Op == op }) {
			titles = append(titles, "the records of "+op.String())
		}
	}
	return titles
}

func anchoredIn(l *ledger.Ledger) (anchors []oplog.OpID) {
	for n := range l.Rows {
		if row := &l.Rows[n]; row.Event == ledger.Anchored && l.Done[row.Op] == row {
			anchors = append(anchors, row.Op)
		}
	}
	return anchors
}

func listRows(rows []*ledger.Row) string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = fmt.Sprintf("%s (%s)", row.Op, row.Title)
	}
	return text.Some(names)
}

func (p *placement) listEntries(entries []int) string {
	names := make([]string, len(entries))
	for n, i := range entries {
		names[n] = pointAfter(p.history, []int{i}).String()
	}
	return text.Some(names)
}
