package ops

import (
	"reflect"
	"sync"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// Reader decodes lines for replay. In a long log it keeps a batch ahead, on another core.
// It fills the same ops again and again, so that a long log costs no memory for them. That is why Run must keep no
// pointer into its op.
type Reader struct {
	unread        []oplog.Line
	batchSize     int
	current, next *batch
	at            int // in current
	decoding      sync.WaitGroup
}

// Decoded is a line that is ready to run, unless it has an error. Its act has no Op.
type Decoded struct {
	Act
	Err  error
	form *form
}

const (
	// longLog is the fewest lines that repay a goroutine and the memory of two batches.
	longLog      = 4096
	longLogBatch = 256
)

// NewReader returns a Reader at the first of some lines.
func NewReader(lines []oplog.Line) *Reader {
	r := &Reader{unread: lines, batchSize: 1, current: newBatch()}
	if len(lines) >= longLog {
		r.batchSize, r.next = longLogBatch, newBatch()
		r.decodeAhead()
	}
	return r
}

// Peek returns the line that the reader is at. It is valid until Advance.
func (r *Reader) Peek() *Decoded {
	switch {
	case r.at < len(r.current.lines):
	case r.next == nil:
		r.current.decode(r.takeBatch())
		r.at = 0
	default:
		r.decoding.Wait()
		r.current, r.next, r.at = r.next, r.current, 0
		r.decodeAhead()
	}
	return &r.current.lines[r.at]
}

// Advance moves past the line that Peek returned.
func (r *Reader) Advance() { r.at++ }

func (r *Reader) decodeAhead() {
	next, lines := r.next, r.takeBatch()
	r.decoding.Go(func() { next.decode(lines) })
}

func (r *Reader) takeBatch() []oplog.Line {
	lines := r.unread[:min(r.batchSize, len(r.unread))]
	r.unread = r.unread[len(lines):]
	return lines
}

// ReplayDecoded is Replay for a line of a Reader.
func (tx *Tx) ReplayDecoded(line *Decoded) ([]schema.Change, error) {
	return tx.replay(line.form.op, line.form.slots)
}

// batch is some decoded lines, and the forms that are free for its next ones.
type batch struct {
	decoder decoder
	lines   []Decoded
	free    map[string]*[]*form // by kind
}

// form is an op with its slots, and what it holds when it is blank.
type form struct {
	op            Op
	slots         []Slot
	fields, blank reflect.Value
	free          *[]*form
}

func newBatch() *batch { return &batch{free: map[string]*[]*form{}} }

func (b *batch) decode(lines []oplog.Line) {
	for i := range b.lines {
		if f := b.lines[i].form; f != nil {
			f.fields.Set(f.blank)
			*f.free = append(*f.free, f)
		}
	}
	b.lines = b.lines[:0]
	for i := range lines {
		line := Decoded{Act: Act{ID: lines[i].ID}}
		line.form, line.Err = b.blankForm(&lines[i])
		if line.Err == nil {
			line.Act, line.Err = b.decoder.fill(&lines[i], line.form.slots)
		}
		b.lines = append(b.lines, line)
	}
}

func (b *batch) blankForm(line *oplog.Line) (*form, error) {
	free := b.free[line.Kind]
	if free == nil {
		free = new([]*form)
		b.free[line.Kind] = free
	}
	if last := len(*free) - 1; last >= 0 {
		f := (*free)[last]
		*free = (*free)[:last]
		return f, nil
	}
	op, err := blankFor(line)
	if err != nil {
		return nil, err
	}
	return &form{op, SlotsOf(op), reflect.ValueOf(op).Elem(), reflect.ValueOf(Prototype(line.Kind)).Elem(), free}, nil
}
