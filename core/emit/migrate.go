package emit

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/text"
)

// DefaultLockTimeout is how long a step waits for a lock, while the queries behind it wait too.
const DefaultLockTimeout = "5s"

var duration = text.Pattern(`^(0|\d{1,6} ?(ms|s|min|h))$`)

// Options shape a migration. The zero value goes up, under the own envelope.
type Options struct {
	Title        string
	Down, Online bool
	Envelope     Envelope
	// LockTimeout is a value of lock_timeout; "" means DefaultLockTimeout.
	LockTimeout string
	// Data is run only on the way up.
	Data []Data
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
	if len(window) == 0 && len(options.Data) == 0 {
		return script, nil
	}
	start := len(h.Entries)
	if len(window) > 0 {
		start = window[0]
	}
	m := newMigration(h, h.CursorAt(start), options, script)
	path := onPlatformPath(searchPath(nil, m.cursor.Seek(start)), h.Catalog)
	if err := m.write(window); err != nil {
		return nil, err
	}
	for _, e := range m.unbound {
		path = onPath(path, h.Catalog, e)
	}
	script.Settings = settings(script.Steps, path, cmp.Or(options.LockTimeout, DefaultLockTimeout))
	script.setRecordPaths()
	if script.Advisories = append(script.Advisories, script.lockAdvice()...); !options.Online {
		script.Advisories = append(script.Advisories, script.boundaryAdvice()...)
	}
	return script, nil
}

// OpSteps returns the steps of the one entry at an index, up or down, as a database in use would take them.
func OpSteps(h *history.History, cursor *history.Cursor, i int, down bool) ([]Step, error) {
	m := newMigration(h, cursor, Options{Down: down, Envelope: Own}, &Script{})
	err := m.write(Window{i})
	return m.script.Steps, err
}

type migration struct {
	Options
	history *history.History
	cursor  *history.Cursor
	script  *Script
	ages    map[schema.ID]age
	// empty holds the tables that are sure to have no rows.
	empty map[schema.ID]bool
	// unbound is the extensions and verbatim elements that the window touches.
	unbound []*schema.Element
}

func newMigration(h *history.History, cursor *history.Cursor, options Options, script *Script) *migration {
	return &migration{Options: options, history: h, cursor: cursor, script: script, ages: map[schema.ID]age{}, empty: map[schema.ID]bool{}}
}

func (m *migration) write(window Window) error {
	records := map[oplog.OpID][]Data{}
	for _, record := range m.Data {
		records[record.After] = append(records[record.After], record)
	}
	runs := fold(m.history, window, records)
	if m.Down {
		slices.Reverse(runs)
		clear(records)
	}
	for _, r := range runs {
		explain := m.up
		if m.Down {
			explain = m.down
		}
		steps, err := explain(r)
		if err != nil {
			return err
		}
		m.add(r, steps)
		m.load(records[m.history.Entries[r.last].ID])
	}
	m.load(records[0])
	return nil
}

func (m *migration) load(records []Data) {
	if len(records) > 0 {
		m.script.load(records)
		m.script.Steps[len(m.script.Steps)-1].CommitAfter = m.Online
		clear(m.empty)
	}
}

func (m *migration) up(r run) ([]ops.Step, error) {
	if r.first < r.last {
		c := m.cursor.Seek(r.last + 1)
		return ops.Building(c, r.living(c)), nil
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
		return steps, err
	}
	c := m.cursor.Seek(r.last + 1)
	e := c.Get(r.born[0])
	if e == nil {
		return nil, nil
	}
	outcome, err := ops.NewTx(c, m.history.Logs[m.history.Entries[r.first].Log].Engine).Explain(ops.Dropping(e))
	c.Undo(outcome.Changes)
	return outcome.Steps, err
}
