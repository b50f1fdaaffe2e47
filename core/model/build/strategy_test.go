package build

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
)

func TestIncrementalStrategies(t *testing.T) {
	const purge = "TRUNCATE feed; "
	for name, c := range map[string]struct{ entries, columns, change, want string }{
		"append ties":         {"cursor at", "*", "INSERT INTO feed VALUES (2, '2026-01-02', 21), (1, '2026-01-02', 11)", "10 11 11 20 21"},
		"append after purge":  {"cursor at", "*", purge + "INSERT INTO feed VALUES (2, '2026-01-02', 21)", "10 11 20 21"},
		"append late and nil": {"cursor at, lookback 1d", "*", "INSERT INTO feed VALUES (3, '2026-01-01', 30), (3, '2025-01-01', 99), (4, NULL, 40)", "10 11 20 30 40"},
		"append volatile":     {"cursor at", "*, now() AS seen, to_json(kwh) AS j", "INSERT INTO feed VALUES (2, '2026-01-02', 21)", "10 11 20 21"},
		"append by key":       {"incremental_strategy append, cursor at, unique_key meter", "*", "UPDATE feed SET kwh = 0; INSERT INTO feed VALUES (2, '2026-01-02', 21)", "10 11 20 21"},
		"numeric cursor":      {"cursor kwh, lookback 5", "*", "INSERT INTO feed VALUES (3, NULL, 15), (3, NULL, 14)", "10 11 15 20"},
		"merge":               {"incremental_strategy merge, unique_key [meter, at]", "*", purge + "INSERT INTO feed VALUES (1, '2026-01-01', 15), (NULL, NULL, 30)", "11 15 20 30"},
		"merge latest":        {"incremental_strategy merge, unique_key meter, cursor at", "*", "INSERT INTO feed VALUES (1, '2026-01-03', 12), (1, NULL, 0)", "12 20"},
		"replace window":      {"incremental_strategy delete_insert, cursor at, lookback 1d", "*", "DELETE FROM feed WHERE kwh = 20; UPDATE feed SET kwh = kwh + 5", "15 16"},
		"replace after purge": {"incremental_strategy delete_insert, cursor at", "*", purge + "INSERT INTO feed VALUES (1, '2026-01-03', 12)", "10 11 12 20"},
		"replace keys":        {"incremental_strategy delete_insert, unique_key meter, cursor at", "*", "UPDATE feed SET kwh = kwh + 5", "15 16 20"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "m", "MODEL (materialized incremental, "+c.entries+"); SELECT "+c.columns+" FROM feed")
			buildsTwice := func() {
				f.build()
				built := f.query("SELECT m::text FROM dev.m ORDER BY 1")
				f.build()
				f.rows("SELECT m::text FROM dev.m ORDER BY 1", built)
			}
			buildsTwice()
			f.exec(c.change)
			buildsTwice()
			f.kwh("dev.m", c.want)
		})
	}
}

func TestDuplicateKeysRefuse(t *testing.T) {
	f := newFixture(t, "m", "MODEL (materialized incremental, incremental_strategy merge, unique_key meter); TABLE feed")
	f.refused(DuplicateKey, "(meter) = (1)")
	f.only("s", "MODEL (materialized snapshot, unique_key kwh, updated_at at); TABLE feed").build()
	f.exec("INSERT INTO feed TABLE feed")
	f.refused(DuplicateKey, "(kwh)")
}

func TestSnapshotByTimestamp(t *testing.T) {
	const history = "SELECT kwh, valid_from::date < '2026-02-01', valid_to IS NULL FROM dev.s ORDER BY meter, valid_from"
	f := newFixture(t, "s", "MODEL (materialized snapshot, unique_key meter, updated_at at, invalidate_hard_deletes true); SELECT * FROM feed WHERE kwh <> 11")
	f.build()
	f.exec("UPDATE feed SET kwh = 15, at = '2026-01-05' WHERE kwh = 10; DELETE FROM feed WHERE meter = 2")
	f.build()
	f.advises(f.buildWith(Options{FullRefresh: true}).Advisories, SnapshotKept, "keeps the history")
	f.rows(history, "10,t,f 15,t,t 20,t,f")
	f.rows("SELECT valid_from, valid_to FROM dev.s WHERE kwh = 10", "2026-01-01,2026-01-05")

	f.exec("INSERT INTO feed VALUES (2, '2026-01-01', 20)")
	f.build()
	f.build()
	f.rows(history, "10,t,f 15,t,t 20,t,f 20,f,t")

	f.with("s", "MODEL (); TABLE feed").refused(SnapshotKept, "history")
	f.buildWith(Options{RebuildSnapshots: []string{"s"}})
	f.kwh(f.archive("s"), "10 15 20 20")
}

func TestSchemaChanges(t *testing.T) {
	const columns = "SELECT attname FROM pg_attribute WHERE attrelid = 'dev.a'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
	changed := func(policy string) string {
		return "MODEL (materialized incremental, cursor at, on_schema_change " + policy + "); SELECT at, kwh, 'new' AS note FROM feed"
	}
	f := newFixture(t, "a", readings(""), "v", `MODEL (); SELECT * FROM __ref("a")`)
	f.build()
	f.with("a", changed("fail")).refused(SchemaChanged, "note is new, meter is gone")
	f.with("a", changed("ignore")).build()
	f.rows(columns, "meter at kwh")
	f.exec("INSERT INTO feed VALUES (2, '2026-01-02', 21)")
	f.with("a", changed("append_new_columns")).build()
	f.rows(columns, "meter at kwh note")
	f.with("a", changed("sync_all_columns")).build()
	f.rows(columns, "at kwh note")
	f.rows("SELECT kwh, note FROM dev.v ORDER BY 1", "10, 11, 20, 21,new")
	f.rows("SELECT meter, kwh FROM "+f.archive("a")+" ORDER BY 2", "1,10 1,11 2,20 ,21")
	f.rows("SELECT count(*) FROM pg_class WHERE relname ~ '^_sqb_'", "1")
}

func TestReplayOnChange(t *testing.T) {
	for replay, want := range map[string]string{"forward": "10 11 20", "bounded-12h": "10 20 110", "full": "100 110 200"} {
		t.Run(replay, func(t *testing.T) {
			f := newFixture(t, "v", "MODEL (); SELECT meter, at, kwh FROM feed",
				"m", "MODEL (materialized incremental, cursor at, replay_on_change "+replay+`); SELECT * FROM __ref("v")`)
			f.build()
			f.with("v", "MODEL (); SELECT meter, at, kwh * 10 AS kwh FROM feed")
			f.buildWith(Options{Select: []string{"m"}})
			f.kwh("dev.m", "10 11 20")
			f.build()
			f.build()
			f.kwh("dev.m", want)
		})
	}
}

func TestRebuiltTablesKeepWhatIsAroundThem(t *testing.T) {
	table := func(columns string) string { return "MODEL (materialized table); SELECT " + columns + " FROM feed" }
	f := newFixture(t, "t", table("*"), "u", table("*"), "v", `MODEL (); SELECT t.* FROM __ref("t") NATURAL JOIN __ref("u")`)
	f.build()
	f.exec(`CREATE INDEX by_meter ON dev.t (meter); CREATE INDEX by_kwh ON dev.t (kwh); GRANT SELECT ON dev.t, dev.v TO PUBLIC;
		CREATE VIEW mine WITH (security_barrier) AS SELECT kwh FROM dev.t; CREATE MATERIALIZED VIEW frozen AS TABLE dev.u; UPDATE feed SET kwh = kwh + 1`)
	f.build()
	f.exec("REFRESH MATERIALIZED VIEW frozen")
	f.kwh("frozen", "11 12 21")

	f.advises(f.with("t", table("at, kwh")).build().Advisories, move.LeftBehind, "by_meter")
	f.kwh("mine", "11 12 21")
	f.rows("SELECT indexname FROM pg_indexes WHERE tablename = 't'", "by_kwh")
	f.rows("SELECT relname, relacl::text ~ ',=r/', reloptions FROM pg_class WHERE relname ~ '^(t|v|mine|_sqb_.*)$' ORDER BY 1", "mine,,{security_barrier=true} t,t, v,t,")
	f.only("t", table("at")).refused(move.ViewInTheWay, "public.mine")
}

func TestOnlyWhatWasBuiltHereIsReplaced(t *testing.T) {
	f := newFixture(t, "t", "MODEL (materialized table); TABLE feed")
	f.build()
	f.exec("DROP TABLE dev.t; CREATE TABLE dev.t AS SELECT 7 AS kwh")
	f.refused(NotBuiltHere, "dev.t")
	f.kwh("dev.t", "7")
	f.exec("CREATE TYPE dev.status AS ENUM ('open')")
	f.only("status", "MODEL (); TABLE feed").refused(NotBuiltHere, "dev.status is a type")
	f.only("status", "MODEL (schema pg_marts); TABLE feed").refused(model.BadHeader, "reserves")
}

func TestARestoredDatabaseGoesOn(t *testing.T) {
	f := withHistory(t)
	dump := f.db.Dump("--schema=dev")
	f.exec("DROP SCHEMA dev CASCADE")
	f.db.Exec(dump)
	f.only("b", readings("")).build()
	f.kwh("dev.b", "10 11 12 20")
}

func TestAFailureStopsOnlyItsReaders(t *testing.T) {
	f := newFixture(t, "bad", "MODEL (materialized table); SELECT 1 / (kwh - 10) FROM feed", "reader", `MODEL (); TABLE __ref("bad")`, "fine", "MODEL (); TABLE feed")
	result, err := f.run(Options{})
	ended := map[string]move.Phase{}
	for _, outcome := range result.Outcomes {
		ended[outcome.Step.Model] = outcome.Phase
	}
	if err == nil || ended["bad"] != Failed || ended["reader"] != Skipped || ended["fine"] != Built {
		t.Errorf("got %v and %v", err, ended)
	}
	if plan, _ := f.run(Options{Select: []string{"reader"}}); plan.Plan.Steps[0].Blocked.Code != UpstreamMissing {
		t.Error("a missing upstream was not named")
	}
	f.only("m", "MODEL (materialized incremental, cursor day); TABLE feed").refused(model.BadHeader, "cursor names day")
}

func TestAModelChangesItsKind(t *testing.T) {
	f := newFixture(t, "reader", `MODEL (); SELECT kwh FROM __ref("m")`)
	for _, header := range []string{"", "materialized table", "materialized incremental, cursor at", "materialized incremental, cursor at, table_type unlogged"} {
		f.with("m", "MODEL ("+header+"); TABLE feed").build()
		f.kwh("dev.reader", "10 11 20")
	}
	f.rows("SELECT relpersistence FROM pg_class WHERE relname = 'm'", "u")
	f.exec("DELETE FROM feed WHERE kwh = 10")
	f.with("m", "MODEL (); TABLE feed").build()
	f.kwh("dev.reader", "11 20")
	f.kwh(f.archive("m"), "10 11 20")

	f.with("m", "MODEL (materialized snapshot, unique_key meter, check_columns [kwh]); TABLE feed").refused(move.HistoryMissing, "archive")
	f.buildWith(Options{StartFresh: []string{"m"}})
	f.exec("UPDATE feed SET at = NULL; UPDATE feed SET kwh = 21 WHERE meter = 2")
	f.with("m", "MODEL (materialized snapshot, unique_key meter, check_columns [kwh]); SELECT *, 'x' AS note FROM feed").build()
	f.rows("SELECT kwh, note, valid_to = lead(valid_from) OVER (PARTITION BY meter ORDER BY valid_from) FROM dev.m ORDER BY 1", "11,, 20,,t 21,x,")
}

// Rows arrive in order and tie often, while the feed forgets its oldest. All that a build saw is there once.
func TestAppendKeepsEveryRowOnce(t *testing.T) {
	f := newFixture(t)
	f.exec("TRUNCATE feed; CREATE TABLE seen (LIKE feed)")
	random, day := rand.New(rand.NewPCG(1, 2)), 0
	for round := range 25 {
		f.exec(fmt.Sprintf("DELETE FROM feed WHERE at < date '2026-01-01' + %d", day-random.IntN(3)))
		for range random.IntN(5) {
			day += random.IntN(4) / 3
			f.exec(fmt.Sprintf("WITH row AS (INSERT INTO feed VALUES (%d, date '2026-01-01' + %d, nullif(%d, 0)) RETURNING *) INSERT INTO seen TABLE row",
				random.IntN(2), day, random.IntN(2)))
		}
		name := fmt.Sprint("m", round/4)
		f.only(name, readings("lookback 1d")).build()
		f.rows("SELECT * FROM dev."+name+" ORDER BY 1, 2, 3", f.query("TABLE seen ORDER BY 1, 2, 3"))
	}
}

func TestAppendKnowsAnEditedRowByItsSourcesKey(t *testing.T) {
	const header = "MODEL (materialized incremental, cursor at, lookback 1d); "
	f := newFixture(t, "keyed", header+"SELECT at, id AS n, kwh + 0 AS kwh FROM (TABLE feed) inner_query", "keyless", header+"SELECT at, kwh FROM feed",
		"fanned", header+"SELECT id, at, kwh + step AS kwh FROM feed, generate_series(0, (SELECT count(*) FROM feed) - 3) step WHERE id = 3")
	f.exec("ALTER TABLE feed ADD id serial PRIMARY KEY")
	f.build()
	f.exec("UPDATE feed SET kwh = 25 WHERE kwh = 20; INSERT INTO feed VALUES (2, '2026-01-02', 21)")
	advisories := f.build().Advisories
	f.kwh("dev.keyed", "10 11 20 21")
	f.kwh("dev.fanned", "11 12")
	f.kwh("dev.keyless", "10 11 20 21 25")
	f.advises(advisories, MaybeEdited, "dev.keyless")
	if len(advisories) > 1 {
		t.Errorf("more was said: %v", advisories)
	}
}
