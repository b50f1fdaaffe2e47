package runner_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-migrate/migrate/v4"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/pressly/goose/v3"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/scratch/pgtest"
)

const first = `
CREATE SCHEMA tools;
CREATE EXTENSION pg_trgm SCHEMA tools;
CREATE TYPE mood AS ENUM ('fine');
CREATE TABLE people (id serial PRIMARY KEY, name text, city text, feeling mood);
CREATE FUNCTION greet() RETURNS text LANGUAGE plpgsql AS $$
BEGIN

    -- a comment; with a semicolon
    RETURN 'héllo ${name}';
END $$;`

// second needs a commit in its middle, and online a statement outside any transaction.
const second = `
ALTER TYPE mood ADD VALUE 'glad';
ALTER TABLE people ALTER feeling SET DEFAULT 'glad';
ALTER TABLE people ADD UNIQUE (name);
ALTER TABLE people ALTER name SET NOT NULL;`

func extend(t *testing.T, h *history.History, ddl string) *history.Author {
	author := h.Author()
	if _, err := ingest.Import(t.Context(), author, []source.Source{{Name: "test.sql", Text: ddl}}, ingest.Options{}); err != nil {
		t.Fatal(err)
	}
	return author
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func files(name runner.Name, dir string, h *history.History, from int) ([]runner.File, error) {
	window := emit.Between(from, len(h.Entries))
	up := must(emit.Migrate(h, window, emit.Options{Online: true, ForRunner: true}))
	format := must(runner.Find(name))
	return format.Files(up, "", must(format.VersionsIn(dir, time.Now())), nil)
}

func save(t *testing.T, dir string, files []runner.File) {
	for _, file := range files {
		if err := os.WriteFile(filepath.Join(dir, file.Name), []byte(file.Text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// exercise writes two migrations for a runner, and has it apply them, with a row added in between, and take them back.
func exercise(t *testing.T, name runner.Name, run func(db *sql.DB, dir string, up bool) error) {
	db, dir := pgtest.New(t), t.TempDir()
	apply := func(up bool) {
		t.Helper()
		pool := must(sql.Open("pgx/v5", db.URL))
		defer pool.Close()
		if err := run(pool, dir, up); err != nil {
			t.Fatal(err)
		}
	}
	one := extend(t, history.Replay(nil), first).Finish()
	save(t, dir, must(files(name, dir, one, 0)))
	apply(true)
	db.Exec("INSERT INTO people (name, city) VALUES ('Zoë', 'Oslo')")

	author := extend(t, one, second)
	people := author.Catalog.Find(author.Catalog.FindSchema("public").ID, schema.KindTable, "people").ID
	city := author.Catalog.Child(people, schema.KindColumn, "city").ID
	must(author.Append(&ops.ExtractTable{On: people, Into: []ops.Extracted{{Name: "homes", Columns: []schema.ID{city}}}}))
	two := author.Finish()
	save(t, dir, must(files(name, dir, two, len(one.Entries))))
	apply(true)

	fresh := pgtest.New(t)
	fresh.Exec(must(emit.Snapshot(two.Catalog, emit.SnapshotOptions{})).Text())
	flags := []string{"--schema-only", "--exclude-table=goose_*", "--exclude-table=schema_migrations"}
	if got, want := db.Dump(flags...), fresh.Dump(flags...); got != want {
		t.Errorf("the runner built:\n%s\nand the snapshot:\n%s", got, want)
	}
	if got := db.Query("SELECT name, city FROM people JOIN homes USING (id)"); got != "Zoë|Oslo" {
		t.Errorf("the row is %q", got)
	}
	apply(false)
	if got, want := db.Dump(flags...), pgtest.New(t).Dump(flags...); got != want {
		t.Errorf("the way down left:\n%s", got)
	}
}

func TestGooseAppliesTheFiles(t *testing.T) {
	t.Parallel()
	exercise(t, "goose", func(db *sql.DB, dir string, up bool) (err error) {
		provider := must(goose.NewProvider(goose.DialectPostgres, db, os.DirFS(dir)))
		if up {
			_, err = provider.Up(context.Background())
		} else {
			_, err = provider.DownTo(context.Background(), 0)
		}
		return err
	})
}

func TestGolangMigrateAppliesTheFiles(t *testing.T) {
	t.Parallel()
	exercise(t, "golang-migrate", func(db *sql.DB, dir string, up bool) error {
		m := must(migrate.NewWithInstance("iofs", must(iofs.New(os.DirFS(dir), ".")), "pgx", must(migratepgx.WithInstance(db, &migratepgx.Config{}))))
		defer m.Close()
		if up {
			return m.Up()
		}
		return m.Down()
	})
}

func TestAnUnnamedBuildIsFoundByItsDefinition(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"city", "(people.city || 'x')"} {
		db := pgtest.New(t)
		one := extend(t, history.Replay(nil), first).Finish()
		two := extend(t, one, "CREATE INDEX wanted ON people ("+key+")").Finish()
		db.Exec(must(emit.Snapshot(one.Catalog, emit.SnapshotOptions{})).Text())
		parts := must(emit.Migrate(two, emit.Between(len(one.Entries), len(two.Entries)), emit.Options{Online: true, ForRunner: true})).Parts()
		db.Exec(parts[0].Text())
		db.Exec("CREATE INDEX ON people (city, name)")
		for _, part := range parts[1:] {
			db.Exec(part.Text())
		}
		if got := db.Query("SELECT string_agg(indexname, ' ') FROM pg_indexes WHERE indexdef LIKE '%(city, name)'"); got != "people_city_name_idx" {
			t.Errorf("with the key %s, the index made by hand is now %q", key, got)
		}
	}
}

func TestOnlyAStepThatRunsAloneTurnsTheRunnersTransactionOff(t *testing.T) {
	one := extend(t, history.Replay(nil), first).Finish()
	two := extend(t, one, "CREATE INDEX ON people (city); ALTER TABLE people ADD note text").Finish()
	for name, directive := range map[runner.Name]string{"dbmate": "transaction:false", "flyway": "executeInTransaction=false", "goose": "NO TRANSACTION"} {
		for _, file := range must(files(name, t.TempDir(), two, len(one.Entries))) {
			if alone := strings.Contains(file.Name, "1_of_3"); strings.Contains(file.Text, directive) != alone && (name != "flyway" || strings.HasSuffix(file.Name, ".conf")) {
				t.Errorf("%s:\n%s", file.Name, file.Text)
			} else if !alone && strings.Contains(file.Text, "BEGIN;") {
				t.Errorf("%s begins a transaction inside the runner's:\n%s", file.Name, file.Text)
			}
		}
	}
	online := must(emit.Migrate(two, emit.Between(len(one.Entries), len(two.Entries)), emit.Options{Online: true}))
	if len(must(runner.Find("flyway")).Advisories(online)) != 1 || must(runner.Find("goose")).Advisories(online) != nil {
		t.Error("Flyway, and only Flyway, needs a setting for a concurrent build")
	}
	if flyway := must(files("flyway", t.TempDir(), one, 0)); !slices.ContainsFunc(flyway, func(f runner.File) bool { return f.Text == "placeholderReplacement=false\n" }) {
		t.Error("Flyway would take ${name} for a placeholder")
	}
}

func TestALineThatReadsAsADirectiveIsRefused(t *testing.T) {
	h := extend(t, history.Replay(nil), "CREATE TABLE t (); COMMENT ON TABLE t IS 'x\n-- +goose Down\n-- migrate:down\n'").Finish()
	for _, name := range []runner.Name{"goose", "dbmate"} {
		if _, err := files(name, t.TempDir(), h, 0); !diag.Is(err, runner.CannotCarry) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestVersionsFollowTheFolder(t *testing.T) {
	now := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	for existing, want := range map[string]string{
		"README.md": "20260304050607", "000009_a.up.sql": "000010", "V2.1__a.sql": "3", "00003_seed.go": "00004",
		"007-a.sql": "008", "2026/V12__a.sql": "13", "B40__all.sql": "41", "V5__Seed.java": "6",
		"20200101000000_a.sql": "20260304050607", "20300101000000_a.sql": "20300101000001", "20300101000059_a.sql": "20300101000100",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, existing)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
		if got := must(must(runner.Find("flyway")).VersionsIn(dir, now)).Next(); got != want {
			t.Errorf("after %s comes %s, want %s", existing, got, want)
		}
	}
}

func TestDbmateGetsNoVersionThatSortsTooEarly(t *testing.T) {
	dir, h := t.TempDir(), extend(t, history.Replay(nil), "CREATE TABLE t ()").Finish()
	if err := os.WriteFile(filepath.Join(dir, "9_a.sql"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := files("dbmate", dir, h, 0); !diag.Is(err, runner.CannotCarry) {
		t.Errorf("got %v", err)
	}
	must(files("goose", dir, h, 0))
}
