package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"example.com/retrofit/core/base/text"
)

// key is the address of a value, or with no name of a table's heading.
type key struct {
	table string
	nth   int // which of an array of tables
	name  string
}

func schemaKey(nth int, name string) key { return key{"schema", nth, name} }

// document is TOML text with the places of its keys, for edits that touch nothing else.
type document struct {
	text    string
	entries []entry
}

type entry struct {
	key
	start, keyEnd, end int
}

// outline takes text that is known to parse.
func outline(text string) document {
	d, seen := document{text: text}, map[string]int{}
	var parser unstable.Parser
	var table key
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		var parts []string
		e := entry{start: len(text)}
		for it := node.Key(); it.Next(); {
			raw := it.Node().Raw
			parts = append(parts, string(it.Node().Data))
			e.start, e.keyEnd = min(e.start, int(raw.Offset)), int(raw.Offset+raw.Length)
		}
		name := strings.Join(parts, ".")
		if node.Kind == unstable.KeyValue {
			e.key, e.end = key{table.table, table.nth, name}, int(node.Raw.Offset+node.Raw.Length)
		} else {
			table = key{table: name, nth: seen[name]}
			seen[name]++
			e.key, e.end = table, e.keyEnd
		}
		d.entries = append(d.entries, e)
	}
	return d
}

func (d document) find(at key) (entry, bool) {
	for _, e := range d.entries {
		if e.key == at {
			return e, true
		}
	}
	return entry{}, false
}

// line returns the line of a key, or failing that of its table, or 0.
func (d document) line(at key) int {
	for _, at := range []key{at, {table: at.table, nth: at.nth}} {
		if e, found := d.find(at); found {
			return 1 + strings.Count(d.text[:e.start], "\n")
		}
	}
	return 0
}

func (d document) lineStart(offset int) int { return strings.LastIndexByte(d.text[:offset], '\n') + 1 }

func (d document) nextLine(offset int) int {
	if n := strings.IndexByte(d.text[offset:], '\n'); n >= 0 {
		return offset + n + 1
	}
	return len(d.text)
}

// tableEnd is the offset after the last line of a table, or -1.
func (d document) tableEnd(table string, nth int) int {
	for _, e := range slices.Backward(d.entries) {
		if e.table == table && e.nth == nth {
			return d.nextLine(e.end)
		}
	}
	return -1
}

func (d document) splice(start, end int, text string) document {
	if strings.Contains(d.text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return outline(d.text[:start] + text + d.text[end:])
}

func (d document) insert(offset int, lines string) document {
	if offset > 0 && d.text[offset-1] != '\n' {
		lines = "\n" + lines
	}
	return d.splice(offset, offset, lines)
}

// addTable puts a table after the others of its name, or else at the end.
func (d document) addTable(at key, lines string) document {
	offset := d.tableEnd(at.table, at.nth-1)
	if offset < 0 {
		offset = len(d.text)
	}
	if offset > 0 {
		lines = "\n" + lines
	}
	return d.insert(offset, lines)
}

func (d document) set(at key, value string) document {
	if e, found := d.find(at); found {
		return d.splice(e.keyEnd, e.end, " = "+value)
	}
	line := quoteKey(at.name) + " = " + value + "\n"
	switch end := d.tableEnd(at.table, at.nth); {
	case end >= 0:
		return d.insert(end, line)
	case at.table != "":
		return d.addTable(at, "["+at.table+"]\n"+line)
	case d.text != "":
		line += "\n"
	}
	return d.insert(0, line)
}

// remove takes out a key's lines, or for a heading the whole table and the blank line before it.
func (d document) remove(at key) document {
	e, found := d.find(at)
	if !found {
		return d
	}
	start, end := d.lineStart(e.start), d.nextLine(e.end)
	if at.name == "" {
		end = d.tableEnd(at.table, at.nth)
		if before := d.lineStart(max(start-1, 0)); strings.TrimSpace(d.text[before:start]) == "" {
			start = before
		}
	}
	return d.splice(start, end, "")
}

var (
	bareKey     = text.Pattern(`^[\w-]+$`)
	needsEscape = text.Pattern(`["\\\x00-\x1f\x7f]`)
)

func quoteKey(name string) string {
	if bareKey().MatchString(name) {
		return name
	}
	return quote(name)
}

func quote(value string) string {
	return `"` + needsEscape().ReplaceAllStringFunc(value, func(c string) string {
		if c == `"` || c == `\` {
			return `\` + c
		}
		return fmt.Sprintf(`\u%04X`, c[0])
	}) + `"`
}
