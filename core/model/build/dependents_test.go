package build

import (
	"slices"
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
