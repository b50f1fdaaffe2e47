package syntax

import (
	"strconv"
	"strings"
)

// The parser's JSON has every negative integer as zero.

// withNegatives repairs the constants from the text: a negative constant's location is that of its sign.
func withNegatives(text, encoded string) string {
	const zero = `"ival":{},"location":`
	if !strings.Contains(text, "-") {
		return encoded
	}
	var repaired strings.Builder
	done := 0
	for at := 0; ; {
		n := strings.Index(encoded[at:], zero)
		if n < 0 {
			break
		}
		at += n + len(zero)
		if sign, _ := strconv.Atoi(encoded[at : at+strings.IndexByte(encoded[at:], '}')]); sign >= 0 && text[sign] == '-' {
			repaired.WriteString(encoded[done : at-len(zero)])
			repaired.WriteString(`"ival":{"ival":` + strconv.FormatInt(-firstInteger(text[sign:]), 10) + `},"location":`)
			done = at
		}
	}
	if done == 0 {
		return encoded
	}
	repaired.WriteString(encoded[done:])
	return repaired.String()
}

func firstInteger(text string) (value int64) {
	for t := range Scan(text) {
		if t.Kind == NumberToken {
			digits, base := strings.ReplaceAll(t.Text, "_", ""), 10
			if strings.ContainsAny(digits, "xXoObB") {
				base = 0
			}
			value, _ = strconv.ParseInt(digits, base, 64) // the parser has read it
			break
		}
	}
	return value
}

// losesBareNegatives reports whether the JSON may hold a negative integer that has no location, such as a sequence's
// minimum, or the -1 that marks an aggregate as not ordered-set. The -1 of an array type with no size may be lost:
// PostgreSQL ignores array sizes.
func losesBareNegatives(text, encoded string) bool {
	if !strings.Contains(encoded, `"Integer":{}`) {
		return false
	}
	if strings.Contains(encoded, `"kind":"OBJECT_AGGREGATE"`) {
		return true
	}
	for t := range Scan(text) {
		if t.Is("-") {
			return true
		}
	}
	return false
}
