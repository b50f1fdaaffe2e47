package emit

import (
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// Record says what a script does with one data record.
type Record struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Schema string `json:"schema"`
	// Table is the name that the record was captured under.
	Table      string     `json:"table,omitempty"`
	Purpose    string     `json:"purpose"`
	Label      string     `json:"label,omitempty"`
	Anchor     oplog.OpID `json:"anchor"`
	Seq        int        `json:"seq"`
	Statements int        `json:"statements"`
	// Verdict is verbatim, repaired, excluded or stale. Cause is a code for the reason, if there is one.
	Verdict string   `json:"outcome"`
	Cause   string   `json:"cause,omitempty"`
	Repairs []string `json:"repairs,omitempty"`
	// Reasons say why the record cannot be repaired.
	Reasons   []string `json:"reasons,omitempty"`
	Unmanaged []string `json:"unmanaged,omitempty"`
}

// Data is a data record that is ready to run.
type Data struct {
	// After is the op whose steps it follows in a migration; with none it comes last.
	After oplog.OpID
	// Early puts it, in a snapshot, before the foreign keys, triggers and materialized views.
	Early bool
	Title string
	// Anchor and Name identify the record to a ledger. Statements that only go with records have neither.
	Anchor oplog.OpID
	Name   string
	// SearchPath is where its names are looked up; with none, it names everything in full.
	SearchPath []string
	// Settings are in force for it alone.
	Settings []Setting
	// SQL is whole statements, each with its semicolon. WithoutCopy, if set, returns them with INSERT in the place of COPY.
	SQL         string
	WithoutCopy func() string
	// OnlyInserts says that the SQL has no hazards, so it need not be scanned for them.
	OnlyInserts bool
	// Suspends marks statements that switch a trigger or a check off for the records after them, which then commit together.
	Suspends bool
}

func (d Data) step() Step {
	step := Step{Op: d.After, Title: d.Title, SQL: d.SQL, touchesRows: true, settings: d.Settings, withoutCopy: d.WithoutCopy, Record: &d}
	if len(d.SearchPath) > 0 {
		step.settings = append([]Setting{{"search_path", formatSearchPath(d.SearchPath)}}, d.Settings...)
	}
	return step
}

// load adds data records to a snapshot.
func (s *Script) load(records []Data) {
	for _, record := range records {
		s.Steps = append(s.Steps, record.step())
	}
	if len(records) > 0 && s.Envelope != Independent {
		s.Steps = checkDeferred(s.Steps)
	}
}

func (m *migration) renderRecords(a *action) {
	a.opaque, a.atomic = true, a.transaction != 0
	for _, record := range a.records {
		a.atomic = a.atomic || record.Suspends
		if record.OnlyInserts {
			a.steps = append(a.steps, record.step())
		} else {
			a.steps = append(a.steps, m.recordSteps(a, record)...)
		}
	}
	// Within an author's transaction, what is deferred waits for its end.
	m.hasUnchecked = m.transactionGoesOn(a)
	last := len(a.steps) - 1
	if !m.hasUnchecked && !a.steps[last].Alone && (m.Envelope != Independent || a.atomic || m.waitsUntil >= m.rendered) {
		a.steps = checkDeferred(a.steps)
	}
	clear(m.empty)
}

// recordSteps cuts a record around each statement that commits, which must run outside a transaction.
func (m *migration) recordSteps(a *action, record Data) (steps []Step) {
	r, start := m.reader(a, record.SearchPath), 0
	cut := func(end int, hazards []Hazard, alone bool) {
		step := record.step()
		if end-start < len(record.SQL) {
			step.SQL, step.withoutCopy = strings.TrimSpace(record.SQL[start:end]), nil
		}
		step.Hazards, step.Alone, step.isBlock, start = hazards, alone, alone, end
		if step.SQL != "" {
			steps = append(steps, step)
		}
	}
	for stmt := range syntax.Statements(record.SQL) {
		earlier := len(r.hazards)
		r.statement(stmt.Text)
		if r.commits {
			cut(stmt.At, r.hazards[:earlier:earlier], false)
			cut(stmt.End, r.hazards[earlier:], true)
			r.hazards, r.commits, r.entered = nil, false, nil
		}
	}
	cut(len(record.SQL), r.hazards, false)
	return steps
}

func formatSearchPath(schemas []string) string {
	names := make([]string, len(schemas))
	for i, name := range schemas {
		names[i] = pgsql.Ident(name)
	}
	return strings.Join(names, ", ")
}
