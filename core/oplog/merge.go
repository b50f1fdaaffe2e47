package oplog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Merged is the outcome of a three-way merge of one log.
type Merged struct {
	Log *Log
	// Removed are the lines that the merge leaves out, each under the op that followed it and now follows another.
	Removed map[OpID][]Line
	// Contested are the ops that one side removed and the other revised. They stay in Log.
	Contested map[OpID]Contest
}

// Contest says which side still has an op.
type Contest struct{ Ours bool }

// Merge joins two versions of a log by opid: it takes each side's additions, removals and revisions since their
// common ancestor, and nothing that merely stands next to those. Ops that both sides add after one op form a fork,
// ours first, and an op that both sides changed differently stands twice, just as after a union merge.
// The ops in held stay, as Contested, even where one side has removed them.
func Merge(base, ours, theirs *Log, held ...OpID) (Merged, error) {
	engine := threeWay(base.engine, ours.engine, theirs.engine)
	if theirs.engine != base.engine && theirs.engine != engine {
		return Merged{}, fmt.Errorf("both sides changed the engine version, to %d and %d", ours.engine, theirs.engine)
	}
	m := merger{sides: [3]*Log{base, ours, theirs}, kept: map[OpID]bool{}}
	m.Removed, m.Contested = map[OpID][]Line{}, map[OpID]Contest{}
	var order []OpID
	listed := map[OpID]bool{}
	for _, line := range slices.Concat(ours.source.lines, theirs.source.lines) {
		if !listed[line.ID] {
			listed[line.ID], order = true, append(order, line.ID)
			m.kept[line.ID] = m.survives(line.ID) || slices.Contains(held, line.ID)
		}
	}
	for _, id := range held {
		_, has := ours.Index(id)
		m.Contested[id] = Contest{Ours: has}
	}
	merged := &source{
		file: ours.source.file, newline: ours.source.newline, engine: ours.engine,
		header:  ours.source.header,
		trailer: threeWay(base.source.trailer, ours.source.trailer, theirs.source.trailer),
	}
	for _, id := range order {
		for _, version := range m.versions(id) {
			span := version.span
			if version.Line != version.written || !strings.HasSuffix(span, merged.newline) {
				span = version.String() + merged.newline
			}
			version.Number = len(merged.lines) + 1
			merged.lines, merged.spans = append(merged.lines, version.Line), append(merged.spans, version.remarks+span)
		}
	}
	m.Log = newLog(engine, slices.Clone(merged.lines), merged, true).diagnosed()
	return m.Merged, nil
}

func threeWay[T comparable](base, ours, theirs T) T {
	if ours == base {
		return theirs
	}
	return ours
}

type merger struct {
	Merged
	// sides are the ancestor, ours and theirs.
	sides [3]*Log
	kept  map[OpID]bool
}

// version is one line of an op, with the comments above it and its bytes as they were written.
type version struct {
	Line
	written       Line
	remarks, span string
}

func (v version) same(other version) bool { return v.Prev == other.Prev && v.SameAct(other.Line) }

// copies lists the lines that an opid has in each side.
func (m *merger) copies(id OpID) (all [3][]version) {
	for side, log := range m.sides {
		at, found := log.Index(id)
		if !found {
			continue
		}
		positions := []int{at}
		if doubled := slices.IndexFunc(log.Doubled(), func(d Doubled) bool { return d.ID == id }); doubled >= 0 {
			positions = log.Doubled()[doubled].Copies
		}
		for _, at := range positions {
			line := log.lines[at]
			n, _ := log.source.find(line.Number, at)
			remarks := remarksAbove(log.source.spans[n])
			all[side] = append(all[side], version{line, line, remarks, log.source.spans[n][len(remarks):]})
		}
	}
	return all
}

// survives reports whether an op is in the merge. One that a side removed is not, unless the other revised it.
func (m *merger) survives(id OpID) bool {
	all := m.copies(id)
	if len(all[0]) == 0 || len(all[1]) > 0 && len(all[2]) > 0 {
		return true
	}
	for _, v := range slices.Concat(all[1], all[2]) {
		if !slices.ContainsFunc(all[0], func(old version) bool { return old.SameAct(v.Line) }) {
			m.Contested[id] = Contest{Ours: len(all[1]) > 0}
			return true
		}
	}
	return false
}

// versions gives the lines that an opid has in the merge.
func (m *merger) versions(id OpID) []version {
	if !m.kept[id] {
		return nil
	}
	all := m.copies(id)
	var skipped []Line
	for side := range all {
		for i := range all[side] {
			passed := m.rechain(&all[side][i].Line, side)
			if side > 0 && len(passed) > len(skipped) {
				skipped = passed
			}
		}
	}
	if len(skipped) > 0 {
		m.Removed[id] = skipped
	}
	if len(all[0]) == 1 && len(all[1]) == 1 && len(all[2]) == 1 {
		if one, merges := mergeVersions(all[0][0], all[1][0], all[2][0]); merges {
			return []version{one}
		}
	}
	var kept []version
	for _, v := range slices.Concat(all[1], all[2]) {
		has := func(side []version) bool { return slices.ContainsFunc(side, v.same) }
		if !has(kept) && (!has(all[0]) || has(all[1]) && has(all[2])) {
			kept = append(kept, v)
		}
	}
	if len(kept) == 0 { // each side kept another copy
		return slices.Concat(all[1], all[2])
	}
	return kept
}

// mergeVersions takes an op's place and its content each from the side that changed it.
func mergeVersions(base, ours, theirs version) (version, bool) {
	merged := ours
	if ours.SameAct(base.Line) && !theirs.SameAct(base.Line) {
		merged = theirs
	}
	merged.Prev, merged.remarks = threeWay(base.Prev, ours.Prev, theirs.Prev), threeWay(base.remarks, ours.remarks, theirs.remarks)
	return merged, (theirs.Prev == base.Prev || theirs.Prev == merged.Prev) && (theirs.SameAct(base.Line) || theirs.SameAct(merged.Line))
}

// rechain makes a line follow the nearest of its side's predecessors that the merge keeps, and returns those that it passes.
func (m *merger) rechain(line *Line, side int) (passed []Line) {
	log := m.sides[side]
	for range log.lines { // the bound is for a log whose prev slots loop
		at, known := log.Index(line.Prev)
		if !known || m.kept[line.Prev] {
			break
		}
		passed, line.Prev = append(passed, log.lines[at]), log.lines[at].Prev
	}
	return passed
}

// String is the merged file. A contested op stands between conflict markers, on the side that has it.
func (m Merged) String() string {
	content := m.Log.String()
	if len(m.Contested) == 0 {
		return content
	}
	var out strings.Builder
	newline := cmp.Or(m.Log.source.newline, "\n")
	for text := range strings.Lines(content) {
		line, _ := ParseLine(trim(text)) // a comment has no opid
		if contest, contested := m.Contested[line.ID]; contested && contest.Ours {
			text = "<<<<<<< ours" + newline + text + "=======" + newline + ">>>>>>> theirs" + newline
		} else if contested {
			text = "<<<<<<< ours" + newline + "=======" + newline + text + ">>>>>>> theirs" + newline
		}
		out.WriteString(text)
	}
	return out.String()
}
