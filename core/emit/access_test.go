package emit_test

import "testing"

func TestAccessIsAsAtOneEndOrTheOther(t *testing.T) {
	t.Parallel()
	const schema = `
	CREATE TABLE shared (id integer); CREATE TABLE closed (id integer); CREATE TABLE guarded (id integer); CREATE TABLE by_hand (id integer);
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
		"a function becomes SECURITY DEFINER before it is closed": {
			`ALTER FUNCTION peek SECURITY DEFINER; REVOKE EXECUTE ON FUNCTION peek FROM PUBLIC`,
			`public.seen('public.peek()') = 0`,
		},
	})
}
