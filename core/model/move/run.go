package move

import (
	"context"
	"fmt"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// Phase is a part of a move, or of a build.
type Phase string

// The phases of a move, in order.
const (
	Staging   Phase = "stage"
	Checking  Phase = "check"
	Swapping  Phase = "swap"
	Recording Phase = "record"
)

// Move is a decided move, ready to run.
type Move struct {
	Decision
	Unlogged bool
	// Record is the destination's once it holds the origin's rows.
	Record state.Record
	// ViewMayStay is as in Swap.
	ViewMayStay func(view model.Name) bool
	// Follow says that the views on the origin are to read the destination.
	Follow bool
}

// Run moves the rows and counts them. It is one transaction that keeps writers off the origin, so
// however it is interrupted, either all of it has happened or nothing has.
func (m Move) Run(ctx context.Context, session *state.Session, entering func(Phase)) (rows int64, advisories []diag.Advisory, err error) {
	advisories, err = session.Write(ctx, func(tx *state.Tx) {
		enter := func(phase Phase) {
			if tx.OK() {
				entering(phase)
			}
		}
		enter(Staging)
		tx.Exclusive()
		stage := NewStage(tx, m.Destination)
		rows = stage.Copy(m.Origin, m.Unlogged)
		stage.CopyDependents(m.Origin, true)
		enter(Checking)
		m.check(tx, stage.Name, rows)
		enter(Swapping)
		stage.Promote(Swap{Kind: state.Table, Archive: model.Previous, Keep: true, ViewMayStay: m.ViewMayStay})
		LeaveOrigin(tx, m.Origin, m.Destination, m.Follow, m.ViewMayStay)
		enter(Recording)
		m.Record.Save(tx)
		m.Event(m.Record).Append(tx)
		if state.Value[bool](tx, "SELECT EXISTS (SELECT FROM pg_inherits WHERE inhparent = $1::text::regclass)", m.Origin.SQL()) {
			tx.Advise(diag.Warn(LeftBehind, "%s has partitions or children, and %s holds all their rows as one plain table", m.Origin, m.Destination))
		}
	})
	if err != nil && ctx.Err() == nil {
		err = diag.Refuse(Failed, "the move of %s to %s failed: %s", m.Origin, m.Destination, state.Explain(err)).
			WithHint("%s is untouched: %s", m.Origin, state.Hint(err, "build again to retry"))
	}
	return rows, advisories, err
}

// Event is the decision as it is recorded, given the record that the destination took over.
func (d Decision) Event(taken state.Record) state.Event {
	return state.Event{Target: taken.Target, Origin: d.Origin, Destination: d.Destination,
		OriginVersion: taken.Version, Discovery: d.Discovery, Decision: string(d.Verdict)}
}

func (m Move) check(tx *state.Tx, stage model.Name, staged int64) {
	columns := state.ColumnsOf(tx, m.Origin, stage)
	unlogged := state.Value[bool](tx, "SELECT relpersistence = 'u' FROM pg_class WHERE oid = $1::text::regclass", stage.SQL())
	rows := state.Value[int64](tx, "SELECT count(*) FROM "+m.Origin.SQL())
	switch {
	case !slices.Equal(columns[0], columns[1]):
		tx.Fail(fmt.Errorf("the staging table has the columns %v, not %v", columns[1].Names(), columns[0].Names()))
	case unlogged != m.Unlogged:
		tx.Fail(fmt.Errorf("the staging table is %s", tableType(unlogged)))
	case rows != staged:
		tx.Fail(fmt.Errorf("the staging table has %d rows, not %d", staged, rows))
	}
}
