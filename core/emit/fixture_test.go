package emit_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/server/scratch/pgtest"
)

// server is a database with one connection, which tests empty and use again.
type server struct {
	*pgtest.DB
	t    testing.TB
	conn *pgx.Conn
}

var roles sync.Once

func newServer(t testing.TB) *server {
	db := pgtest.New(t)
	roles.Do(func() { db.Exec("CREATE ROLE reader; CREATE ROLE writer; CREATE ROLE keeper; CREATE ROLE guest") })
	return &server{db, t, db.Conn()}
}

// with returns the server bound to a subtest.
func (s *server) with(t testing.TB) *server { return &server{s.DB, t, s.conn} }

func (s *server) engine() int { return pgtest.Cluster(s.t).Major }

func (s *server) exec(sql string) {
	s.t.Helper()
	_, err := s.conn.Exec(context.Background(), sql)
	s.require(err, sql)
}

// require ends a failed statement's transaction, so that the next test can use the connection.
func (s *server) require(err error, sql string) {
	s.t.Helper()
	if err != nil {
		s.conn.Exec(context.Background(), "ROLLBACK") //nolint:errcheck // the test has failed already
		s.t.Fatalf("%v\nin:\n%s", err, sql)
	}
}

// rows returns what a query selects, with | between columns.
func (s *server) rows(sql string) []string {
	s.t.Helper()
	results, err := s.conn.PgConn().Exec(context.Background(), sql).ReadAll()
	s.require(err, sql)
	var lines []string
	for _, result := range results {
		for _, row := range result.Rows {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = string(cell)
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return lines
}

// psql runs a script as a user would.
func (s *server) psql(script *emit.Script) {
	s.t.Helper()
	if err := s.Try(script.Text()); err != nil {
		s.t.Fatalf("%v\nin:\n%s", err, script.Text())
	}
}

const ownSchemas = "nspname !~ '^pg_' AND nspname <> 'information_schema'"

// build empties the database, and runs a history's snapshot in it.
func (s *server) build(h *history.History) {
	s.t.Helper()
	drops := s.rows("SELECT format('DROP SCHEMA %I CASCADE;', nspname) FROM pg_namespace WHERE " + ownSchemas +
		" UNION ALL SELECT format('DROP PUBLICATION %I;', pubname) FROM pg_publication")
	s.exec(strings.Join(drops, "") + "CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC")
	snapshot, err := emit.Snapshot(h.Catalog, emit.SnapshotOptions{})
	if err != nil {
		s.t.Fatal(err)
	}
	s.exec(snapshot.Text())
}

// The kinds of relation, for contents.
const (
	tables            = "'r'"
	tablesAndCounters = "'r', 'S'"
	views             = "'v', 'm'"
)

// contents returns the rows of every relation of some kinds, whatever the order of rows and columns.
func (s *server) contents(kinds string) string {
	s.t.Helper()
	queries := s.rows(`SELECT format(CASE relkind WHEN 'S' THEN 'SELECT %L, last_value, is_called FROM %1$s;'
		ELSE 'SELECT %L, to_jsonb(whole)::text FROM ONLY %1$s whole;' END, c.oid::regclass)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relispopulated AND relkind IN (` + kinds + `) AND ` + ownSchemas)
	lines := s.rows(strings.Join(queries, ""))
	slices.Sort(lines)
	return strings.Join(lines, "\n") + "\n"
}

func (s *server) dump() string {
	s.t.Helper()
	dump, err := s.Database.Dump(context.Background(), "--schema-only")
	if err != nil {
		s.t.Fatal(err)
	}
	return rehearse.AnyGrantOrder(dump)
}

func requireSame(t testing.TB, what, want, got string, script *emit.Script) {
	t.Helper()
	if want != got {
		t.Fatalf("%s:\n%s\nafter:\n%s", what, udiff.Unified("want", "got", want, got), script.Text())
	}
}

func imported(t testing.TB, engine int, ddl string) *history.History {
	t.Helper()
	author := history.NewAuthor()
	author.Engine = engine
	if _, err := ingest.Import(context.Background(), author, []source.Source{{Name: "schema.sql", Text: ddl}}, ingest.Options{}); err != nil {
		t.Fatal(err)
	}
	return author.Finish()
}

var shellWord = regexp.MustCompile(`(?:[^\s']|'(?:[^']|'')*')+`)
var shellQuoted = regexp.MustCompile(`'((?:[^']|'')*)'`)

// author appends an op that is written as for op add. Inside single quotes, two stand for one.
func author(a *history.Author, line string) error {
	words := shellWord.FindAllString(line, -1)
	for i, word := range words {
		words[i] = shellQuoted.ReplaceAllStringFunc(word, func(quoted string) string { return strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'") })
	}
	args, err := ops.ParseArgs(words[1:])
	if err != nil {
		return err
	}
	op, err := ops.Scope{Catalog: a.Catalog, Schema: a.Catalog.FindSchema("public").ID, Engine: a.Engine}.Author(words[0], args)
	if err == nil {
		_, err = a.Append(op)
	}
	return err
}

// extended returns a history with more ops, as it is read back from its lines, and the window of those ops.
func extended(t testing.TB, base *history.History, lines ...string) (*history.History, emit.Window) {
	t.Helper()
	a := base.Author()
	a.Engine = base.Logs[0].Engine
	for _, line := range lines {
		if err := author(a, line); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
	return reread(t, base, a)
}

// extendedBySQL is extended for a change that is written in SQL.
func extendedBySQL(t testing.TB, base *history.History, sql string) (*history.History, emit.Window) {
	t.Helper()
	a := base.Author()
	if _, err := ingest.Import(context.Background(), a, []source.Source{{Name: "change.sql", Text: sql}}, ingest.Options{}); err != nil {
		t.Fatal(err)
	}
	return reread(t, base, a)
}

func reread(t testing.TB, base *history.History, a *history.Author) (*history.History, emit.Window) {
	t.Helper()
	h := history.Replay(a.Finish().Logs)
	for _, i := range h.Faults() {
		t.Fatal(h.Refusal(i))
	}
	var spans []emit.Span
	for i, log := range h.Logs {
		spans = append(spans, emit.Span{Log: i, To: len(log.Lines)})
		if i < len(base.Logs) {
			spans[i].From = len(base.Logs[i].Lines)
		}
	}
	return h, emit.WindowOf(h, spans...)
}

// migrationIfOnline is migration, or nil where the options ask for an online form that a table cannot take.
func migrationIfOnline(t testing.TB, h *history.History, window emit.Window, options emit.Options) *emit.Script {
	t.Helper()
	script, err := emit.Migrate(h, window, options)
	if diag.Is(err, emit.NoOnlineForm) {
		t.Log(err)
		return nil
	} else if err != nil {
		t.Fatal(err)
	}
	return script
}

// onlineIfPossible is migration, with the blocking forms where the online ones are refused.
func onlineIfPossible(t testing.TB, h *history.History, window emit.Window, options emit.Options) *emit.Script {
	t.Helper()
	if script := migrationIfOnline(t, h, window, options); script != nil {
		return script
	}
	options.Online = false
	return migration(t, h, window, options)
}

func usesShadow(script *emit.Script) bool {
	return script != nil && slices.ContainsFunc(script.Steps, func(step emit.Step) bool { return step.Phase != "" })
}

func migration(t testing.TB, h *history.History, window emit.Window, options emit.Options) *emit.Script {
	t.Helper()
	script, err := emit.Migrate(h, window, options)
	if err != nil {
		t.Fatal(err)
	}
	return script
}

// abandonCopies takes away the working objects of the online scripts that have stopped.
func (s *server) abandonCopies() {
	s.t.Helper()
	s.exec(strings.Join(s.rows("SELECT format('SELECT %s;', oid::regprocedure) FROM pg_proc WHERE proname ~ '^_retrofit_.*_abandon$'"), ""))
}
