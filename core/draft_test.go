package core

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
)

// drafted fails the test on a refusal, and otherwise passes a draft on.
func drafted(t testing.TB) func(*Draft, error) *Draft {
	return func(d *Draft, err error) *Draft {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return d
	}
}

// withOps adds ops that are written as op add takes them, with no spaces in values.
func withOps(d *Draft, commands ...string) (*Draft, error) {
	for _, command := range commands {
		words := strings.Fields(command)
		args, err := ops.ParseArgs(words[1:])
		if err == nil {
			d, err = d.AddOp(words[0], args)
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// writtenProject makes a project in a new folder, and opens it.
func writtenProject(t testing.TB, commands ...string) *Draft {
	ok := drafted(t)
	d := ok(Open(t.Context(), Options{Dir: t.TempDir()}))
	d = ok(withOps(d, append([]string{"CreateSchema public"}, commands...)...))
	return ok(ok(d.Write(t.Context())).Reload(t.Context()))
}

func TestADraftIsReplayedOnChangedFiles(t *testing.T) {
	ok, base := drafted(t), writtenProject(t, "CreateTable name=a")
	mine := ok(withOps(base, "AddColumn in=a name=x type=int", "RenameColumn on=a.x name=y"))
	clashing := ok(withOps(base, "CreateTable name=b"))
	if base.Stale() || len(base.Added()) != 0 {
		t.Fatal("a decision changed the disk or the draft before it")
	}
	ok(ok(withOps(base, "RenameTable on=a name=b")).Write(t.Context()))
	if !mine.Stale() {
		t.Error("the change on disk went unnoticed")
	}
	added := ok(mine.Write(t.Context())).Added()
	if len(added) != 2 || added[0].ID != mine.Added()[0].ID || added[1].Title != "RenameColumn b.x → y" {
		t.Errorf("wrote %+v", added)
	}
	if _, err := clashing.Write(t.Context()); !diag.Is(err, ops.RuleUniqueName) {
		t.Errorf("got %v, want the clash refused", err)
	}
	if log, _ := ok(base.Reload(t.Context())).Log("public"); log.Len() != 5 || !log.Linear() {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestSixteenWritersLoseNoOp(t *testing.T) {
	base := writtenProject(t)
	var writers sync.WaitGroup
	for i := range 16 {
		writers.Go(func() {
			d, err := withOps(base, fmt.Sprint("CreateTable name=t", i))
			if err == nil {
				_, err = d.Write(t.Context())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if h, err := drafted(t)(base.Reload(t.Context())).ValidHistory(); err != nil || len(h.Entries) != 17 {
		t.Errorf("got %v", err)
	}
}

func TestADraftShowsItsLinesAndItsCommand(t *testing.T) {
	base := writtenProject(t, "CreateTable name=a", "CreateTable name=b", "CreateTable name=c")
	d := drafted(t)(withOps(base, "AddColumn in=a name=x type=varchar(3)"))
	if got := d.Command(); got != "retrofit op add AddColumn in=a name=x type='varchar(3)'" {
		t.Errorf("got %s", got)
	}
	diffs := d.Diffs()
	if len(diffs) != 1 || !strings.Contains(diffs[0].Unified, "@@ -5,3 +5,4 @@") || !strings.HasSuffix(diffs[0].Unified, "\n+"+d.Added()[0].Line+"\n") {
		t.Errorf("got %+v", diffs)
	}
}

func TestReloadKeepsTheReplayOfUnchangedLogs(t *testing.T) {
	d := writtenProject(t, "CreateTable name=a")
	before := d.History()
	if err := os.WriteFile(filepath.Join(d.Root(), "retrofit.toml"), []byte(d.Config().Text()+"# edited\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if drafted(t)(d.Reload(t.Context())).History() != before {
		t.Error("the log was replayed again")
	}
}
