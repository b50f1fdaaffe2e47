package oplog

import (
	"fmt"
	"slices"
	"strings"
)

// maxNesting bounds lists within lists; operators use four levels at most.
const maxNesting = 16

// Shape is how a value is written.
type Shape uint8

// The shapes of a value.
const (
	WordShape   Shape = iota // an id, number, boolean or choice, written bare
	StringShape              // text in double quotes
	ListShape                // values in square brackets
)

// Value is what stands after a slot's equals sign.
type Value struct {
	Shape Shape
	Text  string
	Items []Value
}

// Word makes a bare value.
func Word(text string) Value { return Value{Text: text} }

// String makes a quoted value.
func String(text string) Value { return Value{Shape: StringShape, Text: text} }

// List makes a list.
func List(items ...Value) Value { return Value{Shape: ListShape, Items: items} }

// Field is one slot of a line.
type Field struct {
	Name  string
	Value Value
}

// FormatPayload writes fields in the one canonical spelling.
func FormatPayload(fields []Field) string {
	buf := make([]byte, 0, 256)
	for i, field := range fields {
		if i > 0 {
			buf = append(buf, ", "...)
		}
		buf = field.Value.appendTo(append(append(buf, field.Name...), '='))
	}
	return string(buf)
}

func (v Value) appendTo(buf []byte) []byte {
	switch v.Shape {
	case StringShape:
		return appendQuoted(buf, v.Text)
	case ListShape:
		buf = append(buf, '[')
		for i, item := range v.Items {
			if i > 0 {
				buf = append(buf, ", "...)
			}
			buf = item.appendTo(buf)
		}
		return append(buf, ']')
	default:
		return append(buf, v.Text...)
	}
}

// ParsePayload appends the fields of a line's payload to into.
func ParsePayload(payload string, into []Field) ([]Field, error) {
	return new(PayloadReader).Parse(payload, into)
}

// Parse is ParsePayload for many lines: the lists in the fields are good only until the next call.
func (p *PayloadReader) Parse(payload string, into []Field) ([]Field, error) {
	p.rest, p.open, p.closed = payload, p.open[:0], p.closed[:0]
	for p.skipPadding(); p.rest != ""; p.skipPadding() {
		name := p.word()
		if name == "" || !p.take('=') {
			return nil, p.expected("slot=value")
		}
		value, err := p.value(0)
		if err != nil {
			return nil, err
		}
		into = append(into, Field{name, value})
		if !p.take(',') && p.rest != "" {
			return nil, p.expected("a comma")
		}
	}
	return into, nil
}

// PayloadReader parses payloads, reusing its memory from one to the next.
type PayloadReader struct {
	rest string
	// open holds the items of the lists that are being read, and closed those of the finished ones.
	open, closed []Value
}

func (p *PayloadReader) skipPadding() {
	n := 0
	for n < len(p.rest) && (p.rest[n] == ' ' || p.rest[n] == '\t') {
		n++
	}
	if n > 0 {
		p.rest = p.rest[n:]
	}
}

func (p *PayloadReader) take(c byte) bool {
	p.skipPadding()
	if p.rest == "" || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *PayloadReader) word() string {
	rest, n := p.rest, 0
	for n < len(rest) && wordBytes[rest[n]] {
		n++
	}
	p.rest = rest[n:]
	return rest[:n]
}

var wordBytes = func() (is [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-" {
		is[c] = true
	}
	return is
}()

func (p *PayloadReader) value(depth int) (Value, error) {
	if p.take('[') {
		return p.list(depth + 1)
	}
	if strings.HasPrefix(p.rest, `"`) {
		text, rest, ok := cutQuoted(p.rest)
		if !ok {
			return Value{}, p.expected("a closed string with valid escapes")
		}
		p.rest = rest
		return String(text), nil
	}
	if word := p.word(); word != "" {
		return Word(word), nil
	}
	return Value{}, p.expected("a value")
}

func (p *PayloadReader) list(depth int) (Value, error) {
	if depth > maxNesting {
		return Value{}, fmt.Errorf("lists nest deeper than %d", maxNesting)
	}
	first := len(p.open)
	for !p.take(']') {
		if len(p.open) > first && !p.take(',') {
			return Value{}, p.expected("a comma or ]")
		}
		item, err := p.value(depth)
		if err != nil {
			return Value{}, err
		}
		p.open = append(p.open, item)
	}
	if len(p.open) == first {
		return List(), nil
	}
	at := len(p.closed)
	p.closed, p.open = append(p.closed, p.open[first:]...), p.open[:first]
	return List(slices.Clip(p.closed[at:])...), nil
}

func (p *PayloadReader) expected(what string) error {
	if p.rest == "" {
		return fmt.Errorf("expected %s at the end of the line", what)
	}
	return fmt.Errorf("expected %s at %.20q", what, p.rest)
}
