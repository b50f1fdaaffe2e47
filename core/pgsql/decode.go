package pgsql

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/runtime/protoimpl"
)

// The parser writes a tree as JSON several times faster than as protobuf, whose C encoder and Go
// decoder both go through Node's 240 alternatives at each node. protojson would lose that gain, so
// this file reads the parser's compact JSON straight into the same structs.

// layout says where each JSON key of one struct goes.
type layout func() map[string]slot

type slot struct {
	field int
	// wrapper holds the value of a oneof's alternative.
	wrapper reflect.Type
	inner   layout
	enum    protoreflect.EnumValueDescriptors
}

var layouts sync.Map // reflect.Type to layout

func layoutOf(message reflect.Type) layout {
	known, _ := layouts.LoadOrStore(message, layout(sync.OnceValue(func() map[string]slot { return slotsOf(message) })))
	return known.(layout)
}

func slotsOf(message reflect.Type) map[string]slot {
	slots := map[string]slot{}
	for i := range message.NumField() {
		switch field := message.Field(i); {
		case !field.IsExported():
		case field.Type.Kind() == reflect.Interface:
			info := reflect.New(message).Interface().(protoreflect.ProtoMessage).ProtoReflect().Type().(*protoimpl.MessageInfo)
			for _, alternative := range info.OneofWrappers {
				wrapper := reflect.TypeOf(alternative).Elem()
				slots[jsonKey(wrapper.Field(0))] = slot{field: i, wrapper: wrapper, inner: layoutOf(wrapper.Field(0).Type.Elem())}
			}
		default:
			slots[jsonKey(field)] = plainSlot(i, field.Type)
		}
	}
	return slots
}

func plainSlot(field int, t reflect.Type) slot {
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() == reflect.Pointer {
		return slot{field: field, inner: layoutOf(t.Elem())}
	}
	if enum, ok := reflect.Zero(t).Interface().(protoreflect.Enum); ok {
		return slot{field: field, enum: enum.Descriptor().Values()}
	}
	return slot{field: field}
}

func jsonKey(field reflect.StructField) string {
	_, key, renamed := strings.Cut(string(field.Tag), ",json=")
	if !renamed {
		_, key, _ = strings.Cut(string(field.Tag), ",name=")
	}
	return key[:strings.IndexByte(key, ',')]
}

// decoder reads well-formed JSON that has no white space. Strings share its text.
type decoder struct {
	text string
	at   int
	err  error
}

func decode(text string) (*pg.ParseResult, error) {
	d, result := decoder{text: text}, &pg.ParseResult{}
	d.object(reflect.ValueOf(result).Elem(), layoutOf(reflect.TypeFor[pg.ParseResult]()))
	return result, d.err
}

// more steps to the next member of an object or array, or past its end.
func (d *decoder) more() bool {
	if d.err != nil {
		return false
	}
	if c := d.text[d.at]; c != '}' && c != ']' {
		d.at++
	}
	if c := d.text[d.at]; c == '}' || c == ']' {
		d.at++
		return false
	}
	return true
}

func (d *decoder) object(v reflect.Value, inner layout) {
	for slots := inner(); d.more(); {
		key := d.string()
		d.at++
		s, known := slots[key]
		if !known {
			d.err = fmt.Errorf("the parser wrote an unknown field %s of %s", key, v.Type())
			return
		}
		field := v.Field(s.field)
		if s.wrapper != nil {
			wrapper := reflect.New(s.wrapper)
			field.Set(wrapper)
			field = wrapper.Elem().Field(0)
		}
		d.value(field, &s)
	}
}

func (d *decoder) value(v reflect.Value, s *slot) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		child := reflect.New(v.Type().Elem())
		v.Set(child)
		d.object(child.Elem(), s.inner)
	case kind == reflect.Slice:
		for n := 0; d.more(); n++ {
			v.Grow(1)
			v.SetLen(n + 1)
			d.value(v.Index(n), s)
		}
	case kind == reflect.String:
		v.SetString(d.string())
	case s.enum != nil:
		if value := s.enum.ByName(protoreflect.Name(d.string())); value != nil {
			v.SetInt(int64(value.Number()))
		}
	default:
		d.scalar(v)
	}
}

func (d *decoder) scalar(v reflect.Value) {
	start := d.at
	for d.text[d.at] != ',' && d.text[d.at] != '}' && d.text[d.at] != ']' {
		d.at++
	}
	word := d.text[start:d.at]
	if v.Kind() == reflect.Bool {
		v.SetBool(word == "true")
		return
	}
	var n int64
	if n, d.err = strconv.ParseInt(word, 10, 64); v.CanInt() {
		v.SetInt(n)
	} else {
		v.SetUint(uint64(n))
	}
}

func (d *decoder) string() string {
	start, escaped := d.at, false
	for d.at++; d.text[d.at] != '"'; d.at++ {
		if d.text[d.at] == '\\' {
			d.at, escaped = d.at+1, true
		}
	}
	if d.at++; !escaped {
		return d.text[start+1 : d.at-1]
	}
	var text string
	d.err = json.Unmarshal([]byte(d.text[start:d.at]), &text)
	return text
}
