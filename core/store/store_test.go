package store

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"example.com/retrofit/core/diag"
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
			must(t, m.make(j.staged(strconv.Itoa(i)), j.target(m.Path, m.Removed)))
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

func TestAFailedWriteChangesNothing(t *testing.T) {
	root := t.TempDir()
	write(t, root, Edit{Path: "a", Text: "old"})
	for _, bad := range []string{"../escape", ".git/config", "a/under-a-file"} {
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
		if write(t, root, change); before || !files.Stale() {
			t.Errorf("%+v: stale before %v, after %v", change, before, files.Stale())
		}
	}
}
