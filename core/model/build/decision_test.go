package build

import (
	"strings"
	"testing"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
)

const events = "SELECT origin_name, destination_name, discovery, decision FROM dev._sqlbuild_migrations ORDER BY created_at"

func TestMigrateThenDone(t *testing.T) {
	f := withHistory(t).only("b", readings("migrate_from a, replay_on_change full, table_type unlogged"))
	if how := f.decides("b: migrate from a").Steps[0].Move.How; how != "physical copy, permanent -> unlogged, promote by swap" {
		t.Error(how)
	}
	f.build()
	f.kwh("dev.b", "10 11 12 20")
	f.kwh("dev.a", "10 11 20")
	f.rows("SELECT relpersistence FROM pg_class WHERE relname = 'b'", "u")

	f.decides("b: done from a")
	f.advises(f.build().Advisories, move.MoveFinished, "can be removed")
	f.kwh("dev.b", "10 11 12 20")
	f.rows(events, "a,b,manual,migrate")
}

func TestMigrateAcrossSchemasAndBack(t *testing.T) {
	f := withHistory(t).only("a", readings("schema marts, migrate_from dev.a"))
	f.build()
	f.kwh("marts.a", "10 11 12 20")
	f.exec("TRUNCATE feed")
	f.only("a", readings("migrate_from marts.a")).decides("a: superseded replace from a")
	f.build()
	f.kwh("dev.a", "10 11 12 20")
	f.kwh(f.archive("migration_previous__a"), "10 11 20")
	f.decides("a: done from a")
}

func TestOriginMissing(t *testing.T) {
	f := withHistory(t)
	f.exec("DROP TABLE dev.a")
	f.only("b", readings("migrate_from a")).decides("b: origin missing from a")
	f.refused(move.NoOrigin, "dev.a")

	first := f.buildWith(Options{Target: model.Target{Name: "new", Schema: "fresh"}})
	f.advises(first.Advisories, move.NoOrigin, "from scratch")
	f.kwh("fresh.b", "12")
	f.exec("INSERT INTO feed VALUES (1, '2026-01-04', 13)")
	f.buildWith(Options{Target: model.Target{Name: "new", Schema: "fresh"}})
	f.kwh("fresh.b", "12 13")
}

func TestRedo(t *testing.T) {
	f := withHistory(t)
	f.exec("CREATE TABLE dev.b (other text)")
	f.only("b", readings("migrate_from a")).decides("b: redo from a")
	f.build()
	f.kwh("dev.b", "10 11 12 20")
	f.rows("SELECT count(other) FROM "+f.archive("migration_previous__b"), "0")
}

func TestConflictThenForcedReplace(t *testing.T) {
	f := withHistory(t).with("b", readings(""))
	f.buildWith(Options{Select: []string{"b"}})
	f.only("b", readings("migrate_from a"), "untouched", "MODEL (); SELECT 1").decides("b: conflict from a")
	f.refused(move.Conflicting, "dev.b")
	f.kwh("dev.b", "12")

	f.with("b", readings("migrate_from a, migrate_force true")).decides("b: forced replace from a")
	f.build()
	f.build()
	f.kwh("dev.b", "10 11 12 20")
	f.kwh(f.archive("migration_previous__b"), "12")
	f.rows(events, "a,b,manual,forced replace")
}

func TestIncompatibleOrigins(t *testing.T) {
	f := withHistory(t)
	f.exec("CREATE VIEW dev.v AS TABLE feed")
	f.only("b", readings("migrate_from v")).refused(move.Incompatible, "is a view")
	selecting := func(entries, columns string) *fixture {
		return f.only("new", "MODEL (); SELECT "+columns+" FROM feed",
			"b", "MODEL (materialized incremental, migrate_from a, "+entries+`); SELECT new.* FROM __ref("new")`)
	}
	selecting("cursor at, on_schema_change fail", "*, 1 AS extra").refused(move.Incompatible, "extra is new")
	selecting("cursor at", "meter, at, kwh::text").refused(move.Incompatible, "another type family")
	selecting("cursor day", "meter, at + 1 AS day, kwh").refused(move.Incompatible, "no column day")
	selecting("cursor at", "meter, at, missing").refused(QueryFailed, "missing")
	selecting("cursor at", "meter, at::timestamp, kwh + 0.5 AS kwh").build()
	f.kwh("dev.b", "10 11 12.5 20")
}

func TestSnapshotMove(t *testing.T) {
	snapshot := func(entries, name string) string {
		return "MODEL (materialized snapshot, unique_key meter, check_columns [*], " + entries + "); SELECT meter, kwh, " + name + " AS name FROM feed WHERE meter = 2"
	}
	f := newFixture(t, "a", snapshot("", "'x'::varchar(10)"))
	f.build()
	f.exec("UPDATE feed SET kwh = 21")
	f.only("b", snapshot("migrate_from a", "'x'::varchar(11)")).refused(move.Incompatible, "still fits")
	f.only("b", snapshot("migrate_from a", "'x'::varchar(5)")).build()
	f.rows("SELECT kwh, valid_to IS NULL FROM dev.b ORDER BY valid_from", "20,f 21,t")
}

func TestSwappedNamesAreRefused(t *testing.T) {
	f := withHistory(t).with("b", readings(""))
	f.build()
	f.only("a", readings("migrate_from b, migrate_force true"), "b", readings("migrate_from a, migrate_force true")).refused(move.Conflicting, "another move")
}

func chain(view, facts, totals string) []string {
	return []string{
		view, "MODEL (); SELECT * FROM feed",
		facts, `MODEL (materialized incremental, cursor at, replay_on_change full); SELECT ` + view + `.* FROM __ref("` + view + `")`,
		totals, `MODEL (materialized table); WITH ` + totals + `_rows AS (SELECT * FROM __ref("` + facts + `")) SELECT sum(kwh) AS kwh FROM ` + totals + `_rows`,
	}
}

func TestDiscoveryFollowsARenamedChain(t *testing.T) {
	f := newFixture(t, chain("v1", "f1", "t1")...)
	f.build()
	f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12)")

	f.only(chain("v2", "f1", "t1")...).decides("v2: renamed from v1")
	f.build()
	f.kwh("dev.f1", "10 11 12 20")

	f.exec("TRUNCATE feed")
	f.only(chain("v3", "f2", "t2")...).decides("v3: renamed from v2", "f2: migrate from f1", "t2: renamed from t1")
	f.build()
	f.only(chain("v3", "f3", "t2")...).decides("f3: migrate from f2")
	f.exec("INSERT INTO feed VALUES (1, '2026-01-04', 13)")
	f.build()
	f.exec("TRUNCATE feed")
	f.only(chain("v1", "f2", "t2")...).decides("v1: renamed from v3", "f2: superseded replace from f3")
	f.build()
	f.decides()
	f.kwh("dev.t2", "66")
	f.rows("SELECT decision, count(*) FROM dev._sqlbuild_migrations WHERE discovery = 'automatic' GROUP BY 1 ORDER BY 1", "migrate,2 renamed,4 superseded replace,1")
}

func TestDiscoveryNeverGuesses(t *testing.T) {
	f := withHistory(t)
	f.advises(f.only("b", readings(""), "c", readings("")).decides().Advisories, move.Ambiguous, "dev.a")
	f.only("b", readings("schema other")).refused(move.HistoryElsewhere, "dev.a")
	f.only("b", readings("lookback 1d")).decides()
	f.only("b", readings("migrate_from a"), "c", readings("")).decides("b: migrate from a")

	f.only("a", readings(""), "twin", readings("")).build()
	f.advises(f.only("b", readings("")).build().Advisories, move.Ambiguous, "dev.a or dev.twin")
	f.kwh("dev.b", "12")
}

func TestLongAndOddNames(t *testing.T) {
	long, odd := strings.Repeat("é", 31), `It's "odd" 100%`
	f := newFixture(t, odd, readings(""))
	f.build()
	f.exec(`TRUNCATE feed; CREATE INDEX ON dev."It's ""odd"" 100%" (at); CREATE TABLE dev.` + long + ` ()`)
	f.only(long, readings(`migrate_from "It's ""odd"" 100%"`)).build()
	f.kwh("dev."+long, "10 11 20")
	if f.archive(`migration_previous__é_[0-9a-f]{8}`) == "" {
		t.Error("no archive with a shortened name")
	}
}

func TestAPartitionedTableIsAdopted(t *testing.T) {
	f := newFixture(t, "b", readings("migrate_from public.legacy"))
	f.exec(`CREATE TABLE legacy (LIKE feed, PRIMARY KEY (meter, at)) PARTITION BY RANGE (at); CREATE INDEX ON legacy (kwh);
		CREATE TABLE rest PARTITION OF legacy DEFAULT; INSERT INTO legacy VALUES (1, '2025-01-01', 1), (1, '2026-01-01', 10)`)
	f.advises(f.build().Advisories, move.LeftBehind, "partition")
	f.kwh("dev.b", "1 10 11 20")
	f.rows("SELECT indexname FROM pg_indexes WHERE tablename = 'b' ORDER BY 1", "b_kwh_idx b_pkey")
	f.sweeps(0, "")
}

func TestAStrayOriginDoesNotBeatDiscovery(t *testing.T) {
	edited := func(entries string) string { return selecting("cursor at, "+entries, "*, 1 AS n") }
	other := selecting("cursor at", "meter, at, -kwh AS kwh")
	f := newFixture(t, "a", readings("migrate_from never"), "other", other)
	f.build()
	f.exec("TRUNCATE feed; CREATE TABLE dev.loose (LIKE feed); INSERT INTO dev.loose VALUES (9, '2025-01-01', 9)")

	for _, origin := range []string{"other", "loose"} {
		f.only("b", readings("migrate_from "+origin), "other", other).refusedWith(Options{Select: []string{"b"}}, move.HistoryElsewhere, "migrate_from a")
	}
	f.only("b", readings("migrate_from other")).refused(move.HistoryElsewhere, "dev.a")
	f.only("b", readings(""), "thief", selecting("cursor at, migrate_from a", "meter, at, 0 AS kwh")).refused(move.HistoryElsewhere, "thief")
	f.only("b", readings("migrate_from gone")).refused(move.NoOrigin, "dev.a")

	// With an edit, only the header that came along says that b was a.
	f.only("b", edited("migrate_from never")).refused(move.NoOrigin, "dev.a")
	f.exec("ALTER TABLE dev.loose RENAME TO never")
	f.refused(move.HistoryElsewhere, "dev.a")

	f.only("b", readings("migrate_from never")).buildWith(Options{Resume: []string{"b"}})
	f.kwh("dev.b", "9")
	f.only("b", readings("migrate_from never"), "c", readings("migrate_from a")).build()
	f.kwh("dev.c", "10 11 20")
}

func TestAHeaderKeepsAnOriginWhoseNameIsUsedAgain(t *testing.T) {
	f := withHistory(t).only("b", readings("migrate_from a"))
	f.build()
	f.with("a", selecting("cursor at", "meter, at, -kwh AS kwh")).buildWith(Options{StartFresh: []string{"a"}})
	delete(f.models, "b")
	f.with("c", selecting("cursor at, migrate_from a", "*, 1 AS n")).refusedWith(Options{Select: []string{"c"}}, move.HistoryElsewhere, "migrate_from b")
}
