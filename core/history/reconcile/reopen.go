package reconcile

import (
	"slices"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// ReopenFork restores a fork that a merge has hidden. When a branch goes on after it was merged, its new ops follow its
// old ones, which now stand after the other side's: they chain, though their author never saw those. Where they change
// an element that those change too, they are made a block beside them, so that the two edits are weighed.
// sides are the two logs that were merged, and resolved says that CarryEdits has seen to the ops that state a definition.
func ReopenFork(merged *oplog.Log, sides [2]*oplog.Log, resolved bool) *oplog.Log {
	if len(merged.Doubled())+len(merged.Orphans()) > 0 {
		return merged
	}
	for _, own := range sides {
		other := sides[0]
		if own == other {
			other = sides[1]
		}
		has := func(log *oplog.Log, line oplog.Line) bool { _, found := log.Index(line.ID); return found }
		for at, line := range merged.Lines() {
			written, isOwn := own.Index(line.ID)
			_, followsShared := other.Index(line.Prev)
			if !isOwn || has(other, line) || !followsShared || own.Lines()[written].Prev != line.Prev {
				continue
			}
			seen := opids(own.Ancestors(written))
			concurrent := slices.DeleteFunc(slices.Clone(merged.Ancestors(at)), func(l oplog.Line) bool { return seen[l.ID] || !has(other, l) })
			block := slices.DeleteFunc(slices.Clone(merged.Lines()[at:merged.Reach(at)]), func(l oplog.Line) bool { return resolved && statesDefinition(l.Kind) })
			if len(merged.SealsOver(at)) == 0 && changeOneElement(concurrent, block) {
				lines := slices.Clone(merged.Lines())
				lines[at].Prev = concurrent[0].Prev
				return merged.WithLines(lines)
			}
		}
	}
	return merged
}

// changeOneElement reports whether ops of two runs have the same on=.
func changeOneElement(a, b []oplog.Line) bool {
	changed := map[schema.ID]bool{}
	for _, line := range a {
		changed[subjectOf(line)] = true
	}
	delete(changed, 0)
	return len(changed) > 0 && slices.ContainsFunc(b, func(line oplog.Line) bool { return changed[subjectOf(line)] })
}

func subjectOf(line oplog.Line) schema.ID {
	act, err := ops.Decode(line)
	if err != nil {
		return 0 // replay reports it
	}
	if slots, reads := ops.SlotsOf(act.Op), ops.Reads(act.Op); len(slots) > 0 && slots[0].Name == "on" && len(reads) > 0 {
		return reads[0]
	}
	return 0
}

// reopenFork is ReopenFork for a merge that did not go through the merge driver.
func (r *run) reopenFork() {
	if sides := r.sides(); sides != nil {
		r.Logs = r.With(ReopenFork(r.Log(), [2]*oplog.Log(sides), false))
	}
}
