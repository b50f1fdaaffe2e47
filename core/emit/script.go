// Package emit makes snapshot and migration scripts. A script is data: its text, its JSON records
// and the plan pane are renderings of the same steps.
package emit

import (
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Script is statements in order, with what they rely on.
type Script struct {
	// Title says what the script is for, in one line.
	Title      string
	Envelope   Envelope
	Settings   []Setting
	Steps      []Step
	Advisories []diag.Advisory
	// Records say what became of each data record that concerns the script.
	Records []Record
}

// Step is one statement, or one data record.
type Step struct {
	// Op is the op that the step comes from; a snapshot's steps have none.
	Op oplog.OpID `json:"op,omitempty"`
	// Title names that op, or a snapshot's element. Steps that follow each other under one title belong together.
	Title string `json:"title"`
	// SQL ends in its semicolon.
	SQL string `json:"sql"`
	// Table is the relation that the step works on, as SQL names it then, and TableID its identity.
	Table    string    `json:"table,omitempty"`
	TableID  schema.ID `json:"table_id,omitempty"`
	Lock     ops.Lock  `json:"lock,omitempty"`
	Scans    bool      `json:"scans,omitempty"`
	Rewrites bool      `json:"rewrites,omitempty"`
	Hazards  []Hazard  `json:"hazards,omitempty"`
	// CommitAfter says that the transaction must end before the next step.
	CommitAfter bool `json:"commit_after,omitempty"`
	// Alone says that the step cannot run inside a transaction.
	Alone bool `json:"alone,omitempty"`

	// touchesRows marks a step that reads or writes rows with SQL of its own, and moves one that copies them.
	touchesRows, moves bool
	searchPath         string
}

// Data is a data record that is ready to run.
type Data struct {
	// After is the op whose steps it follows in a migration; with none it comes last.
	After oplog.OpID
	// Early puts it, in a snapshot, before the foreign keys, triggers and materialized views.
	Early bool
	Title string
	// SearchPath is where its names are looked up; with none, it names everything in full.
	SearchPath []string
	// Settings are in force for it alone.
	Settings []Setting
	// SQL is whole statements, each with its semicolon.
	SQL string
}

func (s *Script) load(records []Data) {
	steps := make([]Step, 0, len(records)+1)
	for _, record := range records {
		add := func(sql string) {
			steps = append(steps, Step{Op: record.After, Title: record.Title, SQL: sql, touchesRows: true, searchPath: spellPath(record.SearchPath)})
		}
		for _, setting := range record.Settings {
			add(s.set(setting.Name, setting.Value))
		}
		add(record.SQL)
		for _, setting := range record.Settings {
			add(s.set(setting.Name, "DEFAULT"))
		}
	}
	if last := len(steps) - 1; last >= 0 && s.Envelope != Independent {
		// A later ALTER TABLE would fail on pending trigger events.
		steps = append(steps, Step{Op: steps[last].Op, Title: steps[last].Title, SQL: "SET CONSTRAINTS ALL IMMEDIATE;"})
	}
	s.Steps = append(s.Steps, steps...)
}

// Count returns how many of the script's hazards are of a severity.
func (s *Script) Count(severity Severity) int {
	count := 0
	for i := range s.Steps {
		for _, hazard := range s.Steps[i].Hazards {
			if hazard.Severity == severity {
				count++
			}
		}
	}
	return count
}
