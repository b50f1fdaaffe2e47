package oplog

import "example.com/retrofit/core/base/diag"

// chainErrors is what keeps a log from being one chain. Each kind hides the next until it is repaired.
type chainErrors struct {
	doubled []Doubled
	orphans []Orphan
	forks   []Fork
	// loose counts the lines at the end whose order is not known.
	loose int
}

// Doubled is one opid on several lines.
type Doubled struct {
	ID OpID
	// Copies are positions in Lines.
	Copies []int
}

// Orphan is an op that the chain does not reach.
type Orphan struct {
	At int
	// Loop is set when its prev is in the file, but leads back to the op itself.
	Loop bool
}

// Fork is an op with several successors.
type Fork struct {
	// Base is the op that the blocks share as prev: zero where each block starts the log.
	Base OpID
	// Blocks are in the order that the file first shows them, and adjoin in Lines.
	Blocks []Block
	// Leaf is set when no block forks again.
	Leaf bool
}

// Block is one successor of a fork's base and all that follows from it: positions [From, To) in Lines.
type Block struct{ From, To int }

// Markers lists the conflicts that git left in the file.
func (l *Log) Markers() []Markers { return l.markers }

// Doubled lists the opids that stand on several lines.
func (l *Log) Doubled() []Doubled { return l.chainErrors.doubled }

// Orphans lists the ops whose prev leads nowhere. It is empty while an opid is doubled.
func (l *Log) Orphans() []Orphan { return l.chainErrors.orphans }

// Forks lists the forks in line order, outer before inner. It is empty while there are duplicate opids or orphans.
func (l *Log) Forks() []Fork { return l.chainErrors.forks }

// Linear reports whether the log is one chain with no conflict markers.
func (l *Log) Linear() bool { return l.chainErrors.loose == 0 && len(l.markers) == 0 }

// Trunk counts the leading lines whose order is certain. In a linear log that is all of them.
func (l *Log) Trunk() int { return len(l.lines) - l.chainErrors.loose }

// Check refuses a log that is not linear.
func (l *Log) Check() error {
	if l.Linear() {
		return nil
	}
	return l.ChainErrors()[0]
}

// ChainErrors gives a refusal for each thing that keeps the log from being linear, in the order to repair them.
func (l *Log) ChainErrors() []*diag.Refusal {
	var all []*diag.Refusal
	for _, markers := range l.markers {
		all = append(all, diag.Refuse(CodeConflictMarkers, "git left conflict markers in the oplog").
			At(diag.Place{File: l.File(), Line: markers.Number}).
			WithHint("`retrofit reconcile --clean` removes them and keeps the ops of both sides"))
	}
	for _, doubled := range l.chainErrors.doubled {
		first, second := l.lines[doubled.Copies[0]], l.lines[doubled.Copies[1]]
		all = append(all, diag.Refuse(CodeDuplicateOpid, "op %s is on both line %d and line %d", doubled.ID, first.Number, second.Number).
			At(l.Place(second)).WithHint("`retrofit reconcile` says which copy to keep"))
	}
	for _, orphan := range l.chainErrors.orphans {
		line, fault := l.lines[orphan.At], "is not in the oplog"
		if orphan.Loop {
			fault = "leads back to it"
		}
		all = append(all, diag.Refuse(CodePrevMissing, "op %s follows %s, which %s", line.ID, line.Prev, fault).At(l.Place(line)).
			WithHint("if that op was removed on purpose, `retrofit reconcile --rechain --clean` closes the gap; otherwise put the file back from git"))
	}
	for _, fork := range l.chainErrors.forks {
		all = append(all, diag.Refuse(CodeForked, "the oplog forks into %d blocks after op %s", len(fork.Blocks), fork.Base).
			At(l.Place(l.lines[fork.Blocks[1].From])).
			WithHint("`retrofit reconcile` shows whether a clean order exists, and `retrofit reconcile --clean` writes it"))
	}
	return all
}
