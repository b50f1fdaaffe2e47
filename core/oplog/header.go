package oplog

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
)

const (
	formatVersion = 1
	modelVersion  = 1
)

// The major versions of PostgreSQL that a log can be written for.
const (
	OldestEngine = 14
	NewestEngine = 18
)

var headerKeys = [...]string{"retrofit-oplog-format", "retrofit-model-version", "engine-version"}

// versions holds the header's values in the order of headerKeys; zero is one not yet read.
type versions [len(headerKeys)]int

func (v *versions) engine() int { return v[2] }

// read takes a comment line, and reports whether it is one of the header's.
func (v *versions) read(comment string) (bool, *diag.Refusal) {
	key, text, _ := strings.Cut(comment[1:], ":")
	key, text = strings.ToLower(trim(key)), trim(text)
	at := slices.Index(headerKeys[:], key)
	if at < 0 {
		return false, nil
	}
	oldest, newest := versions{1, 1, OldestEngine}[at], versions{formatVersion, modelVersion, NewestEngine}[at]
	value, err := strconv.Atoi(text)
	switch {
	case err != nil || value < oldest:
		return true, diag.Refuse(CodeMalformed, "%s must be a whole number, %d or more", key, oldest).WithHint(restoreHint)
	case value > newest:
		return true, diag.Refuse(CodeFormatNewer, "%s is %d, and this retrofit reads up to %d", key, value, newest).
			WithHint("install a newer retrofit")
	case v[at] != 0 && v[at] != value:
		return true, diag.Refuse(CodeMalformed, "the header gives %s as both %d and %d", key, v[at], value).
			WithHint("a merge kept both branches' lines: delete the one that is wrong")
	}
	v[at] = value
	return true, nil
}

func (v *versions) complete() *diag.Refusal {
	if at := slices.Index(v[:], 0); at >= 0 {
		return diag.Refuse(CodeMalformed, "the header lacks the line `# %s: N`", headerKeys[at]).
			WithHint("an oplog begins with three header lines: check the path, or put the file back from git")
	}
	return nil
}
