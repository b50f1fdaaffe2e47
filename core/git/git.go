// Package git asks the git program what it knows about a file. It never changes a repository.
package git

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
)

// File is a path in a work tree.
type File string

// Show returns the file's bytes at a revision. The error holds git's own words.
func (f File) Show(revision string) ([]byte, error) {
	return f.run("cat-file", "blob", "--end-of-options", revision+":"+f.name())
}

// Lacks reports whether a revision exists and does not hold the file.
func (f File) Lacks(revision string) bool {
	listed, err := f.run("ls-tree", "--end-of-options", revision, f.name())
	return err == nil && len(listed) == 0
}

func (f File) name() string { return "./" + filepath.Base(string(f)) }

func (f File) run(args ...string) ([]byte, error) {
	cmd := exec.Command("git", append([]string{"--literal-pathspecs", "-C", filepath.Dir(string(f))}, args...)...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return out, err
}

// lines runs a query whose failure means only that git does not know.
func (f File) lines(args ...string) []string {
	out, err := f.run(args...)
	if err != nil || len(out) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}
