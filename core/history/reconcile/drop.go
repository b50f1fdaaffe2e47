package reconcile

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
)

// drop leaves out the ops that the request names, and then those that repeat another block's.
func (r *run) drop() error {
	var ids []oplog.OpID
	for _, typed := range r.Drop {
		at, err := r.Log().Find(typed)
		if err != nil {
			if err := r.dropElsewhere(typed, err); err != nil {
				return err
			}
			continue
		}
		if line := r.Log().Lines()[at]; at < r.Log().Trunk() && !r.hasChainErrors {
			return diag.Refuse(CodeNotApplicable, "--drop names op %s, which is in no fork", line.ID).At(r.Log().Place(line)).
				WithHint("`retrofit op remove %s` removes it", line.ID)
		}
		ids = append(ids, r.Log().Lines()[at].ID)
	}
	r.warnOfLanded(ids)
	if err := r.remove(ids); err != nil {
		return err
	}
	for _, fork := range r.Log().Forks() {
		if r.DropRepeats && fork.Leaf {
			if err := r.dropRepeats(fork.Base); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropElsewhere leaves out an op that one of a fork's branches wrote to another schema's log. For any other op it returns notFound.
func (r *run) dropElsewhere(typed string, notFound error) error {
	own := r.At
	defer func() { r.At = own }()
	for _, fork := range r.Log().Forks() {
		branchOf := newJudge(r.Logs, fork, r.repo, r.backfills).branchesInOtherLogs()
		for other, log := range r.Logs.All {
			at, err := log.Find(typed)
			if err != nil {
				continue
			}
			if _, inBranch := branchOf[log.Lines()[at].ID]; inBranch {
				r.At = other
				return r.remove([]oplog.OpID{log.Lines()[at].ID})
			}
		}
	}
	return notFound
}

func (r *run) warnOfLanded(ids []oplog.OpID) {
	for _, fork := range r.Log().Forks() {
		if !fork.Leaf || len(ids) == 0 {
			continue
		}
		j := newJudge(r.Logs, fork, r.repo, r.backfills)
		for block, lines := range j.lines {
			for _, line := range lines {
				if j.Blocks[block].Landed && slices.Contains(ids, line.ID) {
					r.Advisories = append(r.Advisories, diag.Warn(CodeDropsLanded, "%s %s is already on %s, so a database may have it", line.Kind, line.ID, j.Blocks[block].Name).
						WithHint("check such a database with `retrofit plan`"))
				}
			}
		}
	}
}

// dropRepeats keeps each act in the first block that has it. A sealed repeat goes only where its Seals may be removed.
func (r *run) dropRepeats(base oplog.OpID) error {
	at := slices.IndexFunc(r.Log().Forks(), func(f oplog.Fork) bool { return f.Base == base && f.Leaf })
	if at < 0 {
		return nil
	}
	j := newJudge(r.Logs, r.Log().Forks()[at], r.repo, r.backfills)
	j.fold(r.Request, r.allowed)
	var blocks [][]history.Entry
	for _, block := range j.Result().blocks {
		blocks = append(blocks, j.alone(block))
	}
	repeats := tail.FindRepeats(blocks, func(id oplog.OpID) bool { return r.allowed.Check(r.sealsOver(id)) == nil })
	if len(repeats.IDs) == 0 {
		return nil
	}
	for _, id := range repeats.IDs {
		r.Dropped = append(r.Dropped, j.own[id])
	}
	if err := r.unseal(r.sealsOver(repeats.IDs...)); err != nil {
		return err
	}
	return r.then(r.RemoveRepeats(repeats))
}

func (r *run) sealsOver(ids ...oplog.OpID) []oplog.OpID {
	var seals []oplog.OpID
	for _, id := range ids {
		at, _ := r.Log().Index(id)
		for _, seal := range r.Log().SealsOver(at) {
			if !slices.Contains(seals, seal.ID) {
				seals = append(seals, seal.ID)
			}
		}
	}
	return seals
}

// remove takes ops out, and first the Seals over them, each of which needs consent.
func (r *run) remove(ids []oplog.OpID) error {
	if len(ids) == 0 {
		return nil
	}
	seals := r.sealsOver(ids...)
	if refusal := r.allowed.Check(seals); refusal != nil {
		return refusal
	}
	if err := r.unseal(seals); err != nil {
		return err
	}
	dryRun := r.Replay(r.Log().Lines())
	var positions []int
	for _, id := range ids {
		if at, ok := r.Log().Index(id); ok {
			entry, _ := dryRun.Find(id)
			positions, r.Dropped = append(positions, at), append(r.Dropped, opAt(dryRun, entry, ""))
		}
	}
	change, err := r.Remove(positions...)
	if err != nil {
		return err
	}
	return r.then(CarryPast(r.Logs, change))
}

func (r *run) unseal(seals []oplog.OpID) error {
	for _, id := range seals {
		r.Advisories = append(r.Advisories, diag.Warn(CodeSealRemoved, "Seal %s is removed, and the ops that it covered are unsealed", id).
			WithHint("check a database that has them with `retrofit plan`, and seal them again with `retrofit op seal`"))
		if at, ok := r.Log().Index(id); ok {
			if err := r.then(r.Unseal(at)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) then(change tail.Change, err error) error {
	if err == nil {
		r.Change = r.Then(change)
	}
	return err
}
