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
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"example.com/retrofit/core/diag"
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
}

// Inside reports whether a path stays within the project and out of git's own folder.
func Inside(name string) bool {
	return filepath.IsLocal(name) && !slices.ContainsFunc(strings.Split(filepath.Clean(name), "/"), func(part string) bool {
		return strings.EqualFold(part, ".git") || part == stagingFolder
	})
}

func (j journal) staged(name string) string { return filepath.Join(j.root, stagingFolder, name) }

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

func (j journal) stage(ctx context.Context, edits []Edit) ([]move, error) {
	if err := os.Mkdir(j.staged(""), 0o777); err != nil {
		return nil, err
	}
	if err := os.WriteFile(j.staged(".gitignore"), []byte("*\n"), 0o666); err != nil {
		return nil, err
	}
	moves := make([]move, len(edits))
	var group errgroup.Group
	group.SetLimit(16) // the waits for the disk overlap
	for i, edit := range edits {
		moves[i] = move{edit.Path, edit.Removed, stampOf(filepath.Join(j.root, edit.Path))}
		group.Go(func() error {
			if err := j.stageOne(strconv.Itoa(i), edit); err != nil {
				if failure, ok := errors.AsType[*fs.PathError](err); ok {
					err = failure.Err
				}
				return fmt.Errorf("cannot write %s: %w", edit.Path, err)
			}
			return nil
		})
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil || len(moves) == 1 {
		return moves, err // one rename is atomic by itself
	}
	list, err := json.Marshal(moves)
	if err == nil {
		err = renameio.WriteFile(j.staged("moves"), list, 0o666, renameio.WithTempDir(j.staged("")))
	}
	if err == nil {
		err = syncFolder(j.staged(""))
	}
	return moves, err
}

// stageOne does all that can be expected to fail, while the write can still be given up.
func (j journal) stageOne(name string, edit Edit) error {
	if !Inside(edit.Path) {
		return errors.New("it is outside the project")
	}
	target := j.target(edit.Path, edit.Removed)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if err := unix.Access(filepath.Dir(target), unix.W_OK); err != nil || edit.Removed {
		return err
	}
	file, err := os.OpenFile(j.staged(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	if old, err := os.Stat(target); err == nil {
		if !old.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		owner := old.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // only root may, and only root needs to
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if _, err := file.WriteString(edit.Text); err != nil {
		return err
	}
	return file.Sync()
}

// target follows a symlink, so that a write replaces the file and keeps the link.
func (j journal) target(name string, removed bool) string {
	file := filepath.Join(j.root, name)
	if real, err := filepath.EvalSymlinks(file); err == nil && !removed {
		return real
	}
	return file
}

// complete makes the moves that are not made yet.
func (j journal) complete(moves []move) error {
	folders := map[string]bool{}
	for i, m := range moves {
		target := j.target(m.Path, m.Removed)
		if err := m.make(j.staged(strconv.Itoa(i)), target); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return diag.Refuse(WriteInterrupted, "cannot replace %s: %v", m.Path, err).
				WithHint("mend the cause, then run retrofit status to see where the write stands")
		}
		folders[filepath.Dir(target)] = true
	}
	for folder := range folders {
		_ = syncFolder(folder) // the moves are made, and some file systems cannot sync a folder
	}
	return j.clear()
}

func (m move) make(staged, target string) error {
	if m.Removed {
		return os.Remove(target)
	}
	err := os.Rename(staged, target)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	// A symlink or a mount leads to another file system.
	content, err := os.ReadFile(staged)
	if err == nil {
		err = renameio.WriteFile(target, content, 0o666)
	}
	if err == nil {
		err = os.Remove(staged)
	}
	return err
}

// recover completes a write that counts as made, and gives up one that does not.
func (j journal) recover() error {
	list, err := os.ReadFile(j.staged("moves"))
	if errors.Is(err, fs.ErrNotExist) {
		return j.clear()
	}
	var moves []move
	if err == nil {
		err = json.Unmarshal(list, &moves)
	}
	for i, m := range moves {
		now := stampOf(filepath.Join(j.root, m.Path))
		pending := m.Removed && now != stamp{} || stampOf(j.staged(strconv.Itoa(i))) != stamp{}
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

// clear removes .gitignore last, so that git never sees what it hides.
func (j journal) clear() error {
	if info, err := os.Lstat(j.staged("")); err != nil {
		return nil
	} else if !info.IsDir() {
		return os.Remove(j.staged(""))
	}
	entries, err := os.ReadDir(j.staged(""))
	for _, entry := range slices.Backward(entries) {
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
