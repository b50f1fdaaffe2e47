package history

import (
	"slices"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// RestatedBy returns the element whose whole definition an op states again, or zero for any other op.
func RestatedBy(op ops.Op) schema.ID {
	switch op := op.(type) {
	case *ops.ReplaceFunction:
		return op.On
	case *ops.ReplaceView:
		return op.On
	case *ops.ReplacePolicy:
		return op.On
	case *ops.SetRowLevelSecurity:
		return op.On
	}
	return 0
}

// editsElsewhere gives each added op that states a whole definition the edits that it repeats from the log of an earlier schema.
// Git merges each log by itself, so only a need for them shows that a cherry-pick or a revert has left them out.
func (a *Author) editsElsewhere() map[oplog.OpID][]oplog.OpID {
	moves := func(e Entry) bool { return Is[*ops.SetSchema](&e) }
	if len(a.logs) < 2 || !slices.ContainsFunc(a.base.Entries, moves) && !slices.ContainsFunc(a.added, moves) {
		return nil
	}
	found, edits := map[oplog.OpID][]oplog.OpID{}, map[schema.ID][]*Entry{}
	for _, entries := range [][]Entry{a.base.Entries, a.added} {
		for i := range entries {
			entry := &entries[i]
			if !Is[*ops.ReplaceFunction](entry) && !Is[*ops.ReplaceView](entry) && !Is[*ops.ReplacePolicy](entry) && !Is[*ops.SetRowLevelSecurity](entry) {
				continue
			}
			id := RestatedBy(entry.Op())
			for _, earlier := range slices.Backward(edits[id]) {
				if earlier.Log == entry.Log {
					break
				}
				found[entry.ID] = append(found[entry.ID], earlier.ID)
			}
			edits[id] = append(edits[id], entry)
		}
	}
	return found
}
