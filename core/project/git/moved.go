package git

import (
	"path/filepath"
	"slices"
	"strings"
)

// top is the root of the work tree around the file, or "".
func (f File) top() string { return strings.Join(f.lines("rev-parse", "--show-toplevel"), "\n") }

// Search returns the files of a revision, anywhere in the repository, whose paths end in one of some
// suffixes and which hold one of some texts. It is how a file is found that has moved since.
func (f File) Search(revision string, suffixes, texts []string) (found []File) {
	tree := f.lines("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	if len(tree) != 1 {
		return nil
	}
	args := []string{"--no-literal-pathspecs", "grep", "--files-with-matches", "--fixed-strings", "--null", "--text", "--no-color", "--full-name"}
	for _, text := range texts {
		args = append(args, "-e", text)
	}
	args = append(args, tree[0], "--")
	for _, suffix := range suffixes {
		args = append(args, ":/*"+suffix)
	}
	out, _ := output(f.command(args...)) // it fails where nothing matches
	if len(out) == 0 {
		return nil
	}
	top := f.top()
	for name := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		found = append(found, File(filepath.Join(top, strings.TrimPrefix(name, tree[0]+":"))))
	}
	return found
}

// Suffixes are the endings that the file's name may have had: its own extension, and an oplog's usual one.
func (f File) Suffixes() []string {
	own := filepath.Ext(string(f))
	if own == "" {
		own = filepath.Base(string(f))
	}
	return slices.Compact([]string{".oplog", own})
}

// at returns the file as a revision has it: here, or else wherever some texts of it stand.
func (f File) at(revision string, texts []string) File {
	if f.Lacks(revision) {
		if found := f.Search(revision, f.Suffixes(), texts); len(found) > 0 {
			return found[0]
		}
	}
	return f
}

// Ignored reports whether git is told to leave the file out of commits.
func (f File) Ignored() bool {
	return len(f.lines("--no-literal-pathspecs", "check-ignore", "--", f.name())) > 0
}
