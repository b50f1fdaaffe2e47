// Package gittest makes real git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Repo is a repository whose first branch is main, and whose oplogs merge by union.
type Repo struct {
	Dir string
	t   testing.TB
}

// New makes a repository in a folder that the test removes.
func New(t testing.TB) *Repo {
	r := &Repo{Dir: t.TempDir(), t: t}
	r.Git("init", "-q", "-b", "main", "--template=")
	r.Git("config", "retrofit.drivers", "false") // they would run whichever retrofit is on PATH
	r.Commit(".gitattributes", "*.oplog merge=union\n")
	return r
}

// Git runs a command that must succeed, with none of the user's settings.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Try(args...)
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

// Try runs a command that may fail.
func (r *Repo) Try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Path gives the place of a file in the work tree.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, name) }

// Commit writes a file and commits the whole work tree.
func (r *Repo) Commit(name, content string) {
	r.t.Helper()
	if err := os.WriteFile(r.Path(name), []byte(content), 0o644); err != nil {
		r.t.Fatal(err)
	}
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", "Change "+name)
}
