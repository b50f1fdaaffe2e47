package reconcile

import (
	"slices"

	"example.com/retrofit/core/oplog"
)

// keepMergedCopies resolves a duplicate op of which one copy is the other with earlier edits merged in.
// That is what a branch brings back when it is merged again after a squash.
func (r *run) keepMergedCopies() {
	for i := range r.Doubled {
		d := &r.Doubled[i]
		if d.Kept != 0 || !d.Revised || len(d.Copies) != 2 || !statesDefinition(d.Copies[0].Line.Kind) {
			continue
		}
		for n, merged := range d.Copies {
			if r.isMergeOf(merged.Line, d.Copies[1-n].Line) {
				d.Kept = n + 1
				r.note("%s is the other copy with earlier edits merged in, so it stays", merged.Op)
			}
		}
	}
}

// isMergeOf reports whether a line follows more ops than the original, and is what the original becomes after those.
func (r *run) isMergeOf(merged, original oplog.Line) bool {
	longer, shorter := chainBefore(r.Log(), merged), chainBefore(r.Log(), original)
	if len(longer) <= len(shorter) || original.Prev != 0 && !slices.ContainsFunc(longer, func(line oplog.Line) bool { return line.ID == original.Prev }) {
		return false
	}
	payloads, _ := ownEditsOnly(r.Replay(append(shorter, original)), r.Replay(append(longer, original)), func(id oplog.OpID) bool { return id == original.ID })
	original.Payload = payloads[original.ID]
	return original.SameAct(merged)
}

// chainBefore follows prev from a line of a log with duplicate opids, taking the first copy of each.
func chainBefore(log *oplog.Log, line oplog.Line) (chain []oplog.Line) {
	for range log.Lines() { // the bound is for a log whose prev slots loop
		at, known := log.Index(line.Prev)
		if !known {
			break
		}
		line = log.Lines()[at]
		chain = append(chain, line)
	}
	slices.Reverse(chain)
	return chain
}
