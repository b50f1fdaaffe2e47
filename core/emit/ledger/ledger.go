// Package ledger is the table in which a script records what it has done to a database: its rows, how they are read,
// and the SQL that checks and writes them. Retrofit only reads it.
package ledger

import (
	"slices"
	"strings"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
)

// Table is the ledger's name in each schema.
const Table = "_retrofit_ledger"

// The codes of this package.
const (
	Unreadable diag.Code = "ledger-unreadable"
	Invalid    diag.Code = "ledger-invalid"
)

// Event is what a row says of its op.
type Event string

// The events.
const (
	// Ran and Undone are an op's change, up and down.
	Ran    Event = "ran"
	Undone Event = "undone"
	// Found and Missing correct the ledger by the catalog: the database has the op, or lacks it.
	Found   Event = "found"
	Missing Event = "missing"
	// Anchored is Ran for an op whose data records come later in the script.
	Anchored Event = "anchored"
	// Started and Stepped are a part of an op that commits by itself, and Cleared is the removal of such parts.
	Started Event = "started"
	Stepped Event = "stepped"
	Cleared Event = "cleared"
	// Skipped is a data record that the user has chosen to leave out.
	Skipped Event = "skipped"
	// Unsure is an op that may have run, and that the script has not asked about. A later one does.
	Unsure Event = "unsure"
	// Continued and Finished are the steps that follow an op's change, such as a validation.
	Continued Event = "continued"
	Finished  Event = "finished"
	// Repaired is a change that takes drift away. Its op is in no log.
	Repaired Event = "repaired"
	// Mark is a named state that is no op's. One with no title removes it.
	Mark Event = "mark"
)

// Row is one event. Rows are only ever added.
type Row struct {
	Op    oplog.OpID `json:"op,omitempty"`
	Event Event      `json:"event"`
	// Digest tells an op from its revisions, which keep its opid.
	Digest string `json:"digest,omitempty"`
	Title  string `json:"title,omitempty"`
	// Step identifies a part of the op, or a mark.
	Step   string `json:"step,omitempty"`
	Detail Detail `json:"detail,omitzero"`
	// At is when its transaction began, and Role who was logged in. The server fills them in.
	At   time.Time `json:"at,omitzero"`
	Role string    `json:"role,omitempty"`
}

// Detail is what a later script needs to go on from a part, or to take it back.
type Detail struct {
	// Record names the data record that the part belongs to.
	Record string `json:"record,omitempty"`
	// Changes says that the part is some of the op's own change, and no mere preparation for it.
	Changes bool `json:"changes,omitempty"`
	// Once says that the part is SQL as a person wrote it, which may not bear running twice.
	Once bool `json:"once,omitempty"`
	// Builds and Drops name the index of a concurrent step.
	Builds string `json:"builds,omitempty"`
	Drops  string `json:"drops,omitempty"`
	// Undo takes the part back.
	Undo []string `json:"undo,omitempty"`
	// Rest is what follows the op's change.
	Rest []Statement `json:"rest,omitempty"`
	LeftOut
	// Loads are digests of the reference and unclassified rows at an anchor, one for each file. It is nil in a row that does not say.
	Loads []string `json:"loads,omitzero"`
	// Reloads names the reference records of an anchor that are due because their table lacks their rows.
	// The value says that it may have some, so that the record runs as upserts.
	Reloads map[string]bool `json:"reloads,omitempty"`
	// Note is a mark's own text.
	Note string `json:"note,omitempty"`
}

// LeftOut is an anchor's seeds, where the script was not given their label.
type LeftOut struct {
	Label string `json:"left_out,omitempty"`
	// WhyUnsure says why the database may have them all the same.
	WhyUnsure string `json:"why_unsure,omitempty"`
}

// Statement is a step that is still to run.
type Statement struct {
	SQL         string `json:"sql"`
	Alone       bool   `json:"alone,omitempty"`
	CommitAfter bool   `json:"commit_after,omitempty"`
	// Restores says that it puts back what the change has disturbed, so it is needed even if the op is taken back next.
	Restores bool `json:"restores,omitempty"`
}

// Kind returns the kind of the row's op, with which every title begins.
func (r *Row) Kind() string {
	kind, _, _ := strings.Cut(strings.TrimPrefix(r.Title, "undo "), " ")
	return kind
}

// When says when the row was written, and as whom.
func (r *Row) When() string { return r.At.Format(time.DateTime+" MST") + ", by " + r.Role }

// Ledger is one schema's table, as it was read.
type Ledger struct {
	Schema string
	// Denied says that the role may not read it.
	Denied bool
	Rows   []Row
	// State is the last row's. It is a hash of all that led there.
	State string

	// Done holds the ops that the database has, each with the row that says so.
	Done map[oplog.OpID]*Row
	// Reverted holds the ops that it once had, whole or in part, and has no longer.
	Reverted map[oplog.OpID]bool
	// loaded names, by anchor, the data records that have ever run, whole or in part. "" stands for all of them.
	loaded map[oplog.OpID][]string
	// UnsureOps holds the ops of which some effect may be in the rows, each with its Unsure or Missing row.
	UnsureOps map[oplog.OpID]*Row
	// Unfinished are the ops that a script has left half done, in the order that they began.
	Unfinished []*Unfinished
	Marks      map[string]*Row
}

// Unfinished is an op of which some parts have run.
type Unfinished struct {
	Op    oplog.OpID
	Title string
	// Parts holds the latest row of each part. It is Started where the part may not have ended.
	Parts []Row
	// Rest is left after the op's change.
	Rest []Statement
}

// New returns the ledger that has some rows.
func New(schema, state string, rows []Row) *Ledger {
	l := &Ledger{
		Schema: schema, State: state, Rows: rows,
		Done: make(map[oplog.OpID]*Row, len(rows)), Reverted: map[oplog.OpID]bool{}, UnsureOps: map[oplog.OpID]*Row{}, Marks: map[string]*Row{},
		loaded: map[oplog.OpID][]string{},
	}
	for i := range rows {
		l.apply(&rows[i])
	}
	return l
}

// With returns the ledger as it will be after more rows.
func (l *Ledger) With(rows []Row) *Ledger {
	if len(rows) == 0 {
		return l
	}
	return New(l.Schema, l.State, slices.Concat(l.Rows, rows))
}

// MayHaveLoaded reports whether some of a data record may ever have run. It has not if every script stopped before it.
func (l *Ledger) MayHaveLoaded(anchor oplog.OpID, name string) bool {
	return slices.Contains(l.loaded[anchor], "") || slices.Contains(l.loaded[anchor], name)
}

func (l *Ledger) apply(row *Row) {
	leftOut := row.Detail.Label != "" && row.Detail.WhyUnsure == ""
	whole := row.Event == Ran || row.Event == Found || row.Event == Unsure || row.Detail.Reloads != nil || row.Detail.WhyUnsure != ""
	if row.Detail.Record != "" || whole && !leftOut {
		l.loaded[row.Op] = append(l.loaded[row.Op], row.Detail.Record)
	}
	switch row.Event {
	case Ran, Found, Anchored:
		l.Done[row.Op] = row
		delete(l.Reverted, row.Op)
	case Undone, Missing:
		l.Reverted[row.Op] = l.loaded[row.Op] != nil
		delete(l.Done, row.Op)
	case Started, Stepped, Skipped:
		u := l.unfinished(row)
		u.Parts = append(slices.DeleteFunc(u.Parts, func(part Row) bool { return part.Step == row.Step }), *row)
	case Mark:
		l.Marks[row.Step] = row
		if row.Title == "" {
			delete(l.Marks, row.Step)
		}
	}
	switch row.Event {
	case Ran, Found, Undone, Missing, Cleared, Finished, Repaired:
		l.Unfinished = slices.DeleteFunc(l.Unfinished, func(u *Unfinished) bool { return u.Op == row.Op })
	}
	switch row.Event {
	case Unsure, Missing:
		l.UnsureOps[row.Op] = row
	case Ran, Found, Anchored, Undone:
		delete(l.UnsureOps, row.Op)
	}
	if row.Detail.Rest != nil {
		l.unfinished(row).Rest = row.Detail.Rest
	}
}

func (l *Ledger) unfinished(row *Row) *Unfinished {
	at := slices.IndexFunc(l.Unfinished, func(u *Unfinished) bool { return u.Op == row.Op })
	if at < 0 {
		at, l.Unfinished = len(l.Unfinished), append(l.Unfinished, &Unfinished{Op: row.Op, Title: row.Title})
	}
	return l.Unfinished[at]
}

// Begun reports whether some of the op's own change has run, so that the catalog may be between two points.
func (u *Unfinished) Begun() bool {
	return slices.ContainsFunc(u.Parts, func(part Row) bool { return part.Detail.Changes })
}

// Lasting reports whether a part has ended that is some of the op's change and cannot be taken back.
func (u *Unfinished) Lasting() bool {
	return slices.ContainsFunc(u.Parts, func(part Row) bool { return part.Detail.Changes && part.Detail.Undo == nil && part.Event != Started })
}

// HasRun reports whether the whole of a data record has run, or was skipped.
func (u *Unfinished) HasRun(record string) bool {
	return slices.ContainsFunc(u.Parts, func(part Row) bool { return part.Step == record && part.Event != Started })
}
