package build

import (
	"strings"
	"testing"
)

func TestATableIsArchivedBeforeItsWindowIsFirstReplaced(t *testing.T) {
	for _, before := range []string{"", "incremental_strategy merge, unique_key kwh", "incremental_strategy delete_insert, unique_key kwh"} {
		t.Run(before, func(t *testing.T) {
			f := newFixture(t, "a", readings(before))
			f.build()
			f.exec("DELETE FROM feed WHERE kwh = 20")
			f.only("a", readings("incremental_strategy delete_insert, lookback 3d")).build()
			f.kwh("dev.a", "10 11")
			f.kwh(f.archive("a"), "10 11 20")

			f.exec("DROP TABLE " + f.archive("a"))
			f.build()
			if archive := f.archive("a"); archive != "" {
				t.Errorf("a second build made %s", archive)
			}
		})
	}
}

func TestThePlanNamesChangesToHowRowsAreMatched(t *testing.T) {
	snapshot := func(key, kwh string) string {
		return "MODEL (materialized snapshot, check_columns [*], unique_key " + key + "); SELECT meter, at, " + kwh + " FROM feed"
	}
	for _, c := range []struct{ before, after, ending string }{
		{readings(""), readings("incremental_strategy merge, unique_key kwh"), "; incremental_strategy was append; it had no unique_key"},
		{readings(""), readings("incremental_strategy delete_insert"), "; incremental_strategy was append; the table is archived first"},
		{readings(""), strings.Replace(readings(""), "cursor at", "cursor kwh", 1), "rows; cursor was at"},
		{snapshot("[meter, at]", "kwh"), snapshot("kwh", "kwh"), "version; unique_key was meter, at"},
		{snapshot("[meter, at]", "kwh"), snapshot("[meter, at]", "2 * kwh AS kwh"), "only the edit changes them"},
		{snapshot("kwh", "kwh"), snapshot("energy", "kwh AS energy"), "get a new version"},
	} {
		t.Run(c.ending, func(t *testing.T) {
			f := newFixture(t, "a", c.before)
			f.build()
			if reason := f.only("a", c.after).decides().Steps[0].Reason; !strings.HasSuffix(reason, c.ending) {
				t.Error(reason)
			}
		})
	}
}
