package build

import "testing"

func TestAPlanFindsALockOnRowsThatAViewGroups(t *testing.T) {
	const table = "MODEL (materialized table); "
	f := newFixture(t, "a", "MODEL (); SELECT meter FROM feed GROUP BY 1", "b", `MODEL (); TABLE __ref("a")`)
	for _, query := range []string{`SELECT * FROM __ref("a") FOR UPDATE`, `SELECT * FROM (SELECT * FROM __ref("b")) s FOR SHARE`} {
		f.with("c", table+query).plans("c: fail")
	}
	f.with("c", table+`SELECT kwh FROM feed JOIN __ref("a") USING (meter) FOR UPDATE OF feed`,
		"d", table+`SELECT kwh FROM feed WHERE meter IN (TABLE __ref("b")) FOR UPDATE`).plans()
	f.build()
}

func TestAQueryMayLockANewModelByName(t *testing.T) {
	const table = "MODEL (materialized table); "
	f := newFixture(t, "a", table+"TABLE feed", "b", table+`SELECT x.kwh FROM __ref("a") x FOR UPDATE OF x`,
		"c", table+`SELECT kwh FROM __ref("a") FOR SHARE OF a NOWAIT`,
		"d", table+`SELECT a.kwh FROM __ref("a") LEFT JOIN feed USING (meter, at) FOR UPDATE OF a`,
		"e", table+`SELECT x.n FROM ONLY __ref("a") AS x (meter, at, n) JOIN feed USING (meter, at) FOR UPDATE OF feed, x`,
		"f", table+`TABLE __ref("a") FOR UPDATE OF a`, "g", table+`SELECT kwh FROM __ref("a") TABLESAMPLE system (100) FOR UPDATE OF a`)
	f.plans()
	f.buildWith(Options{Jobs: 1}) // they lock the same rows
	f.only("v", "MODEL (); SELECT meter FROM feed GROUP BY 1", "w", table+`SELECT * FROM __ref("v") x FOR UPDATE OF x`).plans("w: fail")
}
