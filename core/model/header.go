package model

import (
	"cmp"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// header is the MODEL (...); block, with the offsets that editing it needs.
type header struct {
	entries []entry
	opened  int // just after the parenthesis
	end     int // just after the semicolon
}

type entry struct {
	key        string
	values     []string // as written, quotes included
	offsets    []int    // of the values
	list       bool     // whether they are in brackets
	start, end int
}

// replace puts text in the place of one value.
func (e entry) replace(i int, text string) pgsql.Splice {
	return pgsql.Splice{Start: e.offsets[i], End: e.offsets[i] + len(e.values[i]), Text: text}
}

var (
	headerSpace = text.Pattern(`^(?:\s+|--[^\n]*|(?s:/\*.*?\*/))*`)
	headerWord  = text.Pattern(`^(?:"[^"\n]*"|'[^'\n]*'|-?[^\s()\[\],;"'/-])+`)
)

type headerReader struct {
	source
	at int // just after the last token taken
}

func (r *headerReader) next() int { return r.at + len(headerSpace().FindString(r.text[r.at:])) }

func (r *headerReader) take(punctuation string) bool {
	next := r.next()
	found := strings.HasPrefix(r.text[next:], punctuation)
	if found {
		r.at = next + len(punctuation)
	}
	return found
}

func (r *headerReader) word() string {
	next := r.next()
	word := headerWord().FindString(r.text[next:])
	if word != "" {
		r.at = next + len(word)
	}
	return word
}

// arguments takes SQL in parentheses.
func (r *headerReader) arguments() bool {
	if !r.take("(") {
		return false
	}
	depth := 1
	for token := range syntax.Scan(r.text[r.at:]) {
		switch {
		case token.Is(";"):
			return false
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		}
		if depth == 0 {
			r.at += token.End()
			return true
		}
	}
	return false
}

func (r *headerReader) expected(what string) error {
	return diag.Refuse(BadHeader, "expected %s", what).At(r.place(r.next())).
		WithHint("a model starts like this: MODEL (materialized incremental, unique_key [a, b], cursor c);")
}

func readHeader(s source) (header, error) {
	var h header
	r := &headerReader{source: s}
	if !strings.EqualFold(r.word(), "model") || !r.take("(") {
		r.at = 0
		return h, r.expected("a MODEL (...); header before the query")
	}
	h.opened = r.at
	for !r.take(")") {
		e, err := r.entry()
		if err != nil {
			return h, err
		}
		h.entries = append(h.entries, e)
		if !r.take(",") && !strings.HasPrefix(r.text[r.next():], ")") {
			return h, r.expected("a comma or ) after the value of " + e.key)
		}
	}
	r.take(";")
	h.end = r.at
	return h, nil
}

func (r *headerReader) entry() (entry, error) {
	e := entry{start: r.next()}
	e.key = strings.ToLower(r.word())
	if e.key == "" {
		return e, r.expected("a key or )")
	}
	e.list = r.take("[")
	for closed := false; !closed; {
		for range max(settings[e.key].words, 1) {
			start := r.next()
			if r.word() == "" {
				return e, r.expected(cmp.Or(settings[e.key].expects, "a value") + " for " + e.key)
			}
			if settings[e.key].calls && !r.arguments() {
				return e, r.expected(settings[e.key].expects + " for " + e.key)
			}
			e.values, e.offsets = append(e.values, r.text[start:r.at]), append(e.offsets, start)
		}
		if !e.list {
			break
		}
		more := r.take(",")
		closed = r.take("]")
		if !closed && !more {
			return e, r.expected("a comma or ] in the list of " + e.key)
		}
	}
	e.end = r.at
	return e, nil
}

var headerQuoted = text.Pattern(`(?:"[^"]*")+|(?:'[^']*')+`)

func unquote(word string) string {
	return headerQuoted().ReplaceAllStringFunc(word, func(quoted string) string {
		quote := quoted[:1]
		return strings.ReplaceAll(quoted[1:len(quoted)-1], quote+quote, quote)
	})
}

// identifier folds an unquoted name to lower case, as SQL does.
func identifier(word string) string {
	if plain := unquote(word); plain != word {
		return plain
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, word)
}

func (h header) find(key string) (entry, bool) {
	for _, e := range h.entries {
		if e.key == key {
			return e, true
		}
	}
	return entry{}, false
}
