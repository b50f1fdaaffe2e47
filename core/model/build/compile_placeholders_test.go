package build

import "testing"

func TestAQueryMayReadAWholeRowOrASystemColumnOfANewTable(t *testing.T) {
	const table = "MODEL (materialized table); "
	f := newFixture(t, "a", table+"TABLE feed", "b", table+`SELECT r FROM __ref("a") r`, "c", "MODEL (); "+`SELECT a AS r FROM __ref("a")`,
		"d", table+`SELECT ctid AS place, * FROM __ref("a")`, "e", table+`SELECT (r).kwh FROM __ref("b")`)
	f.plans()
	f.build()
	f.with("a", table+"SELECT *, 1 AS one FROM feed").plans("a: added one")
	if advisories := f.build().Advisories; len(advisories) > 0 {
		t.Errorf("advised %v", advisories)
	}
	f.rows("SELECT sum((r).one) FROM dev.b UNION ALL SELECT sum((r).one) FROM dev.c UNION ALL SELECT sum(one) FROM dev.d", "3 3 3")
	f.kwh("dev.e", "10 11 20")

	f.only("t", table+"SELECT kwh FROM feed", "v", "MODEL (); SELECT at FROM feed", "x", table+`SELECT ctid AS place, typo FROM __ref("t")`,
		"y", table+`SELECT ctid AS place FROM __ref("v")`, "z", table+`SELECT ROW(kwh) FROM __ref("t")`).plans("x: fail", "y: fail", "z: fail")
}
