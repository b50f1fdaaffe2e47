package syntax

import (
	"reflect"
	"unsafe"
)

// arena holds the nodes and tokens of some statements, and frees them all at once. A tree is many times the size of
// its text, so a long script's would otherwise be most of what a run allocates. A nil arena leaves everything to the
// garbage collector.
type arena struct {
	// slabs are by the number of their layout.
	slabs    []slab
	pointers []unsafe.Pointer
	tokens   []Token
}

// slab is a slice of one type of node.
type slab struct {
	nodes      reflect.Value
	first      unsafe.Pointer
	used, room int
}

func (a *arena) node(l *layout) unsafe.Pointer {
	if a == nil {
		return reflect.New(l.typ).UnsafePointer()
	}
	if l.number >= len(a.slabs) {
		a.slabs = append(a.slabs, make([]slab, l.number+1-len(a.slabs))...)
	}
	s := &a.slabs[l.number]
	if s.used == s.room {
		s.room = max(4, 2*s.room)
		s.nodes, s.used = reflect.MakeSlice(reflect.SliceOf(l.typ), s.room, s.room), 0
		s.first = s.nodes.UnsafePointer()
	}
	s.used++
	return unsafe.Add(s.first, (s.used-1)*l.size)
}

// list returns a copy of some pointers.
func (a *arena) list(items ...unsafe.Pointer) []unsafe.Pointer {
	if a == nil {
		return append(make([]unsafe.Pointer, 0, len(items)), items...)
	}
	if len(a.pointers)+len(items) > cap(a.pointers) {
		a.pointers = make([]unsafe.Pointer, 0, 2*cap(a.pointers)+len(items))
	}
	a.pointers = append(a.pointers, items...)
	return a.pointers[len(a.pointers)-len(items) : len(a.pointers) : len(a.pointers)]
}

func (a *arena) tokenize(text string) Tokens {
	first := len(a.tokens)
	a.tokens = AppendTokens(a.tokens, text)
	return Tokens{text, a.tokens[first:len(a.tokens):len(a.tokens)]}
}

func (a *arena) reset() {
	for i := range a.slabs {
		if s := &a.slabs[i]; s.used > 0 {
			s.nodes.Slice(0, s.used).Clear()
			s.used = 0
		}
	}
	a.pointers, a.tokens = a.pointers[:0], a.tokens[:0]
}
