package tui

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"example.com/retrofit/core"
	"example.com/retrofit/core/server/scratch/pgtest"
	"example.com/retrofit/keymap"
)

func TestExportIntoARunnersFolder(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	seal(t, dir)
	addOp(t, dir, "DropColumn", "on=people.fax")
	write(t, dir, "db/0007_earlier.sql", "")
	s := open(t, dir, 80, 24).send("4", "e", "ctrl+u", "notes.txt", "enter").see("neither a .sql file nor a folder")
	s.send("ctrl+u", "db", "enter", "goose", "enter").see("!! loses every value of people.fax").send("enter").see("Press y")
	s.send("y").see("db/0008_drop_column_people_fax.sql", "--runner", "goose --out db")
	if file := read(t, dir, "db/0008_drop_column_people_fax.sql"); !regexp.MustCompile(`(?s)goose Up.*DROP COLUMN fax.*goose Down.*ADD COLUMN fax`).MatchString(file) {
		t.Fatal(file)
	}
}

func TestATargetIsPlannedInEverySchema(t *testing.T) {
	t.Parallel()
	dir, db := t.TempDir(), pgtest.New(t)
	write(t, dir, "retrofit.toml", fmt.Sprintf("[targets.dev]\nurl = %q\n", db.URL))
	write(t, dir, "both.sql", people+"CREATE SCHEMA audit; CREATE TABLE audit.visits (id bigint);")
	db.Exec(people + "CREATE SCHEMA audit;")
	s := open(t, dir, 120, 40).send("i", "both.sql", "enter", "w", "y", "4")
	s.see("· public", "public: ✓ Up to date", "audit: At op 1", "CREATE TABLE audit.visits").send("e", "enter", "y").see("migrate --all-schemas --target dev")
	db.Exec(read(t, dir, "migration.sql"))
	s.send("R").see("audit: ✓ Up to date")
}

func TestAHalfDoneDeployIsShownAndItsRestExported(t *testing.T) {
	t.Parallel()
	dir, db := t.TempDir(), pgtest.New(t)
	write(t, dir, "retrofit.toml", fmt.Sprintf("[targets.dev]\nurl = %q\n", db.URL))
	write(t, dir, "items.sql", "CREATE TABLE items (id int PRIMARY KEY, price int);")
	write(t, dir, "db/0001_earlier.sql", "")
	db.Exec(read(t, dir, "items.sql") + "INSERT INTO items VALUES (1, 10), (2, 20)")
	apply := func(file string) error {
		_, err := db.Psql(t.Context(), read(t, dir, file))
		return err
	}
	s := open(t, dir, 160, 40).send("i", "items.sql", "enter", "w", "y")
	addOp(t, dir, "CastColumn", "on=items.price", "type=bigint", "using=price * 2", "down=price / 2")
	s.poll().send("4", "]", "]", "]").see("dev has no ledger").send("]", "e", "enter", "y").see("migrate --target dev > migration.sql")
	s.send("d", "e", "enter", "y").see("--down", "--target dev > migration.down.sql").send("d")
	if apply("migration.down.sql") == nil {
		t.Fatal("the way down must wait for the way up")
	}
	for _, file := range []string{"migration.sql", "migration.down.sql"} {
		if err := apply(file); err != nil || apply(file) == nil {
			t.Fatalf("%s must run exactly once: %v", file, err)
		}
	}
	s.send("R", "]", "]", "]").see("undone").send("]", "e", "ctrl+u", "again.sql", "enter", "y")
	if err := apply("again.sql"); err != nil {
		t.Fatal(err)
	}

	addOp(t, dir, "AddCheck", "in=items", "name=dear", "expr=price > 30")
	s.poll().send("o", "e", "ctrl+u", "check.sql", "enter", "y").see("migrate --online --target dev")
	if apply("check.sql") == nil {
		t.Fatal("a row breaks the check")
	}
	s.send("R").see("half done", "Half done: AddCheck", "VALIDATE CONSTRAINT dear", "Last deployed to at").miss("ADD CONSTRAINT").miss("Up to date")
	s.send("C").see("1 row would break")
	s.send("]", "]", "]").see("UTC, by ", "ran", "CastColumn items.price", "found", "then left")
	s.send("e", "ctrl+u", "db", "enter").see("half done or out of turn")
	db.Exec("UPDATE items SET price = 50 WHERE id = 1")
	s.send("ctrl+u", "rest.sql", "enter", "y")
	if err := apply("rest.sql"); err != nil {
		t.Fatal(err)
	}
	s.send("R").see("finished").miss("half done")

	addOp(t, dir, "CreateTable", "name=orders")
	db.Exec("CREATE TABLE junk ()")
	s.poll().send("e", "enter").see("dev differs from public", "--repair")
}

func TestAnOnlinePlanShowsItsPhasesAndItsDisk(t *testing.T) {
	t.Parallel()
	dir, db := t.TempDir(), pgtest.New(t)
	const table = "CREATE TABLE people (id integer PRIMARY KEY);"
	write(t, dir, "retrofit.toml", fmt.Sprintf("[targets.dev]\nurl = %q\n", db.URL))
	write(t, dir, "people.sql", table+"ALTER TABLE people ALTER id TYPE bigint;")
	db.Exec(table + "INSERT INTO people VALUES (1)")
	s := open(t, dir, 200, 40).send("i", "people.sql", "enter", "w", "y", "4").see("At op").send("o")
	s.see("prepare → copy → index → catch-up → swap", "KiB of extra disk", "phase: prepare")
}

func TestWithAllSchemasOpenAnOpAndASealAreOfOne(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	addOp(t, dir, "CreateTable", "name=pets")
	change(t, dir, func(d *core.Draft) (*core.Draft, error) { return d.CreateSchema(core.NewSchema{Name: "audit"}) })
	s := openAt(t, Start{Project: core.Options{Dir: dir, All: true}}, keymap.Default(), 200, 40)
	s.send("r", "animals", "enter", "s", "w", "y").see("name=animals --schema public").miss("--all-schemas")
	if log := read(t, dir, "schema/audit.oplog"); strings.Contains(log, "Seal") {
		t.Fatal(log)
	}
}

func TestAHugeStepIsCutShortOnTheScreenAndCopiedWhole(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	importSQL(t, dir, "INSERT INTO people (id) VALUES "+strings.Repeat("(1),\n", 5000)+"(5001);")
	if s := open(t, dir, 80, 24).send("4", "enter", "G").see("KiB more").send("c"); !strings.Contains(s.copied, "(5001)") {
		t.Fatal(s.copied)
	}
}

func TestAReleaseIsExportedPhaseByPhase(t *testing.T) {
	t.Parallel()
	dir, db := t.TempDir(), pgtest.New(t)
	write(t, dir, "retrofit.toml", fmt.Sprintf("[targets.dev]\nurl = %q\n", db.URL))
	write(t, dir, "items.sql", "CREATE TABLE items (id int PRIMARY KEY, name text);")
	db.Exec(read(t, dir, "items.sql"))
	s := open(t, dir, 160, 40).send("i", "items.sql", "enter", "w", "y")
	addOp(t, dir, "RenameColumn", "on=items.name", "name=title")
	s.poll().send("4", "p", "ctrl+u", "V 2", "enter").see("cannot end the name of a schema")
	s.send("ctrl+u", "v2", "enter").see("1. Expand", "2. Contract", "RenameColumn items.name", "search_path = public_v2, public")
	s.send("e", "Contract", "enter").see("dev has no open release").send("esc")
	s.send("e", "enter", "enter", "y").see("--phase expand --release v2 --target dev > v2.expand.sql")
	db.Exec(read(t, dir, "v2.expand.sql") + "SELECT title FROM public_v2.items")
	s.send("R").see("v2 open", "The release v2 is open, and is expanded", "It has run")
	s.send("e", "Contract", "enter", "enter", "y")
	db.Exec(read(t, dir, "v2.contract.sql") + "SELECT title FROM items")
	s.send("R").see("There is nothing to run").miss("v2 open")
}
