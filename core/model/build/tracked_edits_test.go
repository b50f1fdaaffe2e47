package build

import (
	"strings"
	"testing"
)

func TestAnEditedTrackingColumnStops(t *testing.T) {
	const snapshot = "MODEL (materialized snapshot, unique_key kwh, updated_at at); SELECT "
	const joined = " JOIN (SELECT * FROM other) o USING (kwh)"
	cases := map[string][2]string{
		"updated_at":     {snapshot + "kwh, at FROM feed", snapshot + "kwh, at - 9 AS at FROM feed"},
		"snapshot key":   {snapshot + "kwh, at FROM feed", snapshot + "kwh + 1 AS kwh, at FROM feed"},
		"merge key":      {selecting(strategies["merge"], "kwh, at"), selecting(strategies["merge"], "-kwh AS kwh, at")},
		"and retyped":    {selecting("cursor at", "kwh, at"), selecting("cursor at", "kwh, at + interval '1 day' AS at")},
		"and renamed":    {selecting("cursor at", "kwh, at"), selecting("cursor day, renamed_columns [at day]", "kwh, at + 1 AS day")},
		"another column": {selecting("cursor n", "at, kwh AS n"), selecting("cursor n", "at, meter AS n")},
		"another table":  {selecting("cursor at", "kwh, feed.at"), selecting("cursor at", "kwh, o.at") + joined},
		"self-join":      {selecting("cursor at", "kwh, feed.at") + " JOIN feed b USING (kwh)", selecting("cursor at", "kwh, b.at") + " JOIN feed b USING (kwh)"},
	}
	for name, entries := range strategies {
		cases[name] = [2]string{selecting(entries, "kwh, at"), selecting(entries, "kwh, at + 1 AS at")}
	}
	for name, texts := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a", texts[0])
			f.exec("CREATE TABLE other AS SELECT kwh, at + 1 AS at FROM feed")
			f.build()
			f.with("a", texts[1]).refused(TrackingEdited, "expression has changed")
			if f.decides().Blocked() == nil {
				t.Fatal("the plan does not stop")
			}
			if strings.HasPrefix(texts[0], snapshot) {
				f.buildWith(Options{RebuildSnapshots: []string{"a"}})
			} else {
				f.buildWith(Options{FullRefresh: true})
			}
			f.build()
			f.rows("SELECT count(*) FROM dev.a", "3")
		})
	}
}

func TestACursorEditedUpstreamStops(t *testing.T) {
	f := newFixture(t, "v", "MODEL (); SELECT kwh, at FROM feed", "a", `MODEL (materialized incremental, cursor at); TABLE __ref("v")`)
	f.build()
	f.with("v", "MODEL (); SELECT kwh, at + 1 AS at FROM feed").buildWith(Options{Select: []string{"a"}})
	f.refusedWith(Options{}, TrackingEdited, "--resume a")
	f.exec("UPDATE dev.a SET at = at + 1; INSERT INTO feed VALUES (1, '2026-01-02', 12)")
	f.buildWith(Options{Resume: []string{"a"}})
	f.build()
	f.kwh("dev.a", "10 11 12 20")
}

func TestARefactorIsNoEditOfTheCursor(t *testing.T) {
	f := newFixture(t, "v", "MODEL (); SELECT kwh, at + 1 AS day FROM feed", "one", "MODEL (); SELECT 1 AS n")
	f.exec("CREATE TABLE copy AS TABLE feed; CREATE TABLE single AS SELECT 1 AS n")
	for _, query := range []string{
		"SELECT kwh, at + 1 AS day FROM feed",
		"SELECT kwh::bigint, (at + 1)::date AS day FROM feed, single",
		`SELECT kwh, day FROM __ref("v")`,
		`WITH c AS (SELECT v.* FROM __ref("one"), __ref("v") v) TABLE c`,
		"SELECT kwh, at + 1 AS day FROM copy",
		"SELECT kwh, seen + 1 AS day FROM copy WHERE kwh > 0",
	} {
		if strings.Contains(query, "seen") {
			f.exec("ALTER TABLE copy RENAME at TO seen")
		}
		f.with("a", "MODEL (materialized incremental, incremental_strategy merge, unique_key kwh, cursor day); "+query).build()
		f.kwh("dev.a", "10 11 20")
	}
}

func TestMergeLeavesNoStaleValueInAnUnselectedColumn(t *testing.T) {
	const merge = "incremental_strategy merge, unique_key meter, cursor at, lookback 9d"
	f := newFixture(t, "a", selecting(merge, "meter, at, kwh"))
	f.build()
	f.exec("ALTER TABLE dev.a ADD note text; UPDATE dev.a SET note = 'mine'; INSERT INTO feed VALUES (1, '2026-01-03', 12)")
	f.with("a", selecting(merge, "meter, at, 'x' AS added")).build()
	f.rows("SELECT kwh, note FROM dev.a ORDER BY meter", ",mine 20,mine")
	f.with("a", selecting(merge, "meter, at, kwh")).build()
	f.kwh("dev.a", "12 20")
}

func TestASnapshotChangesItsStrategy(t *testing.T) {
	for _, order := range [][2]string{{"check_columns [kwh]", "updated_at at"}, {"updated_at at", "check_columns [kwh]"}} {
		t.Run(order[0], func(t *testing.T) {
			text := func(entry string) string {
				return "MODEL (materialized snapshot, unique_key meter, " + entry + "); SELECT * FROM feed WHERE meter = 2"
			}
			f := newFixture(t, "s", text(order[0]))
			f.build()
			if reason := f.with("s", text(order[1])).decides().Steps[0].Reason; !strings.Contains(reason, "snapshot_strategy was") {
				t.Error(reason)
			}
			for range 2 {
				f.exec("UPDATE feed SET kwh = kwh + 1, at = at + 1")
				f.build()
				f.build()
			}
			f.rows("SELECT kwh, valid_to > valid_from, valid_to = lead(valid_from) OVER (ORDER BY kwh) FROM dev.s ORDER BY 1", "20,t,t 21,t,t 22,,")
		})
	}
}

func TestAWidenedLookbackWarnsOfEarlierRows(t *testing.T) {
	f := newFixture(t, "a", selecting("cursor at", "meter, at, kwh"))
	f.build()
	f.with("a", selecting("cursor at", "meter, at, kwh * 10 AS kwh")).build()
	f.advises(f.with("a", selecting("cursor at, lookback 5d", "meter, at, kwh * 10 AS kwh")).build().Advisories, RowsUnclear, "by their number")
	f.kwh("dev.a", "10 11 20")
}

func TestANameGivenToAnotherExpressionStops(t *testing.T) {
	for entries, want := range map[string]string{"": ",10 ,11 ,20 12,1", ", renamed_columns [kwh old]": "10, 11, 20, 12,1"} {
		t.Run(entries, func(t *testing.T) {
			const columns = "at, kwh AS old, meter AS kwh"
			f := newFixture(t, "a", selecting("cursor at", "at, kwh"))
			f.build()
			f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12)")
			f.with("a", selecting("cursor at", columns)).refusedWith(Options{}, ColumnUnclear, "renamed_columns [kwh old]")
			if entries == "" {
				f.buildWith(Options{Resume: []string{"a"}})
			}
			f.with("a", selecting("cursor at"+entries, columns)).build()
			f.rows("SELECT old, kwh FROM dev.a ORDER BY at = '2026-01-03', 1, 2", want)
		})
	}
}

func TestARecordWithNoExpressionsGoesOn(t *testing.T) {
	f := newFixture(t, "a", selecting(strategies["merge"], "kwh, at"))
	f.build()
	f.exec("ALTER TABLE dev._sqlbuild_fingerprints DROP details; TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12)")
	f.with("a", selecting(strategies["merge"], "kwh, at + 0 AS at")).build()
	f.build()
	f.kwh("dev.a", "10 11 12 20")
	f.rows(archives, "0")
}
