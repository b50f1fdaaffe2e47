package pgsql_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// readGroups reads a file of samples, in groups with blank lines between.
func readGroups(t *testing.T, name string) (samples []sample, groups []int) {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for group, block := range strings.Split(string(text), "\n\n") {
		for line := range strings.SplitSeq(strings.TrimSpace(block), "\n") {
			if !strings.HasPrefix(line, "#") {
				samples, groups = append(samples, readSample(line)), append(groups, group)
			}
		}
	}
	return samples, groups
}

func (f *fixture) store(samples []sample) {
	var script strings.Builder
	for i, s := range samples {
		script.WriteString(s.fill(s.store, strconv.Itoa(i), s.text, ""))
	}
	if err := f.Try(script.String()); err != nil {
		f.t.Fatal(explain(err, script.String()))
	}
}

// renderedNames returns the server's own text for each stored sample.
func (f *fixture) renderedNames(samples []sample, searchPath, pretty string) []string {
	script := "SET search_path = " + searchPath + "; SET timezone = 'UTC';\n"
	for i, s := range samples {
		script += s.fill(s.fetch, strconv.Itoa(i), "", pretty) + "\\echo ====\n"
	}
	return strings.Split(f.Query(script), "\n====")[:len(samples)]
}

func TestTheServersTextHasTheSameCanon(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	samples, _ := readGroups(t, "samples.txt")
	f.store(samples)
	for _, rendered := range [][]string{f.renderedNames(samples, "''", "false"), f.renderedNames(samples, "public", "true")} {
		for i, s := range samples {
			if f.bind(f.site(s), s.text).Compare(f.bind(f.site(s), rendered[i])) != schema.Alike {
				t.Errorf("not alike:\n%s\n%s", s.text, rendered[i])
			}
		}
	}
}

func TestOnlySamplesOfOneGroupAreAlike(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	samples, groups := readGroups(t, "meanings.txt")
	f.store(samples)
	stored := f.renderedNames(samples, "''", "false")
	bound := make([]schema.SQL, len(samples))
	for i, s := range samples {
		bound[i] = f.bind(f.site(s), s.text)
		for j, other := range samples[:i] {
			want := schema.Different
			if groups[i] == groups[j] {
				want = schema.Alike
			}
			if s.kind != other.kind || s.typ != other.typ {
				continue
			}
			if want == schema.Different && strings.TrimSpace(stored[i]) == strings.TrimSpace(stored[j]) {
				t.Errorf("the server stores these alike:\n%s\n%s", s.text, other.text)
			}
			if got := bound[i].Compare(bound[j]); got != want {
				t.Errorf("got %d, want %d:\n%s\n%s", got, want, s.text, other.text)
			}
		}
	}
}

func TestWhatCannotBeKnownOfflineIsNotGuessed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	site := pgsql.Site{Clause: pgsql.RowExpr, On: f.ids["public.t"]}
	for _, c := range []struct {
		a, b string
		want schema.Similarity
	}{
		{"auth.role('x') = tx", "(auth.role('x'::text) = tx)", schema.Alike},
		{"auth.role() = 'x'", "auth.role() = 'x'::text", schema.CannotTell},
		{"auth.level(v) > 1", "auth.level(v::text) > 1", schema.CannotTell},
		{"tz > '2024-01-01'", "tz > '2024-01-01 00:00:00+01'", schema.CannotTell},
		{"d > 'Jan 2 2024'", "d > '2024-01-02'", schema.CannotTell},
		{"EXISTS (SELECT * FROM auth.users)", "EXISTS (SELECT users.id FROM auth.users)", schema.CannotTell},
		{"auth.role() = 'x'", "auth.role() <> 'x'", schema.Different},
		{"auth.role() = tx", "auth.name() = tx", schema.Different},
		{"auth.level(i) > 1", "auth.level(s) > 1", schema.Different},
	} {
		if got := f.bind(site, c.a).Compare(f.bind(site, c.b)); got != c.want {
			t.Errorf("%s against %s: got %d, want %d", c.a, c.b, got, c.want)
		}
	}
	for _, text := range []string{"nextval('counter')", "pg_catalog.nextval('public.counter'::regclass)::integer"} {
		if !f.bind(pgsql.Site{Type: f.typ("int")}, text).Same(pgsql.Nextval(f.ids["public.counter"])) {
			t.Errorf("%s is not Nextval", text)
		}
	}
}

func TestOutputsHaveTheServersNamesAndTypes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	all, _ := readGroups(t, "samples.txt")
	var views []sample
	for _, s := range all {
		if s.clause == pgsql.Query {
			s.fetch = "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'public.x{n}'::regclass ORDER BY attnum"
			views = append(views, s)
		}
	}
	f.store(views)
	for i, listed := range f.renderedNames(views, "public", "") {
		columns, outputs := strings.Split(strings.TrimSpace(listed), "\n"), f.bind(f.site(views[i]), views[i].text).Outputs
		if len(columns) != len(outputs) {
			t.Errorf("%s: got %v, want %v", views[i].text, outputs, columns)
			continue
		}
		for j, column := range columns {
			name, typ, _ := strings.Cut(column, "|")
			if got := f.Catalog.OutputType(outputs[j]); outputs[j].Name != name || !got.Same(f.typ(typ)) {
				t.Errorf("%s: got %s %s, want %s", views[i].text, outputs[j].Name, got.Text, column)
			}
		}
	}
}
