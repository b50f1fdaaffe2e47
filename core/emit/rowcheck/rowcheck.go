// Package rowcheck asks a database's rows, read-only, what a pending script would do to them.
//
// It follows the script's ops and keeps, for each column, an expression that gives its value at that
// point from the rows as they are now. A rule that a step imposes becomes a condition on those
// expressions, and the conditions of one table share one scan.
package rowcheck

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// The codes of this package's refusals.
const (
	Unreadable diag.Code = "rows-unreadable"
	TimedOut   diag.Code = "check-timed-out"
)

// Run returns a copy of a script whose steps have their Rows. The database must stand at the start of the window.
func Run(ctx context.Context, conn *pgx.Conn, h *history.History, window emit.Window, script *emit.Script, timeout time.Duration) (*emit.Script, error) {
	checked := *script
	checked.Steps = slices.Clone(script.Steps)
	for i := range checked.Steps {
		checked.Steps[i].Rows = nil
	}
	s := newSimulation(h, window, checked.Steps)
	if err := s.follow(window); err != nil {
		return nil, err
	}
	r := reader{conn: conn, settings: script.Settings, timeout: timeout}
	if err := r.answer(ctx, s.checks); err != nil {
		return nil, err
	}
	for _, c := range s.checks {
		c.report(&checked.Steps[c.step])
	}
	return &checked, nil
}

// simulation follows a script over the tables of a database.
type simulation struct {
	history *history.History
	cursor  *history.Cursor
	// target is the schema that the database has now, and now the one at the op being followed.
	target, now *schema.Catalog
	steps       []emit.Step
	// current indexes the steps of that op or data record.
	current []int

	tables map[schema.ID]*table
	// changed holds the types and routines that are no longer as the database has them.
	changed map[schema.ID]bool
	// routinesChanged says that any routine or extension is, since one routine may call another.
	routinesChanged bool
	// allUnknown is why nothing more is known of the rows of any table that existed then.
	allUnknown string
	checks     []*check
}

func newSimulation(h *history.History, window emit.Window, steps []emit.Step) *simulation {
	start := len(h.Entries)
	if len(window) > 0 {
		start = window[0]
	}
	cursor := h.CursorAt(start)
	return &simulation{
		history: h, cursor: cursor, target: cursor.Seek(start).Clone(), steps: steps,
		tables: map[schema.ID]*table{}, changed: map[schema.ID]bool{},
	}
}

func (s *simulation) follow(window emit.Window) error {
	s.cursor.SkipOnlineForms(true)
	ofOp, records := map[oplog.OpID][]int{}, map[oplog.OpID][]int{}
	for i, step := range s.steps {
		if step.Record != nil {
			records[step.Op] = append(records[step.Op], i)
		} else {
			ofOp[step.Op] = append(ofOp[step.Op], i)
		}
	}
	s.now = s.target
	dueRecords, validations := s.leftOver(window)
	s.followRecords(dueRecords)
	for _, i := range window {
		// An op with no steps of its own is part of the CREATE before it.
		id := s.history.Entries[i].ID
		if steps := ofOp[id]; steps != nil {
			// The script validates after the records that come before its first op.
			s.followValidations(validations)
			s.current, validations = steps, nil
		}
		if err := s.followOp(i); err != nil {
			return err
		}
		s.followRecords(records[id])
	}
	s.now = s.cursor.Seek(len(s.history.Entries))
	s.followRecords(records[0])
	s.followValidations(validations)
	return nil
}
