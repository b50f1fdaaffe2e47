package oplog

import (
	"slices"

	"example.com/retrofit/core/base/diag"
)

// Verify checks each Seal of the trunk against the ops it covers. It hashes them once for a Log.
func (l *Log) Verify() error { return l.verified() }

func (l *Log) verify() error { return l.VerifyChain(l.lines[:l.Trunk()], 0) }

// VerifyChain checks the Seals at or after position from in a chain of this log's lines.
func (l *Log) VerifyChain(chain []Line, from int) error {
	for at := from; at < len(chain); at++ {
		if !chain[at].IsSeal() {
			continue
		}
		if refusal := l.verifySeal(chain[:at], chain[at]); refusal != nil {
			return refusal.At(l.Place(chain[at])).
				WithHint("put the file back from git; or, if no database has applied the sealed ops, `retrofit op unseal %s`", chain[at].ID)
		}
	}
	return nil
}

func (l *Log) verifySeal(chain []Line, line Line) *diag.Refusal {
	recorded, err := ParseSeal(line)
	if err != nil {
		return diag.Refuse(CodeSealBroken, "Seal %s cannot be read: %v", line.ID, err)
	}
	found := sealOver(chain)
	found.Records = recorded.Records // whoever has the data files checks those
	switch {
	case found.Ops != recorded.Ops || found.Ops == 0:
		return diag.Refuse(CodeSealBroken, "Seal %s covered %d ops, and now %d stand under it", line.ID, recorded.Ops, found.Ops)
	case found != recorded:
		return diag.Refuse(CodeSealBroken, "an op from %s to %s has changed since Seal %s covered it", recorded.From, recorded.To, line.ID)
	case l.edited:
		// A log is written in chain order, so only one as it was read can have lines out of place.
		return nil
	}
	covered := chain[max(SealedIn(chain)-1, 0):]
	inPlace := slices.IsSortedFunc(covered, func(a, b Line) int { return a.Number - b.Number })
	if !inPlace || line.Number < covered[len(covered)-1].Number {
		return diag.Refuse(CodeSealBroken, "a line that Seal %s covers has been moved", line.ID)
	}
	return nil
}
