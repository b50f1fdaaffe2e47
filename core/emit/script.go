// Package emit makes snapshot and migration scripts. A script is data: its text, its JSON records
// and the plan pane are renderings of the same steps.
package emit

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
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

	// Ops are those of a migration's window.
	Ops []oplog.OpID

	// Remade are the elements of the database that a migration retypes, or drops and recreates, and Dropped those that go for good.
	Remade, Dropped []schema.ID

	// inherited are the settings that raw scripts of earlier parts have left in force.
	inherited []Setting
	// migration is what wrote the script, if it is one.
	migration *migration
	// chained are the scripts that it is a Chain of.
	chained []*Script
}

// Step is one statement, or one data record.
type Step struct {
	// Op is the op that the step comes from; a snapshot's steps have none.
	Op oplog.OpID `json:"op,omitempty"`
	// Title names that op, or a snapshot's element. Steps that follow each other under one title belong together.
	Title string `json:"title"`
	// Purpose says what the step is for, where its SQL does not.
	Purpose string `json:"purpose,omitempty"`
	// SQL ends in its semicolon.
	SQL string `json:"sql"`
	// Table is the relation that the step works on, as SQL names it then, and TableID its identity.
	Table    string    `json:"table,omitempty"`
	TableID  schema.ID `json:"table_id,omitempty"`
	Lock     ops.Lock  `json:"lock,omitempty"`
	Scans    bool      `json:"scans,omitempty"`
	Rewrites bool      `json:"rewrites,omitempty"`
	Hazards  []Hazard  `json:"hazards,omitempty"`
	// Phase is the step's part in an online rewrite, and Copies are the tables whose rows it puts on disk a second time.
	Phase  ops.Phase   `json:"phase,omitempty"`
	Copies []schema.ID `json:"copies,omitempty"`
	// CommitAfter says that the transaction must end before the next step.
	CommitAfter bool `json:"commit_after,omitempty"`
	// Alone says that the step cannot run inside a transaction.
	Alone bool `json:"alone,omitempty"`
	// Rows is set once the target's rows have been checked, on a step that imposes a rule or loses something.
	Rows *Rows `json:"rows,omitempty"`
	// Record is the data record that the step is, or is a part of.
	Record *Data `json:"-"`

	// touchesRows marks a step that reads or writes rows with SQL of its own, and moves one that copies them.
	touchesRows, moves bool
	// settings are in force for this step alone, and leaves are those that its own SQL sets for the session.
	settings, leaves []Setting
	// withNext says that it must commit with the next step, and isBlock that it is one DO or CALL.
	withNext, isBlock bool
	withoutCopy       func() string

	// locks are those that an online script takes ahead of the step, in short tries.
	locks []ops.NamedLock
	// retry and on are as in ops.Step.
	retry *ops.LockRetry
	on    schema.ID

	// tagged marks a step that runs outside a transaction, in a script that keeps a ledger.
	tagged bool
	// ofRelease marks a step of a Work.
	ofRelease bool

	action *action
	// apart marks a step of an online form that comes before or after the change itself. undo and blocking are as in ops.Step.
	apart          bool
	undo, blocking ddl.Text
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
