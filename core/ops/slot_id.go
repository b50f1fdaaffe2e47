package ops

import (
	"fmt"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

type idValue schema.ID

func (*idValue) form() string            { return "element" }
func (v *idValue) isZero() bool          { return *v == 0 }
func (v *idValue) clear()                { *v = 0 }
func (v *idValue) encode() oplog.Value   { return encodeID(schema.ID(*v)) }
func (v *idValue) walk(w *schema.Walker) { w.VisitID((*schema.ID)(v)) }

func encodeID(id schema.ID) oplog.Value { return oplog.Word(id.String()) }

func decodeID(id *schema.ID, stored oplog.Value) error {
	var ok bool
	*id, ok = schema.ParseID(stored.Text)
	if !ok {
		return fmt.Errorf("%q is not an id of 12 hex digits", stored.Text)
	}
	return nil
}

func (v *idValue) decode(stored oplog.Value) error { return decodeID((*schema.ID)(v), stored) }

func (v *idValue) parse(text string, slot *Slot, scope Scope) error {
	if slot.mints {
		return v.decode(oplog.Word(text))
	}
	e, err := scope.resolveIn(slot.Within(scope.Catalog), text, slot.Kinds)
	if err == nil {
		*v = idValue(e.ID)
	}
	return err
}

func (v *idValue) show(slot *Slot, scope Scope) []string {
	return []string{scope.formatIn(slot.Within(scope.Catalog), schema.ID(*v))}
}

type idsValue []schema.ID

func (*idsValue) form() string            { return "elements" }
func (v *idsValue) isZero() bool          { return len(*v) == 0 }
func (v *idsValue) clear()                { *v = nil }
func (v *idsValue) encode() oplog.Value   { return encodeList(*v, encodeID) }
func (v *idsValue) walk(w *schema.Walker) { w.VisitIDs((*[]schema.ID)(v)) }

func (v *idsValue) decode(stored oplog.Value) (err error) {
	*v, err = decodeList(stored, decodeID)
	return err
}

func (v *idsValue) parse(text string, slot *Slot, scope Scope) error {
	for _, name := range splitOutside(text, ',') {
		var id idValue
		if err := id.parse(strings.TrimSpace(name), slot, scope); err != nil {
			return err
		}
		*v = append(*v, schema.ID(id))
	}
	return nil
}

func (v *idsValue) show(slot *Slot, scope Scope) []string {
	names := make([]string, len(*v))
	for i, id := range *v {
		names[i] = scope.formatIn(slot.Within(scope.Catalog), id)
	}
	return []string{strings.Join(names, ",")}
}

// splitOutside splits at each separator that is outside double quotes and parentheses.
func splitOutside(text string, separator byte) []string {
	var parts []string
	quoted, depth, start := false, 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return append(parts, text[start:])
}
