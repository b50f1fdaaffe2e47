package drift_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/drift"
)

func TestAProtectionThatKeepsItsNameCanBeWeakened(t *testing.T) {
	const base = "CREATE TABLE t (id int PRIMARY KEY, a int); CREATE DOMAIN d AS int CHECK (VALUE > 0); CREATE DOMAIN e AS d;" +
		"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';"
	for pair, want := range map[string]bool{
		"CREATE {UNIQUE|} INDEX i ON t (a)":                                                                          true,
		"CREATE UNIQUE INDEX i ON t (a){| WHERE a > 0}":                                                              true,
		"CREATE INDEX i ON t (a){| WHERE a > 0}":                                                                     false,
		"ALTER TABLE t ADD CONSTRAINT c CHECK ({a > 0|true})":                                                        true,
		"ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0){| NOT VALID}":                                                  true,
		"ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0){ NOT VALID|}":                                                  false,
		"ALTER TABLE t ADD UNIQUE (a){| DEFERRABLE}":                                                                 true,
		"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES t ON DELETE {RESTRICT|CASCADE}":                                true,
		"CREATE TRIGGER g AFTER UPDATE{ OR DELETE|} ON t EXECUTE FUNCTION f()":                                       true,
		"CREATE TRIGGER g AFTER UPDATE{| OR DELETE} ON t EXECUTE FUNCTION f()":                                       false,
		"CREATE TRIGGER g AFTER UPDATE ON t {|WHEN (false) }EXECUTE FUNCTION f()":                                    true,
		"CREATE TABLE p (a int REFERENCES t) PARTITION BY LIST (a); CREATE TABLE c {PARTITION OF p DEFAULT|(a int)}": true,
		"CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE c {PARTITION OF p DEFAULT|(a int)}":              false,
		"CREATE {VIEW v WITH (security_invoker)|MATERIALIZED VIEW v} AS TABLE t":                                     true,
		"CREATE TABLE u (x int{ NOT NULL|})":                                                                         true,
		"CREATE TABLE u (x int{| NOT NULL})":                                                                         false,
		"ALTER TABLE t ENABLE ROW LEVEL SECURITY{|; CREATE POLICY p ON t USING (true)}":                              true,
		"ALTER TABLE t ENABLE ROW LEVEL SECURITY{|; CREATE POLICY p ON t AS RESTRICTIVE USING (true)}":               false,
		"{|ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (true)}":                              false,
		"CREATE TABLE u (x {e|int})":                                                                                 true,
		"CREATE TABLE u (x {d|e})":                                                                                   false,
		"CREATE FUNCTION g() RETURNS int {|SECURITY DEFINER }RETURN 1":                                               true,
		"CREATE FUNCTION g() RETURNS int SECURITY DEFINER {SET search_path = public |}RETURN 1":                      true,
	} {
		before, rest, _ := strings.Cut(pair, "{")
		choices, after, _ := strings.Cut(rest, "}")
		was, is, _ := strings.Cut(choices, "|")
		found := drift.Differences(logOf(t, base+before+was+after).Catalog, sourceOf(t, base+before+is+after), drift.Options{})
		if got := slices.ContainsFunc(found, func(d drift.Difference) bool { return d.Weakens != "" }); got != want {
			t.Errorf("%s: weakens is %v", pair, got)
		}
	}
}

func TestAReferenceThatMayMeanAnotherRowIsAskedAbout(t *testing.T) {
	const base = "CREATE TABLE u (id int PRIMARY KEY, code int UNIQUE); CREATE TABLE v (id int PRIMARY KEY); CREATE TABLE o (u int REFERENCES "
	const asked = "foreign key o.o_u_fkey: drop-add (tie)"
	for target, want := range map[string]string{"u (code))": asked, "v)": asked, "u ON DELETE CASCADE)": "", "u, FOREIGN KEY (u) REFERENCES v)": ""} {
		if got := summary(t, base+"u)", base+target, drift.Answers{Assume: drift.AssumeLikely}); got != want {
			t.Errorf("%s: got %q", target, got)
		}
	}
}

func TestAPartitionWhoseRowsOthersCouldTakeIsAskedAbout(t *testing.T) {
	const parent, gone = "CREATE TABLE t (y int) PARTITION BY LIST (y); CREATE TABLE t1 PARTITION OF t ", "; CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2)"
	for _, c := range [][3]string{
		{"FOR VALUES IN (1)", "FOR VALUES IN (1, 2)", "table t2: repartition drop-add"},
		{"DEFAULT", "DEFAULT", "table t2: drop-add repartition"},
		{"FOR VALUES IN (1)", "FOR VALUES IN (1)", ""},
	} {
		if got := summary(t, parent+c[0]+gone, parent+c[1], drift.Answers{}); got != c[2] {
			t.Errorf("%s: got %q", c[1], got)
		}
	}
}
