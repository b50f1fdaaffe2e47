package reconcile

import (
	"slices"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/tail"
)

// CarryEdits keeps true the ops of one side of a merge that state a whole definition, where the ops before them are no
// longer those that their author had: a cherry-pick leaves some behind, a revert removes some, and the other side may have
// revised some. Each then makes only its own edit. Those whose edit does not apply by itself are returned, unchanged.
// logs holds the merged log, and other is the side that the ops are not from.
func CarryEdits(logs tail.Logs, side, other *oplog.Log) (merged *oplog.Log, failed []oplog.OpID) {
	merged = logs.Log()
	isNew := func(line oplog.Line) bool {
		_, shared := other.Index(line.ID)
		_, kept := merged.Index(line.ID)
		return statesDefinition(line.Kind) && kept && !shared
	}
	last := -1
	for at, line := range side.Lines() {
		if isNew(line) {
			last = at
		}
	}
	if last < 0 || len(merged.Doubled())+len(merged.Orphans()) > 0 {
		return merged, nil
	}
	end, _ := merged.Index(side.Lines()[last].ID)
	was, is := append(side.Ancestors(last), side.Lines()[last]), append(merged.Ancestors(end), merged.Lines()[end])
	if slices.EqualFunc(was, is, func(a, b oplog.Line) bool { return a.ID == b.ID && a.SameAct(b) }) {
		return merged, nil
	}
	own, trial := logs.Replay(was), logs.Replay(is)
	found, lines, merges := own.CursorAt(0), slices.Clone(merged.Lines()), map[schema.ID]*definitionMerge{}
	scope := ops.Scope{Catalog: schema.NewCatalog(), Schema: trial.Root(trial.Log)}
	tx := ops.NewTx(scope.Catalog, 0)
	for i := range trial.Entries {
		act := trial.Entries[i].Act()
		if act.Op == nil {
			continue
		}
		tx.Engine = trial.Logs[trial.Entries[i].Log].Engine
		id := replaced(act.Op)
		if entry, isOwn := own.Find(act.ID); isOwn && scope.Catalog.Get(id) != nil && isNew(trial.Line(i)) {
			if before := found.Seek(entry); merges[id] == nil && before.Get(id) != nil {
				merges[id] = &definitionMerge{base: stating(before, before.Get(id)), earlier: stating(scope.Catalog, scope.Catalog.Get(id))}
			}
			if at, _ := merged.Index(act.ID); merges[id] != nil && len(merged.SealsOver(at)) == 0 {
				if op := merges[id].into(scope, tx.Engine, act, [2]string{"ours", "theirs"}); op != nil {
					act.Op = op
					lines[at].Payload = act.Line(0).Payload
				} else if merges[id].failed {
					failed = append(failed, act.ID)
				}
			}
		}
		_, _ = tx.Replay(act.Op) // validate reports an op that fails
	}
	return merged.WithLines(lines), failed
}

// CodeEditConflicts is the warning for an op whose own edit CarryEdits cannot apply.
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
	merge, _ := r.repo.LastMerge()
	if logs := versions(merge); logs != nil {
		for _, side := range logs[1:] {
			if own, has := side.Index(d.ID); has && len(side.Doubled()) == 0 && side.Lines()[own].SameAct(kept.Line) {
				informed = log.WithLines(slices.DeleteFunc(slices.Clone(log.Lines()), func(line oplog.Line) bool {
					place, _ := log.Index(line.ID)
					_, known := side.Index(line.ID)
					return place > at && !known
				}))
			}
		}
	}
	written := slices.Clone(log.Lines())
	written[at].Payload = d.Copies[lost].Line.Payload
	merged, failed := CarryEdits(r.Logs, log.WithLines(written), informed)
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
