package code

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// wordSet finds any of many names in a text in one pass, which spares most code from being parsed.
type wordSet struct {
	plain map[string]bool
	// others are the names that are more than one word.
	others []string
	// all says that any text may have one.
	all bool
}

func isSeparator(r rune) bool {
	return r < 0x80 && !syntax.IsLetter(byte(r)) && !syntax.IsDigit(byte(r))
}

func (s *wordSet) add(name string) {
	if strings.ContainsFunc(name, isSeparator) {
		s.others = append(s.others, name)
		return
	}
	if s.plain == nil {
		s.plain = map[string]bool{}
	}
	s.plain[syntax.Fold(name)] = true
}

func (s *wordSet) anyIn(text string) bool {
	if len(s.plain) > 0 {
		for word := range strings.FieldsFuncSeq(text, isSeparator) {
			// PostgreSQL cuts a long name.
			if s.plain[syntax.Token{Kind: syntax.WordToken, Text: word}.Name()] {
				return true
			}
		}
	}
	return s.all || slices.ContainsFunc(s.others, func(name string) bool { return pgsql.HasWord(text, name) })
}
