package build

import (
	"testing"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
)

func TestAppendWithNoKeyThroughAnEdit(t *testing.T) {
	const add = "INSERT INTO feed VALUES (1, '2026-01-02', "
	times := func(factor string) string { return "MODEL (); SELECT at, kwh * " + factor + " AS kwh FROM feed" }
	f := newFixture(t, "v", times("1"), "a", `MODEL (materialized incremental, cursor at); TABLE __ref("v")`)
	f.build()

	// The stored row has left the source, and the new one happens to get its value.
	f.exec("TRUNCATE feed; " + add + "1)")
	f.with("v", times("11")).refusedWith(Options{}, RowsUnclear, "(at)")
	f.with("v", times("12")).build()
	f.kwh("dev.a", "10 11 12 20")
	f.exec(add + "2)")
	f.build()
	f.with("v", times("100")).build()
	f.kwh("dev.a", "10 11 12 20 24")
	f.exec("DELETE FROM feed WHERE kwh = 1; " + add + "3)")
	f.build()
	f.build()
	f.kwh("dev.a", "10 11 12 20 24 300")

	f.exec(add + "4)")
	f.with("v", times("1000")).refusedWith(Options{}, RowsUnclear, "--resume a")
	f.with("v", times("100")).build()
	f.with("v", times("1000")).build()
	f.kwh("dev.a", "10 11 12 20 24 300 400")

	// The earlier query no longer runs.
	f.exec("ALTER TABLE feed RENAME kwh TO wh")
	f.with("v", "MODEL (); SELECT at, wh * 2 AS kwh FROM feed").refusedWith(Options{}, RowsUnclear, "(at)")
	f.buildWith(Options{Resume: []string{"a"}})
	f.kwh("dev.a", "4 6 8 10 20")
	f.kwh(f.archive("a"), "10 11 12 20 24 300 400")
}

func TestAppendWithNoKeyGainsAColumn(t *testing.T) {
	f := newFixture(t, "a", selecting("cursor at", "at, kwh"))
	f.build()
	f.exec("INSERT INTO feed VALUES (0, '2026-01-02', 11)")
	f.with("a", selecting("cursor at", "at, kwh, meter")).refused(RowsUnclear, "(at, kwh)")
	f.exec("DELETE FROM feed WHERE meter = 0")
	f.build()
	f.exec("INSERT INTO feed VALUES (7, '2026-01-02', 11)")
	f.build()
	f.rows("SELECT meter FROM dev.a WHERE kwh = 11 ORDER BY 1", "7 ")
}

func TestAnEditRepairsAnAppendThatFails(t *testing.T) {
	f := newFixture(t, "a", selecting("cursor at", "at, 220 / kwh AS kwh"))
	f.build()
	f.exec("INSERT INTO feed VALUES (1, '2026-01-02', 0)")
	f.with("a", selecting("cursor at", "at, 220 / greatest(kwh, 1) AS kwh")).build()
	f.kwh("dev.a", "11 20 22 220")
}

func TestAModelThatReadsARenamedOneByItsTable(t *testing.T) {
	f := newFixture(t, "a", readings(""))
	f.build()
	f.exec("ALTER DATABASE " + f.db.Name + " SET search_path = public, dev")
	for _, table := range []string{"dev.a", `__source("dev.a")`, "a"} {
		f.only("b", readings("migrate_from a"), "v", "MODEL (); TABLE "+table).refused(SourceRenamed, "dev.b")
	}
	f.buildWith(Options{Select: []string{"b"}})
	f.refusedWith(Options{}, SourceRenamed, `__ref("b")`)
	f.advises(f.only("v", "MODEL (); TABLE dev.b").decides().Advisories, move.LeftBehind, "dev.b")
}

func TestAViewTakesTheNameOfAModelRenamedByHand(t *testing.T) {
	f := withHistory(t)
	for _, old := range []string{`MODEL (); TABLE __ref("b")`, "MODEL (materialized table); TABLE feed"} {
		f.only("a", old, "b", selecting("cursor at", "*, 1 AS n")).refusedWith(Options{}, move.HistoryElsewhere, "migrate_from a")
	}
	f.with("b", selecting("cursor at, migrate_from a", "*, 1 AS n")).build()
	f.kwh("dev.b", "10 11 12 20")
}

func TestASourceColumnsNameIsUsedAgain(t *testing.T) {
	const header = "MODEL (materialized incremental, cursor at); "
	f := newFixture(t, "star", readings(""), "v", "MODEL (); TABLE feed", "through", header+`TABLE __ref("v")`,
		"plain", header+"SELECT at, kwh FROM feed", "sum", header+`SELECT at, kwh + 1 AS more FROM __ref("v")`, "other", header+"SELECT at, meter + 1 AS m FROM feed")
	f.build()
	f.exec("ALTER TABLE feed RENAME kwh TO old; ALTER TABLE feed ADD kwh int DEFAULT -1; INSERT INTO feed VALUES (1, '2026-01-03', 12, -2)")
	f.refused(ColumnUnclear, "so plain would mix")
	f.with("plain", header+"SELECT at, old AS kwh FROM feed").refused(ColumnUnclear, "so sum would mix")
	f.buildWith(Options{Resume: []string{"sum"}})
	f.build()
	f.kwh("dev.plain", "10 11 12 20")
	for _, name := range []string{"star", "through"} {
		f.rows("SELECT old, kwh FROM dev."+name+" ORDER BY 1", "10, 11, 12,-2 20,")
	}
}

func TestAReusedNameReachesAModelThatIsBuiltLater(t *testing.T) {
	const header = "MODEL (materialized incremental, cursor at); "
	f := newFixture(t, "v", "MODEL (); TABLE feed", "t", `MODEL (materialized table); TABLE __ref("v")`,
		"star", header+`TABLE __ref("t")`, "plain", header+`SELECT at, kwh FROM __ref("v")`,
		"w", "MODEL (); SELECT at, kwh FROM feed", "sum", header+`SELECT at, kwh + 1 AS more FROM __ref("w")`)
	f.build()
	f.exec("ALTER TABLE feed RENAME kwh TO old; ALTER TABLE feed ADD kwh int DEFAULT -1; INSERT INTO feed VALUES (1, '2026-01-03', 12, -2)")
	f.buildWith(Options{Select: []string{"v", "t", "w"}})
	f.refusedWith(Options{Select: []string{"plain"}}, ColumnUnclear, "so plain would mix")
	f.refusedWith(Options{Select: []string{"+sum"}}, ColumnUnclear, "so sum would mix")
	f.with("w", "MODEL (); SELECT at, old AS kwh FROM feed").buildWith(Options{Select: []string{"w"}})
	f.buildWith(Options{Resume: []string{"plain"}})
	f.build()
	f.rows("SELECT old, kwh FROM dev.star ORDER BY 1", "10, 11, 12,-2 20,")
	f.rows("SELECT more FROM dev.sum ORDER BY 1", "11 12 13 21")
}

func TestAReusedNameWaitsForAnUnselectedModelInBetween(t *testing.T) {
	const reader = `MODEL (materialized incremental, cursor at); TABLE __ref("mid")`
	for _, kind := range []string{"view", "table"} {
		mid := "MODEL (materialized " + kind + `); TABLE __ref("s")`
		t.Run("in a source, behind a "+kind, func(t *testing.T) {
			f := newFixture(t, "s", "MODEL (materialized table); TABLE feed", "mid", mid, "a", reader)
			f.build()
			f.exec("ALTER TABLE feed RENAME kwh TO old; ALTER TABLE feed ADD kwh int DEFAULT -1; INSERT INTO feed VALUES (1, '2026-01-03', 12, -2)")
			f.refusedWith(Options{Select: []string{"s", "a"}}, UpstreamMissing, "dev.mid")
			f.buildWith(Options{Select: []string{"s"}})
			f.refusedWith(Options{Select: []string{"a"}}, UpstreamMissing, "kwh of feed")
			f.buildWith(Options{Select: []string{"mid"}})
			f.buildWith(Options{Select: []string{"a"}})
			f.rows("SELECT old, kwh FROM dev.a ORDER BY 1", "10, 11, 12,-2 20,")
		})
		t.Run("in a model, behind a "+kind, func(t *testing.T) {
			f := newFixture(t, "s", "MODEL (materialized table); SELECT at, kwh FROM feed", "mid", mid, "a", reader)
			f.build()
			f.with("s", "MODEL (materialized table, renamed_columns [kwh old]); SELECT at, kwh AS old, -meter AS kwh FROM feed")
			f.refusedWith(Options{Select: []string{"s", "a"}}, UpstreamMissing, "under the name kwh")
			f.exec("INSERT INTO feed VALUES (2, '2026-01-03', 12)")
			f.build()
			f.rows("SELECT old FROM dev.a ORDER BY 1", "10 11 12 20")
		})
	}
}

func TestMergeTakesACursorThatBecomesNull(t *testing.T) {
	f := newFixture(t, "a", selecting("incremental_strategy merge, unique_key meter, cursor at", "*"))
	f.build()
	f.exec("INSERT INTO feed VALUES (2, NULL, 0)")
	f.build()
	f.kwh("dev.a", "11 20")
	f.exec("DELETE FROM feed WHERE kwh IN (0, 10); UPDATE feed SET at = NULL, kwh = 21 WHERE meter = 2")
	f.build()
	f.kwh("dev.a", "11 21")
}

func TestWhatIsPlannedToFailFails(t *testing.T) {
	f := newFixture(t, "a", readings(""))
	f.build()
	f.exec("ALTER TABLE dev.a ALTER meter SET NOT NULL")
	f.with("a", selecting("cursor at", "at, kwh")).refused(SchemaChanged, "NOT NULL")
}

func TestAModelThatReadsAnotherByItsTable(t *testing.T) {
	const table = "MODEL (materialized table); "
	f := newFixture(t, "z", table+"TABLE feed", "y", "MODEL (schema marts); TABLE feed")
	f.build()
	f.with("a", table+"TABLE dev.z").refused(TableUnclear, "dev.z")
	f.with("a", table+`TABLE __source("dev.z")`).refused(TableUnclear, "dev.z")

	f.homes.Schemas = []string{"dev", "prod"}
	f.with("a", table+`SELECT z.kwh FROM"dev"."z"WHERE true`, "b", table+"TABLE marts.y", "c", table+`TABLE __source("marts.y")`,
		"d", "MODEL (); WITH z AS (SELECT 1 AS kwh) TABLE z").build()
	f.exec("INSERT INTO feed VALUES (1, '2026-01-03', 12)")
	f.buildWith(Options{Select: []string{"+a"}})
	f.kwh("dev.a", "10 11 12 20")
	f.kwh("dev.d", "1")

	f.exec("DELETE FROM feed WHERE kwh < 20; DROP VIEW marts.y")
	f.buildWith(Options{Target: model.Target{Name: "prod", Schema: "prod", Schemas: map[string]string{"marts": "prod_marts"}}})
	for _, name := range []string{"a", "b", "c"} {
		f.kwh("prod."+name, "20")
	}

	edits, err := f.set().Rename("z", "x")
	f.ok(err)
	if got := edits[1].After.Text; got != table+`SELECT z.kwh FROM __ref("x") AS z WHERE true` {
		t.Error(got)
	}

	f.homes.Schemas = []string{"dev", "public"}
	f.only("feed", table+"SELECT 1 AS kwh", "a", table+"TABLE feed").refused(TableUnclear, "public.feed")
	f.with("a", table+`TABLE __source("public.feed")`).build()
	f.kwh("dev.a", "20")
}

func TestAModelThatReadsItsOwnTable(t *testing.T) {
	const newer = "MODEL (materialized incremental, cursor at); SELECT * FROM feed WHERE at > (SELECT max(at) FROM dev.a)"
	f := newFixture(t, "a", readings(""))
	f.build()
	f.with("a", newer).refusedWith(Options{}, TableUnclear, "cannot read itself")
	f.refusedWith(Options{Target: prod}, TableUnclear, "cannot read itself")
	f.with("a", `MODEL (materialized table); TABLE __source("dev.a")`).buildWith(Options{Target: prod})
	f.kwh("prod.a", "10 11 20")
}

func TestATableNameThatBecomesAReferenceReplaysNothing(t *testing.T) {
	f := newFixture(t, "z", "MODEL (schema elsewhere); TABLE feed")
	f.buildWith(Options{Target: prod})
	f.only("a", "MODEL (materialized incremental, cursor at, replay_on_change full); SELECT at, kwh FROM elsewhere.z").build()
	f.exec("TRUNCATE feed; INSERT INTO feed VALUES (1, '2026-01-03', 12)")
	f.with("z", "MODEL (schema elsewhere); TABLE feed").buildWith(Options{TakeOver: []string{"z"}})
	f.build()
	f.kwh("dev.a", "10 11 12 20")
}

func TestAColumnThatIsQualifiedByItsSchema(t *testing.T) {
	const table = "MODEL (materialized table); "
	readers := map[string]string{
		"a": `SELECT"marts".b.kwh FROM marts.b`,
		"c": `SELECT marts.b.* FROM __source("marts.b") WHERE b.kwh > 0`,
		"d": `SELECT (SELECT marts.b.kwh FROM (SELECT 0 AS kwh) b) FROM marts.b WHERE b.kwh > 0`,
		"e": `SELECT marts.b.kwh FROM marts.b JOIN other.b ON other.b.kwh < marts.b.kwh`,
		"g": `SELECT marts.b.kwh FROM marts.b JOIN feed USING (kwh)`,
		"h": `SELECT raw.feed.kwh FROM __source("raw.feed")`,
	}
	f := newFixture(t, "b", "MODEL (materialized table, schema marts); SELECT kwh FROM feed")
	f.exec("CREATE SCHEMA other; CREATE TABLE other.b AS SELECT 0 AS kwh")
	for name, query := range readers {
		f.with(name, table+query)
	}
	check := func() {
		t.Helper()
		f.buildWith(Options{Target: model.Target{Name: "dev", Schema: "dev", Schemas: map[string]string{"marts": "dev_marts", "raw": "public"}}})
		for name := range readers {
			f.rows("SELECT sum(v) FROM dev."+name+" t(v)", "41")
		}
	}
	check()

	edits, err := f.set().RenameColumn("b", "kwh", "energy", func(*model.Model) ([]string, error) { return []string{"kwh"}, nil })
	f.ok(err)
	for _, edit := range edits {
		f.models[modelName(edit.After)] = edit.After.Text
	}
	edits, err = f.set().Rename("b", "z")
	f.ok(err)
	delete(f.models, "b")
	for _, edit := range edits {
		f.models[modelName(edit.After)] = edit.After.Text
	}
	check()
}

func TestAPlanCompilesAQueryThatSamplesAModel(t *testing.T) {
	const table = "MODEL (materialized table, schema dev); "
	f := newFixture(t, "b", table+"TABLE feed", "c", table+`SELECT nope FROM __ref("b") TABLESAMPLE system (100)`)
	f.plans("c: fail")
	for _, clause := range []string{"sistem (100)", "system (1, 2)", "bernoulli (100) REPEATABLE (true)"} {
		f.with("c", table+`SELECT kwh FROM __ref("b") TABLESAMPLE `+clause).plans("c: fail")
	}
	f.with("c", table+`SELECT s.kwh FROM feed f, LATERAL (SELECT * FROM __ref("b") TABLESAMPLE system (f.kwh)) s`).plans()
	f.with("c", table+`SELECT x.kwh FROM dev.b x TABLESAMPLE system ((100)) REPEATABLE (1)WHERE true`).build()
	f.with("b", "MODEL (schema dev); TABLE feed").plans("c: fail")
	f.buildWith(Options{Select: []string{"b"}})
	f.with("b", table+"TABLE feed").build()
	f.kwh("dev.c", "10 11 20")
}

func TestAModelThatReadsOneRenamedByAnotherTarget(t *testing.T) {
	f := newFixture(t, "a", readings(""))
	f.build()
	readers := []Options{{Target: dev}, {Target: dev}}
	readers[0].Target.Name = "shares_the_schema"
	readers[1].Target.Name, readers[1].Target.Schema = "elsewhere", "elsewhere"
	for _, reader := range readers {
		f.only("v", "MODEL (materialized table); TABLE dev.a").buildWith(reader)
	}
	f.only("b", readings("migrate_from a")).build()
	for _, reader := range readers {
		f.only("v", "MODEL (materialized table); TABLE dev.a").refusedWith(reader, SourceRenamed, "read dev.b instead")
		f.only("v", "MODEL (materialized table); TABLE dev.b").buildWith(reader)
	}
}
