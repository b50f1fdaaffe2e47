package build

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/model/move"
)

func TestWhatUsesATableFollowsItOrIsNamed(t *testing.T) {
	const table = "MODEL (materialized table); "
	f := newFixture(t, "a", table+"TABLE feed", "b", table+"TABLE feed", "c", table+"TABLE feed")
	f.build()
	f.exec(`CREATE FUNCTION all_a() RETURNS SETOF dev.a LANGUAGE sql AS 'TABLE dev.a';
		CREATE TABLE whole (LIKE feed) PARTITION BY RANGE (meter); ALTER TABLE whole ATTACH PARTITION dev.b DEFAULT;
		CREATE TABLE child () INHERITS (dev.c); INSERT INTO child VALUES (9, NULL, 99); UPDATE feed SET kwh = kwh + 1`)
	f.build()
	f.rows("SELECT pg_get_function_result('all_a'::regproc)", "SETOF dev.a")
	f.kwh("whole", "11 12 21")
	f.kwh("dev.c", "11 12 21 99")

	f.with("b", table+"SELECT meter, at, kwh AS energy FROM feed").plans("b: renamed energy, fail")

	for name := range f.models {
		f.with(name, table+"SELECT *, 1 AS one FROM feed")
	}
	plan, result := f.plans("a: added one", "b: added one", "c: added one"), f.build()
	for i, want := range []string{"function all_a()", "the parent table whole", "the child table child"} {
		if got := plan.Steps[i].LeftBehind; !slices.Equal(got, []string{want}) {
			t.Errorf("the plan leaves %q behind, want %q", got, want)
		}
		f.advises(result.Advisories, move.LeftBehind, want)
	}
	f.kwh("whole", "11 12 21")
}

func TestAPlanFindsAPublishedTableWithNoReplicaIdentity(t *testing.T) {
	f := newFixture(t, "a", "MODEL (materialized table); TABLE feed", "b", readings("incremental_strategy delete_insert"), "c", readings(""))
	f.build()
	f.exec("CREATE PUBLICATION out FOR TABLE dev.a, dev.b, dev.c; UPDATE feed SET kwh = kwh + 1")
	f.plans("a: fail", "b: fail")
	f.exec("ALTER TABLE dev.a REPLICA IDENTITY FULL; ALTER TABLE dev.b ADD PRIMARY KEY (meter, at)")
	f.plans()
	f.build()
}

func TestARecreatedViewKeepsItsDefaults(t *testing.T) {
	const defaults = "SELECT column_name, column_default FROM information_schema.columns WHERE table_schema = 'dev' AND table_name = 'b' AND column_default IS NOT NULL ORDER BY 1"
	f := newFixture(t, "a", "MODEL (); TABLE feed")
	f.build()
	f.exec("CREATE SEQUENCE ids; ALTER VIEW dev.a ALTER kwh SET DEFAULT 7; ALTER VIEW dev.a ALTER meter SET DEFAULT nextval('ids')")
	for _, text := range []string{"MODEL (); TABLE feed", "MODEL (); SELECT kwh, meter FROM feed", "MODEL (materialized table); SELECT kwh, meter FROM feed"} {
		f.only("b", text).build()
		f.rows(defaults, "kwh,7 meter,nextval('ids'::regclass)")
	}
}

func TestANewTableKeepsStatisticsAndStorageSettings(t *testing.T) {
	const table = "MODEL (materialized table); "
	f := newFixture(t, "a", table+"SELECT *, 'x' AS note FROM feed")
	f.build()
	f.exec(`CREATE STATISTICS public.a_pair (ndistinct) ON meter, kwh FROM dev.a; ALTER STATISTICS a_pair SET STATISTICS 7; COMMENT ON STATISTICS a_pair IS 's';
		CREATE STATISTICS dev.a_twice ON (kwh * 2) FROM dev.a; CREATE INDEX a_lower ON dev.a (lower(note)); ALTER INDEX dev.a_lower ALTER 1 SET STATISTICS 9;
		ALTER TABLE dev.a ALTER note SET COMPRESSION pglz, SET (toast.autovacuum_enabled = false); UPDATE feed SET kwh = kwh + 1`)
	const statistics = `SELECT pg_get_statisticsobjdef(oid), nullif(stxstattarget, -1), obj_description(oid, 'pg_statistic_ext') FROM pg_statistic_ext WHERE stxrelid = 'dev.%s'::regclass ORDER BY 1`
	shape, want := f.db.Dump("--schema-only", "--table=dev.a"), f.query(fmt.Sprintf(statistics, "a"))
	f.build()
	if got := f.db.Dump("--schema-only", "--table=dev.a"); got != shape {
		t.Errorf("got %s, want %s", got, shape)
	}
	f.rows(fmt.Sprintf(statistics, "a"), want)
	f.rows("SELECT count(n_distinct) FROM pg_stats_ext WHERE tablename = 'a'", "1")

	f.only("b", f.models["a"]).build()
	f.rows(fmt.Sprintf(statistics, "b"), strings.NewReplacer(".a_", ".b_", "dev.a", "dev.b").Replace(want))
	f.advises(f.with("b", table+"SELECT kwh, 1 AS note FROM feed").build().Advisories, move.LeftBehind, "b_pair")
}

func TestASharedSequenceIsNotCopied(t *testing.T) {
	f := withHistory(t)
	f.exec(`CREATE SEQUENCE ids; ALTER TABLE dev.a ADD id int DEFAULT nextval('ids'), ADD n serial;
		CREATE TABLE other (id int DEFAULT nextval('ids'), n int DEFAULT nextval('dev.a_n_seq'))`)
	f.only("b", readings("migrate_from a")).build()
	f.exec("INSERT INTO other DEFAULT VALUES")
	f.rows("SELECT max(id), max(n) FROM dev.b UNION ALL TABLE other", "4,4 5,5")

	f.only("t", "MODEL (materialized table); TABLE feed").build()
	f.exec("CREATE SEQUENCE dev.own OWNED BY dev.t.kwh; ALTER TABLE dev.t ALTER kwh SET DEFAULT nextval('dev.own'); ALTER TABLE other ALTER n SET DEFAULT nextval('dev.own'); UPDATE feed SET kwh = 0")
	f.build()
	f.rows("SELECT count(*) FROM pg_attrdef WHERE pg_get_expr(adbin, adrelid) ~ 'dev.own'", "2")
	f.rows(archives, "0")
}

func TestAViewDoesNotLetATablesWritersChangeItsSource(t *testing.T) {
	f := newFixture(t, "a", "MODEL (materialized table); TABLE feed")
	f.build()
	f.exec("GRANT SELECT, DELETE, INSERT, UPDATE (kwh) ON dev.a TO PUBLIC")
	const want = "the right of PUBLIC to change rows"
	if got := f.with("a", "MODEL (); TABLE feed").plans().Steps[0].LeftBehind; !slices.Equal(got, []string{want}) {
		t.Errorf("the plan leaves %q behind", got)
	}
	f.advises(f.build().Advisories, move.LeftBehind, want)
	f.rows(`SELECT has_table_privilege('public', 'dev.a', 'SELECT'), has_table_privilege('public', 'dev.a', 'DELETE'),
		has_any_column_privilege('public', 'dev.a', 'INSERT, UPDATE')`, "t,f,f")
}

func TestAViewThatChecksItsReadersRightsDoesNotBecomeATable(t *testing.T) {
	f := newFixture(t, "a", "MODEL (); TABLE feed")
	if f.query("SELECT current_setting('server_version_num')::int < 150000") == "t" {
		t.Skip("security_invoker came with PostgreSQL 15")
	}
	f.build()
	f.exec("ALTER VIEW dev.a SET (security_invoker = on)")
	for _, text := range []string{"MODEL (materialized table); TABLE feed", readings("")} {
		f.with("a", text).plans("a: fail")
		f.refused(SchemaChanged, "security_invoker")
	}
	f.exec("ALTER VIEW dev.a SET (security_invoker = off)")
	f.build()
}
