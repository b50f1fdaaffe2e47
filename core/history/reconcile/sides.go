package reconcile

import (
	"slices"

	"example.com/retrofit/core/oplog"
)

// mergedSides returns the two logs that were merged into one, or nil where git does not know.
func mergedSides(log *oplog.Log, repo Repository) []*oplog.Log {
	merge, fresh := repo.LastMerge()
	if logs := versions(merge); fresh && logs != nil && hasEachOnce(logs[1], log.Doubled()) && hasEachOnce(logs[2], log.Doubled()) {
		return logs[1:]
	}
	if len(log.Doubled()) == 0 {
		return nil
	}
	// A squash or a pick that is committed has one parent, and the other side is what it added to that.
	for text := range repo.Earlier() {
		ours, err := parseVersion(text)
		if err == nil && len(ours.Doubled()) == 0 {
			return []*oplog.Log{ours, addedTo(ours, log)}
		}
	}
	return nil
}

func hasEachOnce(side *oplog.Log, doubled []oplog.Doubled) bool {
	return !slices.ContainsFunc(doubled, func(d oplog.Doubled) bool {
		_, has := side.Index(d.ID)
		return !has || slices.ContainsFunc(side.Doubled(), func(own oplog.Doubled) bool { return own.ID == d.ID })
	})
}

// addedTo returns the lines of a merged log that ours lacks, with those that they follow. Of two copies, they follow the one that is not ours.
func addedTo(ours, merged *oplog.Log) *oplog.Log {
	added := map[oplog.OpID]oplog.Line{}
	for _, line := range merged.Lines() {
		if _, has := ours.Index(line.ID); !has {
			added[line.ID] = line
		}
	}
	for _, d := range merged.Doubled() {
		at, has := ours.Index(d.ID)
		for _, n := range d.Copies {
			if line := merged.Lines()[n]; has && (line.Prev != ours.Lines()[at].Prev || !line.SameAct(ours.Lines()[at])) {
				added[d.ID] = line
			}
		}
	}
	addedCopy := func(line oplog.Line) oplog.Line {
		if own, isAdded := added[line.ID]; isAdded {
			return own
		}
		return line
	}
	var lines []oplog.Line
	listed := map[oplog.OpID]bool{}
	for _, line := range slices.Backward(merged.Lines()) {
		tip, isAdded := added[line.ID]
		if !isAdded || listed[tip.ID] {
			continue
		}
		for _, link := range append(chainBefore(merged, tip, addedCopy), tip) {
			if !listed[link.ID] {
				listed[link.ID], lines = true, append(lines, link)
			}
		}
	}
	return merged.WithLines(lines)
}
