package syntax

import (
	"iter"
	"strings"
)

// Scan yields the tokens of any text, comments included. The parser's own scanner cannot serve:
// it stops at the first fault, and scripts hold psql commands and COPY rows that are not SQL.
func Scan(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for t := scanToken(text, 0); t.Kind != NoToken && yield(t); {
			t = scanToken(text, t.End())
		}
	}
}

// scanToken returns the first token at or after an offset.
func scanToken(text string, at int) Token {
	for at < len(text) && IsSpace(text[at]) {
		at++
	}
	if at >= len(text) {
		return Token{At: len(text)}
	}
	kind, size := measure(text[at:])
	if size < 0 {
		return Token{UnclosedToken, at, text[at:]}
	}
	return Token{kind, at, text[at : at+size]}
}

// measure returns the kind and length of the token that s starts with; -1 if it is never closed.
func measure(s string) (TokenKind, int) {
	switch c := s[0]; {
	case IsLetter(c):
		return measureWord(s)
	case c == '\'':
		return StringToken, stringEnd(s, 1, false)
	case c == '"':
		return QuotedToken, quotedEnd(s, 1)
	case IsDigit(c), c == '.' && len(s) > 1 && IsDigit(s[1]):
		return NumberToken, numberEnd(s)
	case c == '$':
		return measureDollar(s)
	case strings.HasPrefix(s, "--"):
		return CommentToken, lineEnd(s, 0)
	case strings.HasPrefix(s, "/*"):
		return CommentToken, commentEnd(s)
	case strings.HasPrefix(s, "::"):
		return PunctToken, 2
	case isOperator(c):
		return OperatorToken, operatorEnd(s)
	}
	return PunctToken, 1
}

func measureWord(s string) (TokenKind, int) {
	n := 1
	for n < len(s) && (IsLetter(s[n]) || IsDigit(s[n]) || s[n] == '$') {
		n++
	}
	if n == 1 && len(s) > 1 {
		switch prefix := s[0] | 0x20; {
		case s[1] == '\'' && strings.IndexByte("ebx", prefix) >= 0:
			return StringToken, stringEnd(s, 2, prefix == 'e')
		case prefix == 'u' && strings.HasPrefix(s[1:], `&'`):
			return StringToken, stringEnd(s, 3, false)
		case prefix == 'u' && strings.HasPrefix(s[1:], `&"`):
			return QuotedToken, quotedEnd(s, 3)
		}
	}
	return WordToken, n
}

func measureDollar(s string) (TokenKind, int) {
	n := 1
	for n < len(s) && (IsLetter(s[n]) || IsDigit(s[n])) {
		n++
	}
	switch {
	case n > 1 && IsDigit(s[1]):
		return ParamToken, n // a dot after it starts a field, as in $1.name
	case n == len(s) || s[n] != '$':
		return PunctToken, 1
	}
	tag := s[:n+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return StringToken, -1
	}
	return StringToken, body + 2*len(tag)
}

func stringEnd(s string, i int, escapes bool) int {
	for ; i < len(s); i++ {
		switch {
		case s[i] == '\\' && escapes, s[i] == '\'' && i+1 < len(s) && s[i+1] == '\'':
			i++
		case s[i] == '\'':
			next := continuation(s, i+1)
			if next < 0 {
				return i + 1
			}
			i = next
		}
	}
	return -1
}

// continuation finds the quote that carries a string on after a line break, or returns -1.
func continuation(s string, i int) int {
	for broken := false; i < len(s); i++ {
		switch {
		case s[i] == '\'' && broken:
			return i
		case s[i] == '\n' || s[i] == '\r':
			broken = true
		case strings.HasPrefix(s[i:], "--"):
			i = lineEnd(s, i) - 1
		case !IsSpace(s[i]):
			return -1
		}
	}
	return -1
}

func quotedEnd(s string, i int) int {
	for ; i < len(s); i++ {
		if s[i] == '"' {
			i++
			if i == len(s) || s[i] != '"' {
				return i
			}
		}
	}
	return -1
}

func numberEnd(s string) int {
	n := 0
	for ; n < len(s); n++ {
		c := s[n]
		exponentSign := (c == '+' || c == '-') && s[n-1]|0x20 == 'e' && !strings.ContainsAny(s[:n], "xX")
		if !IsDigit(c) && !IsLetter(c) && c != '.' && !exponentSign {
			break
		}
	}
	return n
}

func lineEnd(s string, i int) int {
	for i < len(s) && s[i] != '\n' && s[i] != '\r' {
		i++
	}
	return i
}

func commentEnd(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			i, depth = i+1, depth-1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// operatorEnd follows PostgreSQL, where a=-1 compares with -1 but a?-1 uses the operator ?-.
func operatorEnd(s string) int {
	n := 1
	for n < min(len(s), maxOperatorBytes) && isOperator(s[n]) && !strings.HasPrefix(s[n:], "--") && !strings.HasPrefix(s[n:], "/*") {
		n++
	}
	if n > 1 && !strings.ContainsAny(s[:n], "~!@#%^&|`?") {
		n = max(1, len(strings.TrimRight(s[:n], "+-")))
	}
	return n
}

const maxOperatorBytes = 64

// IsSpace reports whether a byte is ASCII white space.
func IsSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

// IsDigit reports whether a byte is a decimal digit.
func IsDigit(c byte) bool { return c >= '0' && c <= '9' }

// IsLetter reports whether a byte can start an unquoted name: a letter, an underscore or any byte beyond ASCII.
func IsLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

func isOperator(c byte) bool { return strings.IndexByte("+-*/<>=~!@#%^&|`?", c) >= 0 }

// FirstName returns the name of a text's first token, or "" if it has no token.
func FirstName(sql string) string {
	for token := range Scan(sql) {
		return token.Name()
	}
	return ""
}
