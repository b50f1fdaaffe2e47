package release

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// State is how far an open release has got.
type State string

// The states. Only an Expanded release serves new clients through its views.
const (
	Expanding State = "expanding"
	Expanded  State = "expanded"
	GivingUp  State = "being given up"
	// Closing is after the names have changed, while contract has work left.
	Closing State = "closing"
)

// Record is an open release. It stands in the comment of the release's schemas, where a script with no ledger finds it too,
// and as a mark in the ledger, which outlasts those schemas.
type Record struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Digest tells the window from its revisions.
	Digest     string `json:"digest"`
	SearchPath string `json:"search_path"`
	// Schemas are the release's own.
	Schemas []string `json:"schemas"`
	// Ops are the window's, and Expand those of its first phase.
	Ops    []oplog.OpID `json:"ops"`
	Expand []oplog.OpID `json:"expand,omitempty"`
	// Relaxed are the columns that have lost their NOT NULL until contract drops them, as schema, table and column.
	Relaxed [][3]string `json:"relaxed,omitempty"`
}

const (
	commentStart = "retrofit release "
	markName     = "release"
)

// heading is the first line of the comment, which scripts check.
func (r *Record) heading() string {
	return commentStart + r.Name + " of the window " + r.Digest + " is " + string(r.State)
}

func (r *Record) comment() string {
	encoded, _ := json.Marshal(r) // a record holds nothing that can fail
	return r.heading() + "\n" + string(encoded)
}

func (r *Record) mark() ledger.Row {
	return ledger.Row{Event: ledger.Mark, Step: markName, Title: "release " + r.Name + " is " + string(r.State), Detail: ledger.Detail{Note: r.comment()}}
}

// closedMark removes the mark, and notes how the release ended.
func closedMark(name, how string) ledger.Row {
	return ledger.Row{Event: ledger.Mark, Step: markName, Detail: ledger.Detail{Note: name + " " + how}}
}

const contracted, givenUp = "contracted", "given up"

// HasEnded reports whether the last release of some ledger has a name, and was contracted, or else given up.
func HasEnded(ledgers []*ledger.Ledger, name string, byContract bool) bool {
	want := closedMark(name, givenUp)
	if byContract {
		want = closedMark(name, contracted)
	}
	return slices.ContainsFunc(ledgers, func(l *ledger.Ledger) bool {
		for _, row := range slices.Backward(l.Rows) {
			if row.Event == ledger.Mark && row.Step == markName {
				return row.Detail.Note == want.Detail.Note
			}
		}
		return false
	})
}

func parse(comment string) *Record {
	heading, encoded, _ := strings.Cut(comment, "\n")
	record := &Record{}
	if !strings.HasPrefix(heading, commentStart) || json.Unmarshal([]byte(encoded), record) != nil {
		return nil
	}
	return record
}

// Read returns a database's open release, or nil.
func Read(ctx context.Context, conn *pgx.Conn, ledgers []*ledger.Ledger) (*Record, error) {
	results, err := conn.PgConn().Exec(ctx, `SELECT description FROM pg_catalog.pg_description
WHERE objoid IN (SELECT oid FROM pg_catalog.pg_namespace) AND classoid = 'pg_catalog.pg_namespace'::regclass AND description LIKE '`+commentStart+`%'`).ReadAll()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, diag.Refuse(ledger.Unreadable, "cannot look for an open release: %v", err).WithHint("try again")
	}
	for _, row := range results[0].Rows {
		if record := parse(string(row[0])); record != nil {
			return record, nil
		}
	}
	for _, l := range ledgers {
		if mark := l.Marks[markName]; mark != nil {
			record := parse(mark.Detail.Note)
			if record != nil && record.State == Expanded {
				record.State = Expanding // someone has dropped its schemas, and expand makes them again
			}
			return record, nil
		}
	}
	return nil, nil
}

// Hide takes out of a database's catalog, or a dump's, what an open release has added or changed beyond its ops.
// It returns the release, which is the given one unless that is nil.
func Hide(c *schema.Catalog, open *Record) *Record {
	for _, home := range slices.Clone(c.Children(0, schema.KindSchema)) {
		if record := parse(home.Comment); record != nil {
			for _, e := range slices.Backward(slices.AppendSeq([]*schema.Element{home}, c.Tree(home.ID))) {
				c.Delete(e.ID)
			}
			if open == nil {
				open = record
			}
		}
	}
	if open == nil {
		return nil
	}
	isPin := func(trait string) bool { return setsPath(trait) && strings.Contains(trait, pinMark) }
	for _, home := range c.Children(0, schema.KindSchema) {
		for _, routine := range slices.Clone(c.Children(home.ID, schema.AnyRoutine)) {
			if slices.ContainsFunc(routine.Routine().Traits, isPin) {
				routine = routine.Clone()
				routine.Routine().Traits = slices.DeleteFunc(slices.Clone(routine.Routine().Traits), isPin)
				c.Put(routine)
			}
		}
	}
	for _, names := range open.Relaxed {
		if column := findColumn(c, names); column != nil && open.State != Closing {
			column = column.Clone()
			column.Column().NotNull = true
			c.Put(column)
		}
	}
	return open
}

func findColumn(c *schema.Catalog, names [3]string) *schema.Element {
	if home := c.FindSchema(names[0]); home != nil {
		if table := c.Find(home.ID, schema.KindTable, names[1]); table != nil {
			return c.Child(table.ID, schema.KindColumn, names[2])
		}
	}
	return nil
}
