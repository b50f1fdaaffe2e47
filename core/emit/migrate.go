package emit

import (
	"cmp"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// DefaultLockTimeout limits how long a step waits for a lock, since other queries queue behind it meanwhile.
const DefaultLockTimeout = "5s"

var duration = text.Pattern(`^(0|\d{1,6} ?(ms|s|min|h))$`)

// Options shape a migration. The zero value goes up, under the own envelope.
type Options struct {
	Title        string
	Down, Online bool
	Envelope     Envelope
	// LockTimeout is a value of lock_timeout; "" means DefaultLockTimeout. Online, it is also how long a step goes on
	// trying for its locks, and "" then means ops.DefaultLockWait.
	LockTimeout string
	// Data is run only on the way up.
	Data []Data
	// ForRunner writes a script whose Parts can each be sent as one query.
	ForRunner bool
	// ModelStateTable, in a project with models, is the table that lists what builds have made in its schema.
	ModelStateTable string
	// Deploy is set for a script that is written for one database.
	Deploy *Deploy
	// Work is set for a script that is a part of a release.
	Work *Work
}

// Migrate returns the script that takes a database through a window, or back.
func Migrate(h *history.History, window Window, options Options) (*Script, error) {
	options.Envelope = cmp.Or(options.Envelope, Own)
	if err := options.Envelope.check(); err != nil {
		return nil, err
	}
	if options.Online && options.Envelope == Caller {
		return nil, diag.Refuse(OnlineInCaller, "online steps must commit one by one, and the caller envelope is one transaction").
			WithHint("use --envelope own or --envelope independent, or --runner, which writes a file for each transaction")
	}
	if options.LockTimeout != "" && !duration().MatchString(options.LockTimeout) {
		return nil, diag.Refuse(BadOption, "%q is not a lock timeout", options.LockTimeout).WithHint("give a whole number and ms, s, min or h, as in 5s; 0 waits for ever")
	}
	script := &Script{Title: cmp.Or(options.Title, "retrofit migrate"), Envelope: options.Envelope}
	if len(window) == 0 && len(options.Data) == 0 && options.Deploy == nil && options.Work == nil {
		return script, nil
	}
	start := len(h.Entries)
	if len(window) > 0 {
		start = window[0]
	} else if options.Deploy != nil {
		start = options.Deploy.Start
	}
	m := newMigration(h, h.CursorAt(start), options, script)
	m.fromNothing = !options.Down && start < len(h.Entries) && len(m.cursor.Seek(start).Children(0, schema.KindSchema)) == 0
	for _, i := range window {
		script.Ops = append(script.Ops, h.Entries[i].ID)
	}
	m.plan(window)
	return script, m.finish()
}

// OpSteps returns the steps of the one entry at an index, up or down, as a database in use would take them.
func OpSteps(h *history.History, cursor *history.Cursor, i int, down bool) ([]Step, error) {
	m := newMigration(h, cursor, Options{Down: down, Envelope: Own}, &Script{})
	m.plan(Window{i})
	err := m.writeSteps()
	return m.script.Steps, err
}

type migration struct {
	Options
	history *history.History
	cursor  *history.Cursor
	script  *Script
	actions []action
	// last are steps that follow those of the actions.
	last []Step
	// hasUnchecked says that records of the authored transaction being rendered may have left deferred checks.
	hasUnchecked bool
	// turns counts the actions that have been written.
	turns int
	// rendered is the action whose steps are being written, and waitsUntil the last action that an earlier one must commit
	// with.
	rendered, waitsUntil int
	// fromNothing says that the database starts with none of the project's schemas, and blocking that no op takes an online form.
	fromNothing, blocking bool

	ages map[schema.ID]age
	// succeeds maps an element that the script makes to the one that it replaces.
	succeeds map[schema.ID]schema.ID
	// revokes holds the result of unrecordedRevoke for the ops that have one.
	revokes map[oplog.OpID][]schema.Change
	// revokesOn holds the indexes of the history's Revoke entries, by element. It is nil until a drop is undone.
	revokesOn map[schema.ID][]int
	// empty holds the tables that are sure to have no rows, and temporary the names of those that records make for the session.
	empty     map[schema.ID]bool
	temporary map[string]bool
	// unbound is the extensions and verbatim elements that the window touches.
	unbound []*schema.Element
	// printsFloats is as in ops.Step, for any step in any of its forms.
	printsFloats bool
}

func newMigration(h *history.History, cursor *history.Cursor, options Options, script *Script) *migration {
	cursor.SkipOnlineForms(!options.Online)
	cursor.SetLockWait(options.LockTimeout)
	cursor.SwapTwins(options.Work != nil && options.Work.Switches)
	return &migration{
		Options: options, history: h, cursor: cursor, script: script, waitsUntil: -1,
		ages: map[schema.ID]age{}, succeeds: map[schema.ID]schema.ID{}, empty: map[schema.ID]bool{}, temporary: map[string]bool{},
		revokes: map[oplog.OpID][]schema.Change{},
	}
}

// writeSteps turns the planned actions into the script's steps.
func (m *migration) writeSteps() error {
	if len(m.ages) == 0 {
		m.ages = make(map[schema.ID]age, m.countOps())
	}
	m.linkAuthoredTransactions()
	m.findReplacements()
	m.linkRestrictions()
	m.linkAccess()
	m.linkValues()
	for m.rendered = range m.actions {
		a := &m.actions[m.rendered]
		if err := m.render(a); err != nil {
			return err
		}
		m.checkAtTransactionEnd(a)
		m.waitsUntil = max(m.waitsUntil, a.until)
	}
	if err := m.carryOver(); err != nil {
		return err
	}
	m.checkRemovals()
	m.freeModelViews()
	m.listRemadeAndDropped()
	switch {
	case m.Work == nil:
		m.schedule()
	case len(m.actions) == 0:
		m.script.Steps = m.writeWork(&action{})
	default:
		m.scheduleSwitch()
	}
	if m.Online {
		m.retryLocks()
	}
	m.script.Steps = append(m.script.Steps, m.last...)
	return nil
}

// finish writes the steps, then adds their settings and advisories.
func (m *migration) finish() error {
	script := m.script
	var path []string
	if len(m.actions) > 0 {
		path = onPlatformPath(searchPath(nil, m.cursor.Seek(min(m.actions[0].first, m.actions[len(m.actions)-1].first))), m.history.Catalog)
	}
	if m.Work != nil {
		path = searchPath(path, m.Work.Catalog)
	}
	if err := m.writeSteps(); err != nil {
		return err
	}
	if m.Deploy != nil {
		defer script.tagSteps()
		if err := m.keepLedger(); err != nil {
			return err
		}
	}
	for _, e := range m.unbound {
		path = onPath(path, m.history.Catalog, e)
	}
	script.Settings = settings(script.Steps, path, cmp.Or(m.LockTimeout, DefaultLockTimeout))
	if m.printsFloats {
		script.Settings = append(script.Settings, exactFloats)
	}
	script.deferAgain(m.history.Catalog)
	script.applyStepSettings()
	script.reportHazards()
	script.Advisories = append(script.Advisories, script.lockAdvice()...)
	if !m.Online {
		script.Advisories = append(script.Advisories, script.boundaryAdvice()...)
	}
	if m.Envelope == Independent {
		script.joinBlocks()
	}
	if m.ForRunner {
		script.migration = m
	}
	return nil
}

func (m *migration) up(r run) ([]ops.Step, error) {
	if r.first < r.last {
		c := m.cursor.Seek(r.last + 1)
		return ops.Building(c, r.surviving(c)), nil
	}
	outcome, err := m.cursor.Up(r.first)
	m.script.Advisories = append(m.script.Advisories, outcome.Advisories...)
	return outcome.Steps, err
}

func (m *migration) down(r run) ([]ops.Step, error) {
	if r.first == r.last {
		steps, err := m.cursor.Down(r.first)
		if diag.Is(err, ops.NoDown) {
			why := diag.From(err)
			err = why.WithHint("%s", strings.Replace(why.Hint, "OPID", m.history.Entries[r.first].ID.String(), 1))
		}
		return append(steps, m.revokeAgain(r.first)...), err
	}
	c := m.cursor.Seek(r.last + 1)
	e := c.Get(r.created[0])
	if e == nil {
		return nil, nil
	}
	outcome, err := ops.NewTx(c, m.history.Logs[m.history.Entries[r.first].Log].Engine).Explain(ops.Dropping(e))
	c.Undo(outcome.Changes)
	return outcome.Steps, err
}
