package git

import (
	"slices"
	"strings"
)

// Checkout names the branch that is checked out around the file, and the merge in progress if there is one.
// It is empty outside a repository.
func (f File) Checkout() string {
	branch := strings.Join(f.lines("symbolic-ref", "--short", "-q", "HEAD"), "")
	merging := f.lines("for-each-ref", "--count=1", "--format=%(refname:short)", "--points-at=MERGE_HEAD", "refs/heads", "refs/remotes")
	if branch != "" && len(merging) > 0 {
		return "merging " + merging[0] + " into " + branch
	}
	return branch
}

// ReleaseRefs lists the revisions that a database may have been migrated to: the latest tags, and the default branch.
func (f File) ReleaseRefs(tags int) []string {
	found := f.lines("for-each-ref", "--count=1", "--format=%(refname:short)", "refs/heads/main", "refs/heads/master")
	latest := f.lines("for-each-ref", "--sort=-creatordate", "--format=%(refname:short)", "refs/tags")
	return append(found, latest[:min(len(latest), tags)]...)
}

// OnDefaultBranch reports whether the default branch is checked out around the file.
func (f File) OnDefaultBranch() bool {
	_, defaults := f.branches()
	return slices.ContainsFunc(defaults, func(b *branch) bool { return b.current })
}
