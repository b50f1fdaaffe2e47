package data

import (
	"strconv"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

const endOfRows = `\.`

// cell is one value of a row, as it is written.
type cell struct {
	text   string
	inCopy bool
	// plain is false for an expression.
	plain bool
}

// row is one row of a statement. at and end bound its cells in the statement's text, or in the rows of a COPY.
type row struct {
	cells   []cell
	at, end int
}

// eachRow calls visit for every row, reusing its cells. It returns what follows the rows, such as ON CONFLICT.
func (s statement) eachRow(visit func(row)) (tail string) {
	if s.verb == "copy" {
		eachCopyRow(s.copyRows, visit)
		return ""
	}
	base := len(s.Text)
	r := row{cells: s.cells, end: base - 1}
	depth, start, end, tokens, plain, wantsRow := 0, 0, 0, 0, true, true
	for t := range syntax.Scan(s.text[base:]) {
		before := depth
		depth += nesting(t)
		switch at := base + t.At; {
		case t.Kind == syntax.CommentToken:
		case before == 0 && wantsRow && t.Is("("):
			r.cells, r.at, wantsRow = r.cells[:0], at+1, false
		case before == 0 && !wantsRow && t.Is(","):
			wantsRow = true
		case before == 0:
			return s.text[r.end+1:]
		case depth == 0 || depth == 1 && t.Is(","):
			r.cells = append(r.cells, cell{text: s.text[min(start, end):end], plain: plain && tokens > 0})
			start, tokens, plain = end, 0, true
			if depth == 0 {
				r.end, s.cells = at, r.cells
				visit(r)
			}
		default:
			if tokens == 0 {
				start = at
				plain = t.Kind == syntax.StringToken || t.Kind == syntax.NumberToken || t.IsAny("null", "default", "true", "false", "-")
			} else {
				plain = tokens == 1 && s.text[start:end] == "-" && t.Kind == syntax.NumberToken
			}
			tokens, end = tokens+1, base+t.End()
		}
	}
	return ""
}

func eachCopyRow(rows string, visit func(row)) {
	var r row
	for line := range strings.Lines(rows) {
		next := r.at + len(line)
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		r.cells, r.end = r.cells[:0], r.at+len(line)
		start := 0
		for i := 0; i < len(line); i++ {
			switch line[i] {
			case '\\':
				i++
			case '\t':
				r.cells, start = append(r.cells, cell{line[start:i], true, true}), i+1
			}
		}
		r.cells = append(r.cells, cell{line[start:], true, true})
		visit(r)
		r.at = next
	}
}

func (c cell) isNull() bool {
	return c.inCopy && c.text == `\N` || !c.inCopy && strings.EqualFold(c.text, "null")
}

func (c cell) isDefault() bool { return !c.inCopy && strings.EqualFold(c.text, "default") }

// value returns the text that a constant stands for; false for NULL, DEFAULT and expressions.
func (c cell) value() (string, bool) {
	last := len(c.text) - 1
	switch {
	case !c.plain || c.isNull() || c.isDefault():
		return "", false
	case c.inCopy:
		return unescape(c.text), true
	case last < 0:
		return "", false
	case c.text[last] != '\'' && c.text[last] != '$':
		return c.text, true
	}
	escaped := c.text[0]|0x20 == 'e'
	quoted := strings.TrimLeft(c.text, "eE")
	if len(quoted) < 2 || quoted[0] != '\'' {
		return "", false
	}
	inside := quoted[1 : len(quoted)-1]
	// A lone quote is where a string goes on in the next line. Such rare spellings are left unread.
	if strings.Contains(strings.ReplaceAll(inside, "''", ""), "'") || escaped && strings.Contains(strings.ToLower(inside), `\u`) {
		return "", false
	}
	inside = strings.ReplaceAll(inside, "''", "'")
	if escaped {
		inside = unescape(inside)
	}
	return inside, true
}

// mayHold reports whether a word occurs in one of the cell's strings.
func (c cell) mayHold(word string) bool {
	if c.inCopy {
		return !c.isNull() && strings.Contains(unescape(c.text), word)
	}
	for t := range syntax.Scan(c.text) {
		if t.Kind == syntax.StringToken && strings.Contains(t.Text, strings.ReplaceAll(word, "'", "''")) {
			return true
		}
	}
	return false
}

// sql formats the cell for a VALUES list.
func (c cell) sql() string {
	switch {
	case !c.inCopy:
		return c.text
	case c.isNull():
		return "NULL"
	}
	return literal(unescape(c.text))
}

var lineEscapes = strings.NewReplacer(`\`, `\\`, "'", "''", "\n", `\n`, "\r", `\r`)

// literal formats a string on one line, so that a checkout that changes line endings cannot change its value.
func literal(text string) string {
	if strings.ContainsAny(text, "\r\n") {
		return "E'" + lineEscapes.Replace(text) + "'"
	}
	return pgsql.Literal(text)
}

var copyEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

// holding returns a cell in the same format, COPY or SQL, with another value.
func (c cell) holding(value string) cell {
	c.text = literal(value)
	if c.inCopy {
		c.text = copyEscapes.Replace(value)
	}
	return c
}

var escapeSequence = text.Pattern(`(?s)\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)`)

// unescape reads the backslashes of COPY's text format.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return escapeSequence().ReplaceAllStringFunc(text, func(sequence string) string {
		digits, base := sequence[1:], 8
		if digits[0] == 'x' {
			digits, base = digits[1:], 16
		}
		if n, err := strconv.ParseUint(digits, base, 16); err == nil {
			return string([]byte{byte(n)})
		}
		if i := strings.Index("bfnrtv", sequence[1:]); i >= 0 {
			return "\b\f\n\r\t\v"[i : i+1]
		}
		return sequence[1:]
	})
}
