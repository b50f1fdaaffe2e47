package build

import (
	"testing"

	"example.com/retrofit/core/model/move"
)

func TestAReaderWaitsForItsUpstreamsRename(t *testing.T) {
	table := func(entries, columns string) string {
		return "MODEL (materialized table" + entries + "); SELECT at, " + columns + " FROM feed WHERE at = '2026-01-02'"
	}
	reader := func(column, upstream string) string {
		return "MODEL (materialized snapshot, snapshot_strategy check, check_columns [*], unique_key at); SELECT at, " + column + ` AS v FROM __ref("` + upstream + `")`
	}
	first, second := table("", "kwh AS x, meter AS y"), table("", "-kwh AS x")
	onlyReader := Options{Select: []string{"a"}}
	for name, c := range map[string]struct {
		models  []string
		mention string
	}{
		"swapped columns": {[]string{"s", table("", "kwh AS y, meter AS x"), "a", reader("y", "s")}, "under the name x"},
		"a declared name": {[]string{"s", table(", renamed_columns [y z, x y]", "kwh + 0 AS y, meter AS z"), "a", reader("y", "s")}, "under the name y"},
		"a taken name":    {[]string{"t", first, "a", reader("x", "t")}, "last built as dev.s"},
		"swapped names":   {[]string{"s", second, "t", first, "a", reader("x", "t")}, "now that of s"},
		"a freed name":    {[]string{"t", table("", "kwh + 0 AS x"), "u", second, "a", reader("x", "t")}, "now that of u"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "s", first, "t", second, "a", reader("x", "s"))
			f.build()
			f.only(c.models...).refusedWith(onlyReader, UpstreamMissing, c.mention)
			f.buildWith(Options{Select: []string{"+a"}})
			f.buildWith(onlyReader)
			f.rows("SELECT v FROM dev.a", "11")
		})
	}
	t.Run("back in its schema", func(t *testing.T) {
		f := newFixture(t, "s", first, "a", reader("x", "s"))
		f.build()
		f.exec("UPDATE feed SET kwh = 12")
		f.with("s", table(", schema marts", "kwh AS x")).build()
		f.with("s", first).refusedWith(onlyReader, UpstreamMissing, "dev.s, which is not built")
		f.build()
		f.with("s", table("", "kwh * 2 AS x")).buildWith(onlyReader) // an ordinary edit may wait
		f.rows("SELECT v FROM dev.a ORDER BY valid_from", "11 12")
	})
	t.Run("a rename with an edit is reverted", func(t *testing.T) {
		const view = `MODEL (); TABLE __ref("s")`
		f := newFixture(t, "s", first, "v", view, "a", reader("x", "v"))
		f.build()
		f.exec("UPDATE feed SET kwh = 12")
		f.only("t", first+" AND kwh > 0", "a", reader("x", "t")).build()
		f.only("s", first, "v", view, "a", reader("x", "v")).refusedWith(onlyReader, UpstreamMissing, "dev.s, which is not selected and has not been built since")
		f.buildWith(Options{Select: []string{"s"}})
		f.buildWith(onlyReader)
		f.rows("SELECT v FROM dev.a ORDER BY valid_from", "11 12")
	})
	t.Run("swapped tables with history", func(t *testing.T) {
		f := newFixture(t, "s", readings(""), "t", otherReadings(""), "a", `MODEL (); SELECT * FROM __ref("s")`)
		f.build()
		f.with("s", otherReadings(""), "t", readings("")).refusedWith(onlyReader, UpstreamMissing, "another model's rows")
	})
}

func TestHistoryIsNotWrittenFromAnotherTargetsRelation(t *testing.T) {
	const shared = "MODEL (materialized table, schema marts); SELECT * FROM feed"
	for kind, header := range map[string]string{
		"snapshot":    "materialized snapshot, snapshot_strategy check, check_columns [*], unique_key [meter, at]",
		"incremental": "materialized incremental, cursor at",
	} {
		t.Run(kind, func(t *testing.T) {
			f := newFixture(t, "s", shared+" WHERE meter = 2", "t", `MODEL (materialized table); TABLE __ref("s")`,
				"a", "MODEL ("+header+`); TABLE __ref("s")`, "b", "MODEL ("+header+`); TABLE __ref("t")`)
			f.buildWith(Options{Select: []string{"s"}})
			f.with("s", shared).buildWith(Options{Target: prod, Select: []string{"t"}}) // a table holds no history
			f.refusedWith(Options{Target: prod, Select: []string{"a"}}, move.OtherTarget, "--take-over s")
			f.refusedWith(Options{Target: prod, Select: []string{"b"}}, move.OtherTarget, "--select +b")
			f.buildWith(Options{Target: prod, Select: []string{"+b"}, TakeOver: []string{"s"}})
			f.buildWith(Options{Target: prod, Select: []string{"a"}})
			f.kwh("prod.a", "10 11 20")
			f.kwh("prod.b", "10 11 20")
		})
	}
}

func TestAKeyIsNotReadFromAnOutdatedUpstream(t *testing.T) {
	staged := func(columns string) string { return "MODEL (materialized table); SELECT " + columns + " FROM feed" }
	plain, edited := staged("meter, at, kwh"), staged("meter + 100 AS meter, at, kwh")
	only := func(names ...string) Options { return Options{Select: names} }
	refresh := Options{Select: []string{"a"}, FullRefresh: true}
	project := func(t *testing.T, between string) *fixture {
		f := newFixture(t, "s", plain, "v", "MODEL (materialized "+between+`); TABLE __ref("s")`,
			"a", `MODEL (materialized incremental, incremental_strategy merge, unique_key [meter, at]); TABLE __ref("v")`)
		f.build()
		return f
	}
	t.Run("a rebuild", func(t *testing.T) {
		f := project(t, "table")
		f.with("s", staged("meter, at, kwh * 2 AS kwh")).buildWith(refresh) // no key is edited
		f.with("s", edited).refusedWith(refresh, UpstreamMissing, "--select +v")
		f.buildWith(only("v"))
		f.buildWith(only("s"))
		f.refusedWith(refresh, UpstreamMissing, "--select +v")
		f.buildWith(only("+v"))
		f.buildWith(refresh)
		f.build()
		f.rows("SELECT meter FROM dev.a ORDER BY 1", "101 101 102")
	})
	t.Run("a reverted edit", func(t *testing.T) {
		f := project(t, "table")
		f.with("s", edited).buildWith(only("+v"))
		f.with("s", plain).refusedWith(only("a"), UpstreamMissing, "tracks its rows by meter")
		f.build()
		f.kwh("dev.a", "10 11 20")
	})
	t.Run("behind a view", func(t *testing.T) {
		f := project(t, "view")
		f.with("s", edited).buildWith(only("s"))
		f.refusedWith(only("a"), UpstreamMissing, "--select +v")
		f.refused(TrackingEdited, "meter")
	})
	t.Run("a time zone", func(t *testing.T) {
		f := newFixture(t, "s", staged("kwh, date_trunc('day', at) AS day"),
			"a", `MODEL (materialized incremental, incremental_strategy delete_insert, cursor day); TABLE __ref("s")`)
		f.exec(zonedFeed)
		f.buildWith(inZone("UTC"))
		tokyo := inZone("Asia/Tokyo").Target
		refreshInTokyo := Options{Target: tokyo, Select: []string{"a"}, FullRefresh: true}
		f.refusedWith(refreshInTokyo, UpstreamMissing, "dev.s was built in UTC")
		f.buildWith(Options{Target: tokyo, Select: []string{"+s"}})
		f.refusedWith(Options{Target: inZone("UTC").Target, Select: []string{"a"}}, UpstreamMissing, "built in Asia/Tokyo")
		f.buildWith(refreshInTokyo)
		f.buildWith(Options{Target: tokyo})
		f.kwh("dev.a", "10 11 20")
	})
}
