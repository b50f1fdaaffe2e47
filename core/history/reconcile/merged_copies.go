package reconcile

import (
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// keepMergedCopies resolves a duplicate op of which one copy is the other with earlier edits merged in.
// That is what a branch brings back when it is merged again after a squash or a cherry-pick.
func (r *run) keepMergedCopies() {
	for i := range r.Doubled {
		d := &r.Doubled[i]
		if d.Kept != 0 || !d.Revised || len(d.Copies) != 2 {
			continue
		}
		kind := d.Copies[0].Line.Kind
		for n, own := range d.Copies {
			switch other := d.Copies[1-n].Line; {
			case statesDefinition(kind) && r.isMergeOf(own.Line, other):
				d.Kept = n + 1
				r.note("%s is the other copy with earlier edits merged in, so it stays", own.Op)
			case statesCode(kind) && r.isPickedAs(own.Line, other):
				d.Kept = n + 1
				r.note("%s stays, since the other copy is a cherry-pick of it without earlier ops", own.Op)
			}
		}
	}
}

// isMergeOf reports whether a line follows more ops than the original, and is what the original becomes after those.
func (r *run) isMergeOf(merged, original oplog.Line) bool {
	longer, shorter := chainBefore(r.Log(), merged, nil), chainBefore(r.Log(), original, nil)
	if len(longer) <= len(shorter) || original.Prev != 0 && !slices.ContainsFunc(longer, func(line oplog.Line) bool { return line.ID == original.Prev }) {
		return false
	}
	payloads, _ := ownEditsOnly(r.Replay(append(shorter, original)), r.Replay(append(longer, original)), nil, func(id oplog.OpID) bool { return id == original.ID })
	original.Payload = payloads[original.ID]
	return original.SameAct(merged)
}

// isPickedAs reports whether a line follows more ops than a picked one, and becomes that without those.
func (r *run) isPickedAs(original, picked oplog.Line) bool {
	longer, shorter := chainBefore(r.Log(), original, r.copyOnSide(true)), chainBefore(r.Log(), picked, r.copyOnSide(false))
	if len(longer) <= len(shorter) {
		return false
	}
	// The triggers that call a function come after it.
	head := r.Replay(r.Log().Lines()).Catalog
	rename := func(op ops.Op, then, now, _ *schema.Catalog, entries []history.Entry) (ops.Op, error) {
		return r.rename(op, then, now, head, entries)
	}
	payloads, _ := ownEditsOnly(r.Replay(append(longer, original)), r.Replay(append(shorter, original)), rename, func(id oplog.OpID) bool { return id == original.ID })
	original.Payload = payloads[original.ID]
	return original.SameAct(picked)
}

// copyOnSide chooses, of an op's two copies, the original or the cherry-pick. The original follows a later op, or else is the one kept.
func (r *run) copyOnSide(original bool) func(oplog.Line) oplog.Line {
	return func(line oplog.Line) oplog.Line {
		at := slices.IndexFunc(r.Doubled, func(d Doubled) bool { return d.ID == line.ID })
		if at < 0 {
			return line
		}
		d := r.Doubled[at]
		first, _ := r.Log().Index(d.Copies[0].Line.Prev)
		second, _ := r.Log().Index(d.Copies[1].Line.Prev)
		if secondIsOriginal := second > first || second == first && d.Kept == 2; secondIsOriginal == original {
			return d.Copies[1].Line
		}
		return d.Copies[0].Line
	}
}

// chainBefore follows prev from a line of a log with duplicate opids. It takes the first copy of each, or what choose gives for that.
func chainBefore(log *oplog.Log, line oplog.Line, choose func(oplog.Line) oplog.Line) (chain []oplog.Line) {
	for range log.Lines() { // the bound is for a log whose prev slots loop
		at, known := log.Index(line.Prev)
		if !known {
			break
		}
		line = log.Lines()[at]
		if choose != nil {
			line = choose(line)
		}
		chain = append(chain, line)
	}
	slices.Reverse(chain)
	return chain
}
