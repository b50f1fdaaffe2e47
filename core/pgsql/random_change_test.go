package pgsql_test

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

var rounds = flag.Int("rounds", 8, "how many sets of random changes to render the nested samples under")

// takenNames are those that the nested samples use, for anything.
var takenNames = strings.Fields("x y n p a b c id k name note label weight total a_id word row_in")

// changeAtRandom renames tables and columns, and adds columns, with names that are in use elsewhere.
func (f *fixture) changeAtRandom(random *rand.Rand) (script string) {
	tables := []string{"public.a", "public.b", "public.c", "other.a"}
	for range 1 + random.IntN(6) {
		table, name := f.Catalog.Get(f.ids[tables[random.IntN(len(tables))]]), takenNames[random.IntN(len(takenNames))]
		columns := f.Catalog.Columns(table.ID)
		switch kind := random.IntN(3); {
		case kind == 0 && f.Catalog.Find(table.Parent, schema.ClassNames, name) == nil:
			script += f.rename(table, name)
		case f.Catalog.Child(table.ID, schema.KindColumn, name) != nil:
		case kind == 1:
			script += f.rename(columns[random.IntN(len(columns))], name)
		default:
			script += f.addColumn(table, name, "point")
		}
	}
	return script
}

// The server must print a view that it kept through the changes the same as the rendering that it is given afterwards.
func TestRenderingKeepsItsMeaningThroughRandomChanges(t *testing.T) {
	t.Parallel()
	f, random := newFixture(t), rand.New(rand.NewPCG(*seed, 2))
	samples, _ := readGroups(t, "nested.txt")
	f.store(samples)
	start, sites, bound := f.Catalog, make([]pgsql.Site, len(samples)), make([]schema.SQL, len(samples))
	for i, s := range samples {
		sites[i] = f.site(s)
		bound[i] = f.bind(sites[i], s.text)
	}
	for range *rounds {
		f.Catalog = start.Clone()
		changes := f.changeAtRandom(random)
		names := strings.NewReplacer(" ON a ", " ON "+f.name("public.a")+" ", "row_in a", "row_in "+f.name("public.a"))
		script, rendered := "BEGIN;\n"+changes+attempt, make([]string, len(samples))
		for i, s := range samples {
			held, made := strconv.Itoa(i), strconv.Itoa(len(samples)+i)
			rendered[i] = pgsql.Render(f.Catalog, bound[i])
			script += "SELECT attempt(" + pgsql.Literal(s.fill(names.Replace(s.store), made, rendered[i], "")) + ") AS outcome \\gset\n" +
				"\\echo :outcome ====\n" + s.fill(s.fetch, held, "", "false") + "\\echo ====\n" +
				"SELECT :'outcome' = 'stored' AS ok \\gset\n\\if :ok\n" + s.fill(s.fetch, made, "", "false") + "\\endif\n\\echo ====\n"
		}
		answers := strings.Split(f.Query(script+"ROLLBACK"), "====")
		for i, s := range samples {
			outcome, held, made := strings.TrimSpace(answers[3*i]), answers[3*i+1], answers[3*i+2]
			if outcome != "stored" || held != made && !f.bind(sites[i], held).Same(f.bind(sites[i], made)) {
				t.Errorf("%s\nrendered as %s\nwhich is %s, after\n%sheld: %s\nmade: %s", s.text, rendered[i], outcome, changes, held, made)
			}
		}
	}
}

const attempt = `CREATE FUNCTION attempt(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN EXECUTE statement; RETURN 'stored'; EXCEPTION WHEN OTHERS THEN RETURN 'refused: ' || SQLERRM; END $$;
`
