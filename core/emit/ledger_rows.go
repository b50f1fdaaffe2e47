package emit

import (
	"slices"

	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// recorder decides which rows each unit writes.
type recorder struct {
	*migration
	// first and change are an action's first and last units of its change itself, and end its very last.
	first, change, end map[*action]*unit
	// lastPiece is the last unit of each data record, and lastRecord that of all the records at an anchor.
	lastPiece  map[recordKey]*unit
	lastRecord map[oplog.OpID]*unit
	// passed are the anchors that the script has gone by, whose records are still to come.
	passed []int
}

type recordKey struct {
	anchor oplog.OpID
	name   string
}

// assignRows gives the units their rows. opening takes those of the ops that have no step and come before any that has.
func (m *migration) assignRows(opening *unit, units []*unit) {
	r := &recorder{
		migration: m, first: map[*action]*unit{}, change: map[*action]*unit{}, end: map[*action]*unit{},
		lastPiece: map[recordKey]*unit{}, lastRecord: map[oplog.OpID]*unit{},
	}
	units = slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.idle })
	for _, u := range units {
		r.index(u)
	}
	for _, anchor := range m.Deploy.Excluded {
		r.lastRecord[anchor] = &unit{} // after every unit
	}
	before, after := r.placeStepless(opening)
	for _, anchor := range m.Deploy.Anchored {
		if r.lastRecord[anchor] == nil {
			at, _ := m.history.Find(anchor)
			r.add(opening, at, ledger.Ran)
		}
	}
	r.complete(opening, after[opening]...)
	changed := map[*action]bool{}
	for i, u := range units {
		r.complete(u, before[u]...)
		switch a := u.action; {
		case a.records != nil:
			r.recordRan(u)
		case u == r.change[a]:
			changed[a] = true
			row := len(u.rows)
			r.complete(u, a)
			if u != r.end[a] {
				own := row + slices.IndexFunc(u.rows[row:], func(row loggedRow) bool { return row.Op == u.part.Op })
				u.rows[own].Detail.Rest = restOf(a, units[i+1:])
			}
		case changed[a]:
			u.part = ledger.Row{Op: u.part.Op, Event: ledger.Continued, Title: u.part.Title}
			u.rows = append(u.rows, loggedRow{u.log, u.part})
			if u == r.end[a] {
				u.rows[len(u.rows)-1].Event = ledger.Finished
			}
		default:
			u.rows = append(u.rows, loggedRow{u.log, u.part})
		}
		r.complete(u, after[u]...)
	}
	last := opening
	if len(units) > 0 {
		last = units[len(units)-1]
	}
	for _, anchor := range m.Deploy.Excluded {
		at, _ := m.history.Find(anchor)
		r.add(last, at, ledger.Ran)
	}
}

func (r *recorder) index(u *unit) {
	a := u.action
	r.end[a] = u
	if !u.last().apart || r.first[a] == nil {
		r.change[a] = u
	}
	if !u.last().apart && r.first[a] == nil {
		r.first[a] = u
	}
	if record := u.record(); record != nil {
		r.lastPiece[recordKey{record.Anchor, record.Name}], r.lastRecord[record.Anchor] = u, u
	}
}

// placeStepless records each action that has no step with the one before it, or with the next if it begins a commit group.
func (r *recorder) placeStepless(opening *unit) (before, after map[*unit][]*action) {
	before, after = map[*unit][]*action{}, map[*unit][]*action{}
	inTurn := make([]*action, len(r.actions))
	for i := range r.actions {
		inTurn[i] = &r.actions[i]
	}
	slices.SortStableFunc(inTurn, func(a, b *action) int { return a.turn - b.turn })
	previous := opening
	var waiting []*action
	for _, a := range inTurn {
		switch {
		case r.first[a] != nil:
			before[r.first[a]], waiting, previous = waiting, nil, r.change[a]
		case r.change[a] != nil, a.records != nil:
		case waiting != nil, a.group != nil && (previous == opening || previous.action.group == nil || previous.action.group.current() != a.group.current()):
			waiting = append(waiting, a)
		default:
			after[previous] = append(after[previous], a)
		}
	}
	after[previous] = append(after[previous], waiting...)
	return before, after
}

// complete records that some actions' ops have run.
func (r *recorder) complete(u *unit, actions ...*action) {
	for _, a := range actions {
		for i := a.first; i < a.end(); i++ {
			entry := &r.history.Entries[i]
			if r.lastRecord[entry.ID] != nil && history.Is[*ops.MarkData](entry) {
				r.passed = append(r.passed, i)
				continue
			}
			r.addPassed(u)
			r.add(u, i, r.eventOf(entry))
		}
		for change := range r.changes(a) {
			if change.Element().Kind == schema.KindSchema {
				moved := movedSchema{log: r.history.Entries[a.first].Log}
				if change.After != nil {
					moved.name = change.After.Name
				}
				u.moves = append(u.moves, moved)
			}
		}
	}
}

// addPassed tells a later script that the anchors which this one has gone by come before the next op that it records.
func (r *recorder) addPassed(u *unit) {
	for _, anchor := range r.passed {
		r.add(u, anchor, ledger.Anchored)
	}
	r.passed = nil
}

func (r *recorder) eventOf(entry *history.Entry) ledger.Event {
	switch {
	case r.Deploy.Repairs:
		return ledger.Repaired
	case r.Down:
		return ledger.Undone
	case r.lastRecord[entry.ID] != nil:
		return ledger.Anchored
	}
	return ledger.Ran
}

func (r *recorder) add(u *unit, i int, event ledger.Event) {
	entry := &r.history.Entries[i]
	row := ledger.Row{Op: entry.ID, Event: event, Title: u.part.Title}
	if u.part.Op != entry.ID || u.action.records != nil && u.record() == nil {
		row.Title = r.history.Title(i)
	} else if u.record() != nil {
		row.Title = entry.Kind() + " " + row.Title
	}
	if event == ledger.Ran || event == ledger.Anchored {
		row.Digest, row.Detail.LeftOut = r.Deploy.Digest(entry.ID), r.Deploy.LeftOut[entry.ID]
		row.Detail.Loads = r.Deploy.Loads[entry.ID]
	}
	u.rows = append(u.rows, loggedRow{entry.Log, row})
}

// recordRan counts an anchor as run with the last of its records.
func (r *recorder) recordRan(u *unit) {
	record := u.record()
	switch {
	case record == nil:
	case u == r.lastRecord[record.Anchor]:
		at, _ := r.history.Find(record.Anchor)
		r.passed = slices.DeleteFunc(r.passed, func(i int) bool { return i == at })
		delete(r.lastRecord, record.Anchor)
		r.addPassed(u)
		r.add(u, at, ledger.Ran)
	default:
		u.rows = append(u.rows, loggedRow{u.log, u.part})
		if u == r.lastPiece[recordKey{record.Anchor, record.Name}] {
			whole := u.part
			whole.Step = record.Name
			u.rows = append(u.rows, loggedRow{u.log, whole})
		}
	}
}

// restOf returns the steps that an action has left among some units.
func restOf(a *action, units []*unit) (rest []ledger.Statement) {
	for _, u := range units {
		if u.action == a {
			for _, step := range u.steps {
				rest = append(rest, ledger.Statement{SQL: step.SQL, Alone: step.Alone, CommitAfter: step.CommitAfter, Restores: step.Phase == ops.PhaseValidate})
			}
		}
	}
	return rest
}
