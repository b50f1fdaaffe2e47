package core

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff is the lines of one file that a draft changes.
type Diff struct {
	Path    string `json:"path"`
	Unified string `json:"diff"`
}

// Diffs lists what Write would change, the oplogs first.
func (d *Draft) Diffs() []Diff {
	var logs, others []Diff
	for _, edit := range d.files.Edits() {
		before, _ := d.files.ReadStored(edit.Path) // a new file is empty before
		diff := Diff{edit.Path, unified(edit.Path, before, edit.Text)}
		if slices.ContainsFunc(d.logs, func(file *logFile) bool { return file.path == edit.Path }) {
			logs = append(logs, diff)
		} else {
			others = append(others, diff)
		}
	}
	return append(logs, others...)
}

// unified compares only from shortly before the first difference: most edits are at the end of a long log.
func unified(path, before, after string) string {
	start := 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for range udiff.DefaultContextLines + 1 {
		start = max(strings.LastIndexByte(before[:start], '\n'), 0)
	}
	if start > 0 {
		start++
	}
	skipped := strings.Count(before[:start], "\n")
	before, after = before[start:], after[start:]
	diff, _ := udiff.ToUnifiedDiff(path, path, before, udiff.Lines(before, after), udiff.DefaultContextLines) // cannot fail on edits computed from the same text
	for _, hunk := range diff.Hunks {
		hunk.FromLine, hunk.ToLine = hunk.FromLine+skipped, hunk.ToLine+skipped
	}
	return diff.String()
}
