package emit_test

import (
	"testing"

	"example.com/retrofit/core/emit"
)

func TestAccessIsAsAtOneEndOrTheOther(t *testing.T) {
	t.Parallel()
	const schema = `
	CREATE TABLE shared (id integer); CREATE TABLE closed (id integer); CREATE TABLE guarded (id integer); CREATE TABLE by_hand (id integer);
	CREATE TABLE owned (id integer); ALTER TABLE owned OWNER TO writer;
	GRANT SELECT ON shared, guarded TO reader;
	ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON guarded USING (id = 1);
	CREATE FUNCTION peek() RETURNS SETOF integer LANGUAGE sql AS 'SELECT id FROM public.closed';`
	const rows = `INSERT INTO shared VALUES (1), (2); INSERT INTO closed TABLE shared; INSERT INTO guarded TABLE shared;
	GRANT SELECT ON by_hand TO reader; ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO reader`
	requireAtEveryCommit(t, schema, rows, map[string]invariant{
		"row security comes before its policy": {
			`ALTER TABLE shared ENABLE ROW LEVEL SECURITY; CREATE INDEX ON shared (id); CREATE POLICY own ON shared USING (id = 1)`,
			`public.seen('public.shared WHERE id = 1') = 1`,
		},
		"a grant comes before row security": {
			`GRANT SELECT ON closed TO reader; ALTER TABLE closed ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON closed USING (id = 1)`,
			`public.seen('public.closed WHERE id = 2') = 0`,
		},
		"a permissive policy comes before a restrictive one": {
			`CREATE POLICY wide ON guarded USING (true); CREATE POLICY narrow ON guarded AS RESTRICTIVE USING (id <> 2)`,
			`public.seen('public.guarded WHERE id = 2') = 0`,
		},
		"row security goes before the grant": {
			`ALTER TABLE guarded DISABLE ROW LEVEL SECURITY; REVOKE SELECT ON guarded FROM reader`,
			`public.seen('public.guarded WHERE id = 2') = 0`,
		},
		"a column comes before the grant is narrowed": {
			`ALTER TABLE shared ADD secret integer DEFAULT 7; REVOKE SELECT ON shared FROM reader; GRANT SELECT (id) ON shared TO reader`,
			`NOT EXISTS (SELECT FROM pg_attribute WHERE attname = 'secret' AND has_column_privilege('reader', attrelid, attnum, 'SELECT'))`,
		},
		"a column comes before a grant that the oplog lacks is revoked": {
			`ALTER TABLE by_hand ADD secret integer; REVOKE ALL ON by_hand FROM reader`,
			`NOT EXISTS (SELECT FROM pg_attribute WHERE attname = 'secret' AND has_column_privilege('reader', attrelid, attnum, 'SELECT'))`,
		},
		"a new table loses a default privilege that the oplog lacks": {
			`CREATE TABLE vault (id integer); REVOKE ALL ON vault FROM reader`,
			`NOT EXISTS (SELECT FROM pg_class WHERE relname = 'vault' AND has_table_privilege('reader', oid, 'SELECT'))`,
		},
		"a grant passes to PUBLIC": {
			`REVOKE SELECT ON shared FROM reader; CREATE INDEX ON shared (id); GRANT SELECT ON shared TO PUBLIC`,
			`public.seen('public.shared') = 2`,
		},
		"the former owner gets a grant": {
			`ALTER TABLE owned OWNER TO keeper; CREATE INDEX ON owned (id); GRANT SELECT ON owned TO writer`,
			`has_table_privilege('writer', 'public.owned', 'SELECT')`,
		},
		"a function becomes SECURITY DEFINER before it is closed": {
			`ALTER FUNCTION peek SECURITY DEFINER; REVOKE EXECUTE ON FUNCTION peek FROM PUBLIC`,
			`public.seen('public.peek()') = 0`,
		},
	})
}

func TestDownEndsWithThePrivilegesOfTheStart(t *testing.T) {
	t.Parallel()
	const schema = `
	CREATE TABLE people (id integer, name text); CREATE TABLE kept (id integer); ALTER TABLE kept OWNER TO keeper;
	GRANT SELECT (id) ON people TO reader WITH GRANT OPTION; GRANT UPDATE (name) ON people TO keeper;
	CREATE TABLE numbered (id integer GENERATED ALWAYS AS IDENTITY); REVOKE ALL ON numbered_id_seq FROM guest;
	CREATE FUNCTION one() RETURNS integer LANGUAGE sql AS 'SELECT 1';
	CREATE VIEW names AS SELECT id, name FROM people; REVOKE ALL ON names FROM guest; GRANT SELECT (name) ON names TO guest;
	COMMENT ON COLUMN names.name IS 'in full'; ALTER VIEW names ALTER name SET DEFAULT 'nobody'`
	db := newServer(t)
	base := imported(t, db.engine(), schema)
	for _, c := range []struct {
		name, byHand string
		ops          []string
	}{
		{"a grant over grants on columns", `GRANT SELECT (name) ON people TO reader`, []string{"Grant on=people privileges=select to=reader"}},
		{"grants to owners", `ALTER FUNCTION one OWNER TO writer`, []string{
			"Grant on=kept privileges=all to=keeper", "Grant on=one privileges=all to=writer",
			"GrantDefault objects=types privileges=usage to=keeper creator=keeper everywhere=true",
		}},
		{"a new owner that had a grant on a column", ``, []string{"SetOwner on=people role=keeper"}},
		{"a view that loses a column", ``, []string{"ReplaceView on=names query='SELECT id FROM people'"}},
		{"a dropped view under default privileges", `ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO guest`, []string{"DropView on=names"}},
		{"a dropped identity", `ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT USAGE ON SEQUENCES TO guest`, []string{"DropIdentity on=numbered.id"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := db.with(t)
			h, window := extended(t, base, c.ops...)
			db.build(base)
			db.exec(c.byHand)
			before := db.dump()
			db.psql(migration(t, h, window, emit.Options{}))
			down := migration(t, h, window, emit.Options{Down: true, Envelope: emit.Independent})
			db.psql(down)
			requireSame(t, "the schema on the way back", before, db.dump(), down)
		})
	}
}
