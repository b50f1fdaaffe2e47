package text

import (
	"regexp"
	"sync"
)

// Pattern returns a regular expression that is compiled when it is first used.
// Compiling them all at start-up would take a tenth of a short run.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
