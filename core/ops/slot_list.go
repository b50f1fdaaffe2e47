package ops

import (
	"errors"
	"fmt"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

func encodeList[T any](items []T, encode func(T) oplog.Value) oplog.Value {
	values := make([]oplog.Value, len(items))
	for i, item := range items {
		values[i] = encode(item)
	}
	return oplog.List(values...)
}

func decodeList[T any](stored oplog.Value, decode func(*T, oplog.Value) error) ([]T, error) {
	if stored.Shape != oplog.ListShape {
		return nil, errors.New("expected a list in square brackets")
	}
	if len(stored.Items) == 0 {
		return nil, nil
	}
	items := make([]T, len(stored.Items))
	for i, item := range stored.Items {
		if err := decode(&items[i], item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// record writes fields as a list, leaving off the empty ones at its end.
func record(fields ...value) oplog.Value {
	for len(fields) > 1 && fields[len(fields)-1].isZero() {
		fields = fields[:len(fields)-1]
	}
	return encodeList(fields, value.encode)
}

func decodeRecord(stored oplog.Value, fields ...value) error {
	if stored.Shape != oplog.ListShape || len(stored.Items) > len(fields) {
		return fmt.Errorf("expected a list of at most %d items", len(fields))
	}
	for i, item := range stored.Items {
		if err := fields[i].decode(item); err != nil {
			return err
		}
	}
	return nil
}

type namesValue []string

func (*namesValue) form() string                 { return "names" }
func (v *namesValue) isZero() bool               { return len(*v) == 0 }
func (v *namesValue) clear()                     { *v = nil }
func (v *namesValue) encode() oplog.Value        { return encodeList(*v, oplog.String) }
func (v *namesValue) show(*Slot, Scope) []string { return joinList(*v) }
func (*namesValue) walk(*schema.Walker)          {}

func (v *namesValue) decode(stored oplog.Value) (err error) {
	*v, err = decodeList(stored, func(name *string, item oplog.Value) error { return (*textValue)(name).decode(item) })
	return err
}

func (v *namesValue) parse(text string, slot *Slot, scope Scope) error {
	if err := new(textValue).parse(text, slot, scope); err != nil {
		return err
	}
	names, err := splitList(text)
	*v = append(*v, names...)
	return err
}

type choicesValue []string

func (*choicesValue) form() string                      { return "choices" }
func (v *choicesValue) isZero() bool                    { return len(*v) == 0 }
func (v *choicesValue) clear()                          { *v = nil }
func (v *choicesValue) encode() oplog.Value             { return encodeList(*v, oplog.Word) }
func (v *choicesValue) decode(stored oplog.Value) error { return (*namesValue)(v).decode(stored) }
func (v *choicesValue) show(*Slot, Scope) []string      { return joinList(*v) }
func (*choicesValue) walk(*schema.Walker)               {}

func (v *choicesValue) parse(text string, slot *Slot, scope Scope) error {
	for item := range strings.SplitSeq(text, ",") {
		var word choiceValue
		if err := word.parse(item, slot, scope); err != nil {
			return err
		}
		*v = append(*v, string(word))
	}
	return nil
}

// optionsValue is typed and stored as name=value items.
type optionsValue schema.Options

func (*optionsValue) form() string                 { return "options" }
func (v *optionsValue) isZero() bool               { return len(*v) == 0 }
func (v *optionsValue) clear()                     { *v = nil }
func (v *optionsValue) encode() oplog.Value        { return encodeList(v.items(), oplog.String) }
func (v *optionsValue) show(*Slot, Scope) []string { return joinList(v.items()) }
func (*optionsValue) walk(*schema.Walker)          {}

func (v *optionsValue) items() []string {
	items := make([]string, len(*v))
	for i, option := range *v {
		items[i] = option.Name + "=" + option.Value
	}
	return items
}

func (v *optionsValue) decode(stored oplog.Value) error {
	var items namesValue
	if err := items.decode(stored); err != nil {
		return err
	}
	return v.set(items)
}

func (v *optionsValue) parse(text string, slot *Slot, scope Scope) error {
	var items namesValue
	if err := items.parse(text, slot, scope); err != nil {
		return err
	}
	return v.set(items)
}

func (v *optionsValue) set(items []string) error {
	for _, item := range items {
		name, value, found := strings.Cut(item, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		if name == "" || !found {
			return fmt.Errorf("%q is not name=value", item)
		}
		*v = optionsValue(schema.Options(*v).With(schema.Option{Name: name, Value: strings.TrimSpace(value)}))
	}
	return nil
}
