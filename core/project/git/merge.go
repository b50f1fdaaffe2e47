package git

import (
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
)

// Merge is a file as the last merge found it.
type Merge struct {
	Base  string
	Sides [2]string
}

// LastMerge returns the merge, squash or pick that is under way, or else the latest that joined two versions of the file.
// Fresh is false once a later commit has changed the file. With no such merge, the texts are empty.
func (f File) LastMerge() (merge Merge, fresh bool) {
	// Starting git is most of the cost, so what is independent runs side by side.
	var parents, unmerged, history []string
	var probes sync.WaitGroup
	probes.Go(func() { parents = f.merging() })
	probes.Go(func() { unmerged = f.lines("ls-files", "--unmerged", "--", f.name()) })
	probes.Go(func() {
		// The full history has a merge that differs from either parent, even if its result is the other's file.
		history = f.lines("rev-list", "--parents", "--full-history", "--max-count=16", "HEAD", "--", f.name())
	})
	probes.Wait()
	fresh = len(parents) > 0
	if !fresh && len(unmerged) > 0 {
		// A rebase or a pick has stopped at the file, and the index has its three versions.
		return f.merge(":1", ":2", ":3"), true
	}
	if !fresh {
		for i, line := range history {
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
	return f.merge(base[0], parents[0], parents[1]), fresh
}

func (f File) merge(base, ours, theirs string) (merge Merge) {
	var reads sync.WaitGroup
	reads.Go(func() { merge.Base = f.text(base) })
	reads.Go(func() { merge.Sides[0] = f.text(ours) })
	reads.Go(func() { merge.Sides[1] = f.text(theirs) })
	reads.Wait()
	return merge
}

// merging returns the two commits of a merge or a git merge --squash that is not yet committed.
func (f File) merging() []string {
	paths := f.lines("rev-parse", "--path-format=absolute", "--git-path", "MERGE_HEAD", "--git-path", "SQUASH_MSG")
	if len(paths) != 2 {
		return nil
	}
	if _, err := os.Stat(paths[0]); err == nil {
		return f.lines("rev-parse", "HEAD", "MERGE_HEAD", "--")
	}
	// Only a squash's draft message names its second commit.
	message, _ := os.ReadFile(paths[1]) // there is none outside a squash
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
