package build

import (
	"fmt"
	"testing"
)

const byDay = "MODEL (materialized incremental, cursor at); "

func TestAnAggregateOfOtherRowsIsNoRename(t *testing.T) {
	f := newFixture(t, "a", byDay+"SELECT at FROM feed")
	// Each query has a place for a column's name and for a condition.
	for i, query := range []string{
		"SELECT at, count(*) AS %s FROM feed WHERE meter = %d GROUP BY 1",
		"SELECT max(at) AS at, sum(kwh) AS %s FROM feed WHERE meter = %d",
		"WITH c AS (SELECT at, sum(kwh) AS n FROM feed WHERE meter = %[2]d GROUP BY at) SELECT at, n AS %[1]s FROM c",
		"WITH c AS (SELECT * FROM feed WHERE meter = %[2]d) SELECT at, count(*) AS %[1]s FROM c GROUP BY at",
		"SELECT at, rank() OVER (ORDER BY kwh) AS %s FROM feed WHERE meter = %d",
		"SELECT at, sum(kwh) OVER w AS %s FROM feed WINDOW v AS (PARTITION BY meter > %d), w AS (v ORDER BY at)",
	} {
		name := fmt.Sprint("m", i)
		edit := func(column string, condition int) *fixture {
			return f.only(name, byDay+fmt.Sprintf(query, column, condition))
		}
		edit("x", 1).buildWith(Options{StartFresh: []string{name}})
		edit("y", 1).plans(name + ": renamed y")
		f.advises(edit("y", 2).plans(name+": added y, kept x").Advisories, ColumnUnclear, "may be x")
	}
}

func TestAnAggregateIsRenamedBesideAnEditThatKeepsItsRows(t *testing.T) {
	f := newFixture(t, "a", byDay+"SELECT at, sum(f.kwh) AS x FROM feed f WHERE f.meter = 1 AND f.kwh > 0 GROUP BY 1")
	f.build()
	for _, query := range []string{
		"SELECT at, sum(kwh) AS y FROM feed WHERE kwh > 0 AND meter = 1 GROUP BY at HAVING count(*) > 0",
		"SELECT * FROM (SELECT at, sum(kwh) AS y FROM feed WHERE meter = 1 AND kwh > 0 GROUP BY 1) s WHERE y > 5",
		`SELECT at, sum(kwh) AS y FROM __ref("v") WHERE kwh > 0 GROUP BY 1`,
	} {
		f.with("v", "MODEL (); SELECT * FROM feed WHERE meter = 1", "a", byDay+query).plans("a: renamed y")
	}
	f.exec("ALTER TABLE feed RENAME meter TO id")
	f.only("a", byDay+"SELECT at, sum(kwh) AS y FROM feed WHERE id = 1 AND kwh > 0 GROUP BY 1").plans("a: renamed y")
}

func TestAColumnIsFollowedThroughANewStagingModel(t *testing.T) {
	f := newFixture(t, "a", selecting("cursor at", "at, meter * 2 AS m, kwh * 2 AS k"))
	f.build()
	f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12)")
	staged := func(entries, columns string) *fixture {
		return f.only("v", "MODEL (); SELECT at, meter * 2 AS m2, kwh * 2 AS k2 FROM feed",
			"a", "MODEL (materialized incremental, cursor at"+entries+"); SELECT at, "+columns+` FROM __ref("v")`)
	}
	staged("", "m2 AS k, k2 AS m").refused(ColumnUnclear, "swapped")
	staged("", "m2 AS m, k2 AS old_k, 0 AS k").refused(ColumnUnclear, "could belong to either")
	staged(", renamed_columns [k e]", "m2 AS m, k2 AS k, k2 AS e").plans("a: refilled e")
	staged("", "m2 AS m, k2 AS e").plans("a: renamed e")
	f.build()
	f.only("a", selecting("cursor at", "at, meter * 2 AS m, kwh * 2 AS inlined")).build()
	f.rows("SELECT inlined FROM dev.a ORDER BY 1", "20 22 24 40")
}

func TestTheNameOfAKeptColumnIsUsedAgain(t *testing.T) {
	f := withHistory(t)
	f.only("a", selecting("cursor at", "meter, at")).build()
	f.only("a", selecting("cursor at", "meter, at, kwh, kwh AS x")).plans("a: added x")
	f.only("a", selecting("cursor at", "meter, at, kwh AS x, 0 AS kwh")).refused(ColumnUnclear, "could belong to either")
	f.only("a", selecting("cursor at, renamed_columns [kwh x]", "meter, at, kwh AS x, 0 AS kwh")).build()
	f.rows("SELECT x FROM dev.a WHERE kwh IS NULL AND x IS NOT NULL ORDER BY 1", "10 11 20")
}

func TestAConstantDoesNotInheritARetiredColumnsValues(t *testing.T) {
	f := newFixture(t, "a", selecting("cursor at", "meter, at, kwh, 1 AS site"))
	f.build()
	f.only("a", selecting("cursor at", "meter, at, NULL::int AS kwh, 1 AS site")).build()
	f.only("a", selecting("cursor at", "meter, at, NULL::int AS price, 1 AS plant"))
	f.advises(f.plans("a: renamed plant, added price, kept kwh").Advisories, ColumnUnclear, "may be kwh")
	f.only("a", selecting("cursor at", "meter, at, 1 AS plant")).build()
	f.only("a", selecting("cursor at", "meter, at, 1 AS plant, NULL::int AS price")).build()
	f.rows("SELECT count(kwh), count(price) FROM dev.a", "3,0")
}
