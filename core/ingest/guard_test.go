package ingest_test

import (
	"maps"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/server/scratch/pgtest"
)

func TestAGuardGetsTheServersAnswerOrNone(t *testing.T) {
	const types = `CREATE TYPE a AS ENUM (); CREATE TYPE span AS RANGE (subtype = int); CREATE DOMAIN d AS int CONSTRAINT small CHECK (VALUE < 9);
		CREATE TABLE p (id int PRIMARY KEY CONSTRAINT link REFERENCES t) PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF p DEFAULT;
		CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER added AFTER INSERT ON p FOR EACH ROW EXECUTE FUNCTION pass(); CREATE TRIGGER emptied AFTER TRUNCATE ON p EXECUTE FUNCTION pass();
		CREATE CONSTRAINT TRIGGER late AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass();`
	db := pgtest.New(t)
	db.Exec(prelude + types)
	isAnswered := map[string]bool{
		"information_schema.tables WHERE table_name = 'domains' AND table_schema = 'public'":                                   true,
		"information_schema.tables WHERE table_name = 'domains' AND table_schema NOT IN ('pg_catalog', 'information_schema')":  true,
		"information_schema.columns WHERE table_name = 't' AND column_name = 'a'":                                              true,
		"pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE relname = 'parameters' AND nspname = current_schema()": true,
		"pg_type WHERE lower(typname) = 'a' OR typname = 'b'":                                                                  true,
		"pg_attribute WHERE attrelid = 't'::regclass AND attname = 'id'":                                                       true,
		"pg_type WHERE typname = '_b'": true,
		"information_schema.columns WHERE table_name = 'parameters' AND column_name = 'data_type'": false,
		"information_schema.columns WHERE column_name = 'data_type'":                               false,
		"pg_attribute WHERE attrelid = 't'::regclass AND attname = 'ctid'":                         false,
		"pg_tables WHERE schemaname = 'pg_catalog'":                                                false,
		"pg_namespace WHERE nspname = 'information_schema'":                                        false,
		"pg_namespace WHERE nspname = 'public' AND to_regclass('pg_stat_activity') IS NOT NULL":    false,
		"pg_type WHERE typname = '_a'":                                                             false,
		"pg_type WHERE typname = 'span_multirange'":                                                false,
		"pg_proc WHERE proname = 'span'":                                                           false,
	}
	maps.Copy(isAnswered, map[string]bool{
		"pg_constraint WHERE conname = 'link' AND conrelid = 'rest'::regclass":                       true,
		"pg_trigger WHERE tgname = 'added' AND tgrelid = 'rest'::regclass":                           true,
		"pg_trigger WHERE tgname = 'emptied' AND tgrelid = 'rest'::regclass":                         true,
		"pg_trigger WHERE tgrelid = 'rest'::regclass AND NOT tgisinternal":                           true,
		"information_schema.triggers WHERE event_object_table = 'rest'":                              true,
		"pg_class WHERE relname = 'p_pkey' AND relkind = 'i'":                                        true,
		"information_schema.triggers WHERE trigger_name = 'emptied'":                                 true,
		"information_schema.table_constraints WHERE constraint_name = 'small'":                       true,
		"information_schema.table_constraints WHERE table_name = 't' AND constraint_type = 'UNIQUE'": true,
		"information_schema.table_constraints WHERE table_name = 't' AND constraint_type = 'CHECK'":  false,
		"pg_trigger WHERE tgrelid = 'rest'::regclass":                                                false,
		"pg_constraint WHERE conname = 'late'":                                                       false,
	})
	for name := range strings.FieldsSeq(db.Query("SELECT typname FROM pg_type WHERE typnamespace = 'information_schema'::regnamespace AND typname !~ '^__'")) {
		isAnswered["pg_type WHERE typname = '"+name+"'"] = false
	}
	for query, want := range isAnswered {
		condition := "EXISTS (SELECT FROM " + query + ")"
		recorded, _, err := runOn(pgtest.Cluster(t).Major, ingest.Options{}, types+"DO $$ BEGIN IF "+condition+" THEN DROP VIEW v; END IF; END $$")
		switch {
		case !want && diag.Is(err, ingest.NeedsObserve):
		case !want || err != nil:
			t.Errorf("%s: got %v, %v", query, recorded, err)
		case (recorded[len(recorded)-1] == "DropView") != (db.Query("SELECT "+condition) == "t"):
			t.Errorf("%s: recorded %v, against the server's answer", query, recorded)
		}
	}
}

func TestAHandlerThatDependsOnRowsNeedsAServer(t *testing.T) {
	const fresh, filled = "CREATE TABLE u (a int);", "CREATE TABLE u (a int); INSERT INTO u VALUES (1), (1);"
	for _, c := range []struct {
		before, statement, condition string
		needsServer                  bool
	}{
		{filled, "ALTER TABLE u ADD UNIQUE (a)", "others", true},
		{filled, "ALTER TABLE u ADD CHECK (a > 1)", "check_violation", true},
		{filled, "ALTER TABLE u ALTER a SET NOT NULL", "SQLSTATE '23502'", true},
		{"", "CREATE UNIQUE INDEX ON t (a)", "others", true},
		{fresh, "CREATE INDEX ON u (a); INSERT INTO u VALUES (1 / 0)", "others", true},
		{fresh, "ALTER TABLE u ADD UNIQUE (a)", "others", false},
		{filled, "ALTER TABLE u ADD UNIQUE (a)", "duplicate_table OR SQLSTATE '42710'", false},
		{filled, "ALTER TABLE u ADD b int; CREATE INDEX ON u (a); CREATE DOMAIN d AS int CHECK (VALUE > 0)", "others", false},
	} {
		_, _, err := run(ingest.Options{}, c.before+"DO $$ BEGIN "+c.statement+"; EXCEPTION WHEN "+c.condition+" THEN NULL; END $$")
		if diag.Is(err, ingest.NeedsObserve) != c.needsServer || err != nil && !c.needsServer {
			t.Errorf("%s under %s: %v", c.statement, c.condition, err)
		}
	}
}
