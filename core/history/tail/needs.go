package tail

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// An op records a need only when the other log has moved since the last one. So the ops after it
// rely on that need too, and a need for an op stands for all the ops before that one.

// NeedsOf returns the ops of other logs that a line needs.
func NeedsOf(line oplog.Line) []oplog.OpID {
	if !mayNeed(line) {
		return nil
	}
	act, _ := ops.Decode(line) // replay reports a line that cannot be read
	return act.Needs
}

// passedNeeds gives, for each op that follows removed ones, the needs of those.
func passedNeeds(log *oplog.Log, gone map[oplog.OpID]bool) map[oplog.OpID][]oplog.OpID {
	passed := map[oplog.OpID][]oplog.OpID{}
	for _, line := range log.Lines() {
		if at, ok := log.Index(line.Prev); ok && gone[line.Prev] {
			passed[line.ID] = append(NeedsOf(log.Lines()[at]), passed[line.Prev]...)
		}
	}
	return passed
}

// checkOrder refuses a new order of the log in which an op has passed one that fixes its place among another log's ops.
func (l Logs) checkOrder(lines []oplog.Line) error {
	fixed := map[oplog.OpID]bool{}
	for _, log := range l.All {
		for _, line := range log.Lines() {
			for _, need := range NeedsOf(line) {
				fixed[line.ID], fixed[need] = true, true
			}
		}
	}
	old := l.Log()
	latest, latestFixed := -1, -1 // the greatest old positions so far
	for _, line := range lines {
		at, known := old.Index(line.ID)
		if !known {
			continue
		}
		passed := latestFixed
		if fixed[line.ID] {
			passed, latestFixed = latest, max(latestFixed, at)
		}
		if at < passed {
			return diag.Refuse(CodeNeeded, "op %s cannot move ahead of op %s: another schema's ops are ordered by one of them", old.Lines()[passed].ID, line.ID).
				At(old.Place(old.Lines()[at])).WithHint("delete the line of the op to move, and write it in its new place with no opid")
		}
		latest = max(latest, at)
	}
	return nil
}

// Needs lists the ops of other logs that a log's ops need.
func Needs(log *oplog.Log) (needs []oplog.OpID) {
	for _, line := range log.Lines() {
		needs = append(needs, NeedsOf(line)...)
	}
	return needs
}

// PassNeeds gives each op the needs of the removed ones that it followed.
func PassNeeds(log *oplog.Log, removed map[oplog.OpID][]oplog.Line) *oplog.Log {
	lines := slices.Clone(log.Lines())
	for at, line := range lines {
		var passed []oplog.OpID
		for _, gone := range removed[line.ID] {
			passed = append(passed, NeedsOf(gone)...)
		}
		if len(passed) > 0 && len(log.SealsOver(at)) == 0 {
			lines[at] = WithNeeds(line, passed...)
		}
	}
	return log.WithLines(lines)
}

// WithNeeds returns a line that needs some ops too. One that cannot be read stays as it is.
func WithNeeds(line oplog.Line, needs ...oplog.OpID) oplog.Line {
	act, err := ops.Decode(line)
	if err != nil {
		return line
	}
	for _, need := range needs {
		if !slices.Contains(act.Needs, need) {
			act.Needs = append(act.Needs, need)
			line.Payload = act.Line(0).Payload
		}
	}
	return line
}

// WithNeed gives the op at a position of any of the logs a need for an op of another, in place of those for ops that are gone.
func (l Logs) WithNeed(log, at int, need oplog.OpID) Logs {
	line := l.All[log].Lines()[at]
	if act, err := ops.Decode(line); err == nil {
		act.Needs = slices.DeleteFunc(act.Needs, func(id oplog.OpID) bool {
			return !slices.ContainsFunc(l.All, func(other *oplog.Log) bool { _, has := other.Index(id); return has })
		})
		line.Payload = act.Line(0).Payload
	}
	return l.withAt(log, l.All[log].Replace(at, WithNeeds(line, need)))
}
