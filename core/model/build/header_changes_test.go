package build

import "testing"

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
