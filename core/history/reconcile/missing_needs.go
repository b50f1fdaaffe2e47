package reconcile

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// CodeNeedMissing is for an op whose text may depend on an op of another log that is gone.
const CodeNeedMissing diag.Code = "need-missing"

// CheckNeeds refuses an unsealed op that was written after a missing op of another log, and whose text may hold that op's
// edit or names. The merge driver sees one log at a time, so it cannot take those out. h is the replay of the logs.
func CheckNeeds(logs []*oplog.Log, h *history.History, takes func(log int) bool) *diag.Refusal {
	all, missing := tail.Logs{All: logs}, make([]oplog.OpID, len(h.Logs))
	for i := range h.Entries {
		entry := &h.Entries[i]
		// An op with no needs relies on those of the one before it.
		if len(entry.Needs) > 0 {
			missing[entry.Log] = 0
			if at := slices.IndexFunc(entry.Needs, func(id oplog.OpID) bool { return isMissing(all, id) }); at >= 0 {
				missing[entry.Log] = entry.Needs[at]
			}
		}
		if missing[entry.Log] == 0 || !takes(entry.Log) || entry.Fault != nil {
			continue
		}
		if _, sealed, _ := all.Find(entry.ID); sealed {
			continue
		}
		if risk := riskWithoutNeed(h, i); risk != "" {
			return diag.Refuse(CodeNeedMissing, "%s was written after op %s of another schema, which no log has, and %s", h.Title(i), missing[entry.Log], risk).At(h.Place(i)).
				WithHint("bring that op in too; or correct the text with `retrofit op revise %s` if need be, and then run `retrofit reconcile --schema %s --rechain --clean`",
					entry.ID, text.Command(h.Logs[entry.Log].Name))
		}
	}
	return nil
}

func isMissing(logs tail.Logs, id oplog.OpID) bool {
	_, _, found := logs.Find(id)
	return !found
}

// riskWithoutNeed says what an entry's text may have from the ops of another log, or is empty.
func riskWithoutNeed(h *history.History, i int) string {
	entry := &h.Entries[i]
	if id := history.RestatedBy(entry.Op()); id != 0 {
		for _, earlier := range h.Entries[:i] {
			if earlier.Log != entry.Log && slices.ContainsFunc(earlier.Changes, func(c schema.Change) bool { return c.Before == nil && c.After.ID == id }) {
				return "its whole definition may hold an edit from there"
			}
		}
	}
	if !history.Is[*ops.CreateFunction](entry) && !history.Is[*ops.ReplaceFunction](entry) {
		return ""
	}
	for _, change := range entry.Changes {
		if change.After == nil || change.After.Routine() == nil {
			continue
		}
		for _, e := range history.NamedIn(h.Catalog, change.After.Routine().Body) {
			if e.Parent != h.Root(entry.Log) {
				return "the names in its body may mean something else without it"
			}
		}
	}
	return ""
}

// dropMissingNeeds takes from the unsealed ops their needs for ops that no log has. It reports whether there were any.
func (r *run) dropMissingNeeds() (dropped bool) {
	payloads := map[oplog.OpID]string{}
	for at, line := range r.Log().Lines() {
		missing := func(id oplog.OpID) bool { return isMissing(r.Logs, id) }
		if !slices.ContainsFunc(tail.NeedsOf(line), missing) || len(r.Log().SealsOver(at)) > 0 {
			continue
		}
		act, _ := ops.Decode(line) // NeedsOf has read it
		act.Needs = slices.DeleteFunc(act.Needs, missing)
		payloads[line.ID] = act.Line(0).Payload
		r.note("%s %s no longer needs the op that is missing", line.Kind, line.ID)
	}
	r.Logs = r.WithPayloads(payloads)
	return len(payloads) > 0
}
