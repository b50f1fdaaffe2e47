package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// stage does all that can be expected to fail, while the write can still be given up.
func (j journal) stage(ctx context.Context, edits []Edit) ([]move, error) {
	err := os.Mkdir(j.staged(""), 0o777)
	if err == nil {
		err = os.WriteFile(j.staged(".gitignore"), []byte("*\n"), 0o666)
	}
	if err != nil {
		return nil, cannotWrite("in "+j.root, err)
	}
	edits = j.carryLinks(edits)
	moves := make([]move, len(edits))
	var group errgroup.Group
	group.SetLimit(16) // the waits for the disk overlap
	for n, edit := range edits {
		group.Go(func() error {
			moves[n] = move{Path: edit.Path, Removed: edit.Removed}
			return cannotWrite(edit.Path, j.stageOne(n, &moves[n], edit))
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
	return moves, cannotWrite("in "+j.root, err)
}

// cannotWrite leaves out the name of the staged file, which means nothing to a user.
func cannotWrite(what string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", what, err)
}

// carryLinks turns the move of a symlink into a write through the old link, and a new link to the same file.
func (j journal) carryLinks(edits []Edit) []Edit {
	edits = slices.Clone(edits)
	var first []Edit
	for n, edit := range edits {
		if edit.From == "" || !slices.ContainsFunc(edits, func(old Edit) bool { return old.Removed && old.Path == edit.From }) {
			continue
		}
		if link, err := os.Readlink(filepath.Join(j.root, edit.From)); err == nil {
			first, edits[n].link = append(first, Edit{Path: edit.From, Text: edit.Text}), link
		}
	}
	return append(first, edits...)
}

func (j journal) stageOne(n int, m *move, edit Edit) error {
	if !Inside(edit.Path) {
		return errors.New("it is outside the project")
	}
	m.Before = j.stamp(*m)
	staged, target := j.ends(n, *m)
	folder := filepath.Dir(target)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := unix.Access(folder, unix.W_OK); err != nil || edit.Removed {
		return err
	}
	m.Beside = !j.canRenameInto(folder)
	if m.Beside {
		// The link is how clear finds the file.
		staged, _ = j.ends(n, *m)
		if err := errors.Join(os.RemoveAll(staged), os.Symlink(staged, j.staged(strconv.Itoa(n)))); err != nil {
			return err
		}
	}
	from := filepath.Join(j.root, cmp.Or(edit.From, edit.Path))
	if edit.link != "" {
		return stageLink(staged, edit.link, filepath.Dir(from), folder)
	}
	old, err := os.Lstat(target)
	if err == nil && !old.Mode().IsRegular() {
		return errors.New("it is not a regular file, nor a link to one")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err != nil {
		old, _ = os.Stat(from) // nil for a file that is wholly new
	}
	return stageFile(staged, edit.Text, old)
}

// canRenameInto is false across file systems. Two mounts of one file system have the same device,
// so Linux is asked too: it refuses such a rename before it looks for the file.
func (j journal) canRenameInto(folder string) bool {
	var here, there unix.Stat_t
	return unix.Stat(j.staged(""), &here) == nil && unix.Stat(folder, &there) == nil && here.Dev == there.Dev &&
		!errors.Is(unix.Rename(j.staged("absent"), filepath.Join(folder, "absent")), unix.EXDEV)
}

// stageFile gives the file the owner and mode of an old one, if there is one.
func stageFile(name, text string, old fs.FileInfo) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	if old != nil {
		// Only root may give a file away, but any member of its group may keep that.
		if owner := old.Sys().(*syscall.Stat_t); file.Chown(int(owner.Uid), int(owner.Gid)) != nil {
			_ = file.Chown(-1, int(owner.Gid))
		}
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	return file.Sync()
}

// stageLink makes a link that leads, from a new folder, where it led from the old one.
func stageLink(name, link, oldFolder, newFolder string) error {
	if !filepath.IsAbs(link) {
		// The folder is not cleaned first: .. after a symlink is the parent of where that leads.
		linkFolder, file := filepath.Split(link)
		to, err := filepath.EvalSymlinks(oldFolder + "/" + linkFolder)
		if err == nil {
			newFolder, err = filepath.EvalSymlinks(newFolder)
		}
		if err == nil {
			link, err = filepath.Rel(newFolder, filepath.Join(to, file))
		}
		if err != nil {
			return err
		}
	}
	return os.Symlink(link, name)
}
