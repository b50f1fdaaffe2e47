package build

import "testing"

func TestAPlanKnowsWhatTheBuildersRoleMayNotChange(t *testing.T) {
	f := newFixture(t, "a", readings(""), "t", feedTable, "v", "MODEL (); TABLE feed")
	role, run := f.unprivilegedRole()
	f.ok(run(Options{}))
	conn, err := f.connectAs(role, nil)(t.Context())
	f.ok(err)
	defer conn.Close(t.Context())
	for _, c := range []struct{ change, failing string }{
		{"ALTER TABLE dev.a ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; ALTER TABLE dev.t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "a"},
		{"ALTER TABLE dev.a DISABLE ROW LEVEL SECURITY, OWNER TO current_user; ALTER TABLE dev.t OWNER TO current_user; ALTER VIEW dev.v OWNER TO current_user", "atv"},
		{"GRANT SELECT, INSERT ON dev.a TO " + role, "tv"},
	} {
		f.exec(c.change + "; INSERT INTO feed SELECT 1, max(at) + 1, 1 FROM feed")
		plan, err := Preview(t.Context(), conn, f.set(), Options{Target: dev, CheckPrivileges: true})
		f.ok(err)
		var planned string
		for _, step := range plan.Steps {
			if step.Problem() != nil {
				planned += step.Model
			}
		}
		result, _ := Run(t.Context(), f.connectAs(role, nil), f.set(), Options{Target: dev})
		if planned != c.failing || result.Count(Failed) != len(c.failing) {
			t.Errorf("after %s: %q are planned to fail and %d do, want %q", c.change, planned, result.Count(Failed), c.failing)
		}
	}
}
