package tui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"example.com/retrofit/core"
	"example.com/retrofit/core/demo"
	"example.com/retrofit/keymap"
)

var update = flag.Bool("update", false, "rewrite the golden frames")

var (
	opids = regexp.MustCompile(`\b[0-9a-f]{12}\b`)
	times = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)
	sizes = regexp.MustCompile(`\d+ KiB *`)
)

// golden compares the screen at two sizes with the files of that name, less what differs from run to run.
func (s *session) golden(name string) *session {
	s.t.Helper()
	for _, size := range [][2]int{{200, 60}, {80, 24}} {
		s.resize(size[0], size[1])
		got := sizes.ReplaceAllStringFunc(opids.ReplaceAllString(s.screen(), "············"), func(size string) string { return fmt.Sprintf("%-*s", len(size), "… KiB") })
		got = times.ReplaceAllString(got, "····-··-·· ··:··:··")
		file := fmt.Sprintf("%s.%dx%d.txt", name, size[0], size[1])
		if *update {
			write(s.t, "testdata", file, got)
		} else if wanted := read(s.t, "testdata", file); got != wanted {
			s.t.Errorf("the frame differs (go test ./tui -update rewrites it):\n%s", udiff.Unified(file, "now", wanted, got))
		}
	}
	return s
}

func TestTheDemoByKeysAlone(t *testing.T) {
	t.Parallel()
	practice, err := demo.Start(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer practice.Close()
	dir := practice.Dir
	prod := func(sql string) string {
		t.Helper()
		rows, err := practice.Prod.Psql(t.Context(), sql)
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(rows)
	}
	s := openAt(t, Start{Project: core.Options{Dir: dir}, Suggested: demo.Source}, keymap.Default(), 80, 24)

	s.choose("Keep main's").golden("forks").choose("Keep main's").send("a", "3").golden("drift").choose("Renamed to full_name")
	s.send("1", "/", "fax", "enter", "esc").golden("oplog")
	s.send("4", "j").golden("plan").see("READ-ONLY").send("b").see("Not now: this is a READ-ONLY preview")
	s.send("e").see("must be written first").send("w", "y")
	s.send("p", "ctrl+u", "v2", "enter").golden("phases").see("search_path = public_v2, public").send("[", "[")

	// An unreachable target is one more line.
	write(t, dir, "retrofit.toml", read(t, dir, "retrofit.toml")+fmt.Sprintf("\n[targets.staging]\nurl = \"host=%s\"\n", t.TempDir()))
	s.poll().see("staging", "✗").send("v", "dev", "enter").see("done, increment", "migrate, increment", "✓ applied")
	s.send("v", "n").see("Step 1 of").send("d").see("DOWN").send("d", "o").see("ONLINE", "about 2000 rows").send("o")

	s.send("C").see("3 rows would break NOT NULL on users.name (id 600, 1200, 1800)")
	prod("UPDATE users SET name = 'User ' || id WHERE name IS NULL")
	s.send("C").see("No step would fail")

	s.send("r").see("✓ the migration runs", "✓ It passes").send("esc")
	s.send("e", "enter", "enter")
	if _, err := os.Stat(filepath.Join(dir, "migration.sql")); err == nil {
		t.Fatal("enter wrote the script")
	}
	s.send("y").see("retrofit migrate --target prod")
	prod(read(t, dir, "migration.sql"))
	want(t, "the first user", prod("SELECT email_address, full_name FROM users WHERE id = 1"), "user1@example.com|User 1")
	s.send("R").see("Up to date")

	// A move that waits for a lock is cancelled, and leaves nothing behind.
	const moved = "SELECT count(*) FROM pg_tables WHERE tablename LIKE '%daily_revenue%'"
	s.send("t", "b").see("This writes to prod")
	blocker, err := practice.Prod.Connect(t.Context())
	if err == nil {
		_, err = blocker.Exec(t.Context(), "BEGIN; LOCK reports.daily_sales IN EXCLUSIVE MODE")
	}
	if err != nil {
		t.Fatal(err)
	}
	s.update(keyOf("y"))
	s.until(func() bool { return strings.Contains(s.screen(), "● ") })
	s.send("esc").see("Cancelled")
	blocker.Close(t.Context())
	want(t, "what the cancelled move left", prod(moved), "0")

	prod("DELETE FROM orders") // so the rows can only have come by the move
	s.send("esc", "b", "y").see("✓ stage  ✓ check  ✓ swap  ✓ record", "✓ Built 3 models, with 1 move")
	want(t, "the days of history", prod("SELECT count(*) FROM reports.daily_revenue"), "365")

	practice.Close()
	if _, err := practice.Prod.Connect(t.Context()); err == nil {
		t.Error("the server is still there")
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the project is still there")
	}
}
