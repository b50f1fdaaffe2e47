package build

import (
	"fmt"
	"testing"
	"time"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/move"
)

const (
	feedTable = "MODEL (materialized table); SELECT meter, kwh FROM feed"
	protect   = `CREATE INDEX ON dev.t (kwh); GRANT SELECT ON dev.t TO PUBLIC;
		ALTER TABLE dev.t ENABLE ROW LEVEL SECURITY; CREATE POLICY mine ON dev.t USING (meter = 1)`
)

// protected requires that a table has what protect gave dev.t, with the policy on this column.
func (f *fixture) protected(table, column string) {
	f.Helper()
	f.rows(`SELECT relhasindex, relrowsecurity, has_table_privilege('public', c.oid, 'SELECT'), pg_get_expr(polqual, polrelid)
		FROM pg_class c LEFT JOIN pg_policy ON polrelid = c.oid WHERE c.oid = '`+table+`'::regclass`, "t,t,t,("+column+" = 1)")
}

func TestATableKeepsItsProtectionInAnotherSchema(t *testing.T) {
	in := func(schema, rest string) string {
		return "MODEL (materialized table, schema " + schema + "); SELECT meter, kwh FROM feed" + rest
	}
	f := newFixture(t, "t", feedTable, "twin", feedTable, "v", "MODEL (); TABLE feed")
	f.build()
	f.exec(protect + "; CREATE VIEW mine AS TABLE dev.t; ALTER VIEW dev.v SET (security_barrier)")
	f.with("t", in("marts", ""), "twin", in("marts", ""), "v", "MODEL (schema marts); TABLE feed").decides("t: renamed from t", "twin: renamed from twin", "v: renamed from v")
	f.build()
	f.protected("marts.t", "meter")
	f.rows("SELECT reloptions FROM pg_class WHERE oid = 'marts.v'::regclass", "{security_barrier=true}")

	f.only("t", in("edited", " WHERE kwh > 10")).build()
	f.protected("edited.t", "meter")
	f.only("u", in("renamed", " WHERE kwh > 10")).build()
	f.protected("renamed.u", "meter")
	f.kwh("mine", "11 20")

	f.buildWith(Options{Target: model.Target{Name: dev.Name, Schema: dev.Schema, Schemas: map[string]string{"renamed": "mapped"}}})
	f.protected("mapped.u", "meter")
	f.rows("SELECT table_schema FROM information_schema.view_table_usage WHERE view_name = 'mine'", "renamed")
}

func TestATableKeepsItsProtectionWhenAnotherModelTakesItsName(t *testing.T) {
	f := newFixture(t, "t", feedTable)
	f.build()
	f.exec(protect)
	f.with("u", "MODEL (materialized table); SELECT meter AS m, kwh FROM feed", "t", "MODEL (materialized table); SELECT 1 AS meter")
	f.refusedWith(Options{Select: []string{"t"}}, move.HistoryMoved, "select u too")
	f.buildWith(Options{Jobs: 1})
	f.protected("dev.u", "m")

	f.exec("DROP POLICY mine ON dev.u; ALTER TABLE dev.u DISABLE ROW LEVEL SECURITY")
	f.with("w", f.models["u"], "u", `MODEL (); TABLE __ref("w")`).build()
	f.rows("SELECT indexname FROM pg_indexes WHERE tablename = 'w'", "w_kwh_idx")
}

func TestAnArchiveHasNoForeignKeyToAnotherTable(t *testing.T) {
	f := withHistory(t)
	f.exec("CREATE TABLE meters (id int PRIMARY KEY); INSERT INTO meters VALUES (1), (2); ALTER TABLE dev.a ADD FOREIGN KEY (meter) REFERENCES meters ON DELETE CASCADE")
	f.only("b", readings("migrate_from a")).build()
	f.sweeps(time.Hour, "archive a")
	f.buildWith(Options{FullRefresh: true})
	f.exec("DELETE FROM meters")
	f.kwh(f.archive("a"), "10 11 20")
	f.kwh(f.archive("b"), "10 11 12 20")
	f.kwh("dev.b", "")
}

func TestACarriedNameChangesOnlyInWholeWords(t *testing.T) {
	f := newFixture(t, "t", feedTable)
	f.build()
	f.exec("CREATE INDEX pubst ON dev.t (kwh); CREATE INDEX latest_t_kwh ON dev.t (kwh); CREATE INDEX on_t ON dev.t (kwh)")
	f.only("u", feedTable).build()
	f.rows("SELECT indexname FROM pg_indexes WHERE tablename = 'u' ORDER BY 1", "latest_u_kwh on_u u_pubst")
}

func TestAPolicyThatReadsItsOwnTableReadsTheNewOne(t *testing.T) {
	f := newFixture(t, "t", feedTable)
	f.build()
	f.exec("CREATE POLICY latest ON dev.t FOR UPDATE USING (kwh = (SELECT max(o.kwh) FROM dev.t o WHERE o.meter = t.meter)); UPDATE feed SET kwh = 0")
	const policy = "SELECT qual FROM pg_policies WHERE tablename = 't'"
	want := f.query(policy)
	f.build()
	f.rows(policy, want)
	f.rows(archives, "0")
}

func TestTablespacesCarryOver(t *testing.T) {
	f := newFixture(t, "a", readings(""), "t", feedTable)
	role, run := f.unprivilegedRole()
	f.ok(run(Options{}))
	cold := f.db.Name + "_cold"
	f.exec("SET allow_in_place_tablespaces = on")
	f.exec("CREATE TABLESPACE " + cold + " LOCATION ''")
	f.exec(fmt.Sprintf(`GRANT CREATE ON TABLESPACE %s TO %s; ALTER TABLE dev.a SET TABLESPACE %[1]s; ALTER TABLE dev.t SET TABLESPACE %[1]s;
		ALTER TABLE dev.a ADD PRIMARY KEY (meter, at) USING INDEX TABLESPACE %[1]s; CREATE INDEX ON dev.a (kwh);
		CREATE INDEX ON dev.t (kwh) TABLESPACE %[1]s; INSERT INTO feed VALUES (1, '2026-01-03', 12)`, cold, role))
	f.only("b", readings("migrate_from a"), "t", feedTable)
	f.ok(run(Options{}))
	f.rows("SELECT relname FROM pg_class WHERE relnamespace = 'dev'::regnamespace AND reltablespace <> 0 ORDER BY 1", "a a_pkey b b_pkey t t_kwh_idx")

	f.exec(fmt.Sprintf("REVOKE CREATE ON TABLESPACE %s FROM %s; DELETE FROM feed WHERE meter = 2", cold, role))
	result, err := Run(t.Context(), f.connectAs(role, nil), f.set(), Options{Target: dev})
	f.ok(err)
	f.advises(result.Advisories, move.LeftBehind, "tablespace "+cold)
	f.rows("SELECT indexname FROM pg_indexes WHERE tablename = 't'", "t_kwh_idx")
}

func TestTablesWithOtherReadersDoNotSwapNamesUnasked(t *testing.T) {
	const other = feedTable + " WHERE meter = 2"
	f := newFixture(t, "t", feedTable, "u", other)
	f.build()
	f.exec("GRANT SELECT ON dev.t, dev.u TO PUBLIC; CREATE INDEX ON dev.t (kwh)")
	f.with("t", other, "u", feedTable).build()
	f.with("t", feedTable, "u", other)
	for _, change := range []string{"ALTER TABLE dev.u ENABLE ROW LEVEL SECURITY", "ALTER TABLE dev.u DISABLE ROW LEVEL SECURITY; REVOKE ALL ON dev.u FROM PUBLIC"} {
		f.exec(change)
		f.refusedWith(Options{}, move.HistoryElsewhere, "--resume t")
	}
	f.buildWith(Options{Resume: []string{"t", "u"}})
	f.kwh("dev.t", "10 11 20")
}
