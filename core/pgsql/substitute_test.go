package pgsql_test

import (
	"testing"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/pgsql"
)

func TestSubstituteKeepsAQuerysRows(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Exec("INSERT INTO a VALUES (1, 'x', 7), (2, 'y', 8); INSERT INTO c VALUES (7, 70); CREATE TABLE moved AS TABLE a")
	site := pgsql.Site{Clause: pgsql.Query}
	substitute := func(text string) (string, error) {
		return pgsql.Substitute(f.Catalog, site, f.bind(site, text), f.ids["public.a"], "TABLE moved")
	}
	for _, text := range []string{
		"SELECT public.a.name, weight FROM a LEFT JOIN c USING (k) ORDER BY a.id",
		"SELECT x.*, (SELECT count(*) FROM a WHERE id > x.p) FROM a x(p) ORDER BY 1",
	} {
		changed, err := substitute(text)
		if err != nil || f.Query("BEGIN; DELETE FROM a; "+changed+"; ROLLBACK") != f.Query(text) {
			t.Errorf("%s became %s: %v", text, changed, err)
		}
	}
	for _, text := range []string{"SELECT name FROM a GROUP BY id", "SELECT 1 FROM a TABLESAMPLE system (1)", "SELECT name FROM all_a() f"} {
		if _, err := substitute(text); !diag.Is(err, pgsql.NeedsTable) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
