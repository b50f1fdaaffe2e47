package build

import "testing"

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
		f.with("s", first).refusedWith(onlyReader, UpstreamMissing, "last built as marts.s")
		f.build()
		f.with("s", table("", "kwh * 2 AS x")).buildWith(onlyReader) // an ordinary edit may wait
		f.rows("SELECT v FROM dev.a ORDER BY valid_from", "11 12")
	})
	t.Run("swapped tables with history", func(t *testing.T) {
		f := newFixture(t, "s", readings(""), "t", otherReadings(""), "a", `MODEL (); SELECT * FROM __ref("s")`)
		f.build()
		f.with("s", otherReadings(""), "t", readings("")).refusedWith(onlyReader, UpstreamMissing, "another model's rows")
	})
}
