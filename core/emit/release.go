package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Work is steps of a release that belong to no op. Each can run again, so the ledger does not record them one by one.
type Work struct {
	Title string
	// Catalog names the steps' tables.
	Catalog *schema.Catalog
	Steps   []ops.Step
	// Locks are on relations that no catalog has, and are taken with the first step's.
	Locks []ops.NamedLock
	// Switches says that the window's steps join their transaction, and that each of its casts finds its twin.
	// Otherwise the window is empty.
	Switches bool
}

// writeWork returns the steps of the options' Work, as those of an action.
func (m *migration) writeWork(a *action) []Step {
	work := m.Work
	steps := work.Steps
	if m.ForRunner {
		steps = oneStatementEach(steps)
	}
	written := m.describeAs(0, work.Title, func(id schema.ID) string { return pgsql.Name(work.Catalog, id) }, steps)
	for i := range written {
		step := &written[i]
		step.action, step.apart, step.ofRelease = a, !work.Switches, true
		step.withNext = i+1 < len(written) && !step.CommitAfter && !step.Alone && !written[i+1].Alone
	}
	if len(written) > 0 {
		written[0].locks = append(written[0].locks, work.Locks...)
	}
	return written
}

// scheduleSwitch writes the work and then every action in one transaction. Only validations follow it.
func (m *migration) scheduleSwitch() {
	m.script.Steps = m.writeWork(&m.actions[0])
	for i := range m.actions {
		a := &m.actions[i]
		if a.online != nil {
			m.write(a, a.online.swap)
		} else {
			m.write(a, a.steps)
		}
	}
	for i := range m.script.Steps {
		m.script.Steps[i].CommitAfter = false
	}
	m.join(0)
	m.commit()
	// The later ops may have renamed what is to be validated.
	end := m.after(&m.actions[len(m.actions)-1]).Clone()
	for i := range m.actions {
		a := &m.actions[i]
		if a.online == nil || end.Get(a.online.after[0].on) == nil {
			continue
		}
		steps := m.describeAs(m.history.Entries[a.first].ID, m.title(a), func(id schema.ID) string { return pgsql.Name(end, id) }, ops.Validating(end, a.online.after[0].on))
		steps[0].apart = true
		m.write(a, steps)
	}
}

// offerInSwitch takes the only online form that fits there: a constraint that is added unchecked, and validated afterwards.
func (m *migration) offerInSwitch(a *action, steps []ops.Step) {
	if form := steps[0].Online; form != nil && len(form.Before) == 0 && len(form.After) > 0 {
		a.online = m.describeForm(a, nil, slices.Concat(form.Swap, steps[1:]), form.After)
	}
}

func (m *migration) switches() bool { return m.Work != nil && m.Work.Switches }

// guardWork has each transaction of a script with no ops check and write the ledger.
func (m *migration) guardWork() {
	w, all := m.Deploy.Writer, m.script.Steps
	if w == nil {
		return
	}
	m.script.Steps = nil
	for _, steps := range transactions(all) {
		if !w.Pending() {
			w.Add(len(m.history.Logs), ledger.Row{Event: ledger.Continued, Title: m.Work.Title})
		}
		if !steps[0].Alone {
			m.writeTransaction(steps)
			continue
		}
		start, step := flushed(w), steps[0]
		step.SQL, step.tagged = strings.ReplaceAll(step.SQL, ddl.LedgerCheck, strings.TrimSpace(w.Check())), true
		m.script.Steps = append(m.script.Steps, start, step)
	}
	if w.Pending() {
		m.writeTransaction(nil)
	}
}

// OnlyGuards reports whether a step checks, locks or records, and changes nothing that a client could see.
func (s *Step) OnlyGuards() bool {
	return slices.ContainsFunc([]string{"stop ", "take the locks", "record ", "check and write"}, func(start string) bool { return strings.HasPrefix(s.Purpose, start) })
}

// Chain returns the script that runs some others in turn, with a commit after each.
func Chain(title string, envelope Envelope, scripts []*Script) *Script {
	chain := &Script{Title: title, Envelope: envelope, chained: scripts}
	for _, script := range scripts {
		script.Advisories = slices.DeleteFunc(script.Advisories, func(a diag.Advisory) bool { return slices.Contains(chain.Advisories, a) })
		chain.Append(script)
		chain.Ops, chain.Remade, chain.Dropped = append(chain.Ops, script.Ops...), append(chain.Remade, script.Remade...), append(chain.Dropped, script.Dropped...)
		if last := len(chain.Steps) - 1; last >= 0 && !chain.Steps[last].Alone {
			chain.Steps[last].CommitAfter = true
		}
	}
	return chain
}
