package emit_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/pgsql/syntax"
)

const swapSchema = `
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE FUNCTION secret() RETURNS integer LANGUAGE sql SECURITY DEFINER SET search_path = '' AS 'SELECT 1';
CREATE VIEW recent WITH (security_barrier = true) AS SELECT 1 AS id;
REVOKE EXECUTE ON FUNCTION secret FROM PUBLIC;
CREATE TABLE sales (id integer) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF sales FOR VALUES FROM (0) TO (10);
CREATE TRIGGER audit BEFORE INSERT ON early FOR EACH ROW EXECUTE FUNCTION pass();
CREATE TABLE notes (id integer);
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE FUNCTION step(n integer) RETURNS integer IMMUTABLE RETURN n;
CREATE FUNCTION through(n integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN public.step(n); END';
CREATE TABLE keyed (id integer PRIMARY KEY, kind integer NOT NULL);
CREATE INDEX ON keyed (through(id));
GRANT SELECT ON keyed TO reader;
CREATE TABLE events (id integer);
CREATE TABLE ledger (id integer PRIMARY KEY, code integer NOT NULL);
CREATE PUBLICATION feed FOR TABLE events;`

// TestAuthoredSwapsLeaveNoGap imports changes that were written with no transaction, and asks after each statement of the script.
func TestAuthoredSwapsLeaveNoGap(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), swapSchema)
	for name, c := range map[string]struct{ change, holds string }{
		"a function stays closed": {
			`DROP FUNCTION secret; CREATE FUNCTION secret() RETURNS bigint LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'; REVOKE EXECUTE ON FUNCTION secret FROM PUBLIC`,
			`NOT has_function_privilege('reader', 'public.secret()', 'EXECUTE')`,
		},
		"a trigger moves to the parent": {
			`DROP TRIGGER audit ON early; CREATE TRIGGER audit BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION pass()`,
			`EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'public.early'::regclass)`,
		},
		"a partition gets other bounds": {
			`ALTER TABLE sales DETACH PARTITION early; ALTER TABLE sales ATTACH PARTITION early FOR VALUES FROM (0) TO (20)`,
			`EXISTS (SELECT FROM pg_inherits WHERE inhrelid = 'public.early'::regclass)`,
		},
		"a table takes the name of another": {
			`ALTER TABLE notes RENAME TO old; CREATE TABLE notes (id bigint); ALTER TABLE notes ENABLE ROW LEVEL SECURITY; DROP TABLE old`,
			`(SELECT relrowsecurity FROM pg_class WHERE oid = 'public.notes'::regclass)`,
		},
		"a table is built beside another and renamed": {
			`CREATE TABLE fresh (id bigint); DROP TABLE events; ALTER TABLE fresh RENAME TO events; ALTER PUBLICATION feed ADD TABLE events`,
			`EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = 'public.events'::regclass)`,
		},
		"a function is built beside another and renamed": {
			`CREATE FUNCTION fresh() RETURNS bigint LANGUAGE sql SECURITY DEFINER AS 'SELECT 1';
			DROP FUNCTION secret; ALTER FUNCTION fresh RENAME TO secret; REVOKE EXECUTE ON FUNCTION secret FROM PUBLIC`,
			`NOT has_function_privilege('reader', 'public.secret()', 'EXECUTE')`,
		},
		"a function gets its search path again": {
			`CREATE OR REPLACE FUNCTION secret() RETURNS integer LANGUAGE sql SECURITY DEFINER AS 'SELECT 2'; ALTER FUNCTION secret SET search_path = ''`,
			`(SELECT proconfig IS NOT NULL FROM pg_proc WHERE proname = 'secret')`,
		},
		"a view gets its option again": {
			`CREATE OR REPLACE VIEW recent AS SELECT 2 AS id; ALTER VIEW recent SET (security_barrier = true)`,
			`(SELECT reloptions IS NOT NULL FROM pg_class WHERE relname = 'recent')`,
		},
		"a key is built before it is adopted": {
			`ALTER TABLE keyed DROP CONSTRAINT keyed_pkey; CREATE UNIQUE INDEX CONCURRENTLY wider ON keyed (id, kind); ALTER TABLE keyed ADD PRIMARY KEY USING INDEX wider`,
			`EXISTS (SELECT FROM pg_constraint WHERE conrelid = 'public.keyed'::regclass AND contype = 'p')`,
		},
		"a grant narrows to a column": {
			`REVOKE SELECT ON keyed FROM reader; GRANT SELECT (id, kind) ON keyed TO reader`,
			`has_column_privilege('reader', 'public.keyed', 'kind', 'SELECT')`,
		},
		"an index follows a function that is renamed into place": {
			`CREATE FUNCTION fresh(n integer) RETURNS integer IMMUTABLE RETURN -n; DROP FUNCTION step; ALTER FUNCTION fresh RENAME TO step`,
			`EXISTS (SELECT FROM public.keyed WHERE public.through(id) = public.step(1))`,
		},
		"a primary key gives way to a replica identity": {
			`ALTER TABLE ledger DROP CONSTRAINT ledger_pkey; CREATE UNIQUE INDEX by_code ON ledger (code); ALTER TABLE ledger REPLICA IDENTITY USING INDEX by_code`,
			`EXISTS (SELECT FROM pg_index WHERE indrelid = 'public.ledger'::regclass AND (indisreplident OR indisprimary))`,
		},
		"a new table is filled before it gets row security": {
			`CREATE TABLE vault (id integer); GRANT SELECT ON vault TO reader; INSERT INTO vault SELECT id FROM keyed;
			CREATE INDEX ON notes (id); ALTER TABLE vault ENABLE ROW LEVEL SECURITY`,
			`NOT EXISTS (SELECT FROM pg_class WHERE relname = 'vault' AND NOT relrowsecurity)`,
		},
		"a new table gets a restrictive policy": {
			`CREATE TABLE vault (id integer); CREATE INDEX ON notes (id); CREATE POLICY few ON vault AS RESTRICTIVE USING (id > 0)`,
			`to_regclass('public.vault') IS NULL OR EXISTS (TABLE pg_policy)`,
		},
		"a new function is closed": {
			`CREATE FUNCTION fresh() RETURNS integer LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'; REVOKE EXECUTE ON FUNCTION fresh FROM PUBLIC`,
			`NOT EXISTS (SELECT FROM pg_proc WHERE proname = 'fresh' AND has_function_privilege('reader', oid, 'EXECUTE'))`,
		},
		"a new view gets its option": {
			`CREATE VIEW fresh AS SELECT id FROM notes; GRANT SELECT ON fresh TO reader; ALTER VIEW fresh SET (security_barrier = true)`,
			`NOT EXISTS (SELECT FROM pg_class WHERE relname = 'fresh' AND reloptions IS NULL)`,
		},
		"a table stays published": {
			`ALTER PUBLICATION feed DROP TABLE events; ALTER TABLE events ALTER id TYPE bigint; ALTER PUBLICATION feed ADD TABLE events`,
			`EXISTS (TABLE pg_publication_rel)`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := db.with(t)
			h, window := extendedBySQL(t, base, c.change)
			db.build(base)
			db.exec("INSERT INTO keyed VALUES (1, 1); SET enable_seqscan = off")
			for _, down := range []bool{false, true} {
				script := migration(t, h, window, emit.Options{Envelope: emit.Independent, Down: down}).Text()
				for statement := range syntax.Statements(script) {
					db.exec(statement.Text)
					if db.rows("SELECT " + c.holds)[0] != "t" {
						t.Fatalf("%s is false after\n%s\nof:\n%s", c.holds, statement.Text, script)
					}
				}
			}
		})
	}
}

func TestASwapStopsAtASettingThatTheOplogLacks(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), swapSchema+`
		CREATE TRIGGER stamp BEFORE UPDATE ON sales FOR EACH ROW EXECUTE FUNCTION pass();
		CREATE RULE keep AS ON DELETE TO notes DO INSTEAD NOTHING;
		CREATE POLICY own ON ledger USING (code = 1);
		CREATE UNIQUE INDEX by_code ON ledger (code);`)
	for _, c := range []struct{ byHand, change, names string }{
		{
			"ALTER TABLE early ENABLE ALWAYS TRIGGER audit",
			"DROP TRIGGER audit ON early; CREATE TRIGGER audit AFTER INSERT ON early FOR EACH ROW EXECUTE FUNCTION pass()", "the firing of trigger audit",
		},
		{
			"ALTER TABLE early DISABLE TRIGGER stamp",
			"CREATE OR REPLACE TRIGGER stamp AFTER UPDATE ON sales FOR EACH ROW EXECUTE FUNCTION pass()", "the firing of trigger stamp",
		},
		{"ALTER POLICY own ON ledger TO reader", "ALTER TABLE ledger ALTER code TYPE bigint", "the roles of policy own"},
		{"ALTER TABLE notes DISABLE RULE keep", "DROP RULE keep ON notes; CREATE RULE keep AS ON UPDATE TO notes DO INSTEAD NOTHING", "the firing of rule keep"},
		{
			"ALTER TABLE ledger REPLICA IDENTITY USING INDEX by_code",
			"DROP INDEX by_code; CREATE UNIQUE INDEX by_code ON ledger (code) INCLUDE (id)", "the replica identity of ledger",
		},
		{
			"ALTER TABLE ledger REPLICA IDENTITY USING INDEX ledger_pkey",
			"ALTER TABLE ledger DROP CONSTRAINT ledger_pkey, ADD PRIMARY KEY (id, code)", "the replica identity of ledger",
		},
	} {
		h, window := extendedBySQL(t, base, c.change)
		db.build(base)
		db.psql(migration(t, h, window, emit.Options{Online: true}))
		db.psql(migration(t, h, window, emit.Options{Down: true}))
		db.exec(c.byHand)
		for _, online := range []bool{false, true} {
			script := migration(t, h, window, emit.Options{Online: online}).Text()
			if err := db.Try(script); err == nil || !strings.Contains(err.Error(), c.names) {
				t.Errorf("after %s, got %v from:\n%s", c.byHand, err, script)
			}
		}
	}
}
