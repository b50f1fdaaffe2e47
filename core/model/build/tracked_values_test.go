package build

import "testing"

func TestAColumnEditedBeforeItBecomesTheKeyStops(t *testing.T) {
	const merge = "incremental_strategy merge, unique_key "
	f := newFixture(t, "a", selecting(merge+"kwh, cursor at", "kwh, at, kwh + 100 AS id"))
	f.build()
	f.with("a", selecting(merge+"kwh, cursor at", "kwh, at, kwh + 200 AS id")).build()
	f.build()
	f.with("a", selecting(merge+"id", "kwh, at, kwh + 200 AS id")).refusedWith(Options{}, TrackingEdited, "--resume a")
	f.exec("UPDATE dev.a SET id = kwh + 200")
	f.buildWith(Options{Resume: []string{"a"}})
	f.build()
	f.kwh("dev.a", "10 11 20")
}

func TestACastThatRoundsAKeyDifferentlyStops(t *testing.T) {
	for _, c := range []struct {
		before, after string
		stops         bool
	}{
		{"at::date", "at", true},
		{"at", "at::date", true},
		{"price::int", "price", true},
		{"code::varchar(2)", "code", true},
		{"code", "code::varchar", false},
		{"meter", "meter::numeric", false},
		{"meter::int", "meter::bigint", false},
	} {
		t.Run(c.before+" to "+c.after, func(t *testing.T) {
			text := func(key string) string {
				return selecting("incremental_strategy merge, unique_key [kwh, k]", "kwh, "+key+" AS k")
			}
			f := newFixture(t, "a", text(c.before))
			f.exec("ALTER TABLE feed ALTER at TYPE timestamp USING at + interval '9 hours', ADD price numeric DEFAULT 1.25, ADD code text DEFAULT 'abc'")
			f.build()
			f.with("a", text(c.after))
			if c.stops {
				f.refused(TrackingEdited, "unique_key")
			} else {
				f.build()
			}
			f.kwh("dev.a", "10 11 20")
		})
	}
}

func TestABuiltEditUpstreamIsNotHiddenByAnUnbuiltOne(t *testing.T) {
	f := newFixture(t, "v", "MODEL (); SELECT kwh, at FROM feed", "a", `MODEL (materialized incremental, cursor at); TABLE __ref("v")`)
	f.build()
	f.with("v", "MODEL (); SELECT kwh, at + 1 AS at FROM feed").buildWith(Options{Select: []string{"v"}})
	f.with("v", "MODEL (); SELECT kwh, at + 1 AS at FROM feed WHERE kwh > 0")
	f.refusedWith(Options{Select: []string{"a"}}, TrackingEdited, "--resume a")
}

// inZone builds on dev in a time zone.
func inZone(zone string) Options {
	target := dev
	target.TimeZone = zone
	return Options{Target: target}
}

const zonedFeed = "ALTER TABLE feed ALTER at TYPE timestamptz USING (at + interval '23 hours') AT TIME ZONE 'UTC'"

func TestANewTimeZoneThatShiftsTheCursorStops(t *testing.T) {
	for _, kind := range []string{"view", "table"} {
		t.Run(kind, func(t *testing.T) {
			f := newFixture(t, "v", "MODEL (materialized "+kind+"); SELECT kwh, date_trunc('day', at) AS day FROM feed",
				"a", `MODEL (materialized incremental, incremental_strategy delete_insert, cursor day); TABLE __ref("v")`)
			f.exec(zonedFeed)
			f.buildWith(inZone("UTC"))
			tokyo := inZone("Asia/Tokyo")
			f.refusedWith(tokyo, TrackingEdited, `timezone = "UTC"`)
			tokyo.FullRefresh = true
			f.buildWith(tokyo)
			f.buildWith(inZone("Asia/Tokyo"))
			f.kwh("dev.a", "10 11 20")
		})
	}
}

func TestANewTimeZoneDoublesNoRowOfAnAppend(t *testing.T) {
	f := newFixture(t, "a", selecting("cursor at", "kwh, at, at::date AS day"))
	f.exec(zonedFeed)
	f.buildWith(inZone("UTC"))
	f.exec("INSERT INTO feed VALUES (2, '2026-01-02 23:00Z', 21)")
	for range 2 {
		f.buildWith(inZone("Asia/Tokyo"))
		f.kwh("dev.a", "10 11 20 21")
	}
}

func TestANewTimeZoneIsSeenThroughAViewThatIsNoModel(t *testing.T) {
	f := newFixture(t, "a", "MODEL (materialized incremental, incremental_strategy delete_insert, cursor day); SELECT kwh, day FROM days",
		"b", "MODEL (materialized incremental, cursor at); TABLE days")
	f.exec(zonedFeed + "; CREATE VIEW days AS SELECT kwh, at, date_trunc('day', at) AS day FROM feed")
	f.buildWith(inZone("UTC"))
	tokyo := inZone("Asia/Tokyo")
	f.refusedWith(tokyo, TrackingEdited, `timezone = "UTC"`)
	tokyo.Select = []string{"b"}
	f.buildWith(tokyo)
	f.kwh("dev.b", "10 11 20")
}

func TestANewTimeZoneStopsThoughTheSourceIsEmpty(t *testing.T) {
	const daily = "MODEL (materialized incremental, incremental_strategy delete_insert, cursor day); SELECT kwh, date_trunc('day', at) AS day FROM "
	f := newFixture(t, "raw", selecting("cursor at", "kwh, at"), "a", daily+`__ref("raw")`, "b", daily+"feed", "empty", daily+"feed WHERE false",
		"unzoned", `MODEL (materialized incremental, incremental_strategy merge, unique_key k); SELECT kwh + 1 AS k FROM __ref("raw")`)
	f.exec(zonedFeed)
	f.buildWith(inZone("UTC"))
	f.exec("DELETE FROM feed")
	tokyo := func(selected ...string) Options {
		options := inZone("Asia/Tokyo")
		options.Select = selected
		return options
	}
	f.refusedWith(tokyo("+a"), TrackingEdited, "which has other values")
	f.refusedWith(tokyo("b"), TrackingEdited, "gives no rows")
	f.buildWith(tokyo("empty", "+unzoned"))
}
