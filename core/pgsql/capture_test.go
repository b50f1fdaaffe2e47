package pgsql_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// In each case a change gives a name that a query reads from an outer scope to something in an inner one. The server's
// own view keeps its meaning, and the rendering must give the same rows.
func TestNoChangeCapturesAName(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Exec(`INSERT INTO a VALUES (1, 'x', 7), (2, 'y', 8); INSERT INTO b VALUES (5, 1, 8, 0, 'x'); INSERT INTO c VALUES (7, 1);
		INSERT INTO other.a VALUES (7, 'x'); CREATE SCHEMA auth; CREATE TABLE auth.users AS SELECT 'x' AS email UNION SELECT 'z';
		CREATE OR REPLACE FUNCTION all_a() RETURNS SETOF a LANGUAGE sql AS 'TABLE a';
		CREATE OPERATOR other.+ (leftarg = int, rightarg = int, function = int4mi)`)
	start := f.Catalog
	for _, c := range []struct{ query, change string }{
		{"SELECT z.id FROM a z WHERE EXISTS (SELECT FROM b WHERE a_id = z.id)", "rename public.b z"},
		{"SELECT z.k, b.k AS bk FROM a z, (SELECT 1 AS k) b, c", "rename public.c z"},
		{"SELECT 1 FROM a WHERE EXISTS (SELECT FROM other.a WHERE label = name)", "rename public.a.name label"},
		{"SELECT 1 FROM a WHERE EXISTS (SELECT FROM other.a WHERE label = name)", "add other.a name text"},
		{"SELECT label, name FROM a, other.a", "add public.a label text"},
		{"SELECT 1 FROM a z WHERE EXISTS (SELECT FROM b z WHERE note = name)", "rename public.a.name note"},
		{"SELECT 1 FROM a z WHERE EXISTS (SELECT FROM b z WHERE note = name)", "add public.b name text"},
		{"SELECT name FROM a FULL JOIN c USING (k) WHERE EXISTS (SELECT FROM other.a o WHERE o.id = k)", "add other.a k integer"},
		{"SELECT 1 FROM auth.users WHERE EXISTS (SELECT FROM a WHERE name = email)", "add public.a email text"},
		{"SELECT 1 FROM auth.users, auth.users u (address) WHERE EXISTS (SELECT FROM a WHERE name = email)", "add public.a email text"},
		{"SELECT to_json(u)::text FROM auth.users u, a", "add public.a u text"},
		{"SELECT 1 FROM c WHERE EXISTS (SELECT FROM all_a() WHERE weight = id)", "add public.a weight integer"},
		{"SELECT 1 OPERATOR(other.+) 2 AS n", "rename other another"},
	} {
		f.Catalog = start.Clone()
		sql := f.bind(pgsql.Site{Clause: pgsql.Query}, c.query)
		script := "BEGIN; CREATE VIEW held AS " + c.query + ";\n" + f.change(c.change)
		rendered := pgsql.Render(f.Catalog, sql)
		rows := f.Query(script + "CREATE VIEW made AS " + rendered + ";\nTABLE held ORDER BY 1;\n\\echo ==\nTABLE made ORDER BY 1; ROLLBACK")
		if held, made, _ := strings.Cut(rows, "\n=="); held != strings.TrimSpace(made) {
			t.Errorf("after %s, %s\ngives %q, not %q", c.change, rendered, made, held)
		}
	}
}

func TestATableRenamedToAParameterDoesNotCaptureIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	sql := f.bind(pgsql.Site{Clause: pgsql.RoutineBody, Params: f.params("word text, p pair")}, "RETURN (SELECT concat(word, p.y) FROM c, b)")
	script := "INSERT INTO c VALUES (1); INSERT INTO b VALUES (1);" + f.change("rename public.c word") + f.change("rename public.b p")
	if got := f.Query(script + "CREATE FUNCTION said(word text, p pair) RETURNS text " + pgsql.Render(f.Catalog, sql) + "; SELECT said('h', (1, 'i'))"); got != "hi" {
		t.Errorf("%s gives %s", pgsql.Render(f.Catalog, sql), got)
	}
}

func TestAColumnOfAPolicysTableDoesNotCaptureAWholeRow(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Exec("INSERT INTO a VALUES (1); INSERT INTO c VALUES (1, 2)")
	site := pgsql.Site{Clause: pgsql.PolicyExpr, On: f.ids["public.a"]}
	sql := f.bind(site, "to_json(a) ->> 'id' = (SELECT to_json(x) ->> 'k' FROM c x)")
	script := f.change("add public.a a text") + f.change("add public.a x text")
	if rendered := pgsql.Render(f.Catalog, sql); f.Query(script+"SELECT "+rendered+" FROM a") != "t" {
		t.Errorf("%s does not hold", rendered)
	}
}

func TestAFunctionOfASchemaIsNoCastToTheBuiltinTypeOfItsName(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Exec("ALTER FUNCTION pad RENAME TO path")
	f.rename(f.Catalog.Get(f.ids["public.pad"]), "path")
	sql := f.bind(pgsql.Site{Clause: pgsql.Query}, "SELECT public.path('a') AS p")
	if got := f.Query(f.change("rename public.pad trail") + pgsql.Render(f.Catalog, sql)); got != "a" {
		t.Errorf("got %s", got)
	}
}

func TestAnArrayOfADomainFollowsItsEnum(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Catalog.Put(&schema.Element{ID: schema.NewID(), Kind: schema.KindDomain, Parent: f.ids["public"], Name: "feeling", Def: &schema.Column{Type: f.typ("mood")}})
	sql := f.bind(pgsql.Site{Clause: pgsql.Query}, "SELECT '{ok,NULL}'::feeling[]")
	if got := f.Query("CREATE DOMAIN feeling AS mood;" + f.change("rename public.mood.ok fine") + pgsql.Render(f.Catalog, sql)); got != "{fine,NULL}" {
		t.Errorf("got %s", got)
	}
}

func TestSQLOnOtherSchemasIsNotTakenForTheSame(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	site := pgsql.Site{Clause: pgsql.Query}
	for _, pair := range [][2]string{
		{"SELECT auth.name('x')", "SELECT 'x'::name"},
		{"SELECT 'EU'::auth.region", "SELECT 'eu'::auth.region"},
		{"SELECT 1 FROM ONLY auth.users", "SELECT 1 FROM auth.users"},
	} {
		if f.bind(site, pair[0]).Same(f.bind(site, pair[1])) {
			t.Errorf("%s is taken for %s", pair[0], pair[1])
		}
	}
}

// change makes `rename PATH NAME` or `add TABLE NAME TYPE` in the catalog, and returns the statement that does so in the server.
func (f *fixture) change(line string) string {
	words := strings.Fields(line)
	e := f.Catalog.Get(f.ids[words[1]])
	if words[0] == "rename" {
		return f.rename(e, words[2])
	}
	return f.addColumn(e, words[2], words[3])
}

func (f *fixture) addColumn(table *schema.Element, name, typ string) string {
	f.Catalog.Put(&schema.Element{ID: schema.NewID(), Kind: schema.KindColumn, Parent: table.ID, Name: name, Def: &schema.Column{Type: f.typ(typ)}})
	return "ALTER TABLE " + pgsql.Name(f.Catalog, table.ID) + " ADD " + name + " " + typ + ";\n"
}
