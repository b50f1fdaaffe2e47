package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Step is one statement of a migration, with what it does to a database in use.
type Step struct {
	// SQL has no closing semicolon.
	SQL ddl.Text
	// Purpose says in a few words what a step is for, where its SQL does not.
	Purpose string
	// On is the element that it changes.
	On schema.ID
	// Table is the relation that the lock, scan and rewrite are about.
	Table           schema.ID
	Lock            Lock
	Scans, Rewrites bool
	// Also are the other tables that it locks, such as the one that a foreign key points to.
	Also []TableLock
	// Rebuilds marks a step that drops an element that is recreated later.
	Rebuilds bool
	// Moves marks a step of a move of rows, which must be atomic with the rest of its op.
	Moves bool
	// PrintsFloats marks a step that turns floats into text.
	PrintsFloats bool
	// Loses names the rows or values that are gone afterwards.
	Loses string
	// Imposes names a rule that PostgreSQL checks the existing rows against.
	Imposes string
	// Breaks names what running clients can no longer use.
	Breaks string
	// OnlyForRows marks a step that can be left out where the table is sure to be empty.
	OnlyForRows bool
	// CommitAfter marks a step whose effect cannot be used until its transaction ends.
	CommitAfter bool
	// Alone marks a step that PostgreSQL refuses inside a transaction.
	Alone bool
	// Commits marks such a step that is a block which commits as it goes, and so holds each lock only briefly.
	Commits bool
	// LocksItself marks a step that takes its locks in short tries, and only if it needs them.
	LocksItself bool
	// Retry, in a step with no SQL, is work to do while the locks of its transaction are taken.
	Retry *LockRetry
	// Move describes the rows that the step's op writes, for Shadow.
	Move *Move
	// Phase is the step's part in the work on a shadow table, and Copies lists the tables whose rows it puts on disk again.
	Phase  Phase
	Copies []schema.ID
	// Online is the same change as steps that let reads and writes go on, if there is such a form. Staged is an online
	// form whose Before works under temporary names, and so can run while what it replaces is still there.
	Online, Staged *OnlineForm
	// WhyBlocking says why this step has no online form, where others of its kind have one.
	WhyBlocking string
	// InOnlineForm marks several steps for which the forms of the first one stand.
	InOnlineForm bool
	// Concurrently says that the op's author asked for the online form.
	Concurrently bool
	// Undo reverses a step of an OnlineForm's Before or After. Blocking is the same step in a form that can run inside
	// a transaction.
	Undo, Blocking ddl.Text
	// ClearsLeftover marks a step that removes what a failed try of the next one has left.
	ClearsLeftover bool
	// Unnamed is a concurrent build as steps that need no ClearsLeftover step.
	Unnamed []Step
	// About lists the existing elements that a step protects. The step is left out if the script itself created them all.
	About []schema.ID
	// Frees lists the relations, columns, routines and types that no view may read while the step runs, and that outlast its op.
	Frees []schema.ID
}

// TableLock is a lock on a table, under which its rows may be read.
type TableLock struct {
	Table schema.ID
	Lock  Lock
	Scans bool
}

// Lock is one of PostgreSQL's table locks; a greater one blocks more.
type Lock uint8

// The locks.
const (
	NoLock Lock = iota
	AccessShare
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

var lockNames = [...]string{
	"", "ACCESS SHARE", "ROW SHARE", "ROW EXCLUSIVE", "SHARE UPDATE EXCLUSIVE", "SHARE", "SHARE ROW EXCLUSIVE", "EXCLUSIVE", "ACCESS EXCLUSIVE",
}

func (l Lock) String() string { return lockNames[l] }

// MarshalText writes the lock's name.
func (l Lock) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

func (s *Step) locking(lock Lock) *Step { s.Lock = lock; return s }

func (s *Step) alsoLocking(table schema.ID, lock Lock) { s.hold(TableLock{table, lock, false}) }

func (s *Step) alsoScanning(table schema.ID, lock Lock) { s.hold(TableLock{table, lock, true}) }

func (s *Step) hold(held TableLock) {
	if held.Table != s.Table && !slices.Contains(s.Also, held) {
		s.Also = append(s.Also, held)
	}
}

// imposing marks the step as reading every row to check a rule.
func (s *Step) imposing(rule string) *Step { s.Imposes, s.Scans = rule, true; return s }
