package git

import "strings"

// Merge is a file as the last merge found it.
type Merge struct {
	Base  string
	Sides [2]string
}

// LastMerge returns the merge that is under way, or else the latest that joined two versions of the file.
// Fresh is false once a later commit has changed the file. With no such merge, the texts are empty.
func (f File) LastMerge() (merge Merge, fresh bool) {
	parents := f.lines("rev-parse", "HEAD", "MERGE_HEAD", "--")
	fresh = len(parents) > 0
	if !fresh {
		// The full history has a merge that differs from either parent, even if its result is the other's file.
		for i, line := range f.lines("rev-list", "--parents", "--full-history", "--max-count=16", "HEAD", "--", f.name()) {
			if commits := strings.Fields(line); len(commits) > 2 {
				parents, fresh = f.lines("rev-parse", commits[0]+"^1", commits[0]+"^2"), i == 0
				break
			}
		}
	}
	if len(parents) < 2 {
		return Merge{}, false
	}
	base := f.lines("merge-base", parents[0], parents[1])
	if len(base) == 0 {
		return Merge{}, false
	}
	text := func(commit string) string {
		content, _ := f.Show(commit) // a file that the commit lacks is empty
		return string(content)
	}
	return Merge{text(base[0]), [2]string{text(parents[0]), text(parents[1])}}, fresh
}
