package tui

import (
	"fmt"
	"strings"
	"testing"

	"example.com/retrofit/core"
	"example.com/retrofit/core/server/scratch/pgtest"
	"example.com/retrofit/keymap"
)

func TestTwentyQuestionsAgainstALiveDatabase(t *testing.T) {
	t.Parallel()
	var tables, rows, renames, values strings.Builder
	for i := 1; i <= 20; i++ {
		fmt.Fprintf(&tables, "CREATE TABLE t%02d (id integer, old_name text);", i)
		fmt.Fprintf(&rows, "INSERT INTO t%02d VALUES (1, 'x');", i)
		fmt.Fprintf(&renames, "ALTER TABLE t%02d RENAME old_name TO new_name;", i)
		fmt.Fprintf(&values, " || (SELECT coalesce(new_name, '-') FROM t%02d)", i)
	}
	dir, live, behind := t.TempDir(), pgtest.New(t), pgtest.New(t)
	write(t, dir, "retrofit.toml", fmt.Sprintf("[targets.live]\nurl = %q\n", live.URL))
	importSQL(t, dir, tables.String())
	live.Exec(tables.String() + renames.String())
	behind.Exec(tables.String() + rows.String())
	from := head(t, dir)

	s := open(t, dir, 80, 24).send("3", "o", "tab", "enter").see("0/20 answered", "t01.old_name").miss("> Renamed")
	s.send("d").see("2/20  ")
	for range 19 {
		s.send("enter", "enter")
	}
	s.see("19/20 answered", "1/20  ").send("w").see("1 drift question must be answered").send("enter", "enter").see("✓ in the draft")
	s.send("b", "b").see("19/20  ").choose("Dropped").see("✓ in the draft", "drop-add !!")
	s.send("z").miss("drop-add").send("Z", "w").see("!! loses every value of t19.old_name").send("y").see("retrofit drift live --answer", "✓ no drift")

	behind.Exec(migration(t, dir, from))
	want(t, "the values", behind.Query("SELECT ''"+values.String()), "xxxxxxxxxxxxxxxxxx-x")
}

func TestDriftOpensOnItsSourceAndTakesChangesThatNeedNoQuestion(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	write(t, dir, "want.sql", people+"CREATE INDEX by_city ON people (city);")
	s := openAt(t, Start{Project: core.Options{Dir: dir}, Source: "want.sql"}, keymap.Default(), 80, 24).see("═[3] Drift", "+ index by_city")
	s.send("]").see("CREATE INDEX by_city").send("a", "w", "y")
	if !strings.Contains(migration(t, dir), "by_city") {
		t.Fatal(read(t, dir, logPath))
	}
}

func TestAPasswordIsNeverOnTheScreen(t *testing.T) {
	t.Parallel()
	s := open(t, peopleProject(t), 200, 30)
	url := "postgres://me:hunter2@/db?host=" + t.TempDir()
	for _, opening := range [][]string{{"i"}, {"esc", "3", "o"}} {
		s.send(opening...).send(url).miss("hunter2").send("enter").see("✗").miss("hunter2")
	}
}

func TestDriftOffersToObserveASourceThatItCannotRead(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	write(t, dir, "want.sql", people+"DO $$ BEGIN EXECUTE 'CREATE TABLE ' || 'pets ()'; END $$;")
	s := openAt(t, Start{Project: core.Options{Dir: dir}, Source: "want.sql"}, keymap.Default(), 80, 24)
	s.see("Observe it?").send("y").see("+ table pets")
}
