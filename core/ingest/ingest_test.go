package ingest_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
)

const prelude = `CREATE TABLE t (id int PRIMARY KEY, a int); CREATE VIEW v AS SELECT a FROM t;
CREATE FUNCTION builds() RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'CREATE TABLE x' || 1 || '()'; RETURN 1; END $$;
CREATE FUNCTION calls() RETURNS int LANGUAGE sql AS 'SELECT builds()';
`

func TestRefusalsNameTheirLine(t *testing.T) {
	for _, c := range []struct {
		sql  string
		code diag.Code
		line int
	}{
		{"CREATE TABEL u ()", syntax.SyntaxError, 1},
		{"CREATE TABLE t ()", ops.RuleUniqueName, 1},
		{"CREATE TABLE u (\n  a int,\n  a text\n)", ops.RuleUniqueName, 3},
		{"CREATE TABLE u (\n  a int REFERENCES missing\n)", ops.RuleExists, 2},
		{"CREATE TABLE u (a int REFERENCES t (a))", ops.RuleReferenced, 1},
		{"CREATE TABLE u (a no_such_type)", ops.RuleExists, 1},
		{"ALTER TABLE t ADD b int,\n  ALTER c SET NOT NULL", ops.RuleExists, 2},
		{"ALTER TABLE t DROP a", ops.RuleNoDependents, 1},
		{"ALTER TABLE t ALTER a TYPE bigint, ADD PRIMARY KEY (a)", ops.RuleOnePrimary, 1},
		{"DROP TABLE t", ops.RuleNoDependents, 1},
		{"DROP TABLE v", ops.RuleValid, 1},
		{"DROP INDEX t_pkey", ops.RuleValid, 1},
		{"DROP AGGREGATE missing(int)", ops.RuleExists, 1},
		{"COMMENT ON TABLE missing IS ''", ops.RuleExists, 1},
		{"GRANT SELECT ON missing TO PUBLIC", ops.RuleExists, 1},
		{"ALTER TABLE v DISABLE TRIGGER missing", ops.RuleExists, 1},
		{"CREATE OR REPLACE VIEW v AS SELECT id FROM t", ops.RuleValid, 1},
		{"CREATE OR REPLACE VIEW v AS SELECT a FROM v", source.Unsupported, 1},
		{"SET search_path = nowhere;\nCREATE TABLE u ()", ops.RuleExists, 2},
		{"ALTER TABLE t ADD CHECK (a > 0) NOT ENFORCED", ops.RuleEngine, 1},
		{"SELECT calls()", ingest.NeedsObserve, 1},
		{"DO $$ BEGIN PERFORM builds(); END $$", ingest.NeedsObserve, 1},
		{"DO $$ BEGIN IF EXISTS (SELECT FROM t) THEN DROP VIEW v; END IF; END $$", ingest.NeedsObserve, 1},
		{"DO $$ BEGIN IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'x') THEN GRANT SELECT ON t TO x; END IF; END $$", ingest.NeedsObserve, 1},
		{"DO $$ BEGIN EXECUTE 'SELECT builds()'; END $$", ingest.NeedsObserve, 1},
		{"CREATE FUNCTION fires() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM builds(); END'; CREATE TRIGGER g AFTER UPDATE ON t EXECUTE FUNCTION fires();\n" +
			"INSERT INTO t VALUES (1);\nINSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 2", ingest.NeedsObserve, 3},
		{"DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_proc WHERE proname = 'gen_random_uuid') THEN DROP VIEW v; END IF; END $$", ingest.NeedsObserve, 1},
		{"CREATE EXTENSION citext;\nDO $$ BEGIN IF to_regtype('citext') IS NOT NULL THEN DROP VIEW v; END IF; END $$", ingest.NeedsObserve, 2},
		{"CREATE AGGREGATE s(int) (sfunc = int4pl, stype = int);\nDO $$ BEGIN IF to_regproc('s') IS NOT NULL THEN DROP AGGREGATE s(int); END IF; END $$", ingest.NeedsObserve, 2},
		{"CREATE TABLE u () INHERITS (t);\nALTER TABLE ONLY t ALTER a SET NOT NULL", ingest.NeedsObserve, 2},
		{"ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0); CREATE TABLE u () INHERITS (t);\nALTER TABLE ONLY t DROP CONSTRAINT c", ingest.NeedsObserve, 2},
		{`CREATE TABLE u AS SELECT a::text COLLATE "C" AS a FROM t`, ingest.NeedsObserve, 1},
		{`ALTER TABLE t ADD s text COLLATE "C"; CREATE TABLE u AS SELECT lower(s) FROM t`, ingest.NeedsObserve, 1},
		{`CREATE COLLATION c FROM "C"; ALTER TABLE t ADD s text COLLATE c; DROP COLLATION c CASCADE`, ingest.NeedsObserve, 1},
		{`CREATE COLLATION c FROM "C"; ALTER TABLE t ADD s text COLLATE c; DROP COLLATION c CASCADE`, ingest.NeedsObserve, 1},
		{"SELECT set_config('search_path', nspname, false) FROM pg_namespace", source.Unsupported, 1},
		{"DO $$ DECLARE n int; BEGIN DROP VIEW v; END $$", ingest.NeedsObserve, 1},
		{"DO $$ BEGIN\n  DROP TABLE missing;\nEND $$", ops.RuleExists, 2},
		{"BEGIN; INSERT INTO t VALUES (1); DROP VIEW v;\nROLLBACK", source.Unsupported, 2},
		{"GRANT ALL ON t TO x WITH GRANT OPTION; SET ROLE x; GRANT SELECT ON t TO y; RESET ROLE;\nREVOKE ALL ON t FROM x", ops.RuleValid, 2},
		{"SELECT set_config('app.x', '1', true)", source.Unsupported, 1},
		{"CREATE TABLE u AS SELECT current_user::text AS a", ingest.NeedsObserve, 1},
		{"CREATE TEMP TABLE t () ON COMMIT DROP", source.Unsupported, 1},
		{"SET app.jwt_secret = 'x';\nTRUNCATE t", ingest.HoldsPassword, 2},
		{"CREATE FUNCTION f(bigint) RETURNS int RETURN 1; CREATE MATERIALIZED VIEW m AS SELECT f(1);\nCREATE FUNCTION f(int) RETURNS int RETURN 2", source.Unsupported, 2},
		{"\\gexec", source.Unsupported, 1},
		{"\\connect a\nCREATE TABLE u ();\n\\connect b", source.Unsupported, 3},
	} {
		_, _, err := run(ingest.Options{}, c.sql)
		if err == nil {
			t.Errorf("%s: was taken", c.sql)
			continue
		}
		if r := diag.From(err); r.Code != c.code || r.File != "case.sql" || r.Line != c.line || r.Text == "" || r.Hint == "" {
			t.Errorf("%s: got %#v, want %s at line %d", c.sql, r, c.code, c.line)
		}
	}
}

// run imports the prelude and then some SQL, and returns the kinds of its ops with its data among them.
func run(options ingest.Options, sql string) ([]string, *ingest.Report, error) {
	return runOn(history.NewAuthor().Engine, options, sql)
}

func runOn(engine int, options ingest.Options, sql string) (recorded []string, _ *ingest.Report, _ error) {
	author, ctx := history.NewAuthor(), context.Background()
	author.Engine = engine
	if _, err := ingest.Import(ctx, author, []source.Source{{Text: prelude}}, ingest.Options{}); err != nil {
		return nil, nil, err
	}
	seen := len(author.Added())
	catchUp := func() {
		for ; seen < len(author.Added()); seen++ {
			recorded = append(recorded, author.Added()[seen].Op().About().Kind)
		}
	}
	options.SetAside = func(run []data.Statement) error {
		catchUp()
		for _, s := range run {
			recorded = append(recorded, s.Text)
		}
		return nil
	}
	report, err := ingest.Import(ctx, author, []source.Source{{Name: "case.sql", Text: sql}}, options)
	catchUp()
	return recorded, report, err
}

func TestEveryStatementIsAccountedFor(t *testing.T) {
	for _, c := range []struct{ sql, recorded, said string }{
		{"ALTER TABLE t ADD b int; UPDATE t SET b = a; ALTER TABLE t ALTER b SET NOT NULL", "AddColumn|UPDATE t SET b = a;|AddNotNull", ""},
		{"COPY t FROM stdin;\n1\t2\n\\.\nTRUNCATE t", "COPY t FROM stdin;\n1\t2\n\\.|TRUNCATE t;", ""},
		{"CREATE TEMP TABLE t (n int); ALTER TABLE t ADD m int; DROP TABLE t; ALTER TABLE t ADD m int", "CREATE TEMP TABLE t (n int);|ALTER TABLE t ADD m int;|DROP TABLE t;|AddColumn", ""},
		{"CREATE TABLE u AS SELECT id FROM t", "CreateTable|AddColumn|INSERT INTO public.u (id)\nSELECT id FROM t;", ""},
		{"CREATE SEQUENCE s; ALTER SEQUENCE s RESTART 5", "CreateSequence|SELECT pg_catalog.setval('public.s', 5, false);", ""},
		{"DO $$ BEGIN CREATE TEMP TABLE w (); DROP TABLE w; END $$", "DO $$ BEGIN CREATE TEMP TABLE w (); DROP TABLE w; END $$;", ""},
		{"CREATE SEQUENCE s; BEGIN; INSERT INTO t VALUES (1); SELECT setval('s', 9); ROLLBACK", "CreateSequence|SELECT setval('s', 9);", ""},
		{"CREATE SEQUENCE s; BEGIN; SAVEPOINT p; SELECT nextval('s'); ROLLBACK TO p; ALTER SEQUENCE s RESTART; SELECT setval('s', 9); ROLLBACK",
			"CreateSequence|SELECT nextval('s');", ""},
		{"BEGIN; CREATE SEQUENCE s; SELECT setval('s', 9); ROLLBACK", "", ""},
		{"CREATE SEQUENCE s; BEGIN; ALTER SEQUENCE s INCREMENT 2; SELECT setval('s', 9); ROLLBACK", "CreateSequence", ""},
		{"ALTER TABLE t ADD n serial; BEGIN; INSERT INTO t VALUES (1); DELETE FROM t; ROLLBACK",
			"AddColumn|DO $$ BEGIN\n    INSERT INTO t VALUES (1);\n    RAISE SQLSTATE 'RB000'; -- the source rolls back here\nEXCEPTION WHEN SQLSTATE 'RB000' THEN NULL;\nEND $$;", ""},
		{"BEGIN; SET lock_timeout = 1; COMMIT", "", ""},
		{"BEGIN; DROP VIEW v", "DropView", "never end: case.sql:1"},
		{"CREATE MATERIALIZED VIEW m AS SELECT 1 a; CREATE INDEX i ON m (a); ALTER MATERIALIZED VIEW m CLUSTER ON i, SET (fillfactor = 50)",
			"CreateMaterializedView|CreateIndex|SetClusterIndex|SetOptions", ""},
		{"ALTER TABLE t ADD CONSTRAINT k FOREIGN KEY (a) REFERENCES legacy.users; DO $$ BEGIN " +
			"IF EXISTS (SELECT FROM pg_constraint WHERE conname = 'k' AND conrelid = 't'::regclass) THEN ALTER TABLE t DROP CONSTRAINT k; END IF; END $$", "CreateVerbatim|DropVerbatim", ""},
		{"ALTER TABLE t ALTER a SET NOT NULL; CREATE TABLE u () INHERITS (t); ALTER TABLE u ALTER a DROP NOT NULL; ALTER TABLE t ALTER a SET NOT NULL",
			"AddNotNull|CreateTable|Inherit|DropNotNull|AddNotNull", ""},
		{"CREATE TABLE p (a int UNIQUE) PARTITION BY LIST (a); ALTER TABLE p RENAME a TO b; CREATE TABLE q PARTITION OF p DEFAULT",
			"CreateTable|AddColumn|PartitionTable|AddUnique|RenameColumn|CreatePartition", "former names: q_b_key"},
		{"SET ROLE x; TRUNCATE t", "TRUNCATE t;", "nothing in them depends on the source's role: x"},
		{"SET ROLE x; RESET ALL; CREATE TABLE u ()", "CreateTable|SetOwner", ""},
		{"SET timezone = 'UTC'; ALTER TABLE t ADD b int; TRUNCATE t", "RunRawScript|AddColumn|RunRawScript|TRUNCATE t;", ""},
		{"SET timezone = 'UTC'; BEGIN; ALTER TABLE t ADD b int; ROLLBACK; ALTER TABLE t ADD c int", "RunRawScript|AddColumn|RunRawScript", ""},
		{"ANALYZE t; SET work_mem = 64", "", "ANALYZE t, SET work_mem"},
		{"CREATE ROLE x PASSWORD 'hunter2'; GRANT x TO y", "", "CREATE ROLE x, GRANT x TO y"},
		{"DO $$ BEGIN EXECUTE format('GRANT x TO %I', current_user); END $$", "", "the roles of a DO block"},
		{"CREATE SUBSCRIPTION s CONNECTION 'password=hunter2' PUBLICATION p", "", "CREATE SUBSCRIPTION s"},
		{"CREATE USER MAPPING FOR x SERVER s OPTIONS (user 'x', password 'hunter2')", "CreateVerbatim", "passwords are kept out"},
		{"CREATE USER MAPPING FOR x SERVER s OPTIONS (dsn 'host=h password=hunter2')", "CreateVerbatim", "passwords are kept out"},
		{"CREATE SERVER s FOREIGN DATA WRAPPER w OPTIONS (url 'postgresql://u:hunter2@h/d')", "CreateVerbatim", "passwords are kept out"},
		{"GRANT ALL ON t TO x WITH GRANT OPTION; SET ROLE x; GRANT SELECT ON t TO y", "Grant|Grant", "another role gave them: x on table"},
		{"CREATE TYPE r AS RANGE (subtype = int, multirange_type_name = m); COMMENT ON TYPE m IS 'x'; COMMENT ON TYPE r[] IS 'x'; COMMENT ON TYPE t IS 'x'",
			"CreateRangeType|CreateVerbatim|CreateVerbatim|CreateVerbatim", "kept as written"},
		{"SECURITY LABEL ON TABLE t IS 'x'", "SetSecurityLabel", ""},
		{"ALTER TABLE t ADD b int; ALTER TABLE t ALTER a TYPE bigint USING a * 2, ALTER b TYPE bigint", "AddColumn|CastColumn|CastColumn", ""},
		{"ALTER TABLE t ADD b int; ALTER TABLE t ALTER a TYPE bigint USING a * 2, ALTER b TYPE bigint USING a", "AddColumn|CastColumns", ""},
		{"CREATE TABLE side.u ()", "CreateSchema|CreateTable", "are created: side"},
		{"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES legacy.users ON DELETE SET NULL; ALTER TABLE t DROP CONSTRAINT t_a_fkey", "CreateVerbatim|DropVerbatim", ""},
		{"-- PostgreSQL database dump\nDROP TABLE public.u; CREATE TABLE public.u ()", "CreateTable", "pg_dump --clean"},
	} {
		recorded, report, err := run(ingest.Options{}, c.sql)
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
			continue
		}
		var said string
		for _, advisory := range report.Advisories {
			said += advisory.Message + advisory.Text
		}
		if got := strings.Join(recorded, "|"); got != c.recorded || !strings.Contains(said, c.said) || (said == "") != (c.said == "") || strings.Contains(said, "hunter2") {
			t.Errorf("%s: recorded %q and said %q", c.sql, got, said)
		}
	}
}

func TestOtherSchemasAreNamedAndLeftOut(t *testing.T) {
	recorded, report, err := run(ingest.Options{Only: true}, `CREATE SCHEMA auth; CREATE TABLE auth.users (id int PRIMARY KEY);
		INSERT INTO auth.users VALUES (1);
		SET search_path = auth, public; CREATE TABLE roles (); ALTER TABLE roles ADD n int; CREATE INDEX ON roles (n); GRANT ALL ON roles, t TO x;
		ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES users`)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(recorded, []string{"Grant", "CreateVerbatim"}) || !slices.Equal(report.Elsewhere["auth"], []string{"roles", "users"}) {
		t.Errorf("recorded %v, and left out %v", recorded, report.Elsewhere)
	}
}

func TestAGuardOnALeftOutSchemaIsNotGuessed(t *testing.T) {
	guarded := func(statement string) error {
		_, _, err := run(ingest.Options{Only: true}, "CREATE TABLE auth.users (); DO $$ BEGIN IF to_regclass('auth.users') IS NOT NULL THEN "+statement+"; END IF; END $$")
		return err
	}
	if err := guarded("DROP VIEW v"); !diag.Is(err, ingest.NeedsObserve) {
		t.Errorf("a change to the imported schema: %v", err)
	}
	if err := guarded("ALTER TABLE auth.users ADD n int"); err != nil {
		t.Errorf("a change to the other: %v", err)
	}
}

func TestAnEnforcedCopyOfAnUnenforcedCheckIsRefused(t *testing.T) {
	const parents = `CREATE TABLE off (a int, CONSTRAINT k CHECK (a > 0) NOT ENFORCED);
		CREATE TABLE split (a int, CONSTRAINT k CHECK (a > 0) NOT ENFORCED) PARTITION BY LIST (a);
		CREATE TABLE strict (a int, CONSTRAINT k CHECK (a > 0));`
	for _, sql := range []string{
		"CREATE TABLE c (CONSTRAINT k CHECK (a > 0)) INHERITS (off)",
		"CREATE TABLE c () INHERITS (off, strict)",
		"CREATE TABLE c () INHERITS (off); ALTER TABLE c ADD CONSTRAINT k CHECK (a > 0)",
		"CREATE TABLE c PARTITION OF split (CONSTRAINT k CHECK (a > 0)) DEFAULT",
		"ALTER TABLE split ATTACH PARTITION strict DEFAULT",
	} {
		author := history.NewAuthor()
		author.Engine = 18
		_, err := ingest.Import(context.Background(), author, []source.Source{{Name: "case.sql", Text: parents + sql}}, ingest.Options{})
		if !diag.Is(err, source.Unsupported) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}
