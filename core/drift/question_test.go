package drift_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/ops"
)

const parted = "CREATE TABLE t (id int, k int) PARTITION BY LIST (k);"

func summary(t *testing.T, old, new string, answers drift.Answers) string {
	t.Helper()
	result, err := drift.Compare(logOf(t, old), sourceOf(t, new), drift.Options{}, answers)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, q := range result.Questions {
		var keys []string
		for _, choice := range q.Choices {
			keys = append(keys, choice.Key)
		}
		if q.Tie {
			keys = append(keys, "(tie)")
		}
		lines = append(lines, q.Subject+": "+strings.Join(keys, " "))
	}
	return strings.Join(lines, "; ")
}

func TestQuestionsAndTheOrderOfTheirChoices(t *testing.T) {
	table := func(columns string) string { return "CREATE TABLE t (id int PRIMARY KEY, " + columns + ");" }
	for _, c := range []struct{ name, old, new, want string }{
		{"a drop alone", table("a text, b int"), table("b int"), ""},
		{"an add alone", table("b int"), table("a text, b int"), ""},
		{"a lone pair of one type", table("fax text NOT NULL DEFAULT '', b int"), table("b int, nickname text"), "column t.fax: rename:nickname drop-add"},
		{"a lone pair of two types", table("fax text"), table("age int"), "column t.fax: drop-add rename:age"},
		{"position breaks no tie", table("a text"), table("x text, y text"), "column t.a: rename:x rename:y drop-add (tie)"},
		{"two that want one", table("a text, b text"), table("x text"), "column t.a: rename:x drop-add (tie); column t.b: drop-add rename:x"},
		{"names sort two pairs out", table("first_name text, post_code text"), table("postal_code text, name_first text"),
			"column t.first_name: rename:name_first drop-add rename:postal_code; column t.post_code: rename:postal_code drop-add rename:name_first"},
		{"an index shows which", table("a text") + "CREATE INDEX i ON t (a)", table("x text, y text") + "CREATE INDEX i ON t (y)", "column t.a: rename:y rename:x drop-add"},
		{"unlike tables", "CREATE TABLE a (x int, y int)", "CREATE TABLE b (p text)", "table a: drop-add rename:b"},
		{"unlike views", "CREATE VIEW a AS SELECT 1 AS x", "CREATE VIEW b AS SELECT 'q' AS y", ""},
		{"a small twin", "CREATE TABLE a (id int, name text);", "CREATE TABLE a (id int, name text); CREATE TABLE b (id int, name text)", ""},
		{"a named twin", "CREATE TABLE a (id int);", "CREATE TABLE a (id int); CREATE TABLE a_copy (id int)", "table a_copy: copy:a create"},
		{"a detached partition", parted + "CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)", parted + "CREATE TABLE t_archive (id int, k int)",
			"table t1: rename:t_archive drop-add"},
		{"a convert", table("b int"), "CREATE TABLE t (id int PRIMARY KEY, b int) PARTITION BY HASH (id)", "table t: partition drop-add"},
		{"a schema", "CREATE SCHEMA a; CREATE TABLE a.t (x int)", "CREATE SCHEMA b; CREATE TABLE b.t (x int)", "schema a: rename:b drop-add"},
	} {
		if got := summary(t, c.old, c.new, drift.Answers{}); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestManyRenamedTablesFindTheirOwn(t *testing.T) {
	var old, renamed strings.Builder
	for i := range 100 {
		fmt.Fprintf(&old, "CREATE TABLE t%d (id int, name text);", i)
		fmt.Fprintf(&renamed, "CREATE TABLE item_%d (id int, name text);", 99-i)
	}
	result, err := drift.Compare(logOf(t, old.String()), sourceOf(t, renamed.String()), drift.Options{}, drift.Answers{})
	if err != nil || len(result.Questions) != 100 {
		t.Fatal(len(result.Questions), err)
	}
	for i, q := range result.Questions {
		if want := fmt.Sprint("rename:item_", i); q.Choices[0].Key != want {
			t.Errorf("%s: %s comes first, not %s", q.Subject, q.Choices[0].Key, want)
		}
	}
	// A table that is not among the listed candidates can still be named.
	answers := drift.Answers{Given: map[string]string{result.Questions[0].ID: "rename:item_57"}, Assume: drift.AssumeDropAdd}
	if _, titles := converged(t, logOf(t, old.String()), sourceOf(t, renamed.String()), drift.Options{}, answers); !strings.Contains(titles, "RenameTable t0 → item_57\n") {
		t.Errorf("no rename in:\n%s", titles)
	}
}

func TestATableThatIsNotTheDroppedPartitionMayBeACopy(t *testing.T) {
	h, source := logOf(t, parted+"CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)"), sourceOf(t, parted+"CREATE TABLE t_archive (id int, k int NOT NULL)")
	result, _ := drift.Compare(h, source, drift.Options{}, drift.Answers{})
	answers := drift.Answers{Given: map[string]string{result.Questions[0].ID: "drop-add"}, Assume: drift.AssumeLikely}
	if _, titles := converged(t, h, source, drift.Options{}, answers); !strings.Contains(titles, "CopyTable t\n") || !strings.Contains(titles, "DropTable t1") {
		t.Errorf("got:\n%s", titles)
	}
}

func TestAConvertAnsweredDropAddMakesTheTableAnew(t *testing.T) {
	h := logOf(t, "CREATE TABLE t (id serial PRIMARY KEY); CREATE VIEW v AS SELECT id FROM t")
	source := sourceOf(t, "CREATE TABLE t (id serial PRIMARY KEY) PARTITION BY HASH (id); CREATE VIEW v AS SELECT id FROM t")
	result, _ := drift.Compare(h, source, drift.Options{}, drift.Answers{})
	_, titles := converged(t, h, source, drift.Options{}, drift.Answers{Given: map[string]string{result.Questions[0].ID: "drop-add"}})
	if !strings.Contains(titles, "CreateTable t\n") || !strings.Contains(titles, "DropTable") {
		t.Errorf("got:\n%s", titles)
	}
}

// Each pair differs in meaning by as little as it can. Both directions must show it.
func TestNothingIsMissed(t *testing.T) {
	const base = "CREATE TABLE t (id int PRIMARY KEY, a int, s text); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';"
	for _, pair := range []string{
		"CREATE TABLE u (x varchar({10|11}))", "CREATE TABLE u (x timestamp{|tz})", "CREATE TABLE u (x int{|[]})", `CREATE TABLE u (x text{| COLLATE "C"})`,
		"CREATE TABLE u (x numeric DEFAULT 1.5{|::int})", "CREATE TABLE u (x int GENERATED ALWAYS AS IDENTITY{| (CACHE 2)})",
		"ALTER TABLE t ADD CONSTRAINT c CHECK (a{|::numeric} / 2 > 1)", "ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0){| NO INHERIT}",
		"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES t{| ON DELETE CASCADE}", "ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES t{| MATCH FULL}",
		"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES t{| NOT VALID}", "ALTER TABLE t ADD UNIQUE{| NULLS NOT DISTINCT} (a)", "ALTER TABLE t ADD UNIQUE (a){| DEFERRABLE}",
		"CREATE INDEX i ON t (a{| DESC})", "CREATE INDEX i ON t (a{| NULLS FIRST})", "CREATE INDEX i ON t (s{| text_pattern_ops})", "CREATE INDEX i ON t {|USING hash }(a)",
		"CREATE INDEX i ON t (a){| INCLUDE (s)}", "CREATE INDEX i ON t (a){| WITH (fillfactor = 50)}", "CREATE INDEX i ON t (a) WHERE s = '{x|X}'",
		"CREATE VIEW v {|WITH (security_invoker) }AS SELECT a FROM t", "CREATE VIEW v AS SELECT a FROM t{| WITH CHECK OPTION}", "CREATE VIEW v AS SELECT a AS {x|y} FROM t",
		"CREATE VIEW v AS SELECT a FROM {|ONLY }t", "CREATE FUNCTION g(x int{| DEFAULT 1}) RETURNS int LANGUAGE sql RETURN x",
		"CREATE FUNCTION g() RETURNS int LANGUAGE sql {|STRICT }RETURN 1", "CREATE TRIGGER g AFTER UPDATE{| OF a} ON t EXECUTE FUNCTION f()",
		"CREATE TRIGGER g AFTER UPDATE ON t EXECUTE FUNCTION f({|'x'})", "CREATE POLICY p ON t {|AS RESTRICTIVE }USING (true)", "CREATE POLICY p ON t {|TO me }USING (true)",
		"GRANT SELECT ON t TO me{| WITH GRANT OPTION}", "CREATE TYPE e AS ENUM ({'a', 'b'|'b', 'a'})", "CREATE TYPE c AS ({a int, b int|b int, a int})",
		"CREATE EXTENSION citext VERSION '1.{5|6}'", "ALTER TABLE t OWNER TO {me|you}", "ALTER DEFAULT PRIVILEGES FOR ROLE {me|you} GRANT SELECT ON TABLES TO us",
	} {
		before, rest, _ := strings.Cut(pair, "{")
		choices, after, _ := strings.Cut(rest, "}")
		sides := strings.Split(choices, "|")
		for i := range sides {
			h, source := logOf(t, base+before+sides[i]+after), sourceOf(t, base+before+sides[1-i]+after)
			if len(drift.Differences(h.Catalog, source, drift.Options{})) == 0 {
				t.Errorf("missed, from side %d: %s", i, pair)
			}
			converged(t, h, source, drift.Options{}, drift.Answers{Assume: drift.AssumeDropAdd})
		}
	}
}

func TestATypesOwnStorageIsNoDrift(t *testing.T) {
	const table = "CREATE TABLE t (s text, n numeric, i int);"
	for setting, want := range map[string]int{"s SET STORAGE EXTENDED": 0, "n SET STORAGE MAIN": 0, "i SET STORAGE PLAIN": 0, "s SET STORAGE MAIN": 1, "n SET STORAGE EXTENDED": 1} {
		if got := drift.Differences(logOf(t, table+"ALTER TABLE t ALTER "+setting).Catalog, sourceOf(t, table), drift.Options{}); len(got) != want {
			t.Errorf("%s: got %v", setting, got)
		}
	}
}

func TestATypedTableIsNeverMadeAnew(t *testing.T) {
	h := logOf(t, "CREATE TYPE p AS (id int); CREATE TABLE t OF p")
	for _, source := range []string{"CREATE TYPE p AS (id bigint); CREATE TABLE t OF p", "CREATE TYPE p AS (id int); CREATE TABLE t (id int)"} {
		if _, err := drift.Converge(h.Author(), sourceOf(t, source), drift.Options{}, drift.Answers{}); !diag.Is(err, drift.NoWay) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestLossesAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"CREATE TYPE p AS (id int); CREATE TABLE t OF p", "CREATE TYPE p AS (id int)", "every row of t"},
		{"CREATE DOMAIN d AS numeric(9, 4)", "CREATE DOMAIN d AS numeric(9, 1)", "whatever of d does not survive"},
	} {
		if got := drift.Differences(logOf(t, c[0]).Catalog, sourceOf(t, c[1]), drift.Options{}); len(got) != 1 || !strings.HasPrefix(got[0].Loses, c[2]) {
			t.Errorf("%s: got %#v", c[1], got)
		}
	}
}

func TestTakeBackBringsADroppedTableBackUnderNewIDs(t *testing.T) {
	const table = "CREATE TABLE t (id serial PRIMARY KEY, a int CHECK (a > 0)); CREATE INDEX ON t (a); COMMENT ON COLUMN t.a IS 'x'; ALTER TABLE t OWNER TO me;"
	h := logOf(t, table+"DROP TABLE t")
	last := len(h.Entries) - 1
	outcome, err := h.CursorAt(last).Up(last)
	if _, restores := outcome.Inverse[0].(*ops.Restore); err != nil || !restores {
		t.Fatal(outcome.Inverse, err)
	}
	author := h.Author()
	if err := drift.AppendInverse(author, outcome.Inverse); err != nil {
		t.Fatal(err)
	}
	if left := drift.Differences(author.Catalog, sourceOf(t, table), drift.Options{ByID: true}); len(left) > 0 {
		t.Error(left)
	}
}

func TestAColumnOfTwoParentsCannotTakeTwoNames(t *testing.T) {
	family := func(first, second string) string {
		return fmt.Sprintf("CREATE TABLE p (%s int); CREATE TABLE q (%s int); CREATE TABLE child () INHERITS (p, q)", first, second)
	}
	for _, names := range [][2]string{{"z", "a"}, {"a", "z"}, {"y", "z"}} {
		_, err := drift.Converge(logOf(t, family("a", "a")).Author(), sourceOf(t, family(names[0], names[1])), drift.Options{}, drift.Answers{Assume: drift.AssumeLikely})
		if err == nil || !strings.Contains(err.Error(), "column child.a would become both") {
			t.Errorf("%v: got %v", names, err)
		}
	}
}
