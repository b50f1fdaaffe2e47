package tui

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/retrofit/core"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/server/scratch/pgtest"
	"example.com/retrofit/keymap"
)

func TestImportThenFindAColumnAndAnEarlierSchema(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir, "migrations/1_start.sql", people+"CREATE TABLE pets (id bigint, name text);")
	write(t, dir, "migrations/2_tidy.sql", "ALTER TABLE people RENAME email TO address; ALTER TABLE people ALTER address SET NOT NULL; DROP TABLE pets;")
	s := open(t, dir, 80, 24).see("no retrofit project", "i import")
	s.send("i", "nowhere.sql", "enter").see("nowhere.sql", "✗").send("ctrl+u", "mi", "tab", "enter").see("draft: 1 decision")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Fatalf("the draft has written %v", entries)
	}
	s.send("f", "people.addr").see("CREATE TABLE public.people").send("enter", "+", "[")
	s.see("How column people.address came to be", "AddColumn people.email", "RenameColumn people.email → address", "AddNotNull people.address")
	s.send("[").see("1 table", "email text").miss("address text")
	s.send("esc", "esc", "/", "pets.name", "enter", "b").see("The schema after op", "pets.name", "people.email").send("esc")
	s.send("w", "enter").see("Press y to write").send("y").see("retrofit import migrations/ --all-schemas")

	db := pgtest.New(t)
	db.Exec(migration(t, dir))
	want(t, "the columns", db.Query(`SELECT string_agg(table_name || '.' || column_name, ' ' ORDER BY ordinal_position) FROM information_schema.columns WHERE table_schema = 'public'`),
		"people.id people.address people.fax people.street people.city")
}

func TestRenameAndExtractThroughFormsUndoWriteAndSeal(t *testing.T) {
	t.Parallel()
	dir, db := peopleProject(t), pgtest.New(t)
	db.Exec(migration(t, dir) + "INSERT INTO people VALUES (1, 'a@example.com', '555', 'High Street', 'Leeds');")
	from, before := head(t, dir), read(t, dir, logPath)

	s := open(t, dir, 80, 24)
	s.send("a", "renamecol", "enter", "ema", "enter", "city").see("already exists")
	s.send("enter").see("already exists").miss("draft:")
	s.send("ctrl+u", "address").see("keeps every row", "breaks clients", "+     address text").send("enter")
	s.send("a", "extract", "enter", "people", "enter", "homes=str", "tab", ",ci", "tab").see("homes=street,city", "keeps every row").send("enter")
	s.send("a", "dropcol", "enter", "fax").see("!! loses every value of people.fax").send("enter").see("draft: 3 decisions")
	s.send("z").see("Undone: Add DropColumn").send("Z").see("draft: 3 decisions").send("z")
	s.send("w").see("+ RenameColumn(").miss("DropColumn").send("]").see("RENAME COLUMN email TO address")
	want(t, "the log before the yes", read(t, dir, logPath), before)
	s.send("y").see("retrofit op add RenameColumn on=people.email")
	s.send("s", "w", "y").see("all sealed")

	db.Exec(migration(t, dir, from))
	want(t, "the row", db.Query("SELECT address, fax, street, city FROM people JOIN homes USING (id)"), "a@example.com|555|High Street|Leeds")
	s.send("k", "d").see("Not now: this op is sealed")
}

func TestReviseRemoveRevertAndEditTheTail(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	seal(t, dir)
	importSQL(t, dir, "ALTER TABLE people ADD age integer; CREATE INDEX by_age ON people (age); ALTER TABLE people ADD note text;")
	s := open(t, dir, 120, 40)
	s.send("k", "k", "e", "tab", "tab", "ctrl+u", "bigint").see("ADD COLUMN age bigint").send("enter")
	s.send("d").see("If you go on").send("y").see("1 failing", "✗CreateIndex").send("z").miss("failing")
	s.editor = func(text string, then func(string)) { then(strings.Replace(text, "note", "remark", 1)) }
	s.send("E", "/", "by_age", "enter", "t", "w", "y")
	sql := migration(t, dir)
	for _, part := range []string{"age bigint", "remark text", "DROP INDEX public.by_age"} {
		if !strings.Contains(sql, part) {
			t.Errorf("%s is not in\n%s", part, sql)
		}
	}
}

func TestARenameOffersToRewriteTheModelsThatItBreaks(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	write(t, dir, "models/mailing.sql", "MODEL (materialized view);\nSELECT email FROM public.people\n")
	s := open(t, dir, 120, 40)
	s.send("/", "email", "enter", "r", "address", "enter").see("mailing", "m rewrites it").send("m", "w", "y")
	if model := read(t, dir, "models/mailing.sql"); !strings.Contains(model, "address AS email") {
		t.Fatal(model)
	}
}

func TestRecordsShowAtTheirAnchorAndAFormWarnsBeforeOneGoesStale(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	importSQL(t, dir, "INSERT INTO people (id) VALUES (1);")
	s := open(t, dir, 120, 40).see("Data records that run here", "verbatim")
	s.send("a", "addcolumn", "enter", "people", "enter", "age", "enter", "integer", "tab")
	for !strings.Contains(s.screen(), " true") {
		s.send("tab")
	}
	s.send("true").see("stale").send("enter").see("✗ stale")
}

func TestSwitchSchemaAndOpenOnTheOneThatNeedsAttention(t *testing.T) {
	t.Parallel()
	dir := rivalColumns(t).Dir
	write(t, dir, "schema/audit.oplog", oplog.New(17).String())
	write(t, dir, "retrofit.toml", "[[schema]]\nname = 'audit'\npath = 'schema/audit.oplog'\n[[schema]]\nname = 'public'\npath = 'schema/public.oplog'\n")
	for _, all := range []bool{true, false} {
		s := openAt(t, Start{Project: core.Options{Dir: dir, All: all}}, keymap.Default(), 80, 24).see("· public (S: 1 more)", "═[2] Forks")
		s.send("S", "aud", "enter").see("· audit", "no fork").send("1").see("no ops yet")
	}
}

func TestStartAnEmptyProject(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	open(t, dir, 80, 24).send("a", "enter", "a", "createtable", "enter", "pets", "enter", "w", "y").see("2 ops")
	if sql := migration(t, dir); !strings.Contains(sql, "CREATE TABLE public.pets") {
		t.Fatal(sql)
	}
}

func TestALongListIsSearchedInTheBackground(t *testing.T) {
	t.Parallel()
	var sql strings.Builder
	for table := range 210 {
		fmt.Fprintf(&sql, "CREATE TABLE t%d (id int", table)
		for column := range 100 {
			fmt.Fprintf(&sql, ", c%d int", column)
		}
		sql.WriteString(");")
	}
	dir := t.TempDir()
	importSQL(t, dir, sql.String())
	s := open(t, dir, 80, 24).send("/", "t77.c42", "enter").see("AddColumn t77.c42", "1 of 1")
	s.send("esc", "f", "t9.c99", "enter").see("+     c99", "t9.c99  1 of 1")
	// A result that comes after the search was cleared is dropped.
	s.send("esc", "/")
	s.update(keyOf("t5"))
	s.send("ctrl+u").see("of 21421")
}
