package project

import (
	"fmt"
	"strings"

	"example.com/retrofit/core/base/text"
)

// mismatch has the kind of value that the TOML library found, and the Go type that it wanted.
var mismatch = text.Pattern(`cannot (?:decode|store) (?:TOML |an? )?(.+?) (?:into|in) (?:an? )?(?:struct field \S+ of type |.*?)(\S+)$`)

// explain rewrites the TOML library's error for a line, which shows only the first byte of a character and names Go's types.
func (c *Config) explain(err error, line int) string {
	written := ""
	if lines := strings.Split(c.source, "\n"); line >= 1 && line <= len(lines) {
		written = lines[line-1]
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if match := mismatch().FindStringSubmatch(message); match != nil {
		name, _, _ := strings.Cut(written, "=")
		return strings.TrimSpace(name) + " takes " + wanted(match[2]) + ", and not this " + match[1]
	}
	if at, name := text.Invisible(written); at >= 0 {
		return "this line holds " + name + ", which TOML does not take for a space"
	}
	if strings.Contains(strings.TrimSuffix(written, "\r"), "\r") {
		return "its lines end in a carriage return (U+000D) alone, and TOML needs LF or CRLF"
	}
	if at := strings.IndexFunc(written, func(r rune) bool { return r > 0x7f }); at >= 0 && firstByte().MatchString(message) {
		return fmt.Sprintf("this line holds %#U, which TOML takes only inside quotes", []rune(written[at:])[0])
	}
	return message
}

var firstByte = text.Pattern(`U\+00[C-F][0-9A-F]`)

func wanted(goType string) string {
	switch {
	case goType == "string":
		return "text in quotes"
	case strings.HasPrefix(goType, "int"):
		return "a whole number"
	case goType == "bool":
		return "true or false"
	case goType == "[]string":
		return `a list such as ["a", "b"]`
	case strings.HasPrefix(goType, "[]"), goType == "slice":
		return "a list, or a heading in double brackets"
	}
	return "keys of its own, under a heading in single brackets"
}
