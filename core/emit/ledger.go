package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/ddl"
)

// Deploy makes a script one for a known database: it goes on from what that has run, and keeps its ledgers.
type Deploy struct {
	// Writer has the rows that correct the ledgers queued. With none, the script has only the steps that do the work.
	Writer *ledger.Writer
	// Start counts the entries of the history that the database has.
	Start int
	// Digest tells an op from its revisions.
	Digest func(oplog.OpID) string
	// Loads has each anchor's ledger.Detail.Loads.
	Loads      map[oplog.OpID][]string
	Unfinished []Unfinished
	// Opening are steps that commit with the rows that correct the ledgers.
	Opening []Step
	// Anchored are the ops that the database has, but whose data records it may lack.
	Anchored []oplog.OpID
	// Excluded are the anchors of the records that later ops of the script make needless. They count as run only at its end.
	Excluded []oplog.OpID
	Unsure   Unsure
	// LeftOut has, by anchor, the seeds that the script does not load.
	LeftOut map[oplog.OpID]ledger.LeftOut
	// Repairs says that the ops take drift away, and are in no log.
	Repairs bool
	// Forces starts an op afresh even where a part of it cannot be taken back, since a repair has dealt with that.
	Forces bool
	// Marks go into every ledger, in the script's last transaction.
	Marks []ledger.Row
}

// ledgerTitle is that of the steps that only keep the ledger.
const ledgerTitle = "ledger"

// keepLedger leaves out the steps that have run, and gives each transaction the statement that checks and writes the ledger.
func (m *migration) keepLedger() error {
	if m.Work != nil && len(m.actions) == 0 {
		m.guardWork()
		return nil
	}
	opening, units := &unit{steps: m.Deploy.Opening, action: &action{}}, m.cutIntoUnits(m.script.Steps)
	clearing, finishing, err := m.resume(units)
	if err != nil {
		return err
	}
	if m.Deploy.Writer != nil {
		m.assignRows(opening, units)
	}
	// A validation that has failed may wait for a record that repairs the rows.
	firstOp := slices.IndexFunc(units, func(u *unit) bool { return u.action.records == nil })
	if firstOp < 0 {
		firstOp = len(units)
	}
	units = slices.Concat(clearing, []*unit{opening}, units[:firstOp], finishing, units[firstOp:])
	m.script.Steps = make([]Step, 0, len(m.script.Steps)+4)
	for len(units) > 0 {
		end := m.transactionEnd(units)
		m.writeUnits(units[:end], end == len(units))
		units = units[end:]
	}
	if w := m.Deploy.Writer; w != nil && w.Pending() {
		m.writeTransaction(nil)
	}
	return nil
}

// work returns the unit's steps that are still to run.
func (u *unit) work() []Step {
	if !u.skipped {
		return u.steps
	}
	if !u.alone() {
		return nil
	}
	// The statements before it may put back a setting.
	return slices.DeleteFunc(slices.Clone(u.steps[:len(u.steps)-1]), func(step Step) bool { return clearsIndex(&step) || strings.Contains(step.SQL, "indisvalid") })
}

// transactionEnd counts the first units that commit together.
func (m *migration) transactionEnd(units []*unit) int {
	var previous *Step
	for i, u := range units {
		work := u.work()
		switch {
		case len(work) == 0:
			continue
		case previous != nil && (previous.CommitAfter || u.alone()):
			return i
		case previous != nil && m.Envelope == Independent && !previous.withNext && previous.action != u.action:
			return i
		case u.alone():
			return i + 1
		}
		previous = u.last()
	}
	return len(units)
}

func (m *migration) writeUnits(units []*unit, isLast bool) {
	w, last := m.Deploy.Writer, units[len(units)-1]
	var steps []Step
	for _, u := range units {
		steps = append(steps, u.work()...)
	}
	if w == nil {
		m.script.Steps = append(m.script.Steps, steps...)
		return
	}
	finish := func(units ...*unit) {
		m.queue(units)
		if isLast {
			w.AddToAll(m.Deploy.Marks...)
		}
	}
	switch {
	case len(steps) == 0 || steps[0].Alone && (last.idle || last.skipped):
		finish(units...)
		m.script.Steps = append(m.script.Steps, steps...)
	case steps[0].Alone:
		m.queue(units[:len(units)-1])
		m.writeOutsideTransaction(last, func() { finish(last) })
	default:
		finish(units...)
		if !w.Pending() {
			// Every transaction adds a row, or it could run twice.
			w.Add(last.log, ledger.Row{Event: ledger.Continued, Title: steps[0].Title})
		}
		m.writeTransaction(steps)
	}
}

// queue leaves out the parts of an op that is whole by the end of the same transaction.
func (m *migration) queue(units []*unit) {
	whole := map[oplog.OpID]bool{}
	for _, u := range units {
		for _, row := range u.rows {
			whole[row.Op] = whole[row.Op] || row.Event == ledger.Ran || row.Event == ledger.Undone
		}
	}
	for _, u := range units {
		for _, row := range u.rows {
			if !whole[row.Op] || row.Event != ledger.Stepped && row.Event != ledger.Anchored {
				m.Deploy.Writer.Add(row.log, row.Row)
			}
		}
		for _, moved := range u.moves {
			m.Deploy.Writer.Move(moved.log, moved.name)
		}
	}
}

func ledgerStep(sql ddl.Text) Step {
	return Step{Title: ledgerTitle, Purpose: "check and write " + ledger.Table, SQL: string(sql) + ";", action: &action{}}
}

// writeTransaction writes steps that commit together with the rows that are queued.
func (m *migration) writeTransaction(steps []Step) {
	first, last := m.Deploy.Writer.Flush(m.Envelope != Independent && len(steps) > 0)
	if m.Envelope == Caller {
		first = inTransaction + first
	}
	all := append([]Step{ledgerStep(first)}, steps...)
	if last != "" {
		end := ledgerStep(last)
		end.CommitAfter, all[len(all)-1].CommitAfter = all[len(all)-1].CommitAfter, false
		all = append(all, end)
	}
	for i := range all {
		all[i].withNext = i < len(all)-1
	}
	if m.Envelope == Independent && len(steps) > 0 {
		all[0].Op, all[0].Title = steps[0].Op, steps[0].Title
	}
	m.script.Steps = append(m.script.Steps, all...)
}

// inTransaction stops a script whose caller has opened none: the ledger would commit ahead of the work.
var inTransaction = "SET LOCAL retrofit.transaction = 'open';\n" + ddl.Housekeeping("",
	"IF current_setting('retrofit.transaction', true) IS DISTINCT FROM 'open' THEN RAISE EXCEPTION 'this script must run inside a transaction'; END IF") + ";\n"

// writeOutsideTransaction records a statement's start before it, and its end after it. A block takes both inside,
// so that each commits with some of its work.
func (m *migration) writeOutsideTransaction(u *unit, queueEnd func()) {
	w, started := m.Deploy.Writer, u.part
	if started.Event == ledger.Stepped {
		started.Event = ledger.Started
	}
	w.Add(u.log, started)
	start := flushed(w)
	steps := slices.Clone(u.steps)
	work := &steps[len(steps)-1]
	work.SQL = strings.ReplaceAll(work.SQL, ddl.LedgerCheck, strings.TrimSpace(w.Check()))
	work.tagged = true
	queueEnd()
	if !w.Pending() {
		w.Add(u.log, u.part)
	}
	end := flushed(w)
	if isOneStatement(work.SQL) && (work.isBlock || isBlock(work.SQL)) {
		work.SQL = string(ddl.Block(ddl.Text("\n"+start.SQL+"\n"+work.SQL+"\n"+strings.TrimSuffix(end.SQL, ";")))) + ";"
		m.script.Steps = append(m.script.Steps, steps...)
		return
	}
	m.script.Steps = append(append(append(m.script.Steps, start), steps...), end)
}

func flushed(w *ledger.Writer) Step {
	sql, more := w.Flush(false)
	if more != "" {
		sql += ";\n" + more
	}
	step := ledgerStep(sql)
	step.Alone = true
	return step
}

// tagSteps comes last, since the server shows only the start of a statement.
func (s *Script) tagSteps() {
	for i := range s.Steps {
		if step := &s.Steps[i]; step.tagged {
			step.SQL = ledger.Tag + " " + step.SQL
		}
	}
}

// Append adds the steps of a script that goes on from this one.
func (s *Script) Append(next *Script) {
	s.Steps, s.Records = append(s.Steps, next.Steps...), append(s.Records, next.Records...)
	s.Advisories = append(s.Advisories, next.Advisories...)
	for _, setting := range next.Settings {
		at := slices.IndexFunc(s.Settings, func(own Setting) bool { return own.Name == setting.Name })
		switch {
		case at >= 0 && len(setting.Value) > len(s.Settings[at].Value): // the longer search path
			s.Settings[at] = setting
		case at < 0 && setting.Name == isolation:
			s.Settings = slices.Insert(s.Settings, 0, setting)
		case at < 0:
			s.Settings = append(s.Settings, setting)
		}
	}
}
