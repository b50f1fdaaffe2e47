package store

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/retrofit/core/base/diag"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, root string, edits ...Edit) {
	t.Helper()
	must(t, Update(t.Context(), root, func() ([]Edit, error) { return edits, nil }))
}

// state reads some files as the next command would.
func state(t *testing.T, root string, names ...string) (all string) {
	t.Helper()
	must(t, View(t.Context(), root, func() error {
		for _, name := range names {
			content, _ := Open(root).Read(name)
			all += content + ";"
		}
		return nil
	}))
	if _, err := os.Stat(filepath.Join(root, stagingFolder)); err == nil {
		t.Error("the staging folder is left")
	}
	return all
}

func TestAWriteCutShortIsWhollyOldOrWhollyNew(t *testing.T) {
	edits := []Edit{{Path: "a", Text: "new"}, {Path: "gone", Removed: true}, {Path: "sub/b", Text: "new"}}
	for made := -1; made <= len(edits); made++ {
		j := journal{t.TempDir()}
		write(t, j.root, Edit{Path: "a", Text: "old"}, Edit{Path: "gone", Text: "old"})
		moves, err := j.stage(t.Context(), edits)
		must(t, err)
		want := "new;;new;"
		if made < 0 {
			must(t, os.Remove(j.staged("moves")))
			want = "old;old;;"
		}
		for i, m := range moves[:max(made, 0)] {
			must(t, m.make(j.ends(i, m)))
		}
		if got := state(t, j.root, "a", "gone", "sub/b"); got != want {
			t.Errorf("after %d moves: got %s, want %s", made, got, want)
		}
	}
}

func TestRecoveryDoesNotOverwriteLaterWork(t *testing.T) {
	j := journal{t.TempDir()}
	_, err := j.stage(t.Context(), []Edit{{Path: "a", Text: "1"}, {Path: "b", Text: "2"}})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(j.root, "b"), []byte("checked out"), 0o666))
	if err := View(t.Context(), j.root, func() error { return nil }); !diag.Is(err, WriteInterrupted) {
		t.Errorf("got %v", err)
	}
}

func TestSymlinksAndModesSurvive(t *testing.T) {
	root, real := t.TempDir(), filepath.Join(t.TempDir(), "real")
	must(t, os.WriteFile(real, nil, 0o600))
	must(t, os.Chmod(real, 0o660))
	must(t, os.Symlink(real, filepath.Join(root, "link")))
	write(t, root, Edit{Path: "link", Text: "new"})
	info, err := os.Stat(real)
	must(t, err)
	if info.Mode() != 0o660 || info.Size() != 3 {
		t.Errorf("the linked file has mode %v and size %d", info.Mode(), info.Size())
	}
}

func TestAMovedSymlinkStaysOneWhereverTheWriteIsCut(t *testing.T) {
	for made := range 4 {
		j := journal{t.TempDir()}
		write(t, j.root, Edit{Path: "real/log", Text: "old"})
		must(t, os.Symlink("real/log", filepath.Join(j.root, "a")))
		edits := Open(j.root).With(Move("a", "b", "old")...).With(Move("b", "deep/er/c", "old")...).With(Edit{Path: "deep/er/c", Text: "new"}).Edits()
		moves, err := j.stage(t.Context(), edits)
		must(t, err)
		for i, m := range moves[:made] {
			must(t, m.make(j.ends(i, m)))
		}
		got := state(t, j.root, "a", "b", "deep/er/c", "real/log")
		if link, _ := os.Readlink(filepath.Join(j.root, "deep/er/c")); got != ";;new;new;" || link != "../../real/log" {
			t.Errorf("after %d moves: got %s and the link %q", made, got, link)
		}
	}
}

func TestAWriteToAnotherFileSystemIsCutCleanly(t *testing.T) {
	far, err := os.MkdirTemp("/dev/shm", "") //nolint:usetesting // it must be on another file system
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	defer os.RemoveAll(far)
	for made, want := range []string{"old;old;", "new;new;", "new;new;"} {
		j := journal{t.TempDir()}
		must(t, os.Symlink(far, filepath.Join(j.root, "a")))
		write(t, j.root, Edit{Path: "a/a", Text: "old"}, Edit{Path: "b", Text: "old"})
		moves, err := j.stage(t.Context(), []Edit{{Path: "a/a", Text: "new"}, {Path: "b", Text: "new"}})
		must(t, err)
		if made == 0 {
			must(t, os.Remove(j.staged("moves")))
		}
		for i, m := range moves[:made] {
			must(t, m.make(j.ends(i, m)))
		}
		got := state(t, j.root, "a/a", "b")
		if left, _ := os.ReadDir(far); got != want || len(left) != 1 {
			t.Errorf("after %d moves: got %s and the files %v", made, got, left)
		}
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	root := t.TempDir()
	write(t, root, Edit{Path: "a", Text: "old"})
	must(t, os.Symlink("nowhere", filepath.Join(root, "dangling")))
	for _, bad := range []string{"../escape", ".git/config", "a/under-a-file", "dangling", strings.Repeat("long", 99)} {
		err := Update(t.Context(), root, func() ([]Edit, error) { return []Edit{{Path: "a", Text: "new"}, {Path: bad}}, nil })
		if got := state(t, root, "a"); !diag.Is(err, WriteFailed) || got != "old;" {
			t.Errorf("%s: got %v and %s", bad, err, got)
		}
	}
}

func TestWritersTakeTurns(t *testing.T) {
	root := t.TempDir()
	var writers sync.WaitGroup
	for range 16 {
		writers.Go(func() {
			if err := Update(t.Context(), root, func() ([]Edit, error) {
				old, _ := Open(root).Read("a")
				return []Edit{{Path: "a", Text: old + "x"}}, nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := state(t, root, "a"); len(got) != 17 {
		t.Errorf("got %s", got)
	}
}

func TestFilesNoticeChanges(t *testing.T) {
	root := t.TempDir()
	write(t, root, Edit{Path: "d/a", Text: "1"})
	for _, change := range []Edit{{Path: "d/a", Text: "2"}, {Path: "d/b"}, {Path: "absent"}, {Path: "d/a", Removed: true}} {
		files := Open(root)
		files.Exists("d/a")
		files.Exists("absent")
		_, err := files.List("d")
		must(t, err)
		before := files.Stale()
		write(t, root, change)
		if before || !files.Stale() {
			t.Errorf("%+v: stale before %v, after %v", change, before, files.Stale())
		}
	}
}
