package build

import (
	"fmt"
	"strings"
	"testing"

	"example.com/retrofit/core/model"
)

// renameColumn edits the models as the command does.
func (f *fixture) renameColumn(name, from, to string) {
	f.Helper()
	edits, err := f.set().RenameColumn(name, from, to, func(m *model.Model) ([]string, error) {
		plan, err := Preview(f.Context(), f.conn, f.set(), Options{Target: dev})
		f.ok(err)
		return plan.QueryColumns(m.Name)
	})
	f.ok(err)
	for _, edit := range edits {
		f.models[modelName(edit.After)] = edit.After.Text
	}
}

// Each query gives the same rows under the same names after kwh is renamed upstream, and is not seen as changed.
func TestRenamingAColumnRepairsItsReaders(t *testing.T) {
	queries := map[string]string{ // with what the repaired one must hold
		`SELECT kwh FROM __ref("e") ORDER BY kwh`:                                                     `SELECT energy AS kwh FROM __ref("e") ORDER BY kwh`,
		`SELECT (e.KWH)::text, 'kwh' AS word FROM __ref("e") -- kwh`:                                  `(e.energy)::text AS kwh, 'kwh' AS word`,
		`SELECT kwh AS energy FROM __ref("e")`:                                                        `SELECT energy FROM`,
		`SELECT kwh, count(*) FROM __ref("e") x GROUP BY kwh HAVING kwh > 10`:                         `GROUP BY energy HAVING energy > 10`,
		`SELECT CASE WHEN meter IS DISTINCT FROM 1 THEN 0 ELSE kwh END FROM __ref("e")`:               `energy END AS kwh FROM`,
		`WITH c AS (SELECT * FROM __ref("e")) SELECT sum(kwh) OVER (ORDER BY c.kwh) FROM c`:           `sum(energy) OVER (ORDER BY c.energy)`,
		`WITH c AS (SELECT kwh FROM __ref("e")) SELECT kwh FROM c`:                                    `(SELECT energy AS kwh FROM __ref("e")) SELECT kwh FROM c`,
		`SELECT kwh FROM __ref("e") JOIN other USING (meter)`:                                         `SELECT e.energy AS kwh`,
		`SELECT f.kwh, e.kwh AS mine FROM feed f JOIN __ref("e") USING (meter, at)`:                   `SELECT f.kwh, e.energy AS mine`,
		`SELECT (SELECT max(kwh) FROM __ref("e") WHERE meter = f.meter), kwh FROM feed f`:             `max(energy) FROM __ref("e") WHERE meter = f.meter), kwh FROM`,
		`SELECT kwh FROM __ref("e") UNION SELECT kwh + 1 FROM __ref("e") ORDER BY kwh`:                `energy AS kwh FROM __ref("e") UNION SELECT energy + 1`,
		`SELECT l.n FROM __ref("e"), LATERAL (SELECT kwh * 2 AS n) l, generate_series(kwh, 11)`:       `generate_series(e.energy, 11)`,
		`SELECT energy, kwh FROM __ref("e") JOIN other USING (meter)`:                                 `(SELECT meter, at, energy AS kwh FROM __ref("e")) AS e JOIN`,
		`SELECT kwh FROM __ref("e") x JOIN feed USING (kwh)`:                                          `FROM __ref("e")) x JOIN`,
		`SELECT count(*) FROM __ref("e") NATURAL JOIN (SELECT 10 AS kwh) ten`:                         `AS e NATURAL`,
		`SELECT to_jsonb(e) FROM __ref("e")`:                                                          `AS e`,
		`SELECT *, 1 AS energy FROM __ref("e")`:                                                       `AS e`,
		`SELECT meter FROM __ref("e") WHERE EXISTS (SELECT FROM feed WHERE kwh = 20)`:                 `WHERE kwh = 20`,
		`WITH RECURSIVE r AS (TABLE __ref("e") UNION SELECT meter, at, kwh FROM r) SELECT kwh FROM r`: `SELECT energy AS kwh FROM r`,
	}
	f := newFixture(t, "e", "MODEL (); SELECT meter, at, kwh FROM feed")
	f.exec("CREATE TABLE other AS SELECT 1 AS meter, 5 AS energy")
	wants, rows := map[string]string{}, map[string]string{}
	for query, want := range queries {
		name := fmt.Sprint("r", len(wants))
		f.models[name], wants[name] = "MODEL (); "+query, want
	}
	read := func(name string) string {
		return f.query("SELECT to_json(r)::text FROM dev." + name + " r UNION ALL SELECT version_hash FROM dev._sqlbuild_fingerprints WHERE model_name = '" + name + "' ORDER BY 1")
	}
	f.build()
	for name := range wants {
		rows[name] = read(name)
	}
	f.renameColumn("e", "kwh", "energy")
	f.plans("e: renamed energy")
	f.build()
	for name, want := range wants {
		if got := read(name); got != rows[name] || !strings.Contains(f.models[name], want) {
			t.Errorf("%s\nlacks %s, or gives\n%s for\n%s", f.models[name], want, got, rows[name])
		}
	}
}

func TestRenamingAColumnInItsOwnQuery(t *testing.T) {
	for query, want := range map[string]string{
		`SELECT at, kwh FROM feed ORDER BY kwh`:                                                `SELECT at, kwh AS "Energy" FROM feed ORDER BY "Energy"`,
		`SELECT at, meter + 0 kwh FROM feed GROUP BY at, meter`:                                `meter + 0 AS "Energy" FROM`,
		`SELECT at, m % 2 AS kwh FROM (SELECT at, meter FROM feed) f (at, m) GROUP BY at, kwh`: `m % 2 AS "Energy" FROM (SELECT at, meter FROM feed) f (at, m) GROUP BY at, 2`,
		`SELECT at, kwh FROM feed UNION SELECT at, 0 FROM feed`:                                `kwh AS "Energy" FROM feed UNION`,
		`SELECT f.*, 1 AS one FROM feed f`:                                                     `SELECT f.meter, f.at, f.kwh AS "Energy", 1 AS one`,
		`SELECT*FROM feed`:                                                                     `SELECT meter, at, kwh AS "Energy" FROM feed`,
		`TABLE feed; -- all`:                                                                   "kwh AS \"Energy\" FROM (\nTABLE feed\n) AS renamed; -- all",
	} {
		t.Run(query, func(t *testing.T) {
			const header = "MODEL (materialized incremental, replay_on_change full, incremental_strategy append, cursor at, unique_key [at, kwh], audits [check(kwh >= 0)]); "
			f := newFixture(t, "a", header+query, "all", header+`SELECT * FROM __ref("a")`, "child", `MODEL (audits [references(kwh, all.kwh)]); SELECT kwh FROM __ref("all")`)
			f.build()
			before := f.query("SELECT kwh FROM dev.a ORDER BY 1")
			f.exec("TRUNCATE feed")
			f.renameColumn("a", "KWH", `"Energy"`)
			if text := f.models["a"]; !strings.Contains(text, want) || !strings.Contains(text, `[at, "Energy"], audits [check("Energy" >= 0)], renamed_columns [kwh "Energy"]`) {
				t.Fatal(text)
			}
			f.build()
			f.rows(`SELECT "Energy" FROM dev.all ORDER BY 1`, before)
			f.renameColumn("a", `"Energy"`, "kwh")
			f.build()
			f.kwh("dev.a", before)
			f.kwh("dev.child", before)
			f.rows(archives, "0")
		})
	}
}
