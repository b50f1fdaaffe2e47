package ops

import (
	"reflect"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// Replayer reads and runs one line after another. It fills one op of each kind again and again,
// so that a long log costs no memory for its ops. That is why Run must keep no pointer into its op.
type Replayer struct {
	*Tx
	decoder decoder
	forms   map[string]*form
	// read is the form that the last line was read into.
	read *form
}

// form is an op with its slots, and what it holds when it is blank.
type form struct {
	op            Op
	slots         []Slot
	fields, blank reflect.Value
}

// NewReplayer returns a Replayer that changes the given catalog.
func NewReplayer(c *schema.Catalog) *Replayer {
	return &Replayer{Tx: NewTx(c, 0), forms: map[string]*form{}}
}

// Read is Decode, but leaves the act without its Op, which waits for Run.
func (r *Replayer) Read(line *oplog.Line) (Act, error) {
	if r.read != nil {
		r.read.fields.Set(r.read.blank)
	}
	r.read = r.forms[line.Kind]
	if r.read == nil {
		op, err := blankFor(line)
		if err != nil {
			return Act{ID: line.ID}, err
		}
		r.read = &form{op, SlotsOf(op), reflect.ValueOf(op).Elem(), reflect.ValueOf(Prototype(line.Kind)).Elem()}
		r.forms[line.Kind] = r.read
	}
	return r.decoder.fill(line, r.read.slots)
}

// Run replays the op that was last read.
func (r *Replayer) Run() ([]schema.Change, error) { return r.replay(r.read.op, r.read.slots) }
