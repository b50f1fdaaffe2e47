package emit_test

import (
	"testing"

	"example.com/retrofit/core/emit"
)

func TestAScriptMeansTheSameUnderARolesSettings(t *testing.T) {
	db := newServer(t)
	h := imported(t, db.engine(), `CREATE TABLE t (path text DEFAULT 'c:\né' CHECK (path !~ '\d'))`)
	db.build(h)
	want := db.dump()
	db.exec("DROP TABLE t")
	script := migration(t, h, emit.Between(0, len(h.Entries)), emit.Options{})
	db.Exec("SET standard_conforming_strings = off; SET client_encoding = latin1; SET search_path = '';\n" + script.Text())
	requireSame(t, "the schema", want, db.dump(), script)
}

func TestAnOrdinaryRoleAppliesASnapshot(t *testing.T) {
	db := newServer(t)
	role := db.Name + "_owner"
	db.exec("CREATE EXTENSION pg_buffercache; CREATE ROLE " + role + " IN ROLE keeper; ALTER DATABASE " + db.Name + " OWNER TO " + role + "; GRANT ALL ON SCHEMA public TO " + role + " WITH GRANT OPTION")
	h := imported(t, db.engine(), `
		CREATE EXTENSION pg_buffercache; COMMENT ON EXTENSION pg_buffercache IS 'as a dump has it'; CREATE EXTENSION citext;
		GRANT CREATE ON SCHEMA public TO keeper; ALTER DEFAULT PRIVILEGES FOR ROLE keeper GRANT SELECT ON TABLES TO reader;
		CREATE TABLE t (id serial PRIMARY KEY, name citext); GRANT SELECT ON t TO reader;
		ALTER TABLE t OWNER TO keeper, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY none_of_them ON t USING (false)`)
	script, err := emit.Snapshot(h.Catalog, emit.SnapshotOptions{Data: []emit.Data{{Early: true, Title: "rows", SQL: "INSERT INTO public.t VALUES (1, 'a');"}}})
	if err != nil {
		t.Fatal(err)
	}
	db.Exec("SET SESSION AUTHORIZATION " + role + ";\n" + script.Text())
	requireSame(t, "the table", "1|t", db.Query("SELECT (SELECT count(*) FROM t), relforcerowsecurity FROM pg_class WHERE relname = 't'"), script)
	if again := imported(t, db.engine(), script.Text()); len(again.Entries) < len(h.Entries) {
		t.Errorf("the snapshot imports as %d ops, not %d", len(again.Entries), len(h.Entries))
	}
}
