package ingest_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/observe"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/scratch/pgtest"
)

var (
	roles       sync.Once
	leastEngine = regexp.MustCompile(`^-- .* PostgreSQL (?:\d+ and )?(\d+)\.`)
)

// TestSchemasSurviveImport holds each file of testdata against the database that psql builds from it.
func TestSchemasSurviveImport(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.sql")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			real, engine := pgtest.New(t), pgtest.Cluster(t).Major
			if match := leastEngine.FindSubmatch(content); match != nil && string(match[1]) > strconv.Itoa(engine) {
				t.Skipf("needs PostgreSQL %s", match[1])
			}
			roles.Do(func() { real.Exec("CREATE ROLE alice; CREATE ROLE bob") })
			real.Exec(string(content))
			want := real.Dump()

			h := imported(t, engine, string(content), filepath.Base(path) == "observed.sql")
			requireBuilds(t, "the snapshot", want, snapshot(t, h))
			requireBuilds(t, "the migration", want, migration(t, h, 0))
			requireBuilds(t, "the snapshot of its dump", want, snapshot(t, imported(t, engine, want, false)))

			if engine >= 18 && filepath.Base(path) == "families.sql" {
				return // the catalog does not hold the names of NOT NULL constraints on inherited columns
			}
			renamed := renameEverything(t, h)
			real.Exec(migration(t, renamed, len(h.Entries)))
			requireBuilds(t, "the snapshot after renaming everything", real.Dump(), snapshot(t, renamed))
		})
	}
}

// imported returns the history of a source as it is read back from its lines.
func imported(t *testing.T, engine int, sql string, observing bool) *history.History {
	t.Helper()
	author, options := history.NewAuthor(), ingest.Options{}
	author.Engine, author.KeepOrder = engine, true
	if observing {
		observer := observe.New(context.Background(), schema.NewCatalog(), nil, nil)
		defer observer.Close()
		options.Observer = observer
	}
	if _, err := ingest.Import(context.Background(), author, []source.Source{{Name: "src.sql", Text: sql}}, options); err != nil {
		t.Fatalf("%+v", err)
	}
	h := history.Replay(author.Finish().Logs)
	for _, i := range h.Faults() {
		t.Fatal(h.Refusal(i))
	}
	return h
}

func renameEverything(t *testing.T, h *history.History) *history.History {
	author := h.Author()
	for e := range h.Catalog.Tree(0) {
		if e.Kind.Is(schema.AnyRelation) || e.Kind == schema.KindColumn && len(h.Catalog.Origins(e)) == 0 && renamesAlone(h.Catalog, e) {
			if _, err := author.Append(ops.Renaming(e, schema.CutName("New "+e.Name, schema.MaxNameBytes-1)+strconv.Itoa(e.Rank%10))); err != nil {
				t.Fatal(err)
			}
		}
	}
	return author.Finish()
}

// renamesAlone is false where PostgreSQL refuses: for a column that two parents give, and for that of a typed table.
// It is also false for a column that its own view reads, which PostgreSQL then prints differently.
func renamesAlone(c *schema.Catalog, column *schema.Element) bool {
	if view := c.Get(column.Parent).View(); view != nil {
		return !view.Query.Mentions(column.ID)
	}
	for _, copied := range c.WithCopies(column) {
		if len(c.Origins(copied)) > 1 {
			return false
		}
	}
	return c.Get(column.Parent).Kind != schema.KindComposite || len(c.Dependents(column.Parent, schema.KindVerbatim)) == 0
}

func snapshot(t *testing.T, h *history.History) string {
	t.Helper()
	script, err := emit.Snapshot(h.Catalog, emit.SnapshotOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return script.Text()
}

func migration(t *testing.T, h *history.History, from int) string {
	t.Helper()
	script, err := emit.Migrate(h, emit.Between(from, len(h.Entries)), emit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return script.Text()
}

func dumpOf(t *testing.T, script string) string {
	t.Helper()
	db := pgtest.New(t)
	db.Exec(script)
	return db.Dump()
}

func requireBuilds(t *testing.T, what, want, script string) {
	t.Helper()
	got := dumpOf(t, script)
	// PostgreSQL reformats some expressions when it reads its own dump.
	if got != want {
		want, got = rehearse.AnyNotNullName(dumpOf(t, want)), rehearse.AnyNotNullName(dumpOf(t, got))
	}
	if got != want {
		t.Errorf("%s builds another schema:\n%.3000s", what, udiff.Unified("want", "got", want, got))
	}
}
