package build

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
)

// plans requires what the plan has to say of columns, views and failures, as in "b: renamed x, fail".
func (f *fixture) plans(want ...string) *Plan {
	f.Helper()
	plan, err := Preview(f.Context(), f.conn, f.set(), Options{Target: dev})
	f.ok(err)
	var got []string
	for _, step := range plan.Steps {
		var said []string
		for _, change := range step.Columns {
			said = append(said, fmt.Sprint(change.Change, " ", change.Column))
		}
		for _, view := range step.Views {
			said = append(said, fmt.Sprint("view ", view.Effect, " ", view.View))
		}
		if step.Problem() != nil {
			said = append(said, string(step.Action))
		}
		if said != nil {
			got = append(got, step.Model+": "+strings.Join(said, ", "))
		}
	}
	if !slices.Equal(got, want) {
		f.Fatalf("planned %q, want %q", got, want)
	}
	return plan
}

func selecting(entries, columns string) string {
	return "MODEL (materialized incremental, " + entries + "); SELECT " + columns + " FROM feed"
}

const archives = "SELECT count(*) FROM pg_class WHERE relname ~ '^_sqb_archive' AND relkind = 'r'"

func TestAColumnKeepsItsHistory(t *testing.T) {
	const full = "replay_on_change full, "
	for name, c := range map[string]struct{ entries, columns, planned, read, want string }{
		"discovered":             {full + "cursor at", "meter, at, kwh AS energy", "renamed energy", "energy", "10 11 12 20"},
		"the cursor":             {full + "cursor day, on_schema_change fail", "meter, at AS day, kwh", "renamed day", "kwh", "10 11 12 20"},
		"declared":               {"cursor at, renamed_columns [kwh wh]", "meter, at, kwh * 1000 AS wh", "renamed wh", "wh", "10 11 20 12000"},
		"declared twice":         {"cursor at, renamed_columns [kwh x, x y]", "meter, at, kwh + 0 AS y", "renamed y", "y", "10 11 12 20"},
		"and back":               {"cursor at, renamed_columns [kwh x, x kwh]", "meter, at, kwh", "", "kwh", "10 11 12 20"},
		"swapped":                {full + "cursor at, renamed_columns [kwh meter, meter kwh]", "meter AS kwh, at, kwh AS meter", "renamed kwh, renamed meter", "meter", "10 11 12 20"},
		"shifted":                {"cursor at, renamed_columns [meter kwh, kwh x]", "meter AS kwh, at, kwh AS x", "renamed kwh, renamed x", "x", "10 11 12 20"},
		"shifted by hand":        {full + "cursor at", "meter AS kwh, at, kwh AS x", "renamed kwh, renamed x", "x", "10 11 12 20"},
		"shifted, half declared": {"cursor at, renamed_columns [meter kwh]", "meter + 0 AS kwh, at, kwh AS x", "renamed kwh, renamed x", "x", "10 11 12 20"},
		"its name used again":    {"cursor at, renamed_columns [kwh x]", "meter, at, kwh AS x, 0 AS kwh", "renamed x, added kwh", "x, kwh", "10, 11, 12,0 20,"},
		"its old name kept":      {"cursor at, renamed_columns [kwh x]", "meter, at, kwh, kwh AS x", "refilled x", "x, kwh", "10,10 11,11 12,12 20,20"},
		"two candidates":         {"cursor at", "meter, at, kwh AS x, kwh AS y", "added x, added y, kept kwh", "x, kwh", "12, ,10 ,11 ,20"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a", selecting("cursor at", "meter, at, kwh"))
			f.build()
			f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12)")
			f.with("a", selecting(c.entries, c.columns))
			if c.planned != "" {
				f.plans("a: " + c.planned)
			}
			f.build()
			f.plans()
			f.build()
			f.rows("SELECT "+c.read+" FROM dev.a t ORDER BY "+c.read, c.want)
			f.rows(archives, "0")
		})
	}
}

func TestARenameUpstreamReachesHistory(t *testing.T) {
	const snapshot = `MODEL (materialized snapshot, unique_key meter, check_columns [*]); SELECT * FROM __ref("w")`
	view := func(entries, column string) string {
		return "MODEL (" + entries + "); SELECT meter, " + column + " FROM feed WHERE meter = 2"
	}
	f := newFixture(t, "v", view("", "kwh"), "w", `MODEL (materialized table); WITH v AS (TABLE __ref("v")) SELECT v.* FROM v`, "s", snapshot)
	f.build()
	f.exec("UPDATE feed SET kwh = 21")
	f.build()
	f.with("v", view("", "kwh AS energy")).plans("v: renamed energy", "w: renamed energy", "s: renamed energy")
	f.buildWith(Options{Select: []string{"+w"}})
	f.with("v", view("renamed_columns [energy e]", "abs(kwh) AS e")).build()
	f.rows("SELECT e FROM dev.s ORDER BY valid_from", "20 21")

	f.with("v", view("", "kwh")).build() // as a revert would
	f.rows("SELECT kwh FROM dev.s ORDER BY valid_from", "20 21")
}

func TestAColumnRenamedInTheSource(t *testing.T) {
	f := withHistory(t)
	f.exec("ALTER TABLE feed RENAME kwh TO energy")
	f.plans("a: renamed energy")
	f.build()
	f.rows("SELECT energy FROM dev.a ORDER BY 1", "10 11 12 20")
}

func TestAKeyRenamedWithItsModel(t *testing.T) {
	for name, entries := range map[string]string{"declared": ", migrate_from a", "discovered": ""} {
		t.Run(name, func(t *testing.T) {
			const merge = "replay_on_change full, incremental_strategy merge, "
			f := newFixture(t, "a", selecting(merge+"unique_key [meter, at], cursor at", "meter, at, kwh"))
			f.build()
			f.exec("CREATE VIEW mine AS TABLE dev.a; TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-02', 12)")
			f.only("b", selecting(merge+"unique_key [id, day], cursor day"+entries, "meter AS id, at AS day, kwh")).build()
			f.rows("SELECT id, kwh FROM dev.b ORDER BY 2", "1,10 1,12 2,20")
			f.rows("SELECT meter, kwh FROM mine ORDER BY 2", "1,10 1,12 2,20")
			f.rows("SELECT meter FROM dev.a ORDER BY kwh", "1 1 2")
		})
	}
}

func TestColumnsThatOnlyLookAlike(t *testing.T) {
	joined := func(column string) string {
		return "MODEL (materialized incremental, cursor at); SELECT a.at, " + column + " FROM feed a JOIN feed b ON b.at < a.at"
	}
	f := newFixture(t, "a", selecting("cursor at", "meter, at, kwh"), "j", joined("a.kwh AS later"))
	f.build()
	f.advises(f.with("j", joined("b.kwh AS earlier")).plans("j: added earlier, kept later").Advisories, ColumnUnclear, "earlier of j may be later")
	f.only("a", selecting("cursor at, renamed_columns [kwhh wh]", "meter, at, kwh * 1000 AS wh")).refused(ColumnUnclear, "kwhh")
	f.only("a", selecting("cursor at, renamed_columns [kwh whh]", "meter, at, kwh * 1000 AS wh")).refused(ColumnUnclear, "whh")
	f.only("a", selecting("cursor at", "meter AS kwh, at, kwh AS meter")).refused(ColumnUnclear, "swapped")
	f.buildWith(Options{Resume: []string{"a"}})
	f.advises(f.only("a", selecting("cursor at", "meter AS x, meter AS y, at, kwh AS meter")).decides().Advisories, move.Ambiguous, "kwh renamed")
}

func TestExpressionsThatReadAlikeInTwoSubqueries(t *testing.T) {
	both := func(column string) string {
		return `MODEL (materialized incremental, cursor at); WITH one AS (SELECT at, kwh AS x FROM feed WHERE meter = 1),
			two AS (SELECT at, kwh AS y FROM feed WHERE meter = 2) SELECT at, ` + column + " FROM one JOIN two USING (at)"
	}
	f := newFixture(t, "a", both("x"))
	f.build()
	f.with("a", both("y")).plans("a: added y, kept x")
}

func TestAColumnOfAnotherJoinIsNoRename(t *testing.T) {
	const incremental = "MODEL (materialized incremental, cursor at); "
	// Each query has a place for a column's name and for a condition.
	for name, query := range map[string]string{
		"on":          "SELECT f.at, t.rate AS %s FROM feed f JOIN tariffs t ON t.id = f.meter + %d",
		"unqualified": "SELECT at, rate AS %s FROM feed JOIN tariffs ON id = meter + %d",
		"right":       "SELECT f.at, t.rate * 2 AS %s FROM tariffs t RIGHT JOIN feed f ON t.id = f.meter + %d",
		"comma":       "SELECT f.at, t.rate AS %s FROM feed f, tariffs t WHERE t.id = f.meter + %d",
		"lateral":     "SELECT f.at, t.n AS %s FROM feed f, LATERAL (SELECT count(*) AS n FROM tariffs WHERE id > %d) t",
		"a CTE":       "WITH t AS (SELECT id AS meter, sum(rate) AS n FROM tariffs WHERE rate > %[2]d GROUP BY 1) SELECT at, n AS %[1]s FROM feed LEFT JOIN t USING (meter)",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a", incremental+fmt.Sprintf(query, "x", 0), "v", "MODEL (); "+fmt.Sprintf(query, "x", 0), "w", incremental+`TABLE __ref("v")`)
			f.exec("CREATE TABLE tariffs AS SELECT id, id AS rate FROM generate_series(1, 3) id")
			f.build()
			edit := func(condition int) *fixture {
				return f.with("a", incremental+fmt.Sprintf(query, "y", condition), "v", "MODEL (); "+fmt.Sprintf(query, "y", condition))
			}
			edit(0).plans("a: renamed y", "v: renamed y", "w: renamed y")
			f.advises(edit(1).plans("a: added y, kept x", "v: added y, dropped x", "w: added y, kept x").Advisories, ColumnUnclear, "y of a may be x")
		})
	}
}

func TestARenameIsFoundBesideAnEditThatKeepsItsJoin(t *testing.T) {
	query := func(column, rest string) string {
		return "MODEL (materialized incremental, cursor at); SELECT f.at, t.rate AS " + column + " FROM feed f JOIN tariffs t ON " + rest
	}
	f := newFixture(t, "a", query("x", "t.id = f.meter"))
	f.exec("CREATE TABLE tariffs (id int, rate int); CREATE TABLE sites (id int)")
	f.build()
	f.with("a", query("y", "t.id = f.meter LEFT JOIN sites s ON s.id = f.meter WHERE f.kwh > 0")).plans("a: renamed y")
	f.exec("ALTER TABLE tariffs RENAME id TO meter_id")
	f.with("a", query("y", "t.meter_id = f.meter")).plans("a: renamed y")
}

func TestASourceThatIsRetypedDoublesNoRow(t *testing.T) {
	f := newFixture(t, "a", readings("lookback 5d"))
	for _, scale := range []string{"0", "1", "2"} {
		f.exec("ALTER TABLE feed ALTER kwh TYPE numeric(9, " + scale + ")")
		f.build()
		f.build()
		f.kwh("dev.a", "10 11 20")
	}
}

func TestAPlanKnowsWhatNeedsALostColumn(t *testing.T) {
	f := withHistory(t).with("t", "MODEL (materialized table); TABLE feed")
	f.build()
	f.exec("ALTER TABLE dev.a ALTER meter SET NOT NULL; CREATE POLICY own ON dev.t USING (meter = 1); INSERT INTO feed VALUES (1, '2026-01-04', 13)")
	f.only("a", selecting("cursor at", "at, kwh"), "t", "MODEL (materialized table); SELECT kwh FROM feed").plans("a: kept meter, fail", "t: dropped meter, dropped at, fail")
	if result, _ := f.run(Options{}); result.Count(Failed) != 2 {
		t.Error(result.Outcomes)
	}
}

func TestARenameThatIsDeclaredLate(t *testing.T) {
	f := withHistory(t).only("a", selecting("cursor at", "meter, at, kwh + 0 AS energy"))
	f.build()
	f.only("a", selecting("cursor at, renamed_columns [kwh energy]", "meter, at, kwh + 0 AS energy")).plans("a: refilled energy")
	f.build()
	f.plans()
	f.rows("SELECT energy FROM dev.a ORDER BY 1", "10 11 12 20")
	f.rows("SELECT count(energy) FROM "+f.archive("a"), "1")
}

func TestWhatLosesValuesLeavesAnArchive(t *testing.T) {
	f := withHistory(t)
	f.exec("ALTER DEFAULT PRIVILEGES IN SCHEMA dev GRANT SELECT ON TABLES TO PUBLIC")
	f.only("a", selecting("cursor at", "meter::bigint, at, kwh")).build()
	f.rows(archives, "0")
	f.only("a", selecting("cursor at, on_schema_change sync_all_columns", "meter::bigint, at")).build()
	f.kwh(f.archive("a"), "10 11 12 20")
	f.rows("SELECT has_table_privilege('public', '"+f.archive("a")+"', 'SELECT')", "f")
	f.sweeps(-time.Minute, "drop a for good")
}

func TestAPlanCompilesAgainstUpstreamAsItWillBe(t *testing.T) {
	view := func(columns string) string { return "MODEL (); SELECT " + columns + " FROM feed" }
	f := newFixture(t, "v", view("meter, at"), "w", `MODEL (); TABLE __ref("v")`,
		"s", `MODEL (materialized snapshot, unique_key [meter, at], check_columns [*]); SELECT w.meter, at FROM __ref("w")`,
		"t", `MODEL (materialized table); SELECT meter, valid_to FROM __ref("s") TABLESAMPLE SYSTEM (100)`)
	f.plans()
	f.build()
	f.with("v", view("at")).plans("v: dropped meter", "w: dropped meter", "s: fail")
	f.with("v", view("meter::bigint, at")).plans("v: retyped meter", "w: retyped meter", "s: fail")
	f.with("v", view("*"), "x", `MODEL (); SELECT kwh FROM __ref("w")`).plans("v: added kwh", "w: added kwh")
	f.build()

	for query, mention := range map[string]string{
		"MODEL (); SELECT kwh, kwh FROM feed":                                      "twice",
		"MODEL (); SELECT ROW(1, 2) AS r":                                          "pseudo-type",
		"MODEL (); SELECT $1::int AS p":                                            "parameter",
		"MODEL (materialized table); SELECT xmin FROM feed":                        "system column",
		"MODEL (audits [check(kwh > 'x'::text)]); TABLE feed":                      "does not compile",
		`MODEL (audits [references(kwh, v.nope)]); TABLE feed`:                     "nope",
		selecting("incremental_strategy merge, unique_key j", "to_json(kwh) AS j"): "tracked by j",
		selecting("cursor m, lookback 5", "kwh::money AS m"):                       "lookback",
	} {
		plan := f.only("v", view("*"), "x2", query).plans("x2: fail")
		if _, err := f.run(Options{}); err == nil || !strings.Contains(plan.Steps[1].Reason, mention) {
			t.Errorf("%s: planned %q, and built with %v", query, plan.Steps[1].Reason, err)
		}
	}
}

func TestAudits(t *testing.T) {
	const audits = "audits [not_null(meter), unique(meter, at), references(meter, meters.id), check(kwh > 0 AND ')' <> '')]"
	for kind, entries := range map[model.Kind]string{
		model.View: "", model.Table: "", model.Incremental: "cursor at, ", model.Snapshot: "unique_key kwh, check_columns [*], invalidate_hard_deletes true, ",
	} {
		t.Run(string(kind), func(t *testing.T) {
			audited := func(where string) string {
				return fmt.Sprintf("MODEL (materialized %s, %s%s); SELECT * FROM feed WHERE %s", kind, entries, audits, where)
			}
			f := newFixture(t, "a", audited("kwh < 30 AND kwh > 0"), "meters", "MODEL (); SELECT generate_series(1, 2) AS id")
			f.buildWith(Options{Select: []string{"+a"}})
			for row, mention := range map[string]string{
				"NULL, '2026-01-03', 31": "not_null(meter) fails on 1 row",
				"1, '2026-01-02', 32":    "unique(meter, at) fails on 2 rows",
				"7, '2026-01-03', 33":    `{"meter":7,"at":"2026-01-03","kwh":33`,
				"1, '2026-01-03', -4":    `{"kwh":-4,`,
			} {
				f.exec("DELETE FROM feed WHERE kwh NOT IN (10, 11, 20); INSERT INTO feed VALUES (" + row + ")")
				f.with("a", audited("true")).refused(AuditFailed, mention)
				f.kwh("dev.a", "10 11 20")
			}
			f.exec("DELETE FROM feed WHERE kwh NOT IN (10, 11, 20); UPDATE feed SET kwh = 21 WHERE kwh = 20")
			f.build()
			f.with("meters", "MODEL (); SELECT 1 AS id").refused(AuditFailed, "references")
		})
	}
}
