package inspect_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/inspect"
	"example.com/retrofit/core/server/scratch/pgtest"
)

// TestAFileItsDumpAndItsDatabaseAgree covers what differs between versions. Run it with PG_BIN set to each.
func TestAFileItsDumpAndItsDatabaseAgree(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/versions.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			engine := pgtest.Cluster(t).Major
			if least, _ := strconv.Atoi(file.Name[len(file.Name)-2:]); engine < least {
				t.Skipf("needs PostgreSQL %d", least)
			}
			var ddl string
			var want []string
			for line := range strings.Lines(string(file.Data)) {
				if subject, found := strings.CutPrefix(line, "left out: "); found {
					want = append(want, strings.TrimSpace(subject))
				} else {
					ddl += line
				}
			}
			db := pgtest.New(t)
			db.Exec(ddl)
			read, err := inspect.Read(t.Context(), db.Conn(), inspect.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, leftOut(read)); diff != "" {
				t.Error(diff)
			}
			dump := db.Dump("--schema-only", "--no-owner")
			live := catalogOf(t, engine, source.Source{Name: "database", Text: read.DDL, Live: true})
			for name, text := range map[string]string{"file": ddl, "dump": dump} {
				written := catalogOf(t, engine, source.Source{Name: name, Text: text})
				if differences := drift.Differences(written, live, drift.Options{Dumped: true}); len(differences) > 0 {
					t.Errorf("the %s differs from the database: %+v", name, differences)
				}
			}
			if want != nil {
				return
			}
			snapshot, err := emit.Snapshot(live, emit.SnapshotOptions{})
			if err != nil {
				t.Fatal(err)
			}
			rebuilt := pgtest.New(t)
			rebuilt.Exec(snapshot.Text())
			if diff := cmp.Diff(dump, rebuilt.Dump("--schema-only", "--no-owner")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func catalogOf(t *testing.T, engine int, src source.Source) *schema.Catalog {
	t.Helper()
	c, _, err := ingest.Catalog(t.Context(), []source.Source{src}, ingest.Options{Engine: engine})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func leftOut(catalog *inspect.Catalog) (subjects []string) {
	for _, advisory := range catalog.Advisories {
		subject, _, _ := strings.Cut(advisory.Message, " is left out")
		subjects = append(subjects, subject)
	}
	slices.Sort(subjects)
	return subjects
}
