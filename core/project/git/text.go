package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// MergeText merges two edits of a text line by line, as git merges a file. Where they conflict,
// the result has git's markers under the sides' labels.
func MergeText(base string, sides, labels [2]string) (merged string, clean bool, err error) {
	dir, err := os.MkdirTemp("", "retrofit-merge-")
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(dir)
	args := []string{"-c", "merge.conflictStyle=merge", "merge-file", "--stdout", "-L", labels[0], "-L", "base", "-L", labels[1]}
	for i, text := range []string{sides[0], base, sides[1]} {
		// With a line end, the last line can be followed by another and stay the same line.
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), []byte(text+"\n"), 0o600); err != nil {
			return "", false, err
		}
		args = append(args, strconv.Itoa(i))
	}
	out, err := File(filepath.Join(dir, "0")).command(args...).Output()
	// The exit code counts the conflicts, up to 127.
	if exit, failed := errors.AsType[*exec.ExitError](err); err != nil && (!failed || exit.ExitCode() < 1 || exit.ExitCode() > 127) {
		return "", false, err
	}
	return strings.TrimSuffix(string(out), "\n"), err == nil, nil
}

// HasMarkers reports whether a text still holds one of git's conflict markers.
func HasMarkers(text string) bool {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "<<<<<<< ") || strings.HasPrefix(line, ">>>>>>> ") || strings.TrimRight(line, "\r\n") == "=======" {
			return true
		}
	}
	return false
}
