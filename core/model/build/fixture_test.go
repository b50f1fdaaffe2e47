package build

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/server/scratch/pgtest"
)

var dev = model.Target{Name: "dev", Schema: "dev"}

const feedSQL = `
	CREATE TABLE feed (meter int, at date, kwh int);
	INSERT INTO feed VALUES (1, '2026-01-01', 10), (2, '2026-01-01', 20), (1, '2026-01-02', 11)`

// readings is an incremental model of the meter readings in the table feed, with more header entries.
func readings(entries string) string {
	return "MODEL (materialized incremental, cursor at, " + entries + `); SELECT * FROM __source("public.feed")`
}

// fixture is a project's models and a database that has the feed.
type fixture struct {
	testing.TB
	db     *pgtest.DB
	conn   *pgx.Conn
	models map[string]string
	homes  model.Homes
}

func newFixture(t testing.TB, namesAndTexts ...string) *fixture {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	f := &fixture{TB: t, db: pgtest.New(t)}
	f.conn = f.db.Conn()
	f.exec(feedSQL)
	return f.only(namesAndTexts...)
}

// only replaces the project's models.
func (f *fixture) only(namesAndTexts ...string) *fixture {
	f.models = map[string]string{}
	return f.with(namesAndTexts...)
}

func (f *fixture) with(namesAndTexts ...string) *fixture {
	for pair := range slices.Chunk(namesAndTexts, 2) {
		f.models[pair[0]] = pair[1]
	}
	return f
}

func (f *fixture) set() *model.Set {
	f.Helper()
	var files []model.File
	for _, name := range slices.Sorted(maps.Keys(f.models)) {
		files = append(files, model.File{Path: "models/" + name + ".sql", Text: f.models[name]})
	}
	set, err := model.NewSet(files, f.homes)
	f.ok(err)
	return set
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) exec(sql string) {
	f.Helper()
	_, err := f.conn.Exec(f.Context(), sql)
	f.ok(err)
}

func (f *fixture) run(options Options) (*Result, error) {
	f.Helper()
	if options.Target.Name == "" {
		options.Target = dev
	}
	return Run(f.Context(), f.db.Connect, f.set(), options)
}

func (f *fixture) build() *Result { f.Helper(); return f.buildWith(Options{}) }

func (f *fixture) buildWith(options Options) *Result {
	f.Helper()
	result, err := f.run(options)
	f.ok(err)
	return result
}

// refused requires that a build refuses with a code and changes nothing in the catalog.
func (f *fixture) refused(code diag.Code, mention string) {
	f.Helper()
	const catalog = "SELECT count(*), sum(oid::bigint) FROM pg_class WHERE relname !~ '^(_sqlbuild|pg_toast)' AND relkind <> 'i'"
	before := f.query(catalog)
	if _, err := f.run(Options{}); !diag.Is(err, code) || !strings.Contains(err.Error(), mention) {
		f.Fatalf("got %v, want %s about %q", err, code, mention)
	}
	f.rows(catalog, before)
}

// query gives rows with a space between them and a comma between columns.
func (f *fixture) query(sql string) string {
	f.Helper()
	results, err := f.conn.PgConn().Exec(f.Context(), sql).ReadAll()
	f.ok(err)
	var rows []string
	for _, row := range results[len(results)-1].Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, string(cell))
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return strings.Join(rows, " ")
}

func (f *fixture) rows(sql, want string) {
	f.Helper()
	if got := f.query(sql); got != want {
		f.Fatalf("%s\n got: %s\nwant: %s", sql, got, want)
	}
}

func (f *fixture) kwh(relation, want string) {
	f.Helper()
	f.rows("SELECT kwh FROM "+relation+" ORDER BY 1", want)
}

// archive is the one archive whose name ends so.
func (f *fixture) archive(ending string) string {
	f.Helper()
	return f.query(`SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'v') AND relname ~ '^_sqb_archive__\d{8}t\d{6}z__` + ending + `$'`)
}

// decides requires the plan's decisions, as in "b: migrate from a".
func (f *fixture) decides(want ...string) *Plan {
	f.Helper()
	plan, err := Preview(context.Background(), f.conn, f.set(), Options{Target: dev})
	f.ok(err)
	var got []string
	for _, step := range plan.Steps {
		if step.Move != nil {
			got = append(got, step.Model+": "+string(step.Move.Verdict)+" from "+step.Move.Origin.Name)
		}
	}
	if !slices.Equal(got, want) {
		f.Fatalf("decided %q, want %q", got, want)
	}
	return plan
}

func (f *fixture) advises(advisories []diag.Advisory, code diag.Code, mention string) {
	f.Helper()
	if !slices.ContainsFunc(advisories, func(a diag.Advisory) bool { return a.Code == code && strings.Contains(a.Message, mention) }) {
		f.Fatalf("no %s about %q in %v", code, mention, advisories)
	}
}

// withHistory builds the model a, and then takes from the feed the rows that it has. One new row arrives.
func withHistory(t testing.TB) *fixture {
	f := newFixture(t, "a", readings(""))
	f.build()
	f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12)")
	return f
}
