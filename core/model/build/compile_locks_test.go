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
