package emit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
)

// unit is the least that the ledger records: an action's steps in one transaction, or one statement that runs alone,
// after those that prepare for it.
type unit struct {
	steps  []Step
	action *action
	log    int
	// part is the row that says that it has run, and rows are those that are written when it has.
	part ledger.Row
	rows []loggedRow
	// moves are the names that it leaves schemas with.
	moves []movedSchema
	// idle marks statements that run alone and do no work, and skipped a unit that an earlier script has run.
	idle, skipped bool
}

type loggedRow struct {
	log int
	ledger.Row
}

type movedSchema struct {
	log  int
	name string
}

func (u *unit) last() *Step { return &u.steps[len(u.steps)-1] }

func (u *unit) alone() bool { return u.steps[0].Alone }

// record returns the data record that the unit is, or is a piece of.
func (u *unit) record() *Data { return recordOf(u.last()) }

func recordOf(step *Step) *Data {
	if step.Record == nil || step.Record.Name == "" {
		return nil
	}
	return step.Record
}

// cutIntoUnits gives each unit the row that identifies it to a later script.
func (m *migration) cutIntoUnits(steps []Step) (units []*unit) {
	seen := map[string]int{}
	for len(steps) > 0 {
		end := 1
		for end < len(steps) && sharesUnit(&steps[end-1], &steps[end]) {
			end++
		}
		u := &unit{steps: steps[:end:end], action: steps[0].action}
		units, steps = append(units, u), steps[end:]
		u.idle = u.alone() && onlyPrepares(u.last())
		u.part = m.partOf(u)
		at, _ := m.history.Find(u.part.Op)
		u.log = m.history.Entries[at].Log
		// Two units of one op may have the same SQL.
		key := u.part.Op.String() + u.part.Step
		seen[key]++
		u.part.Step = fmt.Sprint(u.part.Step, ".", seen[key])
	}
	return units
}

func sharesUnit(step, next *Step) bool {
	switch {
	case step.action != next.action, step.apart != next.apart, step.Alone != next.Alone, step.CommitAfter:
		return false
	case step.Alone:
		return onlyPrepares(step)
	}
	return recordOf(step) == nil && recordOf(next) == nil
}

// onlyPrepares reports whether a step that runs alone changes a setting, or clears what a failed try has left.
func onlyPrepares(step *Step) bool {
	if step.action.opaque || step.isBlock || strings.Contains(step.SQL, ddl.LedgerCheck) {
		return false
	}
	return strings.HasPrefix(step.SQL, "DO "+ddl.HousekeepingMark) && !strings.Contains(step.SQL, "COMMIT") ||
		strings.HasPrefix(step.SQL, "SET ") || strings.HasPrefix(step.SQL, "RESET ") || clearsIndex(step)
}

func clearsIndex(step *Step) bool {
	return strings.HasPrefix(step.SQL, "DROP INDEX CONCURRENTLY IF EXISTS ")
}

func (m *migration) partOf(u *unit) ledger.Row {
	last := u.last()
	part := ledger.Row{Op: last.Op, Event: ledger.Stepped, Title: last.Title}
	hash := sha256.New()
	for _, step := range slices.Backward(u.steps) {
		// How long a step tries for its locks is no part of what it does. A copy finds out for itself whether it can go on.
		if step.Phase != "" && step.apart {
			hash.Write([]byte(string(step.Phase) + string(step.undo)))
		} else if !strings.HasPrefix(step.SQL, "DO "+ddl.HousekeepingMark) || step.undo != "" || len(u.steps) == 1 {
			hash.Write([]byte(step.SQL))
		}
		if step.undo != "" {
			part.Detail.Undo = append(part.Detail.Undo, string(step.undo))
		}
	}
	part.Step = hex.EncodeToString(hash.Sum(nil)[:6])
	if record := u.record(); record != nil {
		part.Op, part.Detail.Record = record.Anchor, record.Name
	}
	if part.Op == 0 {
		part.Op = m.history.Entries[u.action.last].ID
		if m.switches() && u.action.records == nil {
			part.Title = m.title(u.action)
		}
	}
	part.Detail.Changes = u.action.records == nil && !last.apart
	if u.alone() {
		describeAlone(last, &part.Detail)
	}
	return part
}

// describeAlone notes how a later script can tell whether a statement has ended, and whether it may run again if not.
func describeAlone(step *Step, detail *ledger.Detail) {
	detail.Once = step.action.opaque
	if !isOneStatement(step.SQL) {
		return
	}
	ts := syntax.Tokenize(step.SQL)
	concurrently := ts.Find(0, "concurrently")
	switch {
	case ts.Get(0).IsAny("vacuum", "analyze", "reindex", "cluster"):
		detail.Once = false
	case step.action.opaque, concurrently < 0:
	case ts.Match(0, "drop", "index"):
		detail.Drops = ts.Cut(concurrently+1, ts.NameEnd(concurrently+1))
	case ts.Get(0).Is("create") && ts.Get(concurrently+2).Is("on"):
		table := concurrently + 3
		if ts.Get(table).Is("only") {
			table++
		}
		detail.Builds = ts.Get(table).Text + "." + ts.Get(concurrently+1).Text
	}
}

func isOneStatement(sql string) bool {
	statements, err := syntax.Split(sql)
	return err == nil && len(statements) == 1
}

// partsByOp groups the units that a ledger's parts can be about.
func partsByOp(units []*unit) map[oplog.OpID][]*unit {
	byOp := map[oplog.OpID][]*unit{}
	for _, u := range units {
		byOp[u.part.Op] = append(byOp[u.part.Op], u)
	}
	return byOp
}
