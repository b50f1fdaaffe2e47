package tail

import (
	"slices"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// survivors maps the ops that are removed, and their elements, to the duplicates that stay.
type survivors struct {
	ops      map[oplog.OpID]oplog.OpID
	elements map[schema.ID]schema.ID
	// makers holds the op that makes each element that stays.
	makers map[schema.ID]oplog.OpID
}

func newSurvivors() survivors {
	return survivors{map[oplog.OpID]oplog.OpID{}, map[schema.ID]schema.ID{}, map[schema.ID]oplog.OpID{}}
}

func (l Logs) survivors(gone map[oplog.OpID]bool) survivors {
	s := newSurvivors()
	dryRun := l.Replay(l.Log().Lines())
	successors := map[oplog.OpID][]ops.Op{}
	colliders := dryRun.Colliders()
	for _, later := range dryRun.Faults() {
		earlier, ok := colliders[later]
		if !ok || !dryRun.Twins(earlier, later) {
			continue
		}
		goes, stays := dryRun.Entries[later], dryRun.Entries[earlier]
		if gone[stays.ID] {
			goes, stays = stays, goes
		}
		if gone[goes.ID] && !gone[stays.ID] {
			successors[stays.ID], s.ops[goes.ID] = append(successors[stays.ID], goes.Op()), stays.ID
		}
	}
	if len(successors) == 0 {
		return s
	}
	rest := l.Replay(slices.DeleteFunc(slices.Clone(l.Log().Lines()), func(line oplog.Line) bool { return gone[line.ID] }))
	cursor := rest.Cursor()
	for i, entry := range slices.Backward(rest.Entries) {
		for _, twin := range successors[entry.ID] {
			pairCreated(ops.NewTx(cursor.Seek(i), l.Log().Engine()), entry.Op(), entry.Changes, twin, s.elements)
			for _, change := range entry.Changes {
				s.makers[change.Element().ID] = entry.ID
			}
		}
	}
	return s
}

// pairCreated maps each element that twin makes to the one that survivor makes in its stead. Some, such as a serial
// column's sequence, have ids that follow from the minted ones: running survivor under twin's ids finds those.
func pairCreated(tx *ops.Tx, survivor ops.Op, made []schema.Change, twin ops.Op, rebound map[schema.ID]schema.ID) {
	disguise := map[schema.ID]schema.ID{}
	own, theirs := ops.Mints(survivor), ops.Mints(twin)
	for i := range min(len(own), len(theirs)) {
		disguise[own[i]], rebound[theirs[i]] = theirs[i], own[i]
	}
	changes, _ := tx.Replay(ops.Rebind(survivor, func(id schema.ID) schema.ID { return follow(disguise, id) })) // none, if it fails
	tx.Undo(changes)
	for i := range min(len(changes), len(made)) {
		if from, to := changes[i].Element().ID, made[i].Element().ID; changes[i].Before == nil && from != to {
			rebound[from] = to
		}
	}
}
