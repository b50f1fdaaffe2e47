package emit_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/ops"
)

const shadowSchema = `
CREATE TABLE t (id integer PRIMARY KEY, n integer, at timestamp, boss integer REFERENCES t) WITH (fillfactor = 10);
CREATE TABLE parts (id integer PRIMARY KEY, n integer, owner integer REFERENCES t) PARTITION BY RANGE (id);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (10);
CREATE TABLE parts_high PARTITION OF parts FOR VALUES FROM (10) TO (20);
CREATE FUNCTION same(integer) RETURNS integer LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION twice(integer) RETURNS integer LANGUAGE plpgsql AS 'BEGIN RETURN 2 * same($1); END';`

const shadowRows = `
INSERT INTO t SELECT i, i, '2020-01-01' FROM generate_series(1, 100) i;
INSERT INTO parts SELECT i, i, i FROM generate_series(1, 19) i;`

// until returns the part of a script that comes before a phase, and from the rest.
func until(script *emit.Script, phase ops.Phase) (before, from *emit.Script) {
	at := slices.IndexFunc(script.Steps, func(step emit.Step) bool { return step.Phase == phase })
	a, b := *script, *script
	a.Steps, b.Steps = script.Steps[:at], script.Steps[at:]
	return &a, &b
}

// TestAShadowTableMeetsWhatHappensMidway does something to the database between two phases, and runs the rest of the script.
func TestAShadowTableMeetsWhatHappensMidway(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), shadowSchema)
	const cast, castParts = "CastColumn on=t.n type=bigint using='n * 2'", "CastColumn on=parts.n type=bigint"
	const negateSame = "CREATE OR REPLACE FUNCTION same(integer) RETURNS integer LANGUAGE sql AS 'SELECT -$1'"
	for _, c := range []struct {
		name, op string
		phase    ops.Phase
		sql      string
		// stops is the error of the rest, and then what a query gives after the whole script has been run again.
		stops, query, want string
	}{
		{"rows move to a smaller file", cast, ops.PhaseCopy, "DELETE FROM t WHERE id > 50; ALTER TABLE t SET (fillfactor = 100); VACUUM FULL t", "", "SELECT count(*), sum(n) FROM t", "50|2550"},
		{"rows move to a larger file", castParts, ops.PhaseCopy, "UPDATE parts SET n = 0 WHERE id = 1; INSERT INTO parts VALUES (0, 5); CLUSTER parts_low USING parts_low_pkey", "", "SELECT count(*), sum(n) FROM parts", "20|194"},
		{"a partition is truncated", castParts, ops.PhaseSwap, "TRUNCATE parts_low; COPY parts FROM stdin;\n3\t3\t3\n\\.\n", "", "SELECT count(*), min(id) FROM parts", "11|3"},
		{"a row changes its partition", castParts, ops.PhaseSwap, "DELETE FROM parts WHERE id = 11; UPDATE parts SET id = 11 WHERE id = 1", "", "SELECT count(*), min(n) FILTER (WHERE id = 11) FROM parts", "18|1"},
		{"a partition is away for a while", castParts, ops.PhaseSwap, "ALTER TABLE parts DETACH PARTITION parts_low; ALTER TABLE parts ATTACH PARTITION parts_low FOR VALUES FROM (0) TO (10)", "out of date", "SELECT count(*) FROM parts", "19"},
		{"a column is rewritten", cast, ops.PhaseSwap, "ALTER TABLE t ALTER n TYPE integer USING 1", "out of date", "SELECT sum(n) FROM t", "200"},
		{"the time zone changes", "CastColumn on=t.at type=timestamptz", ops.PhaseIndex, "ALTER DATABASE :DBNAME SET TimeZone = 'Asia/Tokyo'", "out of date", "SELECT DISTINCT at AT TIME ZONE 'UTC' FROM t", "2019-12-31 15:00:00"},
		{"a function of the cast is corrected", "CastColumn on=t.n type=bigint using='twice(n)'", ops.PhaseIndex, negateSame, "out of date", "SELECT sum(n) FROM t", "-10100"},
		{"a function of a default is corrected", "AddColumn in=t name=drawn type=integer default='twice(1)'", ops.PhaseSwap, negateSame, "out of date", "SELECT sum(drawn) FROM t", "-200"},
		{"a cast merges two keys", "CastColumn on=t.id type=integer using='abs(id)'", ops.PhaseSwap, "INSERT INTO t VALUES (-5)", "duplicate key", "", ""},
		{"a cast breaks a foreign key", "CastColumn on=t.id type=integer using='id + 1000'", ops.PhaseIndex, "", "a row would violate", "", ""},
		{"each replay brings as many new changes", "CastColumn on=t.n type=bigint using='same(n)'", ops.PhaseCatchUp, `CREATE OR REPLACE FUNCTION same(integer) RETURNS integer LANGUAGE plpgsql AS $$
			BEGIN FOR i IN 1..6 LOOP UPDATE t SET at = at WHERE id = $1; END LOOP; RETURN $1; END $$; SELECT same(id) FROM t;
			SELECT format('UPDATE %I SET fingerprint = NULL', relname) FROM pg_class WHERE relname ~ '^_retrofit.*_state$' \gexec`, "faster than their changes can be replayed", "", ""},
		{"an index is made by hand", cast, ops.PhaseSwap, "CREATE INDEX by_hand ON t (at)", "the oplog lacks, and this change would lose it: index", "", ""},
		{"a foreign key is dropped", cast, ops.PhaseIndex, "ALTER TABLE parts DROP CONSTRAINT parts_owner_fkey", "during the copy: constraint parts_owner_fkey on public.parts", "", ""},
		{"a constraint is redefined", cast, ops.PhaseCatchUp, "ALTER TABLE t ALTER CONSTRAINT t_boss_fkey DEFERRABLE", "during the copy: constraint t_boss_fkey on public.t", "", ""},
		{"the indexes are rebuilt", cast, ops.PhaseIndex, "REINDEX TABLE CONCURRENTLY t", "", "SELECT sum(n) FROM t", "10100"},
		{"a partition is unlogged", castParts, ops.PhasePrepare, "ALTER TABLE parts_low SET UNLOGGED", "UNLOGGED on parts_low", "", ""},
		{"the replica identity is taken away", cast, ops.PhasePrepare, "ALTER TABLE t REPLICA IDENTITY NOTHING", "REPLICA IDENTITY NOTHING on t", "", ""},
		{"a partition is made by hand", castParts, ops.PhasePrepare, "CREATE TABLE parts_rest PARTITION OF parts DEFAULT", "parts_rest as a partition", "", ""},
		{"all tables are published", cast, ops.PhasePrepare, "CREATE PUBLICATION everything FOR ALL TABLES", "its subscribers would halt", "", ""},
		{"the columns are in another order", cast, ops.PhasePrepare, "ALTER TABLE t DROP n; ALTER TABLE t ADD n integer DEFAULT 4; ALTER TABLE t ALTER n DROP DEFAULT", "", "SELECT * FROM t WHERE id = 1", "1|2020-01-01 00:00:00||8"},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := db.with(t)
			h, window := extended(t, base, c.op)
			script := migration(t, h, window, emit.Options{Online: true})
			before, rest := until(script, c.phase)
			db.build(base)
			db.exec(shadowRows)
			db.psql(before)
			db.Exec(c.sql)
			rows := db.rows("SELECT t::text FROM t UNION ALL SELECT parts::text FROM parts ORDER BY 1")
			err := db.Try(rest.Text())
			if (err == nil) != (c.stops == "") || err != nil && !strings.Contains(err.Error(), c.stops) {
				t.Fatalf("got %v, want an error that says %q", err, c.stops)
			}
			if err != nil && !slices.Equal(rows, db.rows("SELECT t::text FROM t UNION ALL SELECT parts::text FROM parts ORDER BY 1")) {
				t.Fatal("the old tables have changed")
			}
			if c.query == "" {
				db.abandonCopies()
			} else if err != nil {
				db.psql(script)
			}
			if c.query != "" {
				requireSame(t, c.query, c.want, db.Query(c.query), script)
			}
			requireSame(t, "the working objects", "0", db.Query(`SELECT (SELECT count(*) FROM pg_class WHERE relname ~ '^_retrofit') + count(*) FROM pg_proc WHERE proname ~ '^_retrofit'`), script)
		})
	}
}

func TestAnUnrecordedDependentStopsTheScriptBeforeItCopies(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), shadowSchema+"CREATE VIEW v AS SELECT n FROM t; CREATE TABLE other (id integer REFERENCES t)")
	const cast, castParts = "CastColumn on=t.n type=bigint", "CastColumn on=parts.n type=bigint"
	const inOneSwap = "DropView on=v; " + cast + "; CreateView name=v query='SELECT n FROM t'"
	const model = "CREATE TABLE state AS SELECT 'm' AS model_name, 1::oid AS relation_oid; CREATE VIEW m AS SELECT at FROM t;"
	for _, c := range []struct{ ops, sql, lacking string }{
		{cast, "CREATE VIEW mine AS SELECT at FROM t", "view mine"},
		{cast, "CREATE SCHEMA reports; CREATE VIEW reports.v AS TABLE v", "view reports.v"},
		{cast, "ALTER TABLE other ADD CONSTRAINT mine FOREIGN KEY (id) REFERENCES t", "constraint mine on table other"},
		{cast, "CREATE POLICY mine ON other USING (id IN (SELECT id FROM t))", "policy mine on table other"},
		{cast, "CREATE FUNCTION mine(t[]) RETURNS integer RETURN 1", "function mine(t[])"},
		{castParts, "CREATE TABLE mine (id integer REFERENCES parts)", "constraint mine_id_fkey on table mine"},
		{castParts, "CREATE MATERIALIZED VIEW mine AS TABLE parts_low", "materialized view mine"},
		{"ExtractTable on=t --into times=at", "CREATE VIEW mine AS SELECT at FROM t; CREATE VIEW unharmed AS SELECT id FROM t", "view mine"},
		{inOneSwap, "CREATE VIEW mine AS SELECT at FROM t", "view mine"},
		{cast, model + "CREATE VIEW mine AS TABLE m", "view mine"},
		{inOneSwap, model, ""},
	} {
		t.Run(c.sql, func(t *testing.T) {
			db := db.with(t)
			h, window := extended(t, base, strings.Split(c.ops, "; ")...)
			script := migration(t, h, window, emit.Options{Online: true, ModelStateTable: "state"})
			db.build(base)
			db.exec(shadowRows + c.sql)
			if c.lacking == "" {
				db.psql(script)
				return
			}
			if err := db.Try(script.Text()); err == nil || !strings.Contains(err.Error(), "what it depends on: "+c.lacking+"\n") {
				t.Fatalf("got %v, want an error that names only %s", err, c.lacking)
			}
			requireSame(t, "the working objects", "0", db.Query("SELECT count(*) FROM pg_class WHERE relname ~ '^_retrofit'"), script)
		})
	}
}

func TestAScriptThatStoppedAfterItsSwapDoesNotConvertTwice(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), shadowSchema)
	h, window := extended(t, base, "CastColumn on=t.n type=integer using='n * 2'")
	script := migration(t, h, window, emit.Options{Online: true})
	db.build(base)
	db.exec(shadowRows)
	before, _ := until(script, ops.PhaseValidate)
	db.psql(before)
	if err := db.Try(script.Text()); err == nil || !strings.Contains(err.Error(), "only its last steps are left") {
		t.Fatal(err)
	}
	requireSame(t, "the values", "10100", db.Query("SELECT sum(n) FROM t"), script)
}

func TestAnOnlineStepLetsClientsPastALongReader(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), shadowSchema)
	db.build(base)
	db.exec(shadowRows)
	reader := db.Conn()
	_, err := reader.Exec(context.Background(), "SET application_name = report; BEGIN; SELECT FROM t")
	db.require(err, "")
	for _, op := range []string{"RenameColumn on=t.at name=since", "CastColumn on=t.n type=bigint"} {
		h, window := extended(t, base, op)
		script := migration(t, h, window, emit.Options{Online: true, LockTimeout: "200ms"})
		conn := db.Conn()
		for _, statement := range statementsIn(script.Text()) {
			_, err = conn.Exec(context.Background(), statement.Text)
			if err != nil {
				break
			}
		}
		if failure, _ := errors.AsType[*pgconn.PgError](err); failure == nil || !strings.Contains(failure.Message, "no lock on t") || !strings.Contains(failure.Detail, "(report)") {
			t.Fatalf("%s: %#v", op, err)
		}
	}
	h, window := extended(t, base, "CastColumn on=t.n type=bigint")
	migrated := make(chan error, 1)
	go func() { migrated <- db.Try(migration(t, h, window, emit.Options{Online: true}).Text()) }()
	// This write queues behind a try for the lock. It would never end if the script went on waiting.
	db.exec(`DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE relation = 't'::regclass AND NOT granted
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) LOOP COMMIT; PERFORM pg_sleep(0.002); END LOOP; END $$`)
	db.exec("UPDATE t SET n = -1 WHERE id = 1")
	_, err = reader.Exec(context.Background(), "COMMIT")
	db.require(errors.Join(err, <-migrated), "")
	if got := db.Query("SELECT n, pg_typeof(n) FROM t WHERE id = 1"); got != "-1|bigint" {
		t.Error(got)
	}
}

func TestATableThatTheRoleMayNotLockIsWaitedForInShortTries(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `
		CREATE TABLE users (id integer PRIMARY KEY); GRANT SELECT, REFERENCES ON users TO keeper; GRANT ALL ON SCHEMA public TO keeper;
		CREATE TABLE posts (author integer REFERENCES users, editor integer); ALTER TABLE posts OWNER TO keeper`)
	db.build(base)
	other := db.Conn()
	for _, c := range []struct{ held, op, want string }{
		{"SELECT FROM users", "DropColumn on=posts.author", "no lock on users"},
		{"DELETE FROM users", "AddForeignKey in=posts name=edited columns=editor references=users", "no lock on users"},
		{"SELECT FROM users", "AddForeignKey in=posts name=edited columns=editor references=users", ""},
	} {
		_, err := other.Exec(context.Background(), "ROLLBACK; BEGIN; "+c.held)
		db.require(err, "")
		h, window := extended(t, base, c.op)
		err = db.Try("SET ROLE keeper;\n" + migration(t, h, window, emit.Options{Online: true, LockTimeout: "10ms"}).Text())
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s behind %s: got %v, want %q", c.op, c.held, err, c.want)
		}
	}
}

func TestTheSwapWaitsForAnOlderSnapshot(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), shadowSchema)
	h, window := extended(t, base, "CastColumn on=t.n type=bigint")
	script := migration(t, h, window, emit.Options{Online: true})
	db.build(base)
	db.exec(shadowRows)
	reader := &server{db.DB, t, db.Conn()}
	reader.exec("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	migrated := make(chan error, 1)
	go func() { migrated <- db.Try(script.Text()) }()
	db.exec(`DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep')
		AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('t') AND attname = 'n' AND atttypid = 'integer'::regtype)
		LOOP COMMIT; PERFORM pg_sleep(0.002); END LOOP; END $$`)
	got := reader.rows("SELECT count(*) FROM t")
	reader.exec("COMMIT")
	db.require(<-migrated, "")
	requireSame(t, "the rows that the snapshot sees", "100", got[0], script)
}

// TestNoStepBlocksInAUsualWindow takes windows in which ops must commit together, or add a constraint again.
func TestNoStepBlocksInAUsualWindow(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `
CREATE TABLE t (id integer PRIMARY KEY, n integer DEFAULT 1 CONSTRAINT positive CHECK (n > 0), code text NOT NULL CONSTRAINT one_code UNIQUE, span int4range);
CREATE UNIQUE INDEX by_n ON t (n);
ALTER TABLE t ADD CONSTRAINT apart EXCLUDE USING gist (span WITH &&);
CREATE STATISTICS paired ON n, code FROM t;
CREATE VIEW v AS SELECT n FROM t;`)
	for _, lines := range []string{
		"DropView on=v; DropIndex on=by_n; CastColumn on=t.n type=bigint; CreateIndex in=t name=by_n columns=n,id; CreateView name=v query='SELECT 1 AS n'",
		"DropPrimaryKey on=t; CastColumn on=t.id type=bigint; AddPrimaryKey in=t columns=id",
		"DropCheck on=positive; DropDefault on=t.n; CastColumn on=t.n type=numeric; SetDefault on=t.n expr=2; DropNotNull on=t.code; CastColumn on=t.id type=bigint",
		"AddColumn in=t name=drawn type=uuid default=gen_random_uuid(); DropDefault on=t.drawn; AddNotNull on=t.drawn",
		"SetConstraintDeferrable on=one_code deferrable=true; SetConstraintInitiallyDeferred on=one_code initially_deferred=true",
		"SetConstraintInherit on=positive inherit=false",
		"AddUnique in=t using_index=by_n name=one_n",
		"DropExclusion on=apart",
	} {
		t.Run(lines, func(t *testing.T) {
			db := db.with(t)
			h, window := extended(t, base, strings.Split(lines, "; ")...)
			db.build(h)
			after := db.dump()
			db.build(base)
			before := db.dump()
			db.exec("INSERT INTO t SELECT i, i, i FROM generate_series(1, 9) i; ANALYZE t")
			for i, want := range []string{after, before} {
				script := migration(t, h, window, emit.Options{Online: true, Down: i == 1})
				if slices.ContainsFunc(script.Advisories, func(a diag.Advisory) bool { return a.Code == emit.NoOnlineForm }) {
					t.Fatalf("a step blocks in:\n%s", script.Text())
				}
				db.psql(script)
				requireSame(t, "the schema", want, db.dump(), script)
				requireSame(t, "the rows and their statistics", "45|1", db.Query("SELECT sum(n), (SELECT count(n_distinct) FROM pg_stats_ext) FROM t"), script)
			}
		})
	}
}

func TestAnExpressionThatReadsOtherRowsHasNoOnlineForm(t *testing.T) {
	t.Parallel()
	base := imported(t, newServer(t).engine(), shadowSchema+`
CREATE TABLE e (id integer PRIMARY KEY, n integer);
CREATE FUNCTION looked_up(integer) RETURNS integer LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT n FROM t WHERE id = $1); END';
CREATE FUNCTION wrapped(integer) RETURNS integer STABLE RETURN looked_up($1);
CREATE FUNCTION standard(integer) RETURNS integer STABLE RETURN (SELECT n FROM t WHERE id = $1);
CREATE FUNCTION trusted(integer) RETURNS integer IMMUTABLE RETURN looked_up($1);
CREATE FUNCTION of_row(r t) RETURNS integer LANGUAGE sql STABLE AS 'SELECT r.n';
CREATE FUNCTION counted() RETURNS integer LANGUAGE sql AS 'UPDATE t SET n = n + 1 RETURNING n';
CREATE FUNCTION drawn() RETURNS integer LANGUAGE sql AS 'SELECT (random() * 9)::integer';
CREATE DOMAIN ticket AS integer DEFAULT counted();
CREATE OPERATOR ### (RIGHTARG = integer, FUNCTION = looked_up);
CREATE OPERATOR #-# (RIGHTARG = t, FUNCTION = of_row);
CREATE FUNCTION by_operator(integer) RETURNS integer LANGUAGE sql STABLE AS 'SELECT ### $1';
CREATE FUNCTION added(integer, integer) RETURNS integer STABLE RETURN $1 + looked_up($2);
CREATE AGGREGATE total(integer) (SFUNC = added, STYPE = integer);
CREATE TYPE grade AS ENUM ('low', 'high');
CREATE FUNCTION graded(integer) RETURNS grade STABLE RETURN (enum_range(NULL::grade))[looked_up($1)];
CREATE FUNCTION sampled(integer) RETURNS boolean RETURN random() * 100 < $1;
CREATE OPERATOR #%# (RIGHTARG = integer, FUNCTION = sampled);
CREATE TYPE side AS ENUM ('heads', 'tails');
CREATE FUNCTION tossed(integer) RETURNS side RETURN (enum_range(NULL::side))[1 + sampled($1)::integer];
CREATE CAST (integer AS side) WITH FUNCTION tossed;
CREATE CAST (integer AS grade) WITH FUNCTION graded AS ASSIGNMENT;`)
	for op, reads := range map[string]string{
		"CastColumn on=e.n type=bigint using='looked_up(n)'":                                   "t",
		"CastColumn on=e.n type=bigint using='wrapped(n)'":                                     "t",
		"CastColumn on=e.n type=bigint using='standard(n)'":                                    "t",
		"SplitTable on=e --into a='n IN (SELECT id FROM t WHERE n > 0)' --into b":              "t",
		"SplitTable on=e --into a='id IN (SELECT max(id) FROM e GROUP BY n)' --into b":         "e",
		"CastColumn on=e.n type=bigint using='trusted(n) + same(e.n)'":                         "",
		"CastColumn on=t.n type=bigint using='of_row(t)'":                                      "",
		"SplitTable on=e --into a='e.n IN (SELECT generate_series(1, 9))' --into b":            "",
		"AddColumn in=e name=m type=integer default='counted()'":                               "t",
		"AddColumn in=e name=m type=ticket":                                                    "t",
		"AddColumn in=e name=m type=ticket default='drawn()'":                                  "",
		"AddColumn in=e name=m type=integer default='looked_up(1)'":                            "",
		"CastColumn on=e.n type=bigint using='### n'":                                          "t",
		"CastColumn on=e.n type=bigint using='by_operator(n)'":                                 "t",
		"CastColumn on=t.n type=bigint using='#-# t'":                                          "",
		"CastColumn on=e.n type=bigint using='(SELECT total(g) FROM generate_series(1, n) g)'": "t",
		"CastColumn on=e.n type=text using='n::grade'":                                         "t",
		"CastColumn on=e.n type=grade using='n + 1'":                                           "t",
	} {
		h, window := extended(t, base, op)
		_, err := emit.Migrate(h, window, emit.Options{Online: true})
		if (err == nil) != (reads == "") || err != nil && !(diag.Is(err, emit.NoOnlineForm) && strings.Contains(err.Error(), " rows of "+reads+",")) {
			t.Errorf("%s: got %v, want a refusal for reading %q", op, err, reads)
		}
	}
	for _, predicate := range []string{"#%# 50", "n::side = enum_first(NULL::side)"} {
		h, window := extended(t, base, "SplitTable on=e --into a='"+predicate+"' --into b")
		_, err := emit.Migrate(h, window, emit.Options{Online: true})
		if !diag.Is(err, emit.NoOnlineForm) || !strings.Contains(err.Error(), "may be volatile") {
			t.Errorf("%s: got %v, want a refusal for a volatile predicate", predicate, err)
		}
	}
}
