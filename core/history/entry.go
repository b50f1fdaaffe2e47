package history

import (
	"slices"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Entry is one op in its place.
type Entry struct {
	// ID, Needs, EffectOf and Transaction are those of the op's Act.
	ID                    oplog.OpID
	Needs                 []oplog.OpID
	EffectOf, Transaction oplog.OpID
	// Log indexes History.Logs, and Position that log's ops.
	Log, Position int
	Changes       []schema.Change
	// Fault is why the op was left out of the replay, if it was. It may be an *ops.Violation.
	Fault error

	// An entry holds the op that was authored or the line that was replayed; neither, if that cannot be read.
	op   ops.Op
	line *oplog.Line
}

// Readable reports whether the entry has an op.
func (e *Entry) Readable() bool { return e.op != nil || e.line != nil }

// Op returns the entry's op, or nil if its line cannot be read. It reads the line again, so in a pass
// over a whole history, Kind and As are far cheaper.
func (e *Entry) Op() ops.Op {
	if e.line == nil {
		return e.op
	}
	act, _ := ops.Decode(*e.line) // the replay has read it once
	return act.Op
}

// Act returns the op as its log records it.
func (e *Entry) Act() ops.Act {
	return ops.Act{ID: e.ID, Op: e.Op(), Needs: e.Needs, EffectOf: e.EffectOf, Transaction: e.Transaction}
}

// Kind returns the kind of the entry's op, or "" if its line cannot be read.
func (e *Entry) Kind() string {
	if op := e.ofKind(); op != nil {
		return op.About().Kind
	}
	return ""
}

func (e *Entry) ofKind() ops.Op {
	if e.line == nil {
		return e.op
	}
	return ops.Prototype(e.line.Kind)
}

// Is reports whether an entry's op is an O.
func Is[O ops.Op](e *Entry) bool {
	_, is := e.ofKind().(O)
	return is
}

// As returns an entry's op if it is an O.
func As[O ops.Op](e *Entry) (op O, is bool) {
	is = Is[O](e)
	if is {
		op = e.Op().(O)
	}
	return op, is
}

// Touches reports whether the op made, changed or dropped an element.
func (e *Entry) Touches(id schema.ID) bool {
	return slices.ContainsFunc(e.Changes, func(change schema.Change) bool { return change.Element().ID == id })
}
