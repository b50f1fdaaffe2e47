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
	s.see("· public", "public: ✓ Up to date", "audit: At op 1", "CREATE TABLE audit.visits").send("e", "enter", "y").see("migrate --all-schemas --from")
	db.Exec(read(t, dir, "migration.sql"))
	s.send("R").see("audit: ✓ Up to date")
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
