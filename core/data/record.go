// Package data keeps the DML that travels with a schema: it sets statements aside in data files,
// and when a script is emitted it places each record and repairs its names by identity.
package data

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// The refusals and advisories of this package.
const (
	FileInvalid      diag.Code = "data-file-invalid"
	PurposeInvalid   diag.Code = "data-purpose-invalid"
	NotData          diag.Code = "data-not-dml"
	NotDeclared      diag.Code = "ref-table-undeclared"
	DoesNotFold      diag.Code = "data-chain-unfoldable"
	NothingToCapture diag.Code = "data-nothing-to-capture"
	NoKey            diag.Code = "data-key-missing"
	Stale            diag.Code = "stale-dml-reference"
	BehindWindow     diag.Code = "dml-behind-window"
	AnchorUnresolved diag.Code = "dml-anchor-unresolved"
	LabelUnknown     diag.Code = "label-unknown"
	LabelUnnamed     diag.Code = "dml-label-unnamed"
	Repaired         diag.Code = "dml-repaired"
	Excluded         diag.Code = "dml-excluded"
	Unmanaged        diag.Code = "dml-unmanaged-reference"
	NotInSnapshot    diag.Code = "dml-not-in-snapshot"
	NotUndone        diag.Code = "dml-not-undone"
	SetAside         diag.Code = "dml-set-aside"
	RowsRemoved      diag.Code = "data-rows-removed"
)

// Purpose says which scripts carry a record.
type Purpose string

// The purposes.
const (
	Ref          Purpose = "ref"
	Seed         Purpose = "seed"
	Transition   Purpose = "transition"
	Cleanse      Purpose = "cleanse"
	Unclassified Purpose = "unclassified"
)

// Purposes lists them all.
var Purposes = []Purpose{Ref, Seed, Transition, Cleanse, Unclassified}

// DumpLabel is the label that the rows of a pg_dump get.
const DumpLabel = "dump"

// isState reports whether records say what a table holds, rather than what once happened to it.
func (p Purpose) isState() bool { return p == Ref || p == Seed }

// runsAtAnchor reports whether a record must run before the ops that follow it.
func (p Purpose) runsAtAnchor() bool { return p == Transition || p == Cleanse }

// Band is a purpose and, for seeds, a label. One table's files with the same Band form a chain.
type Band struct {
	Purpose Purpose `json:"purpose"`
	Label   string  `json:"label,omitempty"`
}

func (b Band) String() string {
	if b.Label == "" {
		return string(b.Purpose)
	}
	return string(b.Purpose) + "[" + b.Label + "]"
}

// optedIn reports whether a run that names some labels takes the band.
func (b Band) optedIn(labels []string) bool { return b.Label == "" || slices.Contains(labels, b.Label) }

// Header is what holds for all the records of a file.
type Header struct {
	// Log is the schema whose oplog holds the anchors.
	Log string
	// Table is the table's name when it was captured, with its schema; empty for statements about no table.
	Table   string
	TableID schema.ID
	Band
	// Follows is the first anchor of the file that ended the chain when this one was captured.
	Follows oplog.OpID
	// Whole marks a file that has all of the band's rows for the table, and so supersedes the chain before it.
	Whole bool
	// Unmatched marks a whole file that cannot bring the earlier rows up to date, so a database that has those skips it.
	Unmatched bool
	// IncludesTriggerEffects marks the rows of a whole database, which hold the effects of its triggers already.
	IncludesTriggerEffects bool
	// Copies is the band that the rows were taken from, if loading both would load them twice.
	Copies     Band
	SearchPath []string
	Settings   Settings
}

// Record is a run of statements on one table.
type Record struct {
	*File
	Anchor oplog.OpID
	// Seq orders the records of one anchor.
	Seq int
	// Removal marks the DELETE of the rows that a whole capture no longer has.
	Removal bool
	// Rekey marks a removal that is an UPDATE instead, which gives such rows their new keys.
	Rekey bool
	// Line is where Body starts in the file.
	Line       int
	Body       string
	Statements int
	// shapes are its tables, and names its types, sequences and routines.
	shapes, names []shape
	// recodes, repeats and shares are explained in concurrent_ops.go, and after in concurrent_copies.go.
	// Each is nil in a record that does not list it.
	recodes, repeats, shares, after []oplog.OpID
}

// Place is where the record starts.
func (r *Record) Place() diag.Place { return diag.Place{File: r.Path, Line: r.Line} }

// shape is a table as a record knew it. It ties the record's names to identities for good,
// whatever ops are later revised, or reconciled ahead of the anchor.
type shape struct {
	id           schema.ID
	schema, name string
	columns      []columnShape
}

type columnShape struct {
	id schema.ID
	// typ is empty for a type that the oplog holds.
	name, typ string
}

func shapeOf(c *schema.Catalog, table *schema.Element) shape {
	s := shape{id: table.ID, schema: c.SchemaOf(table.ID).Name, name: table.Name}
	for _, column := range c.Columns(table.ID) {
		typ := column.Column().Type
		if typ.Element != 0 {
			typ.Text = ""
		}
		s.columns = append(s.columns, columnShape{column.ID, column.Name, typ.Text})
	}
	return s
}
