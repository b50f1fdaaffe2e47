package syntax

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/runtime/protoimpl"
)

// The parser writes a tree as JSON several times faster than as protobuf, whose C encoder goes
// through Node's 240 alternatives at each node. protojson would lose that gain, so this file reads
// the parser's compact JSON straight into the same structs. It stores through field offsets, since
// reflect's setters take as long as the parser itself.

// layout says where each JSON key of one struct goes.
type layout struct {
	typ          reflect.Type
	size, number int
	once         sync.Once
	slots        []slot
	// alternatives are the slots of a oneof.
	alternatives map[string]*slot
}

type slot struct {
	key    string
	offset uintptr
	kind   reflect.Kind
	inner  *layout
	enum   map[string]int32
	// table is the first word of the interface value that holds a oneof's alternative.
	table unsafe.Pointer
}

var (
	layouts     sync.Map // reflect.Type to *layout
	layoutCount atomic.Int32
)

func layoutOf(message reflect.Type) *layout {
	known, ok := layouts.Load(message)
	if !ok {
		known, _ = layouts.LoadOrStore(message, &layout{typ: message, size: int(message.Size()), number: int(layoutCount.Add(1))})
	}
	return known.(*layout)
}

func (l *layout) read() {
	for field := range l.typ.Fields() {
		if kind := field.Type.Kind(); kind == reflect.Interface {
			l.readOneof(field)
		} else if field.IsExported() {
			l.slots = append(l.slots, slotOf(field))
		}
	}
}

func (l *layout) readOneof(field reflect.StructField) {
	info := reflect.New(l.typ).Interface().(protoreflect.ProtoMessage).ProtoReflect().Type().(*protoimpl.MessageInfo)
	l.alternatives = make(map[string]*slot, len(info.OneofWrappers))
	parent := reflect.New(field.Type)
	for _, wrapper := range info.OneofWrappers {
		parent.Elem().Set(reflect.ValueOf(wrapper))
		s := slotOf(reflect.TypeOf(wrapper).Elem().Field(0))
		s.kind, s.offset, s.table = reflect.Interface, field.Offset, *(*unsafe.Pointer)(parent.UnsafePointer())
		l.alternatives[s.key] = &s
	}
}

func slotOf(field reflect.StructField) slot {
	_, key, renamed := strings.Cut(string(field.Tag), ",json=")
	if !renamed {
		_, key, _ = strings.Cut(string(field.Tag), ",name=")
	}
	t := field.Type
	s := slot{key: key[:strings.IndexByte(key, ',')], offset: field.Offset, kind: t.Kind()}
	if s.kind == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() == reflect.Pointer {
		s.inner = layoutOf(t.Elem())
	} else if enum, ok := reflect.Zero(t).Interface().(protoreflect.Enum); ok {
		s.enum = map[string]int32{}
		for i, values := 0, enum.Descriptor().Values(); i < values.Len(); i++ {
			s.enum[string(values.Get(i).Name())] = int32(values.Get(i).Number())
		}
	}
	return s
}

// slot looks first among the slots from one on, since keys mostly come in their order. It also returns where to look next.
func (l *layout) slot(key string, from int) (*slot, int) {
	for i := from; i < len(l.slots); i++ {
		if l.slots[i].key == key {
			return &l.slots[i], i + 1
		}
	}
	if from > 0 {
		return l.slot(key, 0)
	}
	return l.alternatives[key], 0
}

// decoder reads well-formed JSON that has no white space.
type decoder struct {
	text  string
	at    int
	arena *arena
	// items holds those of the lists that are open.
	items []unsafe.Pointer
	err   error
}

var resultLayout = layoutOf(reflect.TypeFor[pg.ParseResult]())

func decode(text string, into *arena) (*pg.ParseResult, error) {
	d := decoder{text: text, arena: into, items: make([]unsafe.Pointer, 0, 16)}
	result := (*pg.ParseResult)(d.object(resultLayout))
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

func (d *decoder) object(l *layout) unsafe.Pointer {
	l.once.Do(l.read)
	object := d.arena.node(l)
	for next := 0; d.more(); {
		start := d.at + 1
		d.at = start + strings.IndexByte(d.text[start:], ':') + 1
		var s *slot
		key := d.text[start : d.at-2]
		s, next = l.slot(key, next)
		if !d.store(object, s) {
			d.err = fmt.Errorf("the parser wrote an unknown field %s of %s", key, l.typ)
		}
	}
	return object
}

func (d *decoder) store(object unsafe.Pointer, s *slot) bool {
	if s == nil {
		return false
	}
	field := unsafe.Add(object, s.offset)
	switch {
	case s.kind == reflect.Interface:
		// Each alternative's wrapper is a struct of one pointer.
		*(*[2]unsafe.Pointer)(field) = [2]unsafe.Pointer{s.table, unsafe.Pointer(&d.arena.list(d.object(s.inner))[0])}
	case s.kind == reflect.Pointer:
		*(*unsafe.Pointer)(field) = d.object(s.inner)
	case s.kind == reflect.Slice && s.inner != nil:
		*(*[]unsafe.Pointer)(field) = d.list(s.inner)
	case s.kind == reflect.String:
		// A copy, or a name in a catalog would keep the whole JSON.
		*(*string)(field) = strings.Clone(d.string())
	case s.enum != nil:
		*(*int32)(field) = s.enum[d.string()]
	case s.kind == reflect.Bool:
		*(*bool)(field) = d.word() == "true"
	case s.kind == reflect.Int32, s.kind == reflect.Uint32:
		n, err := strconv.Atoi(d.word())
		*(*int32)(field), d.err = int32(n), err
	case s.kind == reflect.Int64:
		*(*int64)(field), d.err = strconv.ParseInt(d.word(), 10, 64)
	default:
		return false
	}
	return true
}

func (d *decoder) list(item *layout) []unsafe.Pointer {
	first := len(d.items)
	for d.more() {
		object := d.object(item)
		d.items = append(d.items, object)
	}
	list := d.arena.list(d.items[first:]...)
	d.items = d.items[:first]
	return list
}

func (d *decoder) word() string {
	start := d.at
	for d.text[d.at] != ',' && d.text[d.at] != '}' {
		d.at++
	}
	return d.text[start:d.at]
}

func (d *decoder) string() string {
	start, escaped := d.at, false
	for d.at++; d.text[d.at] != '"'; d.at++ {
		if d.text[d.at] == '\\' {
			d.at, escaped = d.at+1, true
		}
	}
	d.at++
	if !escaped {
		return d.text[start+1 : d.at-1]
	}
	// The escapes that the parser writes are Go's too.
	text, err := strconv.Unquote(d.text[start:d.at])
	d.err = err
	return text
}
