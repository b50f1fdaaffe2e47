package inspect_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/retrofit/core/server/inspect"
	"example.com/retrofit/core/server/scratch/pgtest"
)

func TestTheDDLBuildsTheSameDatabase(t *testing.T) {
	everything, err := os.ReadFile("testdata/everything.sql")
	if err != nil {
		t.Fatal(err)
	}
	t.Run("everything", func(t *testing.T) { roundTrip(t, string(everything)) })
	// Most of the queries' sets are empty here, which changes what NOT IN makes of a NULL.
	t.Run("one table", func(t *testing.T) {
		roundTrip(t, "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, n int DEFAULT 1, plain text)")
	})
	t.Run("grants on an extension's members", func(t *testing.T) {
		roundTrip(t, `CREATE EXTENSION pg_buffercache; CREATE EXTENSION pgcrypto; REVOKE ALL ON FUNCTION crypt FROM PUBLIC;
			GRANT EXECUTE ON FUNCTION crypt, pg_buffercache_pages TO pg_signal_backend; REVOKE ALL ON pg_buffercache FROM pg_monitor;
			GRANT SELECT ON pg_buffercache TO pg_signal_backend; GRANT SELECT (bufferid) ON pg_buffercache TO pg_read_all_stats`)
	})
	t.Run("nothing", func(t *testing.T) { roundTrip(t, "") })
	t.Run("no comment on public", func(t *testing.T) { roundTrip(t, "COMMENT ON SCHEMA public IS NULL") })
}

func roundTrip(t *testing.T, ddl string) {
	t.Helper()
	original := pgtest.New(t)
	original.Exec(ddl)
	conn := original.Conn()
	// A role with no privileges at all sees as much as the owner.
	if _, err := conn.Exec(t.Context(), "SET ROLE pg_signal_backend"); err != nil {
		t.Fatal(err)
	}
	catalog, err := inspect.Read(t.Context(), conn, inspect.Options{Owners: true})
	if err != nil {
		t.Fatal(err)
	}
	if len(catalog.Advisories) > 0 {
		t.Errorf("something was left out: %v", catalog.Advisories)
	}
	rebuilt := pgtest.New(t)
	rebuilt.Exec(catalog.DDL)
	if diff := cmp.Diff(original.Dump(), rebuilt.Dump()); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	db := pgtest.New(t)
	db.Exec(`CREATE TABLE t (a int); INSERT INTO t VALUES (1), (1); CREATE TYPE pair AS (a int); CREATE TABLE typed OF pair;
		GRANT SELECT ON t TO pg_monitor WITH GRANT OPTION; SET ROLE pg_monitor; GRANT SELECT ON t TO PUBLIC; RESET ROLE;
		REVOKE DELETE ON t FROM CURRENT_USER; CREATE SEQUENCE s; GRANT USAGE ON s TO PUBLIC;`)
	if db.Try("CREATE UNIQUE INDEX CONCURRENTLY broken ON t (a)") == nil {
		t.Fatal("the index should have failed")
	}
	catalog, err := inspect.Read(t.Context(), db.Conn(), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"index public.broken", "the grantor pg_monitor of privileges on public.t", "the revoke of DELETE on public.t from its owner", "the tie of table public.typed to type public.pair"}, leftOut(catalog)); diff != "" {
		t.Error(diff)
	}
}

func TestSizesAddUpPartitions(t *testing.T) {
	db := pgtest.New(t)
	db.Exec(`CREATE TABLE "T" (a int) PARTITION BY LIST (a); CREATE TABLE odd PARTITION OF "T" FOR VALUES IN (1); CREATE TABLE even PARTITION OF "T" DEFAULT;
		INSERT INTO "T" SELECT n % 2 FROM generate_series(1, 100) n; ANALYZE;`)
	sizes, err := inspect.Sizes(t.Context(), db.Conn(), []string{`public."T"`, "public.odd", "public.absent"})
	if err != nil {
		t.Fatal(err)
	}
	if len(sizes) != 2 || sizes[`public."T"`].Rows != 100 || sizes["public.odd"].Rows != 50 || sizes["public.odd"].Bytes == 0 {
		t.Errorf("sizes = %v", sizes)
	}
}

func TestTheServerComparesExpressions(t *testing.T) {
	db := pgtest.New(t)
	db.Exec("CREATE TABLE t (n numeric, s varchar(9))")
	conn := db.Conn()
	for _, c := range []struct {
		a, b string
		same bool
	}{{"n > 0 AND s LIKE 'a%'", "(n > (0)::numeric) AND ((s)::text ~~ 'a%'::text)", true}, {"n::int > 0", "n > 0", false}} {
		if same, err := inspect.SameExpression(t.Context(), conn, "public.t", c.a, c.b); err != nil || same != c.same {
			t.Errorf("%s against %s: %v, %v", c.a, c.b, same, err)
		}
	}
	db.Exec("CREATE TABLE empty (n numeric) PARTITION BY LIST (n)")
	if same, _ := inspect.SameQuery(t.Context(), conn, "SELECT FROM empty WHERE n::int > 0", "SELECT FROM empty WHERE n > 0"); same {
		t.Error("two conditions that the planner dropped were taken for one")
	}
}
