package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
)

// stagingFolder exists only during a write, or after one was killed. It hides itself from git.
const stagingFolder = ".retrofit-write"

// A journal makes a write atomic. The new files are staged first. Once the list of moves is in
// place the write counts as made, and whoever takes the lock next completes it.
type journal struct{ root string }

type move struct {
	Path    string
	Removed bool
	Before  stamp
	// Beside says that the file is staged next to its target, which is on another file system.
	Beside bool
}

// Inside reports whether a path stays within the project and out of git's own folder.
func Inside(name string) bool {
	return filepath.IsLocal(name) && !slices.ContainsFunc(strings.Split(filepath.Clean(name), "/"), func(part string) bool {
		return strings.EqualFold(part, ".git") || strings.EqualFold(part, stagingFolder)
	})
}

func (j journal) staged(name string) string { return filepath.Join(j.root, stagingFolder, name) }

// ends returns where the nth move takes its file from, and where it puts it.
// A write follows a symlink, so that it replaces the file and keeps the link.
func (j journal) ends(n int, m move) (staged, target string) {
	target = filepath.Join(j.root, m.Path)
	if real, err := filepath.EvalSymlinks(target); err == nil && !m.Removed {
		target = real
	}
	if m.Beside {
		return filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+stagingFolder), target
	}
	return j.staged(strconv.Itoa(n)), target
}

// stamp is that of what a move would replace or remove.
func (j journal) stamp(m move) stamp {
	_, target := j.ends(0, m)
	return stampFrom(os.Lstat(target))
}

func (j journal) commit(ctx context.Context, edits []Edit) error {
	moves, err := j.stage(ctx, edits)
	if err != nil {
		_ = j.clear() // what is left is cleared by the next command
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return diag.Refuse(WriteFailed, "%v; nothing was written", err).WithHint("check free space and permissions, then run the command again")
	}
	return j.complete(moves)
}

// complete makes the moves that are not made yet.
func (j journal) complete(moves []move) error {
	folders := map[string]bool{}
	for n, m := range moves {
		staged, target := j.ends(n, m)
		if err := m.make(staged, target); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return diag.Refuse(WriteInterrupted, "cannot replace %s: %v", m.Path, err).
				WithHint("fix the cause, then run retrofit status to see where the write stands")
		}
		folders[filepath.Dir(target)] = true
	}
	for folder := range folders {
		_ = syncFolder(folder) // the moves are made, and some file systems cannot sync a folder
	}
	_ = j.clear() // the write has succeeded; the next one clears what is left
	return nil
}

func (m move) make(staged, target string) error {
	if m.Removed {
		return os.Remove(target)
	}
	return os.Rename(staged, target)
}

// recover completes a write that counts as made, and gives up one that does not.
func (j journal) recover() error {
	list, err := os.ReadFile(j.staged("moves"))
	if errors.Is(err, fs.ErrNotExist) {
		if err := j.clear(); err != nil {
			return diag.Refuse(WriteInterrupted, "what an earlier write left cannot be cleared: %v", err).WithHint("delete %s", j.staged(""))
		}
		return nil
	}
	var moves []move
	if err == nil {
		err = json.Unmarshal(list, &moves)
	}
	for n, m := range moves {
		staged, _ := j.ends(n, m)
		now := j.stamp(m)
		pending := m.Removed && now != stamp{} || stampFrom(os.Lstat(staged)) != stamp{}
		if !Inside(m.Path) || pending && now != m.Before {
			err = fmt.Errorf("%s has changed since", m.Path)
		}
	}
	if err != nil {
		return diag.Refuse(WriteInterrupted, "a write was cut short and cannot be completed: %v", err).
			WithHint("delete %s to give the rest of it up, then check the project with git status and retrofit validate", j.staged(""))
	}
	return j.complete(moves)
}

// clear removes the list of moves first, and .gitignore last, so that git never sees what it hides.
func (j journal) clear() error {
	if info, err := os.Lstat(j.staged("")); err != nil {
		return nil
	} else if !info.IsDir() {
		return os.Remove(j.staged(""))
	}
	if err := os.RemoveAll(j.staged("moves")); err != nil {
		return err
	}
	entries, err := os.ReadDir(j.staged(""))
	for _, entry := range entries {
		if beside, _ := os.Readlink(j.staged(entry.Name())); strings.HasSuffix(beside, stagingFolder) {
			_ = os.Remove(beside) // it is gone if its move was made
		}
		if entry.Name() != ".gitignore" {
			err = errors.Join(err, os.RemoveAll(j.staged(entry.Name())))
		}
	}
	return errors.Join(err, os.RemoveAll(j.staged("")))
}

func syncFolder(name string) error {
	folder, err := os.Open(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
