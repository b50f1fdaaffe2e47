package model

import (
	"strings"
	"testing"
	"time"

	"example.com/retrofit/core/base/diag"
)

func files(namesAndTexts ...string) (all []File) {
	for i := 0; i < len(namesAndTexts); i += 2 {
		all = append(all, File{"models/" + namesAndTexts[i] + ".sql", namesAndTexts[i+1]})
	}
	return all
}

func mustSet(t *testing.T, all []File) *Set {
	t.Helper()
	set, err := NewSet(all, Homes{})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestRefusalsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"-- note\nSELECT 1":                                                  "2 model-bad-header: expected a MODEL",
		"MODEL (\n  materialised view\n); SELECT 1":                          `2 model-bad-header: unknown key "materialised"`,
		"MODEL (\n\n  materialized tabel\n); SELECT 1":                       "3 model-bad-header: materialized cannot be tabel",
		"MODEL (schema a\n cursor b); SELECT 1":                              "2 model-bad-header: expected a comma",
		"MODEL (schema a,\n schema b); SELECT 1":                             "2 model-bad-header: schema is given twice",
		"MODEL (\nmigrate_from x); SELECT 1":                                 "2 model-bad-header: migrate_from does not apply",
		"MODEL (\nmaterialized incremental); SELECT 1":                       "2 model-bad-header: append needs a cursor",
		"MODEL (materialized snapshot,\nunique_key [a b]); SELECT 1":         "2 model-bad-header: expected a comma or ]",
		"MODEL (materialized incremental,\nreplay_on_change bounded-1w); ()": "2 model-bad-header: replay_on_change cannot be",
		"MODEL (materialized incremental, cursor c,\nunique_key k); ()":      "2 model-bad-header: an incremental model with a unique_key must state",
		"MODEL (\nrenamed_columns [a, b]); SELECT 1":                         "2 model-bad-header: expected an old name and a new one",
		"MODEL (\naudits [not_null(a]); SELECT 1":                            "2 model-bad-header: expected a comma or ]",
		"MODEL (\naudits [positive(a)]); SELECT 1":                           "2 model-bad-header: audits cannot be",
		"MODEL (\naudits [check(a >)]); SELECT 1":                            "2 model-bad-header: audits cannot be",
		"MODEL (audits [unique(a),\nreferences(a, c.id)]); SELECT 1":         `2 model-unknown: there is no model "c"`,
		"MODEL ();":                                               "1 model-bad-query: there is no query",
		"MODEL ();\nSELECT 'é'\nFROM FROM":                        "3 model-bad-query: syntax error",
		"MODEL ();\nSELECT 1;\nDROP TABLE t":                      "3 model-bad-query: a model is one query",
		"MODEL ();\nDELETE FROM t":                                "2 model-bad-query: a model is a SELECT",
		"MODEL ();\nWITH d AS (DELETE FROM t RETURNING *) SELECT": "2 model-bad-query: a model's query cannot change rows",
		"MODEL ();\nSELECT __ref(\"b\")":                          "2 model-bad-query: __ref and __source stand for a relation",
		"MODEL ();\nSELECT\nFROM __ref(\"c\")":                    `3 model-unknown: there is no model "c"`,
		"MODEL ();\nSELECT\nFROM __ref(\"a\")":                    "3 model-cycle: models refer to each other in a circle: a -> a",
	} {
		for _, saved := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			_, err := NewSet(files("a", saved, "b", "MODEL (); SELECT 1"), Homes{})
			if err == nil {
				t.Errorf("%q was accepted", saved)
			} else if got := diag.From(err).Place.String() + " " + err.Error(); !strings.HasPrefix(got, "models/a.sql:"+want) {
				t.Errorf("%q gave %s", saved, got)
			}
		}
	}
}

func TestHeaderSpellings(t *testing.T) {
	m := mustSet(t, files("a", `/* about */ model ( -- why
		Materialized INCREMENTAL, incremental_strategy 'merge', unique_key [Id, "Odd ""x""",], cursor at--note
		, lookback 2h, replay_on_change bounded-7d, migrate_from "Old".name) SELECT 1; -- end`)).Models[0]
	if m.Strategy != Merge || strings.Join(m.Tracked(), "|") != `id|Odd "x"|at` || m.Lookback.Time != 2*time.Hour ||
		m.Replay.Bound != 7*24*time.Hour || m.MigrateFrom[0] != (Name{"Old", "name"}) || m.Query(Target{}, nil) != "SELECT 1" {
		t.Errorf("read %+v", m.Config)
	}
}

func TestFingerprints(t *testing.T) {
	fingerprint := func(text string) string {
		if !strings.HasPrefix(text, "MODEL") {
			text = "MODEL ();" + text
		}
		m, _ := mustSet(t, files("m", text, "a", "MODEL (); SELECT 1", "b", "MODEL (); SELECT 1")).Find("m")
		return m.Fingerprint()
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"SELECT t.x FROM s.t", `select /* why */ "u".X from __source("s.t") AS u;`, true},
		{`SELECT a.x FROM __ref("a")`, `SELECT b.x FROM __ref('b')`, true},
		{"MODEL (table_type unlogged, schema s); SELECT 1", "SELECT (1)", true},
		{"WITH RECURSIVE n AS (SELECT 1 UNION SELECT n.i FROM n) TABLE n", "WITH RECURSIVE k AS (SELECT 1 UNION SELECT j.i FROM k j) TABLE k", true},
		{"WITH c AS (WITH c AS (SELECT 1) TABLE c) SELECT c.x FROM c", "WITH p AS (WITH q AS (SELECT 1) TABLE q) SELECT p.x FROM p", true},
		{"WITH t AS (TABLE t) TABLE t", "WITH u AS (TABLE t) TABLE u", true},
		{"SELECT (SELECT a.x FROM u a) FROM t a", "SELECT (SELECT b.x FROM u b) FROM t a", true},
		{"SELECT FROM t a, LATERAL (SELECT a.x) s JOIN f(a.y) g ON g.i = s.x", "SELECT FROM t, LATERAL (SELECT t.x) r JOIN f(t.y) ON f.i = r.x", true},
		{"WITH t AS (TABLE t) TABLE t", "WITH u AS (TABLE u) TABLE u", false},
		{"SELECT (SELECT a.x FROM u a) FROM t a", "SELECT (SELECT a.x FROM u b) FROM t a", false},
		{"SELECT a.x FROM t a, u b", "SELECT a.x FROM t b, u a", false},
		{"SELECT x AS y FROM t", "SELECT x AS z FROM t", false},
		{"SELECT -1", "SELECT -2", false},
		{"SELECT 0", "SELECT NULL", false},
		{"SELECT 'a'", "SELECT 'A'", false},
		{"SELECT JSON_VALUE(j, '$' RETURNING int)", "SELECT JSON_VALUE(j, '$' RETURNING text)", false},
		{"MODEL (materialized table); SELECT 1", "SELECT 1", false},
	} {
		if same := fingerprint(c.a) == fingerprint(c.b); same != c.same {
			t.Errorf("same is %v for\n%s\n%s", same, c.a, c.b)
		}
	}
}

func TestSelect(t *testing.T) {
	set := mustSet(t, files("c", "MODEL (); SELECT 1", "marts/b", `MODEL (); TABLE __ref("c")`, "marts/old/a", `MODEL (); TABLE __ref("b")`, "d", `MODEL (audits [references(x, c.x)]); SELECT 1`))
	for selectors, want := range map[string]string{"": "cbda", "b": "b", "+b": "cb", "b+": "ba", "+b+": "cba", "a d": "da", "+d": "cd",
		"marts": "ba", "./models/marts/": "ba", "+marts/old": "cba", "[ab]": "ba", "*": "cbda", "marts/*": "ba", "**/old/*.sql": "a", "models/d.sql": "d", "marts/b+": "ba"} {
		selected, err := set.Select(strings.Fields(selectors))
		got := ""
		for _, m := range set.Models {
			if selected[m] {
				got += m.Name
			}
		}
		if err != nil || got != want {
			t.Errorf("%q selected %q, %v", selectors, got, err)
		}
	}
	for _, selector := range []string{"m*", "mart", "old", "[", "marts/c", ""} {
		if _, err := set.Select([]string{selector}); !diag.Is(err, UnknownModel) {
			t.Errorf("%q gave %v", selector, err)
		}
	}
}

func TestRenameKeepsLayoutAndFingerprints(t *testing.T) {
	set := mustSet(t, files(
		"sub/a", "MODEL (\r\n  materialized incremental,\r\n  cursor at, -- kept\r\n);\r\nSELECT 1 AS at\r\n",
		"r", `MODEL (); SELECT a.at, '__ref("a")' FROM __ref("a") JOIN __ref("a") other USING (at)`))
	edits, err := set.Rename("a", "b")
	want := files(
		"sub/b", "MODEL (\r\n  materialized incremental,\r\n  cursor at,\r\n  migrate_from a, -- kept\r\n);\r\nSELECT 1 AS at\r\n",
		"r", `MODEL (); SELECT a.at, '__ref("a")' FROM __ref("b") AS a JOIN __ref("b") other USING (at)`)
	if err != nil || len(edits) != 2 || edits[0].After != want[0] || edits[1].After != want[1] {
		t.Fatalf("got %q, %v", edits, err)
	}
	for i, m := range mustSet(t, want).Models {
		if m.Fingerprint() != set.Models[i].Fingerprint() {
			t.Errorf("%s has another fingerprint", m.Name)
		}
	}
	for _, to := range []string{"r", "../x", "", MigrationsTable, strings.Repeat("x", 64)} {
		if _, err := set.Rename("a", to); !diag.Is(err, BadName) {
			t.Errorf("renaming to %q gave %v", to, err)
		}
	}
}

func TestRenameExtendsTheEarlierNames(t *testing.T) {
	all := files("a", "MODEL (materialized incremental, cursor x); SELECT 1 AS x", "r", "MODEL (audits [references(x, a.x)]); SELECT 1 AS x")
	for _, step := range [][3]string{{"a", "b", "a"}, {"b", "c", "[b, a]"}, {"c", "a", "[c, b, a]"}, {"a", "d", "[a, c, b]"}} {
		edits, err := mustSet(t, all).Rename(step[0], step[1])
		if err != nil {
			t.Fatal(err)
		}
		all = []File{edits[0].After, edits[1].After}
		if !strings.Contains(all[0].Text, "migrate_from "+step[2]+")") || !strings.Contains(all[1].Text, step[1]+".x") {
			t.Fatal(all)
		}
	}
}

func TestArchiveNames(t *testing.T) {
	at := time.Date(2027, 1, 2, 16, 30, 0, 0, time.FixedZone("", 3600))
	if got := ArchiveName(at, Stage, "orders"); got != "_sqb_archive__20270102t153000z__migration_stage__orders" {
		t.Error(got)
	}
	a, b := ArchiveName(at, Stage, strings.Repeat("日", 20)+"a"), ArchiveName(at, Stage, strings.Repeat("日", 20)+"b")
	if read, ok := ArchivedAt(a); a == b || len(a) > 63 || !strings.Contains(a, "__migration_stage__日_") || !ok || !read.Equal(at) {
		t.Error(a, b, read)
	}
}

func FuzzModel(f *testing.F) {
	f.Add("MODEL (materialized snapshot, unique_key [a, \"b\"], check_columns [*], migrate_from s.t);\nWITH c AS (TABLE __ref(\"b\")) SELECT c.x, now() AS y FROM c, f(1) g JOIN __source('s.t') USING (x)")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := NewSet(files("a", text, "b", "MODEL (); SELECT 1"), Homes{})
		if err != nil {
			if refusal := diag.From(err); refusal.Line == 0 || refusal.Hint == "" {
				t.Fatalf("no place or no hint: %+v", refusal)
			}
			return
		}
		set.Problems()
		for _, column := range set.byName["a"].Columns().Names() {
			_, _ = set.RenameColumn("a", column, "other", func(*Model) ([]string, error) { return []string{column}, nil }) // it may refuse
		}
		edits, err := set.Rename("a", "z")
		if err != nil {
			t.Fatal(err)
		}
		mustSet(t, append(files("b", "MODEL (); SELECT 1"), edits[0].After))
	})
}
