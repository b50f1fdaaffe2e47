package core

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// followRenames appends the ops that bring routines and triggers along with those that an author has appended to a history.
// It refuses where one of them needs something that is gone.
func (e *Edit) followRenames(before *history.History, author *history.Author) error {
	if !code.ChangesNames(author.Added()) {
		return nil
	}
	repair := code.Between(before.Catalog, author.Catalog, author.Added()).Routines()
	if len(repair.Refusals) > 0 {
		return repair.Refusals[0]
	}
	if len(repair.Ops) == 0 {
		return nil
	}
	var causes []int
	for i := range author.Added() {
		one := author.Added()[i : i+1]
		// Most new columns concern no routine, and need not share the transaction.
		if code.LosesNames(one) || code.ChangesNames(one) && code.Between(before.Catalog, author.Catalog, one).Routines().Ops != nil {
			causes = append(causes, i)
		}
	}
	if causes == nil {
		causes = []int{len(author.Added()) - 1}
	}
	first := author.Added()[causes[0]].ID
	for _, i := range causes {
		author.JoinTransaction(i, history.TransactionOf(first))
	}
	return e.appendRepair(author, repair, first, history.TransactionOf(first))
}

// appendRepair appends a repair's ops in a transaction. Their opids follow from a seed, so they stay if the decision is made again.
func (e *Edit) appendRepair(author *history.Author, repair *code.Repair, seed, transaction oplog.OpID) error {
	author.KeepOrder = true // a body in another schema's log comes after the rename
	for _, op := range repair.Ops {
		seed = seed.Derive("next")
		if _, err := author.AppendAct(ops.Act{ID: seed, Op: op}); err != nil {
			return err
		}
		author.JoinTransaction(len(author.Added())-1, transaction)
	}
	e.Advise(repair.Advisories...)
	return nil
}

// RewriteRoutines appends the ops that repair the routines and triggers which still have names that renames took away, as after a merge.
func (d *Draft) RewriteRoutines() (*Draft, error) {
	seed := oplog.NewOpID()
	return d.Decide(Decision{Command: []string{"routine", "rewrite"}, Apply: func(e *Edit) error {
		h, err := e.SelectAll().ValidHistory()
		if err != nil {
			return err
		}
		return e.Append(func(author *history.Author) error {
			for _, broken := range code.BrokenRoutines(h, false) {
				if broken.Repair == nil {
					e.Advise(tail.Warning(broken.Refusal))
					continue
				}
				cause := h.Entries[broken.Causes[0].Entry].ID
				if err := e.appendRepair(author, broken.Repair, seed.Derive(broken.Element.ID.String()), history.TransactionOf(cause)); err != nil {
					return err
				}
			}
			return nil
		})
	}})
}

// RewriteCode is RewriteRoutines and RewriteQueries, as far as either has anything to repair.
func (d *Draft) RewriteCode() (next *Draft, err error) {
	next = d
	if slices.ContainsFunc(d.BrokenRoutines(), func(broken code.BrokenRoutine) bool { return broken.Repair != nil }) {
		next, err = d.RewriteRoutines()
	}
	if err == nil && len(d.config.Project.Queries) > 0 {
		return next.RewriteQueries("")
	}
	if next == d {
		return nil, diag.Refuse(NoQueries, "no routine has an old name, and the project names no query files").WithHint("see [project] queries in the manual")
	}
	return next, err
}

// BrokenRoutines lists the routines and triggers that name something which an op took away.
func (d *Draft) BrokenRoutines() []code.BrokenRoutine {
	if h := d.History(); mayHaveBrokenCode(h) {
		return code.BrokenRoutines(h, false)
	}
	return nil
}

func mayHaveBrokenCode(h *history.History) bool {
	return (code.LosesNames(h.Entries) || code.ChangesSignatures(h.Entries)) && len(h.Faults()) == 0
}

// callerWarnings names the routines and queries that the ops after an earlier history break by changing a routine's signature.
// That is not refused, since the callers can be changed only afterwards.
func (d *Draft) callerWarnings(before *history.History) []diag.Advisory {
	h, from := d.History(), len(before.Entries)
	if !code.ChangesSignatures(h.Entries[from:]) {
		return nil
	}
	var added emit.Window
	for i := from; i < len(h.Entries); i++ {
		if code.ChangesSignatures(h.Entries[i : i+1]) {
			added = append(added, i)
		}
	}
	warnings := routineWarnings(h, added)
	if len(d.config.Project.Queries) == 0 {
		return warnings
	}
	queries, err := d.Queries()
	if err != nil {
		return append(warnings, tail.Warning(diag.From(err)))
	}
	return append(warnings, warningsOf(queries.Broken(code.NewFinder(h).OfSignatures(from), nil))...)
}

// validateRoutines fails a schema whose routines an unsealed op has broken, and warns of those that were broken before.
func (d *Draft) validateRoutines(v *Validation, all []code.BrokenRoutine) {
	h := d.History()
	for _, broken := range all {
		switch {
		case h.Catalog.SchemaOf(broken.Element.ID).ID != h.Root(d.indexOf(v.Schema)):
		case broken.Causes != nil && !d.Op(broken.Since).Sealed:
			v.Problems = append(v.Problems, broken.Refusal)
		default:
			v.Advisories = append(v.Advisories, tail.Warning(broken.Refusal))
		}
	}
}

// brokenBy lists the routines and triggers that the ops of a window leave broken at the head.
func brokenBy(h *history.History, window emit.Window) []code.BrokenRoutine {
	if !slices.ContainsFunc(window, func(i int) bool { return code.MayBreak(&h.Entries[i]) }) || !mayHaveBrokenCode(h) {
		return nil
	}
	return slices.DeleteFunc(code.BrokenRoutines(h, false), func(broken code.BrokenRoutine) bool { return !slices.Contains(window, broken.Since) })
}

func routineWarnings(h *history.History, window emit.Window) (warnings []diag.Advisory) {
	for _, broken := range brokenBy(h, window) {
		warnings = append(warnings, tail.Warning(broken.Refusal))
	}
	return warnings
}

// unsealed lists the entries of the selected log that no Seal covers, or none if that log is not one valid chain.
func (d *Draft) unsealed() (window emit.Window) {
	at, err := d.LogIndex()
	if err != nil || !d.IsValid() {
		return nil
	}
	h := d.History()
	log, _ := d.Log(h.Logs[at].Name) // it is valid, so it has been read
	sealed := log.Sealed()
	for i := range h.Entries {
		if h.Entries[i].Log == at && h.Entries[i].Position >= sealed {
			window = append(window, i)
		}
	}
	return window
}

// warnOfBrokenRoutines names the routines that the selected log's unsealed ops leave broken.
func (e *Edit) warnOfBrokenRoutines() {
	e.Advise(routineWarnings(e.History(), e.unsealed())...)
}
