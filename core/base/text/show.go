package text

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape replaces the characters that a terminal would act on with visible escapes. Line ends and tabs stay.
func Escape(s string) string { return escape(s, "\n\t") }

// EscapeLine is Escape for text that must stay on one line, such as a name or the inside of a -- comment.
func EscapeLine(s string) string { return escape(s, "") }

func escape(s, kept string) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c < 0x7f {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		broken := r == utf8.RuneError && size == 1
		if broken || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) && !strings.ContainsRune(kept, r) {
			quoted := strconv.QuoteToASCII(s[i : i+size])
			out.WriteString(s[copied:i] + quoted[1:len(quoted)-1])
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

var (
	urlPassword     = Pattern(`(://[^:/\s]*:)\S*@`)
	keywordPassword = Pattern(`(?i)((?:^|[\s?&"'` + "`" + `])(?:ssl)?password\s*=\s*)('(?:\\.|[^'\\\n])*'?|[^\s&"]+)`)
	// These two are in strings that retrofit does not take, and so quotes in its refusal: .NET's or ODBC's, and a URL with no scheme.
	semicolonPassword = Pattern(`(?i)((?:;\s*(?:ssl ?)?password|(?:^|[;\s])pwd)\s*=\s*)(?:"[^"\n]*"|'[^'\n]*'|[^;\n]*(;)|\S+)`)
	bareURLPassword   = Pattern(`((?:^|[\s"'=])[\w.-]+:)[^\s/:]+(@[\w.-]+(?::\d|/))`)
)

// Redact hides the passwords of any connection strings in s.
func Redact(s string) string {
	s = urlPassword().ReplaceAllString(s, "${1}***@")
	s = keywordPassword().ReplaceAllString(s, "${1}***")
	s = semicolonPassword().ReplaceAllString(s, "${1}***${2}")
	return bareURLPassword().ReplaceAllString(s, "${1}***${2}")
}

// Count writes a number with its noun, as in "1 op" and "3 ops".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few distinct items, and counts the rest.
func Some(cases []string) string {
	const most = 12
	seen := map[string]bool{}
	distinct := slices.DeleteFunc(slices.Clone(cases), func(c string) bool {
		repeated := seen[c]
		seen[c] = true
		return repeated
	})
	if len(distinct) > most {
		return strings.Join(distinct[:most], ", ") + " and " + Count(len(distinct)-most, "other")
	}
	return strings.Join(distinct, ", ")
}

var plainWord = Pattern(`^[\w@%+=:,./-]+$`)

// Command joins words into a line that a POSIX shell splits into the same words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord().MatchString(word) {
			slot, value, isSlot := strings.Cut(word, "=")
			slot += "="
			if !isSlot || !plainWord().MatchString(slot) {
				slot, value = "", word
			}
			quoted[i] = slot + shellQuoted(value)
		}
	}
	return strings.Join(quoted, " ")
}

// shellQuoted quotes a word on one line. One with a line end or another control character takes $'…', as in bash, zsh and POSIX.1-2024.
func shellQuoted(word string) string {
	if EscapeLine(word) == word {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	named := map[string]string{"\n": `\n`, "\r": `\r`, "\t": `\t`, `\`: `\\`, "'": `\'`, "!": `\041`}
	var out strings.Builder
	for len(word) > 0 {
		_, size := utf8.DecodeRuneInString(word)
		switch c := word[:size]; {
		case named[c] != "":
			out.WriteString(named[c])
		case EscapeLine(c) == c:
			out.WriteString(c)
		default:
			for _, b := range []byte(c) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		}
		word = word[size:]
	}
	return "$'" + out.String() + "'"
}
