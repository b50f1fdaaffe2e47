package syntax

import (
	"sort"
	"strings"
)

// Tokens is a text with its tokens, comments left out. It cuts clauses out of the text as they
// were written. Its methods take and give indexes into List, and tolerate ones out of range.
type Tokens struct {
	Text string
	List []Token
}

// Tokenize scans a text.
func Tokenize(text string) Tokens {
	return Tokens{text, AppendTokens(make([]Token, 0, len(text)/5+2), text)}
}

// AppendTokens scans a text and appends its tokens, without comments, to a list.
func AppendTokens(list []Token, text string) []Token {
	for t := scanToken(text, 0); t.Kind != NoToken; t = scanToken(text, t.End()) {
		if t.Kind != CommentToken {
			list = append(list, t)
		}
	}
	return list
}

// Len is the number of tokens.
func (ts Tokens) Len() int { return len(ts.List) }

// Get returns a token, or one of kind NoToken.
func (ts Tokens) Get(i int) Token {
	if i < 0 || i >= len(ts.List) {
		return Token{At: len(ts.Text)}
	}
	return ts.List[i]
}

// Index returns the token at a node's location, or the first one after it.
func (ts Tokens) Index(location int32) int {
	return sort.Search(len(ts.List), func(i int) bool { return ts.List[i].End() > int(location) })
}

// Match reports whether the tokens from i on are these words.
func (ts Tokens) Match(i int, words ...string) bool {
	for n, word := range words {
		if !ts.Get(i + n).Is(word) {
			return false
		}
	}
	return true
}

// Next returns the token after i, or after the whole group if i is an opening parenthesis or bracket.
func (ts Tokens) Next(i int) int {
	for depth := 0; i < len(ts.List); {
		depth += ts.List[i].Nesting()
		i++
		if depth <= 0 {
			return i
		}
	}
	return len(ts.List)
}

// Nesting is 1 for an opening parenthesis or bracket, -1 for a closing one, and otherwise 0.
func (t Token) Nesting() int {
	if t.Kind == PunctToken {
		switch t.Text[0] {
		case '(', '[':
			return 1
		case ')', ']':
			return -1
		}
	}
	return 0
}

// Until returns the first token from i on, outside any group that opens on the way, that is one
// of the words or closes the group that i is in. With none, it returns Len.
func (ts Tokens) Until(i int, words ...string) int {
	for i = max(i, 0); i < len(ts.List) && ts.List[i].Nesting() >= 0 && !ts.List[i].IsAny(words...); {
		i = ts.Next(i)
	}
	return i
}

// Find returns where a run of words first starts, from i on and at i's depth; -1 if nowhere.
func (ts Tokens) Find(i int, words ...string) int {
	for i = ts.Until(i, words[0]); ts.Get(i).Is(words[0]); i = ts.Until(ts.Next(i), words[0]) {
		if ts.Match(i, words...) {
			return i
		}
	}
	return -1
}

// Cut returns the text of the tokens from one index up to, and without, another.
func (ts Tokens) Cut(from, to int) string {
	to = min(to, len(ts.List))
	if from < 0 || from >= to {
		return ""
	}
	return ts.Text[ts.List[from].At:ts.List[to-1].End()]
}

// Words is Cut with one blank in the place of each gap or comment.
func (ts Tokens) Words(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		if i > from && ts.Get(i).At > ts.Get(i-1).End() {
			text.WriteByte(' ')
		}
		text.WriteString(ts.Get(i).Text)
	}
	return text.String()
}

// Inside returns the text within the first parentheses that open at or after i.
func (ts Tokens) Inside(i int) string {
	open := ts.Find(i, "(")
	if open < 0 {
		return ""
	}
	return ts.Cut(open+1, ts.Next(open)-1)
}

// NameEnd returns the token after the dotted name that starts at i.
func (ts Tokens) NameEnd(i int) int {
	for i++; ts.Get(i).Is(".") && ts.Get(i+1).IsName(); {
		i += 2
	}
	return i
}

// Names returns the parts of the dotted name that starts at i.
func (ts Tokens) Names(i int) []string {
	var names []string
	for end := ts.NameEnd(i); i < end; i += 2 {
		names = append(names, ts.Get(i).Name())
	}
	return names
}

// TypeEnd returns the token after the type name that starts at i.
func (ts Tokens) TypeEnd(i int) int {
	if ts.Get(i).Is("setof") {
		i++
	}
	first := ts.Get(i)
	i = ts.NameEnd(i)
	switch {
	case first.IsAny("double", "national", "character", "char", "nchar", "bit"):
		for ts.Get(i).IsAny("precision", "character", "char", "varying") {
			i++
		}
	case first.Is("interval"):
		for ts.Get(i).IsAny("year", "month", "day", "hour", "minute", "second", "to") {
			i++
		}
	}
	if ts.Get(i).Is("(") {
		i = ts.Next(i)
	}
	if ts.Get(i).IsAny("with", "without") && ts.Match(i+1, "time", "zone") {
		i += 3
	}
	if ts.Match(i, "%", "type") {
		i += 2
	}
	for ts.Get(i).IsAny("array", "[") {
		i = ts.Next(i)
	}
	return i
}

// TypeAt returns the text of the type name at a TypeName's location, without SETOF.
func (ts Tokens) TypeAt(location int32) string {
	i := ts.Index(location)
	if ts.Get(i).Is("setof") {
		i++
	}
	return ts.Cut(i, ts.TypeEnd(i))
}

// Items splits the tokens at the commas outside parentheses, giving each item's bounds.
func (ts Tokens) Items(from, to int) [][2]int {
	var items [][2]int
	for from < to {
		end := min(ts.Until(from, ","), to)
		items, from = append(items, [2]int{from, end}), end+1
	}
	return items
}
