// Package git asks the git program what it knows about a file. All that it ever writes is the settings of the drivers.
package git

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// File is a path in a work tree.
type File string

// Show returns the file's bytes at a revision, through any symlinks that the revision has. The error holds git's own words.
func (f File) Show(revision string) ([]byte, error) {
	object := revision + ":" + f.name()
	if !strings.Contains(object, "\n") { // only the batch form follows links, and it takes lines
		cmd := f.command("cat-file", "--batch=%(objecttype)", "--follow-symlinks")
		cmd.Stdin = strings.NewReader(object + "\n")
		out, _ := cmd.Output() // the plain form says what is wrong
		if content, found := bytes.CutPrefix(out, []byte("blob\n")); found {
			return bytes.TrimSuffix(content, []byte("\n")), nil
		} else if bytes.HasPrefix(out, []byte("symlink ")) {
			return nil, errors.New("it is a link that leads out of the repository")
		}
	}
	return output(f.command("cat-file", "blob", "--end-of-options", object))
}

// Lacks reports whether a revision exists and does not hold the file.
func (f File) Lacks(revision string) bool {
	listed, err := output(f.command("ls-tree", "--end-of-options", revision, f.name()))
	return err == nil && len(listed) == 0
}

// folder is where git runs: the nearest one that exists, since the file's own may be only in the history.
func (f File) folder() string {
	dir := filepath.Dir(string(f))
	if _, err := os.Stat(dir); err != nil && dir != string(f) {
		return File(dir).folder()
	}
	return dir
}

func (f File) name() string {
	name, _ := filepath.Rel(f.folder(), string(f)) // the folder is above the file
	return "./" + name
}

func (f File) command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"--literal-pathspecs", "-C", f.folder()}, args...)...)
	cmd.Env = environment(f.folder())
	return cmd
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return out, err
}

// lines runs a query whose failure means only that git does not know.
func (f File) lines(args ...string) []string {
	out, err := output(f.command(args...))
	if err != nil || len(out) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}
