package code

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
)

// Past is a point at which some queries were written.
type Past struct {
	// Delta is the difference in names since then.
	*Delta
	// Read returns the text that a file had then, or "".
	Read func(path string) string
	// Search returns the files of that point that are of the same kind as one of today's, and hold a line.
	Search func(like, line string) []File
}

// statement is one of a file's, with the name that its header gives it, if any.
type statement struct{ name, text string }

func statementsOf(text string) (list []statement) {
	text = strings.TrimPrefix(withLineFeeds(text), "\ufeff")
	done := 0
	for _, bounds := range pgsql.SplitQueries(text) {
		list = append(list, statement{pgsql.QueryName(text[done:bounds[0]]), text[bounds[0]:bounds[1]]})
		done = bounds[1]
	}
	return list
}

func withLineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// statementsIn is statementsOf for one of the files, and nil for another path.
func (q Queries) statementsIn(path string) []statement {
	if i := slices.IndexFunc(q.Files, func(file File) bool { return file.Path == path }); i >= 0 {
		return statementsOf(q.Files[i].Text)
	}
	return nil
}

// wasThere reports whether the statement at an index of a file is as it was at a past point, in that file or in one that it has left.
func (q Queries) wasThere(past *Past, path string, index int) bool {
	s := q.statementsIn(path)[index]
	hasText := func(old statement) bool { return old.text == s.text }
	if earlier := statementsOf(past.Read(path)); slices.ContainsFunc(earlier, hasText) {
		return !q.isRewriteOf(past, earlier, s, index)
	}
	line, _, _ := strings.Cut(s.text, "\n")
	return slices.ContainsFunc(past.Search(path, line), func(file File) bool {
		earlier, remaining := statementsOf(file.Text), q.statementsIn(file.Path)
		hasLeft := func(old statement) bool {
			return hasText(old) && !slices.ContainsFunc(remaining, func(other statement) bool { return other.name == old.name })
		}
		return slices.ContainsFunc(earlier, hasLeft) && !q.isRewriteOf(past, earlier, s, index)
	})
}

// isRewriteOf reports whether a statement is what a rewrite makes of the earlier one with its name, or else at its index.
// After a swap of two names, that may be the very text that its neighbour had.
func (q Queries) isRewriteOf(past *Past, earlier []statement, s statement, index int) bool {
	if s.name != "" {
		index = slices.IndexFunc(earlier, func(old statement) bool { return old.name == s.name })
	}
	if index < 0 || index >= len(earlier) || earlier[index].text == s.text {
		return false
	}
	rewritten, _ := past.query(q.bind(past.Then, earlier[index].text))
	return rewritten == s.text
}
