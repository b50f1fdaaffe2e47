package ops

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// Malformed is the code for a line whose slots cannot be read.
const Malformed diag.Code = "op-malformed"

// Act is an op as a log records it.
type Act struct {
	ID oplog.OpID
	Op Op
	// Needs are ops of other schemas' logs that come before this one.
	Needs []oplog.OpID
	// EffectOf is the raw script that really makes this change, if one does: the op then has no SQL of its own.
	EffectOf oplog.OpID
	// Transaction is shared by the ops that their author wrote between one BEGIN and COMMIT. Its value is the id of the
	// first of them.
	Transaction oplog.OpID
}

// Line writes the act as the line that follows prev.
func (a Act) Line(prev oplog.OpID) oplog.Line { return new(Encoder).Line(a, prev) }

// Encoder writes acts as lines. The zero value is ready, and reuses its buffers from line to line.
type Encoder struct {
	slots  Slots
	fields []oplog.Field
}

// Line writes an act as the line that follows prev.
func (e *Encoder) Line(a Act, prev oplog.OpID) oplog.Line {
	fields := e.fieldsOf(a.Op)
	if len(a.Needs) > 0 {
		fields = append(fields, oplog.Field{Name: "needs", Value: encodeList(a.Needs, encodeOpID)})
	}
	if a.EffectOf != 0 {
		fields = append(fields, oplog.Field{Name: "effect_of", Value: encodeOpID(a.EffectOf)})
	}
	if a.Transaction != 0 {
		fields = append(fields, oplog.Field{Name: "transaction", Value: encodeOpID(a.Transaction)})
	}
	return oplog.Line{Kind: a.Op.About().Kind, ID: a.ID, Prev: prev, Payload: oplog.FormatPayload(fields)}
}

func (e *Encoder) fieldsOf(op Op) []oplog.Field {
	slots := e.slots.of(op)
	e.fields = slices.Grow(e.fields[:0], len(slots))
	fields := e.fields
	for i := range slots {
		if !slots[i].value.isZero() {
			fields = append(fields, oplog.Field{Name: slots[i].Name, Value: slots[i].value.encode()})
		}
	}
	return fields
}

func encodeOpID(id oplog.OpID) oplog.Value { return oplog.Word(id.String()) }

func decodeOpID(id *oplog.OpID, stored oplog.Value) error {
	return id.UnmarshalText([]byte(stored.Text))
}

// decoder reuses its buffers from line to line.
type decoder struct {
	slots  Slots
	reader oplog.PayloadReader
	fields []oplog.Field
}

// decoders halves the time of verbs that read every line again, such as op list.
var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode reads one line. The act has the line's id even when there is an error.
func Decode(line oplog.Line) (Act, error) {
	op, err := blankFor(&line)
	if err != nil {
		return Act{ID: line.ID}, err
	}
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	act, err := d.fill(&line, d.slots.of(op))
	if err == nil {
		act.Op = op
	}
	return act, err
}

func blankFor(line *oplog.Line) (Op, error) {
	op, err := New(line.Kind)
	if err != nil {
		return nil, diag.From(err).WithHint("a newer retrofit may have written this line: upgrade, or restore the file from git")
	}
	return op, nil
}

// fill reads a line into the slots of a blank op, and returns the rest of its act.
func (d *decoder) fill(line *oplog.Line, slots []Slot) (act Act, err error) {
	act.ID = line.ID
	d.fields, err = d.reader.Parse(line.Payload, d.fields[:0])
	if err == nil {
		err = act.fill(slots, d.fields)
	}
	if err != nil {
		return act, diag.Refuse(Malformed, "%s: %v", line.Kind, err).WithHint("restore the line from git; retrofit op info %s lists its slots", line.Kind)
	}
	return act, nil
}

func (a *Act) fill(slots []Slot, fields []oplog.Field) error {
	rest := slots // a line that retrofit wrote has its slots in order, and so none twice
	for i := range fields {
		field := &fields[i]
		for len(rest) > 0 && rest[0].Name != field.Name {
			rest = rest[1:]
		}
		var err error
		switch {
		case len(rest) > 0:
			err, rest = rest[0].value.decode(field.Value), rest[1:]
		case slices.ContainsFunc(fields[:i], func(earlier oplog.Field) bool { return earlier.Name == field.Name }):
			err = errors.New("it is given twice")
		case field.Name == "needs":
			a.Needs, err = decodeList(field.Value, decodeOpID)
		case field.Name == "effect_of":
			err = decodeOpID(&a.EffectOf, field.Value)
		case field.Name == "transaction":
			err = decodeOpID(&a.Transaction, field.Value)
		default:
			if slot := findSlot(slots, field.Name); slot != nil {
				err = slot.value.decode(field.Value)
			} else {
				err = errors.New("there is no such slot")
			}
		}
		if err != nil {
			return fmt.Errorf("%s=: %w", field.Name, err)
		}
	}
	for i := range slots {
		if slots[i].mints && slots[i].value.isZero() {
			return fmt.Errorf("%s= is missing", slots[i].Name)
		}
	}
	return nil
}

func findSlot(slots []Slot, name string) *Slot {
	for i := range slots {
		if slots[i].Name == name {
			return &slots[i]
		}
	}
	return nil
}

// Copy returns an op that shares nothing with the given one, which must be of a kind in the catalog.
func Copy(op Op) Op {
	clone := byKind[op.About().Kind].blank()
	slots := SlotsOf(clone)
	for _, field := range new(Encoder).fieldsOf(op) {
		if err := findSlot(slots, field.Name).value.decode(field.Value); err != nil {
			panic(fmt.Sprintf("%s cannot read its own %s=: %v", op.About().Kind, field.Name, err))
		}
	}
	return clone
}

// Rebind returns a copy of an op with every ElementID, including those that it mints, mapped by to.
func Rebind(op Op, to func(schema.ID) schema.ID) Op {
	clone := Copy(op)
	for _, slot := range SlotsOf(clone) {
		slot.value.walk(schema.Remapper(to))
	}
	return clone
}

// Reads lists the elements that an op names, in slot order, each once.
func Reads(op Op) []schema.ID { return collect(op, false) }

// Mints lists the ids that an op generated for new elements. Others that it makes have ids derived from these.
func Mints(op Op) []schema.ID { return collect(op, true) }

func collect(op Op, minted bool) []schema.ID {
	var ids []schema.ID
	seen := map[schema.ID]bool{}
	w := &schema.Walker{ID: func(id *schema.ID) {
		if !seen[*id] {
			seen[*id], ids = true, append(ids, *id)
		}
	}}
	for _, slot := range SlotsOf(op) {
		if slot.mints == minted {
			slot.value.walk(w)
		}
	}
	return ids
}
