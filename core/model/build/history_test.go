package build

import (
	"strings"
	"testing"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
)

// otherReadings is another incremental model, which has only the second meter.
func otherReadings(entries string) string { return readings(entries) + " WHERE meter = 2" }

func (f *fixture) refusedWith(options Options, code diag.Code, mention string) {
	f.Helper()
	if _, err := f.run(options); !diag.Is(err, code) || !strings.Contains(err.Error()+diag.From(err).Hint, mention) {
		f.Fatalf("got %v, want %s about %q", err, code, mention)
	}
}

func TestARelationBelongsToItsTarget(t *testing.T) {
	f := newFixture(t, "a", readings("schema marts"))
	f.buildWith(Options{Target: prod})
	f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12); CREATE SCHEMA dev_public; CREATE TABLE dev_public.feed AS SELECT 1 AS meter, current_date AS at, 7 AS kwh")
	f.refusedWith(Options{StartFresh: []string{"*"}}, move.OtherTarget, `schemas = { marts = "dev_marts" }`)
	f.only("b", readings("schema marts")).refused(move.OtherTarget, "marts.a")
	f.only("b", readings("migrate_from marts.a")).refused(move.OtherTarget, "marts.a")
	f.only("v", "MODEL (schema marts); SELECT 1").sweeps(-time.Minute, "")

	f.only("a", readings("schema marts")).buildWith(Options{Target: model.Target{Name: "dev", Schema: "dev", Schemas: map[string]string{"marts": "dev_marts", "public": "dev_public"}}})
	f.kwh("dev_marts.a", "7")
	f.kwh("marts.a", "10 11 20")

	// A target that is renamed takes its relations along, and knows their moves.
	f.only("b", readings("schema marts, migrate_from a")).buildWith(Options{Target: prod})
	live := model.Target{Name: "live", Schema: "prod"}
	f.buildWith(Options{Target: live, TakeOver: []string{"*"}})
	f.advises(f.buildWith(Options{Target: live}).Advisories, move.MoveFinished, "marts.a")
	f.kwh("marts.b", "10 11 12 20")
	f.refusedWith(Options{Target: prod}, move.OtherTarget, "live")
	if did := f.sweep(live, time.Hour); len(did) != 1 || did[0] != "archive a" {
		t.Error(did)
	}
}

func TestEachValueOfAVariableSchemaIsATarget(t *testing.T) {
	as := func(schema string, varies bool) Options {
		return Options{Target: model.Target{Name: "dev", Schema: schema, SchemaVaries: varies}}
	}
	f := newFixture(t, "a", readings(""))
	f.buildWith(as("ann", true))
	f.buildWith(as("bob", true))
	f.refusedWith(as("written_out", false), move.HistoryElsewhere, "migrate_from ann.a")
	f.with("shared", readings("schema marts")).buildWith(as("ann", true))
	f.refusedWith(as("bob", true), move.OtherTarget, "with the schema ann")
}

func TestANameThatIsUsedAgain(t *testing.T) {
	f := withHistory(t).only("b", readings("migrate_from a"), "a", otherReadings(""))
	f.exec("INSERT INTO feed VALUES (2, '2025-01-01', 5)")
	f.refused(move.HistoryMoved, "history of b")
	f.refusedWith(Options{Select: []string{"a"}, StartFresh: []string{"a"}}, move.HistoryMoved, "select b too")
	f.buildWith(Options{Select: []string{"b"}})
	f.refused(move.HistoryMoved, "history of b")
	f.buildWith(Options{StartFresh: []string{"*"}})
	f.build()
	f.kwh("dev.a", "5")
	f.kwh("dev.b", "10 11 12 20")

	// On a new target, the later model's rows are not the earlier one's origin.
	f.buildWith(Options{Target: prod, Select: []string{"a"}})
	f.exec("DELETE FROM feed WHERE meter = 2")
	f.buildWith(Options{Target: prod})
	f.kwh("prod.b", "12")
}

func TestAViewMayTakeARenamedModelsName(t *testing.T) {
	f := withHistory(t).only("b", readings("migrate_from a"), "a", `MODEL (); TABLE __ref("b")`)
	f.build()
	f.kwh("dev.a", "10 11 12 20")
	f.kwh(f.archive("a"), "10 11 20")
	f.with("c", readings("migrate_from "+f.archive("a"))).refused(move.Conflicting, "moved on to dev.b")
	delete(f.models, "c")
	f.sweeps(-time.Minute, "drop a")
}

func TestBothModelsMayResumeFromOneTable(t *testing.T) {
	f := withHistory(t).with("b", readings("migrate_from a"))
	f.refused(move.HistoryMoved, "history of b")
	f.buildWith(Options{Resume: []string{"a"}})
	f.build()
	f.kwh("dev.a", "10 11 12 20")
	f.kwh("dev.b", "10 11 12 20")
	f.only("b", readings("migrate_from a")).decides("b: done from a")
}

func TestRenamesByHandThatReuseAName(t *testing.T) {
	f := withHistory(t).only("b", readings(""), "a", otherReadings(""))
	f.refused(move.HistoryElsewhere, "dev.a seems to hold its history")

	f.only("a", readings(""), "b", otherReadings("")).build()
	f.only("b", readings(""), "a", otherReadings("")).refused(move.HistoryElsewhere, "may be another model's")
	f.only("a", otherReadings("")).refused(move.HistoryElsewhere, "dev.b")
	f.buildWith(Options{Resume: []string{"a"}})
	f.kwh("dev.a", "10 11 12 20")

	// A build has now run without b.
	f.with("b", readings("lookback 1d")).refused(move.HistoryElsewhere, "left the project")
	f.with("b", otherReadings("")).build()
}

func TestModelsThatDifferOnlyInWhatTheyRead(t *testing.T) {
	reader := func(upstream string) string {
		return `MODEL (materialized incremental, cursor at); SELECT * FROM __ref("` + upstream + `")`
	}
	const first, second = "MODEL (); SELECT * FROM feed WHERE meter = 1", "MODEL (); SELECT * FROM feed WHERE meter = 2"
	f := newFixture(t)
	project := func(namesAndTexts ...string) *fixture { return f.only("v", first, "w", second).with(namesAndTexts...) }
	project("a", reader("v")).build()
	project("a", reader("w"), "b", reader("v")).refused(move.HistoryElsewhere, "dev.a seems to hold its history")
	f.only("v", second, "old", first, "a", reader("v"), "b", reader("old")).refused(move.HistoryElsewhere, "dev.a seems to hold its history")

	project("a", reader("v"), "b", reader("w")).build()
	project("a", reader("w"), "b", reader("v")).refused(move.HistoryElsewhere, "may be another model's")
	project("a", reader("w")).refused(move.HistoryElsewhere, "logic that dev.b")
	f.only("v", second, "a", reader("v")).refused(move.HistoryElsewhere, "logic that dev.b")

	project("a", reader("v")).build()
	project("a", reader("v"), "b", reader("v")).refused(move.HistoryElsewhere, "left the project")

	// To read another model is an ordinary edit, as long as every table stays with its model.
	project("a", reader("w"), "b", reader("w")).build()
	f.kwh("dev.a", "10 11")
	f.only("u", first+" AND true", "a", reader("u"), "b", reader("u"), "w", second, "c", reader("w")+" LIMIT 9").build()
}

func TestAQueryThatMovesToAnotherModelWithANewHeader(t *testing.T) {
	incremental := func(header, meter string) string {
		return "MODEL (materialized incremental, cursor at" + header + "); SELECT * FROM feed WHERE meter = " + meter
	}
	const edited = ", on_schema_change fail"
	f := newFixture(t)
	f.only("a", incremental("", "1"), "a_v2", incremental("", "2")).build()
	f.only("a", incremental(edited, "2")).refused(move.HistoryElsewhere, "logic that dev.a_v2")
	f.only("a", incremental("", "3"), "a_v2", incremental("", "2"), "a_legacy", incremental(edited, "1")).refused(move.HistoryElsewhere, "dev.a seems to hold its history")
	f.only("a", incremental(edited, "1"), "a_v2", incremental("", "2")).build()
}

func TestARevertedRename(t *testing.T) {
	changed := strings.Replace(readings("migrate_from a"), "*", "*, 1 AS more", 1)
	for name, entries := range map[string]string{"one schema": "", "a schema that no header names": "schema marts, "} {
		t.Run(name, func(t *testing.T) {
			f := withHistory(t).only("b", strings.Replace(changed, "migrate_from a", entries+"migrate_from dev.a", 1))
			f.build()
			f.sweeps(-time.Minute, "archive a")
			f.exec("TRUNCATE feed")
			f.only("a", readings("")).refused(move.HistoryMoved, ".b,")
			_, err := f.run(Options{})
			f.only("a", readings("migrate_from "+hintedMove.FindStringSubmatch(diag.From(err).Hint)[1])).build()
			f.kwh("dev.a", "10 11 12 20")
		})
	}
	t.Run("started afresh and made again", func(t *testing.T) {
		f := withHistory(t).only("b", changed)
		f.build()
		f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-04', 13)")
		f.only("a", readings("")).buildWith(Options{StartFresh: []string{"a"}})
		f.exec("TRUNCATE feed")
		f.only("b", changed).decides("b: superseded replace from a")
		f.build()
		f.kwh("dev.b", "13")
	})
}

func TestATableThatIsArchivedOrGone(t *testing.T) {
	f := withHistory(t).only("v", "MODEL (); SELECT 1")
	f.sweeps(time.Hour, "archive a")
	archive := f.archive("a")
	f.only("a", readings("")).refused(move.HistoryMissing, archive)
	f.sweeps(-time.Minute, "keep a")
	f.only("b", readings("")).refused(move.HistoryElsewhere, "dev.a")
	f.only("b", readings("migrate_from a")).refusedWith(Options{}, move.NoOrigin, strings.TrimPrefix(archive, "dev."))
	f.only("a", readings("replay_on_change full, migrate_from "+archive)).build()
	f.kwh("dev.a", "10 11 12 20")
	f.sweeps(-time.Minute, "drop a")

	f.exec("DROP TABLE dev.a")
	f.refused(move.HistoryMissing, "is gone")
	f.buildWith(Options{StartFresh: []string{"a"}})
	f.build()
	f.kwh("dev.a", "12")
	f.only().sweeps(time.Hour, "archive a")
	f.sweeps(-time.Minute, "drop a for good")
}

func TestEarlierNames(t *testing.T) {
	f := withHistory(t)
	f.buildWith(Options{Target: prod})
	f.only("b", readings("migrate_from a")).build()
	f.exec("TRUNCATE feed")
	f.only("c", readings("migrate_from b")).refusedWith(Options{Target: prod}, move.NoOrigin, "prod.a seems to hold")
	f.only("c", readings("migrate_from a")).refused(move.Conflicting, "moved on to dev.b")
	f.only("c", readings("migrate_from [a, b]")).decides("c: migrate from b")
	f.only("a", readings("migrate_from [b, a]")).buildWith(Options{Target: prod})
	f.only("c", readings("migrate_from [b, a]")).buildWith(Options{Target: prod})
	f.build()
	f.kwh("dev.c", "10 11 12 20")
	f.kwh("prod.c", "12")
	f.with("d", readings("migrate_from b")).refused(move.Conflicting, "moved on to dev.c")
}

func TestAnUpstreamThatIsRenamedAndChanged(t *testing.T) {
	reader := func(upstream string) string {
		return `MODEL (materialized incremental, cursor at); SELECT * FROM __ref("` + upstream + `")`
	}
	f := newFixture(t, "v", "MODEL (); TABLE feed", "a", reader("v"))
	f.build()
	f.only("w", "MODEL (); SELECT * FROM feed WHERE kwh > 0", "b", reader("w")).refused(move.HistoryElsewhere, "dev.a")
	f.advises(f.with("v", "MODEL (); TABLE feed").decides().Advisories, move.Ambiguous, "dev.a")
	f.advises(f.only("b", otherReadings("")).decides().Advisories, move.HistoryLeft, "dev.a")
}

func TestKindsAndKeysThatCannotTakeTheRows(t *testing.T) {
	snapshot := func(entries string) string {
		return "MODEL (materialized snapshot, check_columns [*], " + entries + "); TABLE feed"
	}
	f := withHistory(t)
	f.only("a", snapshot("unique_key kwh")).refused(move.Incompatible, "another kind")
	f.only("s", snapshot("unique_key kwh, migrate_from a")).refused(move.Incompatible, "another kind")
	f.only("m", readings("incremental_strategy merge, unique_key meter, migrate_from a")).refused(move.Incompatible, "(meter) = (1)")

	f.only("a", readings("incremental_strategy delete_insert, unique_key meter")).refused(move.Incompatible, "(meter) = (1)")
	f.buildWith(Options{Resume: []string{"a"}})
	f.kwh("dev.a", "12 20")
	f.kwh(f.archive("a"), "10 11 20")

	f.exec("INSERT INTO feed VALUES (1, '2026-01-04', 13)")
	f.only("s", snapshot("unique_key [meter, at]")).build()
	f.only("t", snapshot("unique_key meter, migrate_from s")).refused(move.Incompatible, "(meter) = (1)")
	f.only("s", snapshot("unique_key kwh")).build()
	f.exec("CREATE TABLE adopted AS TABLE dev.s")
	f.only("m", readings("migrate_from public.adopted")).refused(move.Incompatible, "another kind")
}

func TestOutsideViewsFollowOrAreNamed(t *testing.T) {
	table := func(columns string) string { return "MODEL (materialized table); SELECT " + columns + " FROM feed" }
	f := newFixture(t, "t", table("meter, kwh"), "v", "MODEL (); SELECT kwh FROM feed", "a", readings(""))
	f.build()
	f.exec(`CREATE INDEX ON dev.t (kwh); CREATE VIEW on_t AS SELECT t.kwh FROM dev.t JOIN dev.t other USING (meter, kwh);
		CREATE VIEW on_v AS TABLE dev.v; CREATE VIEW on_a AS TABLE dev.a; CREATE MATERIALIZED VIEW frozen AS TABLE dev.t;
		TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12)`)
	f.only("u", table("meter, kwh AS energy"), "w", "MODEL (); SELECT kwh FROM feed", "b", readings("")).
		plans("b: view follows public.on_a", "u: renamed energy, view stays public.frozen, view follows public.on_t", "w: view follows public.on_v")
	f.advises(f.build().Advisories, move.LeftBehind, "frozen")
	f.kwh("on_t", "12")
	f.kwh("on_v", "12")
	f.kwh("on_a", "10 11 12 20")
	f.rows("SELECT count(*) FROM pg_indexes WHERE tablename = 'u' AND indexdef ~ 'energy'", "1")
	f.advises(f.decides().Advisories, move.LeftBehind, "frozen reads dev.t")
	f.sweeps(time.Hour, "archive a, keep t, archive v")

	f.only("u", table("meter, kwh::bigint AS energy")).plans("u: retyped energy, view blocks public.on_t, fail")
	f.refused(move.ViewInTheWay, "on_t")
	f.only("u", table("kwh AS energy")).plans("u: dropped meter, view blocks public.on_t, fail")
	f.only("u", table("meter::bigint, kwh AS energy")).plans("u: retyped meter, view follows public.on_t")
	f.build()
}

func TestAViewOnANameThatChangesHandsIsNamed(t *testing.T) {
	f := newFixture(t, "t", "MODEL (materialized table); TABLE feed")
	f.build()
	f.exec("CREATE VIEW mine AS TABLE dev.t")
	f.with("u", f.models["t"], "t", f.models["t"]+" LIMIT 1").plans("t: view stays public.mine")
}
