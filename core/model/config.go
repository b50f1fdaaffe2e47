package model

import "time"

// Kind is how a model is materialized.
type Kind string

// The kinds of model.
const (
	View        Kind = "view"
	Table       Kind = "table"
	Incremental Kind = "incremental"
	Snapshot    Kind = "snapshot"
)

// HoldsHistory reports whether the relation may hold rows that its query can no longer produce.
func (k Kind) HoldsHistory() bool { return k == Incremental || k == Snapshot }

// Strategy is how new rows reach an incremental model or a snapshot.
type Strategy string

// The strategies of incremental models, then those of snapshots.
const (
	Append       Strategy = "append"
	DeleteInsert Strategy = "delete_insert"
	Merge        Strategy = "merge"
	ByTimestamp  Strategy = "timestamp"
	ByCheck      Strategy = "check"
)

// SchemaChange is what a build does when the query's columns differ from the table's.
type SchemaChange string

// The values of on_schema_change.
const (
	AppendNewColumns SchemaChange = "append_new_columns"
	SyncAllColumns   SchemaChange = "sync_all_columns"
	IgnoreChange     SchemaChange = "ignore"
	FailOnChange     SchemaChange = "fail"
)

// Replay is how much of an incremental model is built again when its logic changes.
// The zero value is none of it.
type Replay struct {
	Full  bool
	Bound time.Duration
}

// Lookback widens the window of a build: by a time, or by a number for a numeric cursor.
type Lookback struct {
	Time   time.Duration
	Number uint64
}

// The columns that a snapshot adds to its query's.
const (
	ValidFrom = "valid_from"
	ValidTo   = "valid_to"
)

// Config is what a header says, with the defaults filled in.
type Config struct {
	Kind                  Kind
	Schema                string
	Strategy              Strategy
	UniqueKey             []string
	Cursor                string
	Lookback              Lookback
	UpdatedAt             string
	CheckColumns          []string // none stands for all
	InvalidateHardDeletes bool
	OnSchemaChange        SchemaChange
	Replay                Replay
	Unlogged              bool
	MigrateFrom           []Name // the newest first; a schema may be empty
	MigrateForce          bool
	RenamedColumns        []Renaming // the oldest first
	Audits                []Audit

	keeps keptFingerprint
}

// Renaming is one entry of renamed_columns.
type Renaming struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// keptFingerprint is the value of keeps_fingerprint: as long as the query's hash is rewritten, original is used
// in its place. mark names what caused the rewrite.
type keptFingerprint struct{ rewritten, original, mark string }
