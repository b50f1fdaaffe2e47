package drift_test

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/scratch/pgtest"
)

var update = flag.Bool("update", false, "rewrite the ops that the cases expect")

// engine is the oldest version that the tests run on.
const engine = 15

func logOf(t testing.TB, sql string) *history.History {
	t.Helper()
	author := history.NewAuthor()
	author.Engine, author.KeepOrder = engine, true
	if _, err := ingest.Import(t.Context(), author, []source.Source{{Name: "old.sql", Text: sql}}, ingest.Options{}); err != nil {
		t.Fatal(err)
	}
	return author.Finish()
}

func sourceOf(t testing.TB, sql string) *schema.Catalog {
	t.Helper()
	c, _, err := ingest.Catalog(t.Context(), []source.Source{{Name: "new.sql", Text: sql}}, ingest.Options{Engine: engine})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// converged returns the longer history as a later run would read it, and the titles of the new ops.
func converged(t testing.TB, h *history.History, source *schema.Catalog, options drift.Options, answers drift.Answers) (*history.History, string) {
	t.Helper()
	author := h.Author()
	author.Engine, author.KeepOrder = engine, true
	result, err := drift.Converge(author, source, options, answers)
	if err := cmp.Or(err, result.Refusal()); err != nil {
		t.Fatal(err)
	}
	after := history.Replay(author.Finish().Logs)
	var titles strings.Builder
	for i := len(h.Entries); i < len(after.Entries); i++ {
		if fault := after.Entries[i].Fault; fault != nil {
			t.Fatal(fault)
		}
		titles.WriteString(after.Title(i) + "\n")
	}
	return after, regexp.MustCompile(`_old_[0-9a-f]{12}`).ReplaceAllString(titles.String(), "_old")
}

// Each case is a schema before and after. The ops must be those listed, and must take a database with rows
// to what pg_dump shows of the second schema, and back. "check" then gives the rows that its query must return.
func TestCasesAgainstPostgreSQL(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files := map[string]string{}
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
			}
			before := logOf(t, files["old"])
			assume := drift.Assumption(cmp.Or(strings.TrimSpace(files["assume"]), "likely"))
			after, titles := converged(t, before, sourceOf(t, files["new"]), drift.Options{}, drift.Answers{Assume: assume, Given: given(t, before, files)})
			if *update {
				archive.Files = append(slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "ops" }), txtar.File{Name: "ops", Data: []byte(titles)})
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := gocmp.Diff(files["ops"], titles); diff != "" {
				t.Errorf("ops (-want +got):\n%s", diff)
			}
			applyBothWays(t, files, after, emit.Between(len(before.Entries), len(after.Entries)))
		})
	}
}

// given reads lines of "subject = choice".
func given(t *testing.T, h *history.History, files map[string]string) map[string]string {
	answers := map[string]string{}
	for line := range strings.Lines(files["answers"]) {
		subject, choice, _ := strings.Cut(strings.TrimSpace(line), " = ")
		result, err := drift.Compare(h, sourceOf(t, files["new"]), drift.Options{}, drift.Answers{Given: answers})
		at := slices.IndexFunc(result.Open(), func(q drift.Question) bool { return q.Subject == subject })
		if err != nil || at < 0 {
			t.Fatalf("no question about %s: %v", subject, err)
		}
		answers[result.Open()[at].ID] = choice
	}
	return answers
}

func applyBothWays(t *testing.T, files map[string]string, h *history.History, window emit.Window) {
	moving, target := pgtest.New(t), pgtest.New(t)
	moving.Exec(files["old"] + files["rows"])
	target.Exec(files["new"])
	dumps := map[bool]string{true: moving.Dump(), false: target.Dump()}
	if left := drift.Differences(h.Catalog, sourceOf(t, dumps[false]), drift.Options{Dumped: true}); len(left) > 0 {
		t.Errorf("pg_dump's spelling shows drift: %v", left)
	}
	directions := []bool{false, true}
	if _, oneWay := files["one way"]; oneWay {
		directions = directions[:1]
	}
	for _, down := range directions {
		script, err := emit.Migrate(h, window, emit.Options{Down: down})
		if err != nil {
			t.Fatal(err)
		}
		if err := moving.Try(script.Text()); err != nil {
			t.Fatalf("down=%v: %v\n%s", down, err, script.Text())
		}
		if diff := gocmp.Diff(comparableDump(dumps[down]), comparableDump(moving.Dump())); diff != "" {
			t.Fatalf("down=%v (-want +got):\n%s\n%s", down, diff, script.Text())
		}
		if query, want, checks := strings.Cut(files["check"], "----\n"); checks && !down {
			if got := moving.Query(query); got != strings.TrimSpace(want) {
				t.Errorf("rows:\n%s\nwant:\n%s", got, want)
			}
		}
	}
}

// comparableDump leaves out of a dump what is no drift: its comments, its random key, the order of each table's columns
// and of each object's grants, and the names that PostgreSQL 18 gives to NOT NULL.
func comparableDump(dump string) (lines []string) {
	for line := range strings.Lines(rehearse.AnyGrantOrder(rehearse.AnyColumnOrder(rehearse.AnyNotNullName(dump)))) {
		if line != "\n" && !strings.HasPrefix(line, "--") && !strings.HasPrefix(line, `\`) {
			lines = append(lines, line)
		}
	}
	return lines
}
