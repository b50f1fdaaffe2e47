package git

import (
	"iter"
	"os"
	"slices"
	"strings"
)

// Merge is a file as the last merge found it.
type Merge struct {
	Base  string
	Sides [2]string
}

// LastMerge returns the merge, squash or pick that is under way, or else the latest that joined two versions of the file.
// Fresh is false once a later commit has changed the file. With no such merge, the texts are empty.
func (f File) LastMerge() (merge Merge, fresh bool) {
	parents := f.lines("rev-parse", "HEAD", "MERGE_HEAD", "--")
	if len(parents) == 0 {
		parents = f.squashing()
	}
	fresh = len(parents) > 0
	if !fresh && len(f.lines("ls-files", "--unmerged", "--", f.name())) > 0 {
		// A rebase or a pick has stopped at the file, and the index has its three versions.
		return Merge{f.text(":1"), [2]string{f.text(":2"), f.text(":3")}}, true
	}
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
	return Merge{f.text(base[0]), [2]string{f.text(parents[0]), f.text(parents[1])}}, fresh
}

// squashing returns the two commits of a git merge --squash that is not yet committed. Only its draft message names the second.
func (f File) squashing() []string {
	path := f.lines("rev-parse", "--path-format=absolute", "--git-path", "SQUASH_MSG")
	if len(path) != 1 {
		return nil
	}
	message, _ := os.ReadFile(path[0]) // there is none outside a squash
	commits, found := strings.CutPrefix(string(message), "Squashed commit of the following:\n\ncommit ")
	if !found {
		return nil
	}
	tip, _, _ := strings.Cut(commits, "\n")
	return f.lines("rev-parse", "HEAD", tip, "--")
}

// Earlier gives the committed versions of the file on this branch, the latest first.
func (f File) Earlier() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, commit := range f.lines("rev-list", "--first-parent", "HEAD", "--", f.name()) {
			if !yield(f.text(commit)) {
				return
			}
		}
	}
}

func (f File) text(revision string) string {
	content, _ := f.Show(revision) // a file that the revision lacks is empty
	return string(content)
}

// Merging reports whether this process was started by git merge, and not by a rebase, a cherry-pick or a revert.
// Git names each commit that it merges in a GITHEAD_ variable.
func Merging() bool {
	return slices.ContainsFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GITHEAD_") })
}
