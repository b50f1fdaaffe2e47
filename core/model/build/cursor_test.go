package build

import (
	"fmt"
	"testing"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

var strategies = map[string]string{
	"append":               "cursor at",
	"append by key":        "incremental_strategy append, unique_key kwh, cursor at",
	"merge":                "incremental_strategy merge, unique_key kwh, cursor at",
	"delete_insert":        "incremental_strategy delete_insert, cursor at",
	"delete_insert by key": "incremental_strategy delete_insert, unique_key kwh, cursor at",
}

func TestARowInTheFutureStallsNoCursor(t *testing.T) {
	for name, entries := range strategies {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a", selecting(entries, "*"))
			f.exec("ALTER TABLE feed ALTER at TYPE timestamptz; INSERT INTO feed VALUES (1, 'infinity', 99), (1, now() + '1 hour', 98)")
			f.build()
			f.exec("INSERT INTO feed VALUES (1, '2026-01-03', 12)")
			f.build()
			f.kwh("dev.a", "10 11 12 20 98 99")

			// Two hours pass, in which a row arrives that is older than the one whose time has come.
			f.exec(`UPDATE feed SET at = at - interval '2 hours' WHERE kwh = 98; UPDATE dev.a SET at = at - interval '2 hours' WHERE kwh = 98;
				UPDATE dev._sqlbuild_fingerprints SET details = details || jsonb_build_object('loaded_at', now() - interval '2 hours');
				INSERT INTO feed VALUES (1, now() - interval '90 minutes', 13)`)
			f.build()
			f.build()
			f.kwh("dev.a", "10 11 12 13 20 98 99")
		})
	}
	t.Run("snapshot", func(t *testing.T) {
		f := newFixture(t, "s", "MODEL (materialized snapshot, unique_key meter, updated_at at); SELECT * FROM feed WHERE meter = 2")
		for _, change := range []string{"kwh = 20", "kwh = 21, at = '2999-01-01'", "kwh = 22, at = '2026-01-05'", "kwh = 23, at = '2026-01-06'"} {
			f.exec("UPDATE feed SET " + change)
			f.build()
			f.build()
		}
		f.rows("SELECT kwh, valid_from - '2026-01-01', valid_to - '2026-01-01' FROM dev.s ORDER BY 1", "20,0,4 21,4,4 22,4,5 23,5,")
	})
}

func TestALookbackDoesNotWalkBackThroughHistory(t *testing.T) {
	const entries = "incremental_strategy delete_insert, cursor at, lookback 1d"
	for name, left := range map[string]string{"an empty source": "", "a row in the future": " 99"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a", selecting(entries, "*"))
			f.exec("INSERT INTO feed VALUES (1, '2026-01-03', 12), (1, '2026-01-04', 13), (1, '2999-01-01', 99)")
			f.build()
			f.exec(fmt.Sprintf("DELETE FROM feed WHERE kwh < 99 OR %t", left == ""))
			f.build()
			f.only("b", selecting(entries+", migrate_from a", "*")).build()
			f.build()
			f.kwh("dev.b", "10 11 20"+left)

			f.exec("INSERT INTO feed VALUES (1, '2026-01-03', 14), (1, '2026-01-04', 15)")
			f.build()
			f.exec("DELETE FROM feed WHERE kwh = 14")
			f.build()
			f.kwh("dev.b", "10 11 15 20"+left)
		})
	}
	t.Run("a wrong cursor value that the source corrects", func(t *testing.T) {
		f := newFixture(t, "a", selecting("incremental_strategy delete_insert, cursor kwh, lookback 2", "*"))
		f.exec("INSERT INTO feed VALUES (1, '2026-01-03', 2100)")
		f.build()
		f.exec("UPDATE feed SET kwh = 21 WHERE kwh = 2100; INSERT INTO feed VALUES (1, '2026-01-03', 19), (1, '2026-01-03', 17)")
		for range 2 {
			f.build()
			f.kwh("dev.a", "10 11 19 20 21")
		}
	})
}

func TestSinceLoadsARangeAgain(t *testing.T) {
	since := Options{Select: []string{"a"}, Since: "2026-01-01"}
	for name, entries := range strategies {
		for _, lookback := range []string{"", ", lookback 5d"} {
			t.Run(name+lookback, func(t *testing.T) {
				f := newFixture(t, "a", selecting(entries+lookback, "*"))
				f.build()
				f.exec("DELETE FROM feed WHERE kwh = 10; INSERT INTO feed VALUES (3, '2026-01-01', 30), (3, '2025-01-01', 99), (1, '2026-01-03', 12)")
				f.buildWith(since)
				f.buildWith(since)
				f.kwh("dev.a", "10 11 12 20 30")
			})
		}
	}
	t.Run("after a change of logic", func(t *testing.T) {
		f := newFixture(t, "a", selecting("cursor at", "meter, at, kwh"))
		f.build()
		f.exec("DELETE FROM feed WHERE kwh = 11; INSERT INTO feed VALUES (2, '2026-01-02', 21)")
		f.with("a", selecting("cursor at", "meter, at, kwh * 10 AS kwh")).build()
		f.exec("DELETE FROM feed WHERE kwh = 10; INSERT INTO feed VALUES (3, '2026-01-01', 30)")
		f.buildWith(since)
		f.kwh("dev.a", "10 11 20 210 300")
	})
	t.Run("totals", func(t *testing.T) {
		f := newFixture(t, "v", "MODEL (); SELECT at, meter, sum(kwh) AS kwh FROM feed GROUP BY 1, 2",
			"a", `MODEL (materialized incremental, incremental_strategy delete_insert, cursor at); TABLE __ref("v")`)
		f.build()
		f.exec("DELETE FROM feed WHERE kwh = 10; INSERT INTO feed VALUES (2, '2026-01-01', 5)")
		f.buildWith(since)
		f.kwh("dev.a", "10 11 25")
	})
	t.Run("a newer row is not put back", func(t *testing.T) {
		f := newFixture(t, "a", selecting("incremental_strategy merge, unique_key meter, cursor at", "*"))
		f.build()
		f.exec("DELETE FROM feed WHERE kwh = 11; UPDATE feed SET kwh = 21 WHERE kwh = 20")
		f.buildWith(since)
		f.kwh("dev.a", "11 21")
		f.refusedWith(Options{Select: since.Select, Since: "'); soon"}, BadFlag, "no value of the cursor")
		f.refusedWith(Options{Since: since.Since}, BadFlag, "--select")
	})
}

func TestACursorWhoseTypeChanges(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"to a zone":        {"at", "at AT TIME ZONE 'UTC'"},
		"to a named zone":  {"at", "at AT TIME ZONE 'Asia/Tokyo'"},
		"from a zone":      {"at AT TIME ZONE 'Pacific/Honolulu'", "at"},
		"to a date":        {"at", "at::date"},
		"from a date":      {"at::date", "at"},
		"date to zone":     {"at::date", "at AT TIME ZONE 'UTC'"},
		"to fewer digits":  {"kwh / 10.0", "floor(kwh / 10.0)::int"},
		"to more digits":   {"(kwh / 10.0 + 0.3)::int", "kwh / 10.0 + 0.3"},
		"to wider numbers": {"kwh", "kwh::bigint"},
	} {
		t.Run(name, func(t *testing.T) {
			f, losAngeles := newFixture(t), Options{Target: model.Target{Name: "dev", Schema: "dev", TimeZone: "America/Los_Angeles"}}
			build := func(cursor string) {
				for i, entries := range []string{"append", "merge", "delete_insert"} {
					f.with(fmt.Sprint("m", i), selecting(strategies[entries], "kwh, "+cursor+" AS at"))
					// Its source has none of the old rows by the time that the type changes.
					f.with(fmt.Sprint("purged", i), selecting(strategies[entries], "kwh, "+cursor+" AS at")+" WHERE kwh > 12 OR (SELECT count(*) FROM feed) = 3")
				}
				f.buildWith(losAngeles)
			}
			f.exec("TRUNCATE feed; ALTER TABLE feed ALTER at TYPE timestamp; INSERT INTO feed VALUES (1, '2025-12-31 01:00', 1), (1, '2026-01-01 01:00', 11), (1, '2026-01-01 02:00', 12)")
			build(c.before)
			f.exec("INSERT INTO feed VALUES (1, '2026-01-01 03:00', 13)")
			build(c.after)
			f.exec("INSERT INTO feed VALUES (1, '2026-01-01 04:00', 14)")
			build(c.after)
			build(c.after)
			for _, m := range []string{"m0", "m1", "m2", "purged0", "purged1"} {
				f.kwh("dev."+m, "1 11 12 13 14")
			}
			f.rows("SELECT kwh FROM dev.purged2 WHERE kwh > 12 ORDER BY 1", "13 14")
		})
	}
}

func TestABuildRunsInTheTargetsTimeZone(t *testing.T) {
	f := newFixture(t, "z", "MODEL (materialized table); SELECT current_setting('TimeZone') AS zone")
	_, run := f.unprivilegedRole("SET TimeZone = 'Asia/Tokyo'")
	f.ok(run(Options{}))
	f.rows("TABLE dev.z", f.query("SHOW TimeZone"))
	f.exec("ALTER DATABASE " + f.db.Name + " SET TimeZone = 'Europe/Paris'")
	f.ok(run(Options{}))
	f.rows("TABLE dev.z", "Europe/Paris")

	in := func(zone string) Options {
		return Options{Target: model.Target{Name: "dev", Schema: "dev", TimeZone: zone}}
	}
	f.with("a", readings("")).buildWith(in("America/Lima"))
	f.rows("TABLE dev.z", "America/Lima")
	f.advises(f.build().Advisories, TimeZoneChanged, "America/Lima")
	f.refusedWith(in("Mars/Olympus'"), state.BadTimeZone, "Olympus")
}
