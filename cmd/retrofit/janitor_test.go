package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"example.com/retrofit/core/server/scratch/pgtest"
)

func TestJanitorAsksAtATerminal(t *testing.T) {
	db, dir := pgtest.New(t), t.TempDir()
	db.Exec("CREATE TABLE _sqb_archive__20200101t000000z__old ()")
	if err := os.WriteFile(filepath.Join(dir, "retrofit.toml"), []byte("[targets.dev]\nurl = '"+db.URL+"'\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ answer, left string }{{"\n", "1"}, {"y\n", "0"}} {
		janitor := exec.Command("retrofit", "janitor", "-C", dir)
		janitor.Env = append(os.Environ(), "TERM=dumb")
		terminal, err := pty.Start(janitor)
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		if _, err := terminal.WriteString(c.answer); err != nil {
			t.Fatal(err)
		}
		screen, _ := io.ReadAll(terminal) // a terminal ends with an error
		err = janitor.Wait()
		if left := db.Query("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"); err != nil || left != c.left || !strings.Contains(string(screen), "[y/N]") {
			t.Errorf("%q left %s archives, with %v and:\n%s", c.answer, left, err, screen)
		}
	}
}
