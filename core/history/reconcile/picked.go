package reconcile

import (
	"slices"

	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
)

// SkipPicked leaves out of a merged log the second copy of each op that theirs adds and ours has already, as git skips a
// commit that is already applied. The two copies must make the same edit where each stands.
func SkipPicked(logs tail.Logs, base, ours, theirs *oplog.Log, rename Renamer) *oplog.Log {
	merged := logs.Log()
	if len(merged.Doubled()) == 0 || len(ours.Doubled())+len(theirs.Doubled()) > 0 {
		return merged
	}
	var picked []Doubled
	for _, d := range merged.Doubled() {
		if _, old := base.Index(d.ID); old {
			continue
		}
		at, _ := ours.Index(d.ID)
		from, _ := theirs.Index(d.ID)
		before := opids(ours.Ancestors(at))
		// The ops that follow it in theirs may need what precedes it there, and would be cut off from that.
		if slices.ContainsFunc(theirs.Ancestors(from), func(l oplog.Line) bool { _, stays := merged.Index(l.ID); return stays && !before[l.ID] }) {
			continue
		}
		kept, line := ours.Lines()[at], theirs.Lines()[from]
		if !sameButForNeeds(kept, line) {
			written, now := logs.Replay(append(theirs.Ancestors(from), line)), logs.Replay(append(ours.Ancestors(at), line))
			payloads, _ := ownEditsOnly(written, now, rename, func(id oplog.OpID) bool { return id == d.ID })
			line.Payload = payloads[d.ID]
			if !sameButForNeeds(kept, line) {
				continue
			}
		}
		picked = append(picked, Doubled{Kept: 1, positions: d.Copies})
	}
	return withCopies(merged, picked, nil)
}

func opids(lines []oplog.Line) map[oplog.OpID]bool {
	ids := make(map[oplog.OpID]bool, len(lines))
	for _, line := range lines {
		ids[line.ID] = true
	}
	return ids
}
