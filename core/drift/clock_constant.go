package drift

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
)

// clockWords are the constants that PostgreSQL turns into a fixed date or time when it creates the object.
var clockWords = []string{"'now'", "'today'", "'tomorrow'", "'yesterday'"}

// withStoredTimes returns the log's SQL with each of those constants as a server has stored it: the dates and times
// that only the server's SQL has, in their order. It reports false if there is no such constant, or they do not pair up.
func withStoredTimes(ours, stored string) (string, bool) {
	own, theirs := syntax.Tokenize(ours).List, syntax.Tokenize(stored)
	var times []string
	for i, t := range theirs.List {
		isTime := t.Kind == syntax.StringToken && theirs.Get(i+1).Is("::") && theirs.Get(i+2).IsAny("date", "time", "timestamp")
		if isTime && !slices.ContainsFunc(own, func(other syntax.Token) bool { return other.Text == t.Text }) {
			times = append(times, t.Text)
		}
	}
	words := slices.DeleteFunc(own, func(t syntax.Token) bool { return !slices.Contains(clockWords, strings.ToLower(t.Text)) })
	if len(words) == 0 || len(words) != len(times) {
		return "", false
	}
	for i, word := range slices.Backward(words) {
		ours = ours[:word.At] + times[i] + ours[word.End():]
	}
	return ours, true
}
