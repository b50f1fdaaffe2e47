package scratch

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"example.com/retrofit/core/base/diag"
)

// serverAccount is nil unless this process is root, as which PostgreSQL refuses to run.
// It is not the postgres account, because that one owns the machine's real databases.
func serverAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, diag.Refuse(StartFailed, "PostgreSQL does not run as root, and there is no user nobody to run it as").
			WithHint("run this as an ordinary user")
	}
	uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// longestTempDir keeps the socket's path within the 103 bytes that every platform allows.
const longestTempDir = 64

func privateDir(account *syscall.Credential) (string, error) {
	parent, err := filepath.EvalSymlinks(os.TempDir())
	// Both the server and its clients read a comma in a socket folder as a list.
	unfit := err != nil || !filepath.IsAbs(parent) || len(parent) > longestTempDir || strings.ContainsAny(parent, ", ")
	if unfit || account != nil && closedFolder(parent) != "" {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "retrofit-pg-")
	if err != nil || account == nil {
		return dir, err
	}
	if err := os.Chown(dir, int(account.Uid), int(account.Gid)); err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return dir, nil
}

// closedFolder is the outermost folder on the way to dir that other users cannot enter, if any.
func closedFolder(dir string) (closed string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o001 == 0 {
			closed = dir
		}
	}
	return closed
}

// startAs starts a program of an installation that the account may have no way into,
// such as one under root's home.
func startAs(account *syscall.Credential, cmd *exec.Cmd) error {
	bin := filepath.Dir(cmd.Path)
	closed := closedFolder(bin)
	if account == nil || closed == "" {
		return cmd.Start()
	}
	refusal := diag.Refuse(Unreachable, "PostgreSQL does not run as root, and other users cannot enter %s to reach %s", closed, bin).
		WithHint("set PG_BIN to an installation outside %s, or run this as an ordinary user", closed)
	prefix := filepath.Dir(bin)
	if len(prefix) <= len(closed) || startSeeingOnly(prefix, closed, cmd) != nil {
		return refusal
	}
	return nil
}
