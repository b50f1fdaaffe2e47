package text

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

var invisibleNames = map[rune]string{
	'\u00a0': "a no-break space", '\u202f': "a narrow no-break space", '\u200b': "a zero-width space", '\u3000': "an ideographic space",
	'\ufeff': "a byte order mark", '\u00ad': "a soft hyphen", '\u2028': "a line separator",
}

// Invisible finds the first character beyond ASCII that looks like a space or like nothing, and names it for a message.
// With none, at is -1. The zero-width joiners that some languages use within words do not count.
func Invisible(s string) (at int, name string) {
	at = strings.IndexFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII && unicode.In(r, unicode.Z, unicode.Cf, unicode.Cc) && !unicode.Is(unicode.Join_Control, r)
	})
	if at < 0 {
		return at, ""
	}
	r, _ := utf8.DecodeRuneInString(s[at:])
	return at, fmt.Sprintf("%s (%U)", cmp.Or(invisibleNames[r], "an invisible character"), r)
}

// EndsLinesInCR reports whether most of a text's lines end in a carriage return alone.
func EndsLinesInCR(s string) bool {
	return strings.Count(s, "\r")-strings.Count(s, "\r\n") > strings.Count(s, "\n")
}
