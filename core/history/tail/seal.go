package tail

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
)

// Seal freezes the ops up to and including a position, under a Seal of the given id. Each of them must replay.
// records gives the digest of the data records that a Seal after a chain covers.
func (l Logs) Seal(at int, id oplog.OpID, records func(chain []oplog.Line) (string, error)) (Change, error) {
	log := l.Log()
	if err := cmp.Or(log.Check(), log.Verify()); err != nil {
		return Change{}, err
	}
	dryRun := l.Replay(log.Lines())
	// A raw script and its effects are one change to a database, so no Seal separates them.
	for at >= 0 && at+1 < log.Len() && dryRun.Entries[dryRun.Entry(at+1)].EffectOf != 0 {
		at++
	}
	for _, i := range dryRun.Faults() {
		if entry := dryRun.Entries[i]; entry.Log == dryRun.Log && entry.Position <= at {
			return Change{}, dryRun.Explain(i, dryRun.Colliders()).WithHint("only ops that replay can be sealed: %s", RepairHint(entry.ID))
		}
	}
	digest, err := records(log.Lines()[:at+1])
	if err != nil {
		return Change{}, err
	}
	sealed, err := log.Seal(at, id, digest)
	if err != nil {
		return Change{}, err
	}
	return Change{Logs: l.With(sealed)}, nil
}

// Unseal removes the Seal at a position and the later ones, which chain to it. Their digests need not verify.
func (l Logs) Unseal(at int) (Change, error) {
	if err := l.Editable(); err != nil {
		return Change{}, err
	}
	if line := l.Log().Lines()[at]; !line.IsSeal() {
		return Change{}, diag.Refuse(oplog.CodeSealUnknown, "op %s is not a Seal", line.ID).At(l.Log().Place(line)).
			WithHint("`retrofit op unseal` alone removes the last Seal")
	}
	return l.cut(idsOf(l.Log().SealsOver(at)), survivors{})
}

// Truncate removes every op that follows from the one at a position.
func (l Logs) Truncate(at int, dropSeals bool) (Change, error) {
	if err := l.Editable(); err != nil {
		return Change{}, err
	}
	log := l.Log()
	removed := log.Lines()[at+1 : log.Reach(at)]
	if seal := slices.IndexFunc(removed, oplog.Line.IsSeal); seal >= 0 && !dropSeals {
		return Change{}, diag.Refuse(oplog.CodeSealRemoval, "Seal %s is among the %s after %s", removed[seal].ID, text.Count(len(removed), "op"), log.Lines()[at].ID).
			At(log.Place(removed[seal])).WithHint("if no database has applied the sealed ops, pass --drop-seals")
	}
	return l.cut(idsOf(removed), survivors{})
}

func idsOf(lines []oplog.Line) map[oplog.OpID]bool {
	ids := make(map[oplog.OpID]bool, len(lines))
	for _, line := range lines {
		ids[line.ID] = true
	}
	return ids
}
