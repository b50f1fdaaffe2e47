package reconcile

import (
	"maps"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// CarryEdits rewrites one side's ops that hold a whole definition, where the ops before them are no
// longer those that their author had: a cherry-pick leaves some behind, a revert removes some, and the other side may have
// revised some. Each then makes only its own edit. Those whose edit does not apply by itself are returned, unchanged.
// logs holds the merged log. An op is the side's if other lacks it, or if the merge has the side's version and not other's.
// With a renamer, their code also stops using the names that the missing ops gave.
func CarryEdits(logs tail.Logs, side, other *oplog.Log, rename Renamer) (merged *oplog.Log, failed []oplog.OpID) {
	return carry(logs, side, rename, func(line oplog.Line) bool {
		theirs, shared := other.Index(line.ID)
		kept, _ := logs.Log().Index(line.ID)
		return !shared || !line.SameAct(other.Lines()[theirs]) && line.SameAct(logs.Log().Lines()[kept])
	})
}

// CarryPast is CarryEdits for a change that removed, revised or moved ops: the later ops that it left alone then make
// only their own edits. It refuses where the edits cannot be separated.
func CarryPast(before tail.Logs, change tail.Change) (tail.Change, error) {
	was, is := before.Log(), change.Log()
	merged, failed := carry(change.Logs, was, nil, func(line oplog.Line) bool {
		old, _ := was.Index(line.ID)
		at, _ := is.Index(line.ID)
		// An op that was only rebound to a twin is still as its author wrote it.
		return (len(change.Rebound) > 0 || sameButForNeeds(was.Lines()[old], is.Lines()[at])) && len(is.SealsOver(at)) == 0
	})
	revised, failedElsewhere := carryIntoOtherLogs(before, change.With(merged))
	failed = append(failed, failedElsewhere...)
	if len(failed) > 0 {
		log := before.All[slices.IndexFunc(before.All, func(log *oplog.Log) bool { _, has := log.Index(failed[0]); return has })]
		line, _, _ := before.Find(failed[0])
		return change, diag.Refuse(CodeEditConflicts, "the later %s %s holds the whole definition, and its edit cannot be separated from the one that would be changed", line.Kind, line.ID).
			At(log.Place(line)).WithHint("leave out op %s too and make its edit again, or change both in one `retrofit op revise -i`", line.ID)
	}
	for i, line := range merged.Lines() {
		if _, later := revised[line.ID]; !later && !line.SameAct(is.Lines()[i]) {
			revised[line.ID] = line.Payload
		}
	}
	change.Logs = change.WithPayloads(revised)
	for _, id := range slices.Sorted(maps.Keys(revised)) {
		line, _, _ := change.Find(id)
		change.Advisories = append(change.Advisories, diag.Note(CodeTextMerged, "the later %s %s holds the whole definition, and is revised so that it makes only its own edit", line.Kind, id))
	}
	return change, nil
}

// sameButForNeeds reports whether an op is as its author wrote it. Removing another op may have changed its needs.
func sameButForNeeds(a, b oplog.Line) bool {
	bare := func(line oplog.Line) oplog.Line {
		if act, err := ops.Decode(line); err == nil {
			act.Needs = nil
			line.Payload = act.Line(0).Payload
		}
		return line
	}
	return a.SameAct(b) || bare(a).SameAct(bare(b))
}

// carry merges the ops of side that the log has kept and that takes accepts, in each block of a fork.
func carry(logs tail.Logs, side *oplog.Log, rename Renamer, takes func(oplog.Line) bool) (merged *oplog.Log, failed []oplog.OpID) {
	if len(logs.Log().Doubled())+len(logs.Log().Orphans()) > 0 {
		return logs.Log(), nil
	}
	open := map[oplog.OpID]bool{}
	for _, line := range side.Lines() {
		if _, kept := logs.Log().Index(line.ID); kept && (statesDefinition(line.Kind) || rename != nil && statesCode(line.Kind)) && takes(line) {
			open[line.ID] = true
		}
	}
	merged = logs.Log()
	for _, line := range slices.Backward(logs.Log().Lines()) {
		if open[line.ID] {
			var more []oplog.OpID
			merged, more = carryChain(logs.With(merged), side, line.ID, open, rename)
			failed = append(failed, more...)
		}
	}
	return merged, failed
}

// carryChain merges the open ops up to one, and takes them out of open.
func carryChain(logs tail.Logs, side *oplog.Log, tip oplog.OpID, open map[oplog.OpID]bool, rename Renamer) (merged *oplog.Log, failed []oplog.OpID) {
	merged = logs.Log()
	last, _ := side.Index(tip)
	end, _ := merged.Index(tip)
	was, is := append(side.Ancestors(last), side.Lines()[last]), append(merged.Ancestors(end), merged.Lines()[end])
	defer func() {
		for _, line := range is {
			delete(open, line.ID)
		}
	}()
	if side.Linear() && merged.Linear() && slices.ContainsFunc(side.Lines()[last+1:], func(line oplog.Line) bool { return open[line.ID] }) {
		was = side.Lines() // lines were moved
	}
	if slices.EqualFunc(was, is, func(a, b oplog.Line) bool { return a.ID == b.ID && a.SameAct(b) }) {
		return merged, nil
	}
	payloads, failed := ownEditsOnly(logs.Replay(was), logs.Replay(is), rename, func(id oplog.OpID) bool {
		at, _ := merged.Index(id)
		return open[id] && len(merged.SealsOver(at)) == 0
	})
	return logs.WithPayloads(payloads).Log(), failed
}

// ownEditsOnly rewrites the ops with a whole definition that takes accepts, so that each makes the same edit in the history
// now as it did in the history written. It returns the payloads that change, and the ops whose edits do not apply.
func ownEditsOnly(written, now tail.DryRun, rename Renamer, takes func(oplog.OpID) bool) (payloads map[oplog.OpID]string, failed []oplog.OpID) {
	payloads = map[oplog.OpID]string{}
	found, merges := written.CursorAt(0), map[schema.ID]*definitionMerge{}
	scope := ops.Scope{Catalog: schema.NewCatalog(), Schema: now.Root(now.Log)}
	tx := ops.NewTx(scope.Catalog, 0)
	names := newRenaming(written, now, rename)
	for i := range now.Entries {
		act := now.Entries[i].Act()
		if act.Op == nil {
			continue
		}
		tx.Engine = now.Logs[now.Entries[i].Log].Engine
		id := history.RestatedBy(act.Op)
		entry, had := written.Find(act.ID)
		if had && names != nil && takes(act.ID) {
			op, ok := names.ofOwnCode(found.Seek(entry+1), tx, scope.Catalog, act)
			if !ok {
				failed, had = append(failed, act.ID), false
			} else if op != nil {
				act.Op = op
				payloads[act.ID] = act.Line(0).Payload
			}
		}
		if had && id != 0 && takes(act.ID) && followsUnreadEdit(written, now, entry, id) {
			failed = append(failed, act.ID)
		} else if had && scope.Catalog.Get(id) != nil && takes(act.ID) {
			if before := found.Seek(entry); (merges[id] == nil || !merges[id].failed) && before.Get(id) != nil {
				merges[id] = &definitionMerge{base: names.ofDefinition(before, scope.Catalog, id), earlier: Definition(scope.Catalog, scope.Catalog.Get(id))}
			}
			if merge := merges[id]; merge != nil {
				if op := merge.into(scope, tx.Engine, act, [2]string{"ours", "theirs"}); op != nil {
					act.Op = op
					payloads[act.ID] = act.Line(0).Payload
				} else if merge.failed {
					failed = append(failed, act.ID)
				}
			}
		}
		_, _ = tx.Replay(act.Op) // validate reports an op that fails
	}
	return payloads, failed
}

// followsUnreadEdit reports whether the edit before an entry is one that now lacks, and that does not replay where it was written,
// as when it names an element of another log that was left behind too. What the entry's author started from is then unknown.
func followsUnreadEdit(written, now tail.DryRun, entry int, id schema.ID) bool {
	lacks := false
	for i := entry - 1; i >= 0; i-- {
		earlier := &written.Entries[i]
		if !statesDefinition(earlier.Kind()) || history.RestatedBy(earlier.Op()) != id {
			continue
		}
		if earlier.Fault == nil {
			break
		}
		_, kept := now.Find(earlier.ID)
		lacks = lacks || !kept
	}
	return lacks
}

// CodeEditConflicts is for an op whose own edit cannot be separated from an earlier one.
const CodeEditConflicts diag.Code = "op-edit-conflicts"

// carryPastCopy is CarryEdits for the ops that were written after a version of an op that has not been kept.
func (r *run) carryPastCopy(d Doubled) {
	log, kept := r.Log(), d.Copies[d.Kept-1]
	at, found := log.Index(d.ID)
	lost := slices.IndexFunc(d.Copies, func(c Copy) bool { return !c.Line.SameAct(kept.Line) })
	if !found || lost < 0 {
		return
	}
	if !slices.ContainsFunc(log.Lines()[at+1:], func(line oplog.Line) bool { return statesDefinition(line.Kind) }) {
		return
	}
	// The ops whose authors had the kept version. Where git knows of no merge, an op that has its edit merges to itself.
	informed := log.WithLines(log.Lines()[:at+1])
	for _, side := range r.sides() {
		if own, has := side.Index(d.ID); has && len(side.Doubled()) == 0 && side.Lines()[own].SameAct(kept.Line) {
			informed = log.WithLines(slices.DeleteFunc(slices.Clone(log.Lines()), func(line oplog.Line) bool {
				place, _ := log.Index(line.ID)
				_, known := side.Index(line.ID)
				return place > at && !known
			}))
		}
	}
	written := slices.Clone(log.Lines())
	written[at].Payload = d.Copies[lost].Line.Payload
	merged, failed := CarryEdits(r.Logs, log.WithLines(written), informed, nil)
	for i, line := range merged.Lines() {
		if !line.SameAct(log.Lines()[i]) {
			r.note("%s %s was written after another version of %s, and now makes only its own edit", line.Kind, line.ID, d.ID)
		}
	}
	for _, id := range failed {
		r.Advisories = append(r.Advisories, diag.Warn(CodeEditConflicts, "op %s states a whole definition, and undoes an edit in the kept version of %s that conflicts with its own", id, d.ID).
			WithHint("give it the text that it should have with `retrofit op revise %s`", id))
	}
	r.Logs = r.With(merged)
}
