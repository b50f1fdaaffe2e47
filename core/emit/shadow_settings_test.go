package emit_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/ops"
)

const tunedSchema = `
CREATE TABLE t (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n integer, note text) WITH (fillfactor = 90);
CREATE INDEX by_n ON t (n);
CREATE INDEX by_note ON t (lower(note));
CREATE STATISTICS "Pairs" ON note, (lower(note)) FROM t;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON t USING (true);
CREATE VIEW v AS SELECT note FROM t;
CREATE VIEW w AS SELECT note FROM v;`

func TestACopyKeepsWhatWasTunedByHand(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), tunedSchema)
	const tuning = `
ALTER TABLE t SET (fillfactor = 70, autovacuum_enabled = off, toast.autovacuum_vacuum_scale_factor = 0.01);
ALTER TABLE t ALTER note SET STATISTICS 900, ALTER note SET (n_distinct = -0.5), ALTER id SET INCREMENT 7 SET CACHE 20;
ALTER INDEX by_n SET (fillfactor = 50);
ALTER STATISTICS "Pairs" OWNER TO keeper;
ALTER INDEX by_note ALTER 1 SET STATISTICS 300;
ALTER TABLE t ALTER note SET STORAGE MAIN, ALTER note SET COMPRESSION pglz, CLUSTER ON t_pkey;
COMMENT ON TABLE t IS 'it''s 100%'; COMMENT ON COLUMN t.note IS 'a column'; COMMENT ON INDEX by_n IS 'an index'`
	for _, lines := range []string{
		"CastColumn on=t.id type=bigint",
		"CastColumn on=t.n type=bigint; SetTableComment on=t comment=recorded",
	} {
		t.Run(lines, func(t *testing.T) {
			db := db.with(t)
			h, window := extended(t, base, strings.Split(lines, "; ")...)
			const rows, next = "INSERT INTO t (n) SELECT generate_series(1, 9)", "SELECT nextval('t_id_seq')"
			db.build(base)
			db.exec(rows + ";" + tuning)
			db.psql(migration(t, h, window, emit.Options{}))
			want := db.dump() + db.Query(next)

			script := migration(t, h, window, emit.Options{Online: true})
			before, rest := until(script, ops.PhaseSwap)
			db.build(base)
			db.exec(rows)
			db.psql(before)
			db.exec(tuning)
			if err := db.Try(rest.Text()); err == nil || !strings.Contains(err.Error(), "out of date") {
				t.Fatalf("a column changed during the copy: %v", err)
			}
			db.psql(script)
			requireSame(t, "the schema and the next id", want, db.dump()+db.Query(next), script)
		})
	}
}

func TestACopyStaysInTheTablespacesThatTheDatabaseHas(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	db.exec("SET allow_in_place_tablespaces = on")
	db.exec("CREATE TABLESPACE cold LOCATION ''")
	base := imported(t, db.engine(), `
CREATE TABLE t (id integer PRIMARY KEY, n integer) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (5);
CREATE TABLE rest PARTITION OF t DEFAULT;
ALTER TABLE t SET TABLESPACE cold;`)
	h, window := extended(t, base, "CastColumn on=t.n type=bigint")
	script := migration(t, h, window, emit.Options{Online: true})
	before, rest := until(script, ops.PhaseSwap)
	db.build(base)
	db.exec("ALTER TABLE low SET TABLESPACE cold; ALTER TABLE rest SET TABLESPACE pg_default; ALTER INDEX low_pkey SET TABLESPACE cold")
	method := "heap"
	if db.engine() >= 15 {
		method = "other"
		db.exec("CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler; ALTER TABLE low SET ACCESS METHOD other")
	}
	db.psql(before)
	db.exec("ALTER INDEX rest_pkey SET TABLESPACE cold")
	if err := db.Try(rest.Text()); err == nil || !strings.Contains(err.Error(), "of rest_pkey has changed") {
		t.Fatalf("an index moved during the copy: %v", err)
	}
	db.psql(script)
	requireSame(t, "what is in the tablespace", "low low_pkey rest_pkey t",
		db.Query("SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class JOIN pg_tablespace s ON s.oid = reltablespace WHERE spcname = 'cold'"), script)
	requireSame(t, "the access method", method, db.Query("SELECT amname FROM pg_class JOIN pg_am a ON a.oid = relam WHERE relname = 'low'"), script)
}

func TestTheSwapDoesNotUndoAChangeMadeDuringTheCopy(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), tunedSchema+`
CREATE FUNCTION is_known(x integer) RETURNS boolean RETURN EXISTS (SELECT FROM t WHERE id = x);
CREATE FUNCTION title(t) RETURNS text LANGUAGE sql AS 'SELECT $1.note';
CREATE TABLE other (id integer);
CREATE POLICY direct ON other USING (id IN (SELECT id FROM t));
CREATE POLICY by_call ON other USING (is_known(id));
CREATE POLICY unrelated ON other USING (true);`)
	h, window := extended(t, base, "CastColumn on=t.n type=bigint")
	before, rest := until(migration(t, h, window, emit.Options{Online: true}), ops.PhaseIndex)
	db.build(base)
	db.psql(before)
	db.exec("ALTER POLICY visible ON t USING (id > 5); CREATE OR REPLACE VIEW w AS SELECT note FROM v WHERE false; DROP INDEX by_n")
	db.exec(`ALTER POLICY direct ON other USING (false); ALTER POLICY by_call ON other USING (NOT is_known(id)); ALTER POLICY unrelated ON other USING (false);
CREATE OR REPLACE FUNCTION title(t) RETURNS text LANGUAGE sql AS 'SELECT upper($1.note)'; ALTER VIEW v SET (security_barrier)`)
	err := db.Try(rest.Text())
	if err != nil && strings.Contains(err.Error(), "unrelated") {
		t.Errorf("the swap leaves that policy alone: %v", err)
	}
	for _, name := range []string{"policy visible on public.t", "view public.w", "index by_n on public.t",
		"policy direct on public.other", "policy by_call on public.other", "routine public.title(public.t)", "the options of view public.v"} {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want an error that names %s", err, name)
		}
	}
}

func TestAnEditStopsTheScriptAheadOfTheCopy(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), tunedSchema+"ALTER TABLE t ALTER note SET DEFAULT 'none';")
	h, window := extended(t, base, "CastColumn on=t.n type=bigint")
	before, _ := until(migration(t, h, window, emit.Options{Online: true}), ops.PhaseCopy)
	for edit, want := range map[string]string{
		"CREATE OR REPLACE VIEW w AS SELECT note FROM v WHERE false": "the query of view w",
		"ALTER VIEW v SET (security_barrier)":                        "security_barrier on v",
		"ALTER TABLE t ALTER note SET DEFAULT 'other'":               "the default of t.note",
		"DROP INDEX by_n; CREATE UNIQUE INDEX by_n ON t (n)":         "the definition of index by_n",
	} {
		db.build(base)
		db.exec(edit)
		if err := db.Try(before.Text()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

func TestATableThatGetsNoRowsBackStillContinuesItsCounter(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `
CREATE TABLE a (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
CREATE TABLE b (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY);`)
	h, window := extended(t, base, "MergeTable on=a,b name=merged")
	script := migration(t, h, window, emit.Options{Online: true, Down: true})
	db.build(h)
	db.exec("INSERT INTO merged SELECT FROM generate_series(1, 9)")
	before, _ := until(script, ops.PhaseSwap)
	db.psql(before)
	db.abandonCopies()
	db.psql(script)
	requireSame(t, "the next ids", "10|10|0", db.Query("SELECT nextval('a_id_seq'), nextval('b_id_seq'), count(*) FROM b"), script)
}

func TestAKeyWhoseOperatorIsOffThePathStopsTheScript(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	const extension, table = "CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext;", "CREATE TABLE t (email ext.citext PRIMARY KEY, n integer);"
	base := imported(t, db.engine(), table)
	db.exec(extension + table + "INSERT INTO t VALUES ('a')")
	for _, op := range []string{"FillColumn on=t.n expr=1", "CastColumn on=t.n type=bigint"} {
		h, window := extended(t, base, op)
		script := migration(t, h, window, emit.Options{Online: true})
		if err := db.Try(script.Text()); err == nil || !strings.Contains(err.Error(), "ext, for t.email") {
			t.Fatalf("%s: %v", op, err)
		}
		h, window = extended(t, imported(t, db.engine(), extension+table), op)
		db.psql(migration(t, h, window, emit.Options{Online: true}))
	}
	if got := db.Query("SELECT n, pg_typeof(n) FROM t"); got != "1|bigint" {
		t.Error(got)
	}
}

func TestACopyKeepsATriggerDisabledOnOnePartition(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), shadowSchema+`
CREATE TRIGGER skips BEFORE UPDATE ON parts FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
ALTER TABLE parts_low DISABLE TRIGGER skips;`)
	h, window := extended(t, base, "CastColumn on=parts.n type=bigint")
	db.build(h)
	want := db.dump()
	db.build(base)
	script := migration(t, h, window, emit.Options{Online: true})
	db.psql(script)
	requireSame(t, "the schema", want, db.dump(), script)
	requireSame(t, "the disabled triggers", "parts_low", db.Query("SELECT tgrelid::regclass FROM pg_trigger WHERE tgenabled = 'D'"), script)
}

func TestForeignKeysActInTheOrderThatTheDatabaseHad(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	const (
		users       = "CREATE TABLE users (id integer PRIMARY KEY, n integer DEFAULT 1);"
		tasks       = "CREATE TABLE tasks (id integer PRIMARY KEY, n integer, owner integer, author integer)"
		partitioned = tasks + " PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF tasks DEFAULT"
		author      = "; ALTER TABLE tasks ADD CONSTRAINT by_author FOREIGN KEY (author) REFERENCES users"
		owner       = "; ALTER TABLE tasks ADD CONSTRAINT by_owner FOREIGN KEY (owner) REFERENCES users ON DELETE CASCADE; COMMENT ON CONSTRAINT by_owner ON tasks IS 'kept'"
	)
	for _, c := range []struct {
		table, op string
		online    bool
	}{
		{tasks, "CastColumn on=users.n type=bigint", true},
		{tasks, "CastColumn on=tasks.n type=bigint", true},
		{tasks, "PartitionTable on=tasks by=RANGE(id)", true},
		{partitioned, "CastColumn on=users.n type=bigint", true},
		{tasks, "PartitionTable on=tasks by=RANGE(id)", false},
		{partitioned, "PartitionTable on=users by=RANGE(id)", false},
		{tasks, "ChangePrimaryKey on=users columns=n", false},
		{tasks, "SplitTable on=tasks --into low=id<5 --into high", false},
	} {
		base := imported(t, db.engine(), users+c.table+author+owner)
		h, window := extended(t, base, c.op)
		script := migration(t, h, window, emit.Options{Online: c.online})
		db.build(h)
		want := db.dump()
		for keys, cascades := range map[string]bool{owner + author: true, author + owner: false} {
			db.build(base)
			db.exec("ALTER TABLE tasks DROP CONSTRAINT by_author, DROP CONSTRAINT by_owner" + keys)
			db.exec("INSERT INTO users VALUES (1); INSERT INTO tasks VALUES (1, 1, 1, 1)")
			db.psql(script)
			requireSame(t, "the schema", want, db.dump(), script)
			if err := db.Try("DELETE FROM users"); (err == nil) != cascades {
				t.Errorf("%s, after%s: %v", c.op, keys, err)
			}
		}
	}
}

func TestACopyStartsAgainAfterALabelThatItWritesOutIsRenamed(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `
CREATE TYPE state AS ENUM ('old');
CREATE TYPE other AS ENUM ('old');
CREATE TYPE pair AS (old integer, states state[]);
CREATE TABLE t (id integer PRIMARY KEY, state state, pair pair, other other);`)
	const value = "ALTER TYPE state RENAME VALUE 'old' TO 'new'"
	for _, c := range []struct{ op, rename, query, want string }{
		{"CastColumn on=t.state type=text", value, "state", "new"},
		{"CastColumn on=t.pair type=jsonb using=to_jsonb(pair)", value, "pair", `{"old": 1, "states": ["new"]}`},
		{"CastColumn on=t.pair type=jsonb using=to_jsonb(pair)", "ALTER TYPE pair RENAME ATTRIBUTE old TO new", "pair", `{"new": 1, "states": ["old"]}`},
	} {
		h, window := extended(t, base, c.op)
		script := migration(t, h, window, emit.Options{Online: true})
		before, _ := until(script, ops.PhaseSwap)
		db.build(base)
		db.exec("INSERT INTO t VALUES (1, 'old', '(1,{old})', 'old')")
		db.psql(before)
		db.exec(c.rename)
		db.psql(script)
		requireSame(t, "the value", c.want, db.Query("SELECT "+c.query+" FROM t"), script)
	}

	h, window := extended(t, base, "CastColumn on=t.state type=text")
	before, rest := until(migration(t, h, window, emit.Options{Online: true}), ops.PhaseSwap)
	db.build(base)
	db.psql(before)
	db.exec("ALTER TYPE other ADD VALUE 'unrelated'")
	db.psql(rest)
}
