package build

import (
	"strings"
	"testing"
)

func TestAPlanKnowsWhatOnATableStopsItsChange(t *testing.T) {
	const (
		all       = "meter, at, kwh"
		generated = "ALTER TABLE dev.a ADD wh int GENERATED ALWAYS AS (kwh * 1000) STORED"
		key       = "ALTER TABLE dev.a ADD CONSTRAINT one PRIMARY KEY (meter, at)"
	)
	for name, c := range map[string]struct{ add, model, mention, remove string }{
		"a domain": {"CREATE DOMAIN required AS int NOT NULL; CREATE DOMAIN id AS required; ALTER TABLE dev.a ALTER meter TYPE id",
			selecting("cursor at", "at, kwh"), "domain required", "ALTER TABLE dev.a ALTER meter TYPE int"},
		"retyped under a generated column": {generated, selecting("cursor at, renamed_columns [kwh e]", "meter, at, kwh::bigint AS e"), "generated column wh", "ALTER TABLE dev.a DROP wh"},
		"dropped under a generated column": {generated, selecting("cursor at, on_schema_change sync_all_columns", "meter, at"), "generated column wh", "ALTER TABLE dev.a DROP wh"},
		"retyped under a policy": {"CREATE POLICY mine ON dev.a USING (meter = 1) WITH CHECK (EXISTS (SELECT FROM feed f WHERE f.kwh = a.kwh))",
			"MODEL (materialized table, renamed_columns [meter m]); SELECT meter::bigint AS m, at, kwh::text FROM feed", "policy mine", "ALTER POLICY mine ON dev.a WITH CHECK (EXISTS (SELECT FROM feed f WHERE f.meter = a.meter))"},
		"a foreign key": {key + "; CREATE TABLE notes (meter int, at date, FOREIGN KEY (meter, at) REFERENCES dev.a)",
			selecting("cursor at, table_type unlogged", all), "notes_meter_at_fkey", "ALTER TABLE notes SET UNLOGGED"},
		"row security on a view": {"ALTER TABLE dev.a ENABLE ROW LEVEL SECURITY", "MODEL (); TABLE feed", "row security", "ALTER TABLE dev.a DISABLE ROW LEVEL SECURITY"},
		"a policy on a view":     {"CREATE POLICY mine ON dev.a USING (meter = 1)", "MODEL (); TABLE feed", "policy mine", "DROP POLICY mine ON dev.a"},
		"a publication":          {"CREATE PUBLICATION out FOR TABLE dev.a", selecting("cursor at, table_type unlogged", all), "publication", "DROP PUBLICATION out"},
		"a unique index":         {key, "MODEL (materialized snapshot, unique_key [meter, at], check_columns [*]); TABLE feed", "unique index dev.one", "ALTER TABLE dev.a DROP CONSTRAINT one"},
	} {
		t.Run(name, func(t *testing.T) {
			f := withHistory(t)
			options := Options{Target: dev}
			if strings.Contains(c.model, "snapshot") {
				options.StartFresh = []string{"a"}
			}
			f.exec(c.add)
			plan, err := Preview(f.Context(), f.conn, f.only("a", c.model).set(), options)
			f.ok(err)
			if step := plan.Steps[0]; step.Action != Fail || !strings.Contains(step.Reason, c.mention) {
				t.Fatalf("planned %s: %s", step.Action, step.Reason)
			}
			f.exec(c.remove)
			f.buildWith(options)
		})
	}
}
