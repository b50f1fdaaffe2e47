package emit_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
)

func blockingAdvice(script *emit.Script) string {
	if at := slices.IndexFunc(script.Advisories, func(a diag.Advisory) bool { return a.Code == emit.NoOnlineForm }); at >= 0 {
		return script.Advisories[at].Message
	}
	return ""
}

// requireInPlace runs a window online, up and down. No table may be copied, or read under a lock that blocks clients.
// atCommit is a query that must give true after every transaction.
func requireInPlace(t *testing.T, db *server, base *history.History, rows, lines, atCommit string) {
	h, window := extended(t, base, strings.Split(lines, "; ")...)
	db.build(h)
	after := db.dump()
	db.build(base)
	before := db.dump()
	db.exec(rows)
	contents := db.contents(tables)
	for i, want := range []string{after, before} {
		script := migration(t, h, window, emit.Options{Online: true, Down: i == 1})
		if usesShadow(script) || blockingAdvice(script) != "" {
			t.Fatalf("a table is copied or blocked in:\n%s", script.Text())
		}
		for _, part := range script.Parts() {
			if part.Steps[0].Alone {
				db.exec(part.Steps[0].SQL)
				continue
			}
			for _, e := range db.effectsOf(part) {
				if e.rewritten || e.scanned && e.lock >= ops.Share {
					t.Fatalf("%s is read under %s in:\n%s", e.name, e.lock, part.Text())
				}
			}
			requireSame(t, atCommit, "t", db.rows(atCommit)[0], part)
		}
		requireSame(t, "the schema", rehearse.AnyNotNullName(want), rehearse.AnyNotNullName(db.dump()), script)
	}
	if got := db.contents(tables); got != contents {
		t.Errorf("the rows were:\n%s\nand are:\n%s", contents, got)
	}
}

const keyedSchema = `
CREATE TABLE t (id integer PRIMARY KEY WITH (fillfactor = 70), code text, n integer NOT NULL);
ALTER TABLE t CLUSTER ON t_pkey, REPLICA IDENTITY USING INDEX t_pkey;
COMMENT ON CONSTRAINT t_pkey ON t IS 'the key';
CREATE VIEW v AS SELECT n FROM t;
CREATE TABLE pairs (a integer, b integer, PRIMARY KEY (a, b));
CREATE TABLE links (a integer, b integer, FOREIGN KEY (a, b) REFERENCES pairs);
CREATE TABLE parts (id integer, day integer, code text, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (5);
CREATE TABLE parts_high PARTITION OF parts DEFAULT;
ALTER INDEX parts_high_pkey RENAME TO high_key;`

const keyedRows = `
INSERT INTO t SELECT i, i, i FROM generate_series(1, 9) i; INSERT INTO parts SELECT id, n, code FROM t;
INSERT INTO pairs SELECT id, -id FROM t; INSERT INTO links TABLE pairs;`

func TestAPrimaryKeyChangesWithoutACopy(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), keyedSchema)
	for _, lines := range []string{
		"ChangePrimaryKey on=t columns=code",
		"ChangePrimaryKey on=pairs columns=b,a name=reversed",
		"ChangePrimaryKey on=parts columns=code,day",
		"DropView on=v; ChangePrimaryKey on=t columns=n,code; CreateView name=v query='SELECT code FROM t GROUP BY n, code'",
	} {
		t.Run(lines, func(t *testing.T) {
			requireInPlace(t, db.with(t), base, keyedRows, lines,
				"SELECT count(*) FILTER (WHERE contype = 'p') = 5 AND bool_or(contype = 'f') FROM pg_constraint WHERE connamespace = 'public'::regnamespace")
		})
	}
}

func TestAPrimaryKeyThatTheRowsBreakLeavesTheOldOne(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), keyedSchema)
	h, window := extended(t, base, "ChangePrimaryKey on=t columns=code")
	script := migration(t, h, window, emit.Options{Online: true})
	db.build(base)
	db.exec(keyedRows + "INSERT INTO t VALUES (10, NULL, 10)")
	const keys = "SELECT string_agg(pg_get_constraintdef(oid), ', ') FROM pg_constraint WHERE conrelid = 't'::regclass AND contype = 'p'"
	for _, c := range []struct{ stops, next string }{{"is violated by some row", "1"}, {"could not create unique index", "10"}} {
		if err := db.Try(script.Text()); err == nil || !strings.Contains(err.Error(), c.stops) {
			t.Fatalf("got %v, want an error that says %q", err, c.stops)
		}
		requireSame(t, "the key", "PRIMARY KEY (id)", db.Query(keys), script)
		db.exec("UPDATE t SET code = " + c.next + " WHERE id = 10")
	}
	db.psql(script)
	got := db.dump()
	db.build(h)
	requireSame(t, "the schema", db.dump(), got, script)
}

func TestAFillFindsItsRowsWhateverTheSessionsFormats(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `CREATE TYPE pair AS (a float8, b timestamptz); CREATE DOMAIN code AS char(3) COLLATE "C";
CREATE TABLE t (at timestamptz, ratio float8, list float8[], two pair, c code, cs code[], n integer, PRIMARY KEY (at, ratio, list, two, c, cs));`)
	h, window := extended(t, base, "FillColumn on=t.n expr=1")
	db.build(base)
	db.exec("INSERT INTO t SELECT now(), i / 7.0, array_fill(i / 7.0, ARRAY[i]), (i / 7.0, now())::pair, 'a', '{b}' FROM generate_series(1, 20) i")
	script := migration(t, h, window, emit.Options{Online: true})
	client := &server{db.DB, t, db.Conn()}
	client.exec("SET datestyle = 'SQL, DMY'; SET timezone = 'Asia/Shanghai'; SET extra_float_digits = -5")
	for _, statement := range statementsIn(script.Text()) {
		client.exec(statement.Text)
	}
	requireSame(t, "the filled rows", "20", db.Query("SELECT count(n) FROM t"), script)
}
