package oplog

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Strings are quoted as in Go. Package strconv goes through them rune by rune, and a history of views
// is mostly strings, so here it gets only the characters that need it.

func appendQuoted(buf []byte, text string) []byte {
	buf = append(buf, '"')
	for text != "" {
		n := 0
		for n < len(text) && text[n] >= ' ' && text[n] <= '~' && text[n] != '"' && text[n] != '\\' {
			n++
		}
		buf, text = append(buf, text[:n]...), text[n:]
		if text != "" {
			_, size := utf8.DecodeRuneInString(text)
			quoted := strconv.AppendQuote(make([]byte, 0, 16), text[:size])
			buf, text = append(buf, quoted[1:len(quoted)-1]...), text[size:]
		}
	}
	return append(buf, '"')
}

// cutQuoted reads the string that text starts with. One that has no escapes shares text's memory.
func cutQuoted(text string) (value, rest string, ok bool) {
	var unescaped strings.Builder
	for rest = text[1:]; ; {
		n := 0
		for n < len(rest) && rest[n] != '"' && rest[n] != '\\' {
			n++
		}
		switch {
		case n == len(rest):
			return "", "", false
		case rest[n] == '"' && unescaped.Len() == 0:
			return rest[:n], rest[n+1:], true
		}
		unescaped.WriteString(rest[:n])
		if rest[n] == '"' {
			return unescaped.String(), rest[n+1:], true
		}
		char, multibyte, tail, err := strconv.UnquoteChar(rest[n:], '"')
		rest = tail
		if err != nil {
			return "", "", false
		} else if multibyte {
			unescaped.WriteRune(char)
		} else {
			unescaped.WriteByte(byte(char))
		}
	}
}
