package build

import "testing"

func TestTrackingByAColumnThatOldRowsLack(t *testing.T) {
	const (
		replacing = "materialized incremental, incremental_strategy delete_insert, "
		merging   = "materialized incremental, incremental_strategy merge, cursor at, "
		snapshot  = "materialized snapshot, snapshot_strategy timestamp, "
	)
	for name, c := range map[string]struct{ header, before, after string }{
		"delete_insert cursor": {replacing, "cursor at", "cursor loaded"},
		"append cursor":        {"materialized incremental, ", "cursor at", "cursor loaded"},
		"merge key":            {merging, "unique_key kwh", "unique_key [kwh, loaded]"},
		"snapshot key":         {snapshot + "updated_at at, ", "unique_key kwh", "unique_key [kwh, loaded]"},
		"snapshot updated_at":  {snapshot + "unique_key kwh, ", "updated_at at", "updated_at loaded"},
	} {
		t.Run(name, func(t *testing.T) {
			text := func(entry, columns string) string {
				return "MODEL (" + c.header + entry + "); SELECT " + columns + " FROM feed"
			}
			f := newFixture(t, "a", text(c.before, "at, kwh"))
			f.build()
			f.with("a", text(c.before, "at, kwh, at + 1 AS loaded")).build()
			f.with("a", text(c.after, "at, kwh, at + 1 AS loaded")).refused(SchemaChanged, "loaded is NULL")
			if f.decides().Blocked() == nil {
				t.Fatal("the plan does not stop")
			}
			f.exec("UPDATE dev.a SET loaded = at + 1")
			f.build()
			f.kwh("dev.a", "10 11 20")
		})
	}
}

func TestResumeAcceptsANewKeyWithNulls(t *testing.T) {
	f := newFixture(t, "a", readings("incremental_strategy merge, unique_key kwh"))
	f.exec("INSERT INTO feed VALUES (NULL, '2026-01-02', 30)")
	f.build()
	f.with("a", readings("incremental_strategy merge, unique_key [kwh, meter]")).refusedWith(Options{}, SchemaChanged, "--resume a")
	f.buildWith(Options{Resume: []string{"a"}})
	f.build()
	f.kwh("dev.a", "10 11 20 30")
	f.kwh(f.archive("a"), "10 11 20 30")
}

func TestMergeKeepsTheNewerRowUnderLookback(t *testing.T) {
	f := newFixture(t, "a", readings("incremental_strategy merge, unique_key meter, lookback 7d"))
	f.exec("INSERT INTO feed VALUES (3, '2999-01-01', 30)")
	f.build()
	f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-01', 1), (2, '2026-01-01', 21), (3, '2026-01-01', 31), (4, '2025-12-31', 40)")
	f.build()
	f.kwh("dev.a", "11 21 31 40")
}
