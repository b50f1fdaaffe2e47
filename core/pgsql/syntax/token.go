package syntax

import (
	"strconv"
	"strings"

	"example.com/retrofit/core/schema"
)

// TokenKind is the lexical class of a token.
type TokenKind uint8

// The kinds of token.
const (
	NoToken     TokenKind = iota // past either end of the text
	WordToken                    // a keyword, or a name without quotes
	QuotedToken                  // a name in double quotes
	StringToken                  // a string in any of its quotings
	NumberToken
	ParamToken // $1
	OperatorToken
	PunctToken // ( ) [ ] , ; . : :: and a backslash
	CommentToken
	UnclosedToken // a quote or comment that runs to the end of the text
)

// Token is one token of SQL. Text is as written, and starts at the byte offset At.
type Token struct {
	Kind TokenKind
	At   int
	Text string
}

// End is the offset just past the token.
func (t Token) End() int { return t.At + len(t.Text) }

// Is reports whether the token is a given keyword, in any letter case, or a given symbol.
func (t Token) Is(word string) bool {
	return len(t.Text) == len(word) && (t.Text == word || t.Kind == WordToken && strings.EqualFold(t.Text, word))
}

// IsAny reports whether the token Is one of the words.
func (t Token) IsAny(words ...string) bool {
	for _, word := range words {
		if t.Is(word) {
			return true
		}
	}
	return false
}

// IsName reports whether the token is a word or a quoted name.
func (t Token) IsName() bool { return t.Kind == WordToken || t.Kind == QuotedToken }

// Name returns the name that the token stands for: folded or unquoted, and cut as PostgreSQL cuts it.
func (t Token) Name() string {
	if t.Kind == QuotedToken {
		return schema.CutName(strings.ReplaceAll(t.Text[strings.IndexByte(t.Text, '"')+1:len(t.Text)-1], `""`, `"`), schema.MaxNameBytes)
	}
	return schema.CutName(Fold(t.Text), schema.MaxNameBytes)
}

// Fold lowers ASCII letters only, as PostgreSQL does in UTF-8.
func Fold(word string) string {
	for i := range len(word) {
		if word[i] >= 'A' && word[i] <= 'Z' {
			lower := []byte(word)
			for j, c := range lower {
				if c >= 'A' && c <= 'Z' {
					lower[j] = c + 'a' - 'A'
				}
			}
			return string(lower)
		}
	}
	return word
}

// Dollar returns body between dollar quotes whose tag cannot end it early.
func Dollar(body string) string {
	tag := "$$"
	for n := 1; strings.Index(body+tag, tag) < len(body); n++ {
		tag = "$q" + strconv.Itoa(n) + "$"
	}
	return tag + body + tag
}
