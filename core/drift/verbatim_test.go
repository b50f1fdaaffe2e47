package drift_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/server/scratch/pgtest"
)

// Each text names something of the schema a on one side, and its namesake in the schema b on the other.
func TestNamesakesOfTwoSchemasDiffer(t *testing.T) {
	const function = "CREATE FUNCTION same(int, int) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN true;"
	both := func(sql string) string { return strings.ReplaceAll(sql, "@", "a") + strings.ReplaceAll(sql, "@", "b") }
	operator, collation := "CREATE OPERATOR @.=== (FUNCTION = same, LEFTARG = int, RIGHTARG = int);", `CREATE COLLATION @.c FROM "C";`
	const family = "CREATE OPERATOR CLASS @.o FOR TYPE int USING hash AS OPERATOR 1 =, FUNCTION 1 hashint4(int);"
	for _, text := range []string{
		operator, collation, "CREATE AGGREGATE @.total(int) (SFUNC = int4pl, STYPE = int);",
		both(operator) + "CREATE TABLE t (x int CHECK (x OPERATOR(@.===) 1));",
		both(operator) + "CREATE VIEW v AS SELECT 1 OPERATOR(@.===) 1 AS x;",
		both(operator) + "CREATE VIEW v AS SELECT 1 OPERATOR(@.===) ANY (ARRAY[1]) AS x;",
		both(operator) + "CREATE VIEW v AS SELECT 1 OPERATOR(@.===) ANY (SELECT 1) AS x;",
		both(operator) + "CREATE VIEW v AS SELECT 1 AS x ORDER BY 1 USING OPERATOR(@.===);",
		both(operator) + "CREATE TABLE t (x int, EXCLUDE (x WITH OPERATOR(@.===)));",
		both(operator) + "CREATE OPERATOR !== (FUNCTION = same, LEFTARG = int, RIGHTARG = int, NEGATOR = OPERATOR(@.===));",
		both(operator) + "CREATE OPERATOR CLASS o FOR TYPE int USING hash AS OPERATOR 1 @.===, FUNCTION 1 hashint4(int);",
		both(collation) + "CREATE TABLE t (x text COLLATE @.c);",
		both(collation) + "CREATE TABLE t (x text); CREATE INDEX i ON t (x COLLATE @.c);",
		both(collation) + "CREATE VIEW v AS SELECT 'x' COLLATE @.c AS x;",
		both(family) + "CREATE TABLE t (x int); CREATE INDEX i ON t USING hash (x @.o);",
		"CREATE TABLE t (x @.thing);", "CREATE TABLE t (x @.thing[]);", "CREATE DOMAIN d AS @.thing;",
		"CREATE FUNCTION f(x @.thing) RETURNS int LANGUAGE sql AS 'SELECT 1';", "CREATE FUNCTION f() RETURNS @.thing LANGUAGE sql AS 'SELECT NULL';",
		"CREATE VIEW v AS SELECT NULL::@.thing AS x;", "CREATE TABLE t (x text DEFAULT 'x'::@.thing);", "CREATE TABLE t (x int DEFAULT @.f());",
		"CREATE AGGREGATE total(@.thing) (SFUNC = int4pl, STYPE = int);", "CREATE CAST (@.thing AS text) WITH INOUT;",
		both("CREATE TYPE @.e AS ENUM ('x');") + "CREATE TABLE t (x @.e);",
		both("CREATE TYPE @.e AS ENUM ('x');") + "CREATE FUNCTION f(x @.e) RETURNS int LANGUAGE sql AS 'SELECT 1';",
		both("CREATE TEXT SEARCH DICTIONARY @.d (TEMPLATE = simple);") +
			"CREATE TEXT SEARCH CONFIGURATION s (COPY = simple); ALTER TEXT SEARCH CONFIGURATION s ALTER MAPPING FOR word WITH @.d;",
	} {
		const schemas = "CREATE SCHEMA a; CREATE SCHEMA b; CREATE EXTENSION one SCHEMA a; CREATE EXTENSION other SCHEMA b;" + function
		in := func(home string) string { return schemas + strings.ReplaceAll(text, "@", home) }
		h := logOf(t, in("a"))
		if found := drift.Differences(h.Catalog, sourceOf(t, in("a")), drift.Options{}); len(found) > 0 {
			t.Errorf("%s differs from itself: %v", text, found)
		}
		if len(drift.Differences(h.Catalog, sourceOf(t, in("b")), drift.Options{})) == 0 {
			t.Errorf("missed: %s", text)
		}
	}
}

// A server keeps what a copied configuration or collation has become, and from version 16 reformats an ICU locale.
func TestAServersSpellingOfACopyIsNoDrift(t *testing.T) {
	db := pgtest.New(t)
	sql := db.Query(`SELECT format('CREATE TEXT SEARCH CONFIGURATION copy_of_%s (COPY = %1$I);', cfgname) FROM pg_ts_config`) + `
		CREATE TEXT SEARCH CONFIGURATION altered (COPY = copy_of_english);
		ALTER TEXT SEARCH CONFIGURATION altered DROP MAPPING FOR url, email;
		ALTER TEXT SEARCH CONFIGURATION altered ALTER MAPPING FOR word, hword WITH french_stem, simple;
		ALTER TEXT SEARCH CONFIGURATION altered ALTER MAPPING REPLACE english_stem WITH german_stem;
		CREATE COLLATION plain FROM "C";`
	// A server may be built without ICU.
	hasICU := db.Query("SELECT count(*) FROM pg_collation WHERE collname = 'de-x-icu'") != "0"
	if hasICU {
		sql += `CREATE COLLATION german FROM "de-x-icu";
		CREATE COLLATION numbers (provider = icu, locale = '@colNumeric=yes');
		CREATE COLLATION phones (provider = 'icu', locale = 'de_DE@collation=phonebook;colStrength=primary', deterministic = off);
		CREATE COLLATION tagged (provider = icu, locale = 'en-u-kn-true-ks-level2');`
	}
	db.Exec(sql)
	h, dump := logOf(t, sql), db.Dump()
	if found := drift.Differences(h.Catalog, sourceOf(t, dump), drift.Options{Dumped: true}); len(found) > 0 {
		t.Error(found)
	}
	for _, change := range [][2]string{{"french_stem, simple", "simple, french_stem"}, {"url, email", "url"}, {"colNumeric=yes", "colNumeric=no"}, {"=primary", "=tertiary"}, {"de-x", "fr-x"}} {
		if !hasICU && !strings.Contains(sql, change[0]) {
			continue
		}
		if found := drift.Differences(logOf(t, strings.Replace(sql, change[0], change[1], 1)).Catalog, sourceOf(t, dump), drift.Options{Dumped: true}); len(found) != 1 {
			t.Errorf("%s: got %v", change[1], found)
		}
	}
}

func TestASequenceThatIsLoggedApartFromItsTableIsDrift(t *testing.T) {
	for _, column := range []string{"serial", "int GENERATED ALWAYS AS IDENTITY"} {
		table := "CREATE TABLE t (id " + column + ");"
		const sequence, whole = "ALTER SEQUENCE t_id_seq SET UNLOGGED;", "ALTER TABLE t SET UNLOGGED;"
		for _, c := range [][3]string{
			{"", sequence, "SetUnlogged t_id_seq\n"}, {"", whole, "SetUnlogged t\n"}, {sequence, whole, "SetUnlogged t\n"},
			{"", whole + "ALTER SEQUENCE t_id_seq SET LOGGED;", "SetUnlogged t\nSetUnlogged t_id_seq\n"},
		} {
			h := logOf(t, table+c[1])
			snapshot, err := emit.Snapshot(h.Catalog, emit.SnapshotOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if found := drift.Differences(h.Catalog, sourceOf(t, snapshot.Text()), drift.Options{}); len(found) > 0 {
				t.Errorf("%s, %s: its snapshot differs: %v", column, c[1], found)
			}
			if _, titles := converged(t, logOf(t, table+c[0]), sourceOf(t, table+c[1]), drift.Options{}, drift.Answers{}); titles != c[2] {
				t.Errorf("%s, %s: got %q", column, c[1], titles)
			}
		}
	}
}
