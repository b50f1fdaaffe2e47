package tui

import (
	"fmt"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core/project/git/gittest"
	"example.com/retrofit/core/server/scratch/pgtest"
)

const purgeBody = "\n\tDELETE FROM people -- only the faxless\n\tWHERE fax IS NULL;\n"

const purge = "CREATE FUNCTION purge() RETURNS void LANGUAGE sql AS $$" + purgeBody + "$$;"

func lastBody(t testing.TB, dir string) string {
	h := onDisk(t, dir).History()
	return h.Catalog.Get(h.Subject(len(h.Entries) - 1).ID).Routine().Body
}

func TestABodyIsEditedAsLines(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	importSQL(t, dir, purge)
	s := open(t, dir, 120, 40).send("G", "e")
	s.send("shift+tab", "shift+tab", "shift+tab")
	s.send("down", "down", "end", "backspace", "ctrl+j", "AND", "space")
	s.update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("id > 1 -- pasted\r\tAND true;"), Paste: true})
	s.send("enter", "w", "y")
	want(t, "the body", lastBody(t, dir), strings.Replace(purgeBody, "NULL;", "NULL\nAND id > 1 -- pasted\n\tAND true;", 1))
}

func TestOpeningAndSavingAFormChangesNoByte(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	importSQL(t, dir, purge+"\n"+`
		CREATE FUNCTION purge(days integer DEFAULT 1 -- a day
		) RETURNS integer LANGUAGE sql STABLE RETURN days;
		CREATE TYPE "Mood" AS ENUM ('so so', 'a,b');
		CREATE TABLE "Odd, Name" (id serial PRIMARY KEY, "a=b" "Mood" DEFAULT 'a,b', person bigint REFERENCES people, CHECK (id > 0 -- never
			AND id < 9)) WITH (fillfactor = 70);
		CREATE INDEX ON people (lower(email), city DESC) WHERE fax IS NULL;
		CREATE VIEW near AS SELECT id, -- the key
			city FROM people;
		CREATE POLICY own ON people USING (id = 1);
		COMMENT ON TABLE people IS E'two\r\nlines\t';
		GRANT SELECT, UPDATE ON people TO PUBLIC;
		CREATE OR REPLACE FUNCTION purge() RETURNS void LANGUAGE sql AS ' SELECT	1 ';
		ALTER FUNCTION purge(integer) RENAME TO purge_days;
		ALTER TABLE "Odd, Name" RENAME "a=b" TO "a b";
		ALTER TABLE people ALTER street TYPE varchar(40) USING left(street, 40);
		DROP VIEW near;`)
	addOp(t, dir, "SplitTable", `on="Odd, Name"`, "--into", "low=id < 5", "--into", "high")
	before := read(t, dir, logPath)
	s := open(t, dir, 120, 40).send("g")
	s.outside.editor = func(text string, then func(string)) { then(text) }
	for range onDisk(t, dir).Outline().Entries {
		s.send("e").see("Revise ").send("enter").miss("Revise ").miss("draft:")
		// Each field is visited, typed into and put back, and goes through the editor.
		s.send("e")
		for range 16 {
			s.send("space", "backspace", "ctrl+g", "shift+tab")
		}
		s.send("enter").miss("Revise ").miss("draft:").send("j")
	}
	want(t, "the log", s.state.Outline.Log.String(), before)
}

func rivalBodies(t testing.TB) *gittest.Repo {
	define := func(first, last int) func(string) {
		return func(dir string) {
			importSQL(t, dir, fmt.Sprintf("CREATE OR REPLACE FUNCTION total() RETURNS int LANGUAGE sql AS $$\nSELECT %d\n+ 0\n+ 0\n+ %d\n$$;", first, last))
		}
	}
	repo := gittest.New(t)
	define(1, 2)(repo.Dir)
	repo.Commit("README", "")
	repo.Git("switch", "-q", "-c", "topic")
	define(30, 2)(repo.Dir)
	repo.Commit("README", "")
	repo.Git("switch", "-q", "main")
	define(10, 500)(repo.Dir)
	repo.Commit("README", "")
	repo.Git("merge", "-q", "topic")
	return repo
}

func TestTwoEditsOfOneLineAreMergedInTheEditor(t *testing.T) {
	t.Parallel()
	dir := rivalBodies(t).Dir
	s := open(t, dir, 120, 40).see("both changed", "! SELECT 10", "! SELECT 30").miss("…")
	s.send("a").see("the order decides whose change stays")
	s.choose("Merge them in an editor").see("still has conflict markers")
	s.outside.editor = func(text string, then func(string)) {
		then(strings.Replace(text, "<<<<<<< main\nSELECT 10\n=======\nSELECT 30\n>>>>>>> topic\n", "SELECT 40\n", 1))
	}
	s.send("y").see("closed, in the draft").send("w").miss("later change stays").send("y")
	db := pgtest.New(t)
	db.Exec(migration(t, dir))
	want(t, "the total", db.Query("SELECT total()"), "540")
}

func TestChoicesWrap(t *testing.T) {
	t.Parallel()
	screen := open(t, rivalColumns(t).Dir, 100, 40).screen()
	if strings.Count(screen, "stays") != 2 {
		t.Fatalf("a choice is cut short:\n%s", screen)
	}
}
