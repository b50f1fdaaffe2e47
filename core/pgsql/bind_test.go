package pgsql_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func TestBindRefuses(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for code, lines := range map[diag.Code][]string{
		syntax.SyntaxError: {
			"check: 1); DROP TABLE t; --", "check: i > 0) WITH CHECK (true", "check: i, s", "check: SELECT true", "check: ", "check: 'open",
			"check: true /* open", `check: true \g`, "default: 1 NOT NULL", "default: 1, 2 AND 3", "index: i) WHERE (true", "view: SELECT 1; SELECT 2",
			"view: SELECT 1 WITH CHECK OPTION", "view: SELECT 1 INTO x", "view: DELETE FROM a", "body: STABLE RETURN 1", "body: RETURN 1; DROP TABLE t",
			"body: BEGIN ATOMIC DROP TABLE t; END", "body: BEGIN ATOMIC SELECT 1; END; SELECT 2",
		},
		pgsql.Unresolved: {
			"check: nope > 0", "check: a.id > 0", "check: m = 'angry'", "check: nope(i)", "check: i::nope IS NULL", "default: i", "default: nextval('nope')",
			"when: name = 'x'", "view: SELECT k FROM a, c", "view: SELECT 1 FROM nope", "view: SELECT a.id FROM a x", "view: SELECT 1 FROM a, (SELECT name) s",
			"view: SELECT 1 FROM a JOIN c USING (id)", "view: SELECT 1 FROM c x(p, q, r)", "view: SELECT s.id FROM (SELECT * FROM a, b) s", "index: nope",
			"view: SELECT 1 FROM a JOIN b a ON true", "view: SELECT * FROM a, (SELECT 1 AS k)",
		},
		pgsql.NeedsObserve: {"view: SELECT * FROM pg_class", "view: SELECT 1 FROM a NATURAL JOIN auth.users"},
	} {
		for _, line := range lines {
			s := readSample(line)
			if _, err := f.Bind(f.site(s), s.text); !diag.Is(err, code) || diag.From(err).Hint == "" {
				t.Errorf("%s: got %v, want %s with a hint", line, err, code)
			}
		}
	}
	for _, text := range []string{"", "int) --", "int, text", "int NOT NULL", "nope", "setof int"} {
		if _, err := f.Type(text); err == nil {
			t.Errorf("%q passed as a type", text)
		}
	}
}

func TestRenderingKeepsWhatItNeedNotChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for line, want := range map[string]string{
		"check: /* why */ I > 0 -- because\n;":                              "i > 0",
		"view: SELECT 1 FROM (SELECT * FROM c JOIN auth.users USING (k)) s": "SELECT 1 FROM (SELECT * FROM public.c JOIN auth.users USING (k)) s",
		"default: now() AT TIME ZONE 'utc'":                                 "(now() AT TIME ZONE 'utc')",
		"view: select name, -- who\n total from a, b":                       "select name, -- who\n total from public.a, public.b",
		"view: SELECT email, name FROM a JOIN auth.users u ON u.uid = id":   "SELECT email, name FROM public.a JOIN auth.users u ON u.uid = id",
	} {
		s := readSample(line)
		if got := pgsql.Render(f.Catalog, f.bind(f.site(s), s.text)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARelationRenamedToAnAliasStaysApart(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Exec("INSERT INTO a VALUES (1, 'x', 7); INSERT INTO b VALUES (5, 1, 8)")
	const query = "SELECT a.k, z.k, (SELECT max(a.id + z.k) FROM c z), name FROM a JOIN b z ON a_id = a.id"
	sql, want := f.bind(pgsql.Site{Clause: pgsql.Query}, query), f.Query(query)
	if got := f.Query(f.rename(f.Catalog.Get(f.ids["public.a"]), "z") + pgsql.Render(f.Catalog, sql)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGroupingByAKeyDependsOnItOnlyWhereTheServerDoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, query := range []string{
		"SELECT name FROM a GROUP BY id", "SELECT id, max(name) FROM a GROUP BY id", "SELECT lower(name) FROM a GROUP BY id, 1",
		"SELECT 1 FROM a GROUP BY id ORDER BY k", "SELECT (SELECT max(weight + a.k) FROM c) FROM a GROUP BY id",
	} {
		want := f.Try("BEGIN; CREATE VIEW v AS "+query+"; ALTER TABLE a DROP CONSTRAINT a_pkey; ROLLBACK") != nil
		if got := f.bind(pgsql.Site{Clause: pgsql.Query}, query).Mentions(f.ids["public.a.a_pkey"]); got != want {
			t.Errorf("%s: got %v", query, got)
		}
	}
}

func TestStatementsFollowRenames(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var bound []schema.SQL
	for _, text := range []string{
		"CREATE AGGREGATE glue(text) (SFUNC = textcat, STYPE = text, FINALFUNC = twice)",
		"CREATE STATISTICS st (ndistinct) ON k, (lower(name)) FROM a; ALTER STATISTICS st SET STATISTICS 5",
		"CREATE RULE r AS ON DELETE TO a WHERE m = 'ok' DO ALSO (DELETE FROM b WHERE a_id = old.id; INSERT INTO other.a SELECT old.k, old.name)",
		"CREATE OPERATOR !! (RIGHTARG = integer, FUNCTION = twice)",
		"CREATE CAST (integer AS pair) WITH INOUT",
		"CREATE PUBLICATION p FOR TABLE ONLY a, other.a",
		"WITH gone AS (DELETE FROM c RETURNING *) UPDATE b SET total = weight FROM gone WHERE gone.k = b.k",
		"TRUNCATE c, b",
	} {
		bound = append(bound, f.bind(pgsql.Site{Clause: pgsql.Statement}, text))
	}
	script := f.renameAll(schema.AnyKind, func(e *schema.Element) string { return "New " + e.Name }) + "SET search_path = '';\n"
	for _, sql := range bound {
		script += pgsql.Render(f.Catalog, sql) + ";\n"
	}
	if err := f.Try(script); err != nil {
		t.Error(explain(err, script))
	}
}

func TestBoundsAreComparedByValue(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, c := range []struct {
		key, a, b string
		want      schema.Similarity
	}{
		{"range (b, d)", "FROM (1, '2020-1-1') TO (2, MAXVALUE)", "FROM ('1', '2020-01-01') TO ('2', maxvalue)", schema.Alike},
		{"RANGE (tz)", "FROM ('2020-01-01') TO (MAXVALUE)", "FROM ('2020-01-01 00:00:00+00') TO (MAXVALUE)", schema.Alike},
		{"RANGE (i)", "FROM (1 + 1) TO (5)", "FROM (2) TO (5)", schema.CannotTell},
		{"RANGE (i)", "FROM (1) TO (5)", "FROM (MINVALUE) TO (5)", schema.Different},
		{"LIST (m)", "IN ('ok', NULL)", "IN ('sad', NULL)", schema.Different},
		{"LIST (lower(v))", "IN ('a')", "IN ('a'::text)", schema.Alike},
		{"HASH (i)", "WITH (MODULUS 2, REMAINDER 0)", "WITH (modulus 2, remainder 1)", schema.Different},
	} {
		table := f.Catalog.Get(f.ids["public.t"]).Clone()
		table.Table().PartitionBy = f.bind(pgsql.Site{Clause: pgsql.PartitionKey, On: table.ID}, c.key)
		f.Catalog.Put(table)
		site := pgsql.Site{Clause: pgsql.PartitionBound, On: table.ID}
		if got := f.bind(site, "FOR VALUES "+c.a).Compare(f.bind(site, "FOR VALUES "+c.b)); got != c.want {
			t.Errorf("%s against %s: got %d, want %d", c.a, c.b, got, c.want)
		}
	}
}

func TestTypeNamesAreTheServers(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	types := strings.Split(`INT4|pg_catalog.int8[][]|integer ARRAY[3]|_text|float(10)|float|dec(5)|char|"char"|bpchar|national char varying (3)|bit|varbit(2)|`+
		`timestamptz(3)|time (2) with time zone|"timestamp"|interval(3)|interval day to second(2)|interval year|numeric /* wide */ (30, 2)|mood[]|other.a|public.citext`, "|")
	script := "SET search_path = public; CREATE TABLE x ("
	for _, text := range types {
		script += pgsql.Ident(text) + " " + text + ", "
	}
	listed := f.Query(strings.TrimSuffix(script, ", ") + "); SET search_path = ''; SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'public.x'::regclass AND attnum > 0 ORDER BY attnum")
	for i, want := range strings.Split(listed, "\n") {
		if got := pgsql.TypeName(f.Catalog, f.typ(types[i])); got != want || !f.typ(want).Same(f.typ(types[i])) {
			t.Errorf("%s: got %s, want %s", types[i], got, want)
		}
	}
}

func TestQuotingSurvivesTheServer(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for word := range strings.SplitSeq(f.Query("SELECT word FROM pg_get_keywords() WHERE catcode <> 'U'"), "\n") {
		if pgsql.Ident(word) == word {
			t.Errorf("%s is not quoted", word)
		}
	}
	for _, text := range []string{`it's`, `a\'b\`, "$$", "a$", "$q1$ $$", `"É"`} {
		query := "SELECT " + pgsql.Literal(text) + ", " + syntax.Dollar(text) + ", json_object_keys(to_json(s)) FROM (SELECT 1 AS " + pgsql.Ident(text) + ") s;\n"
		row := text + "|" + text + "|" + text
		if got := f.Query(query + "SET standard_conforming_strings = off;\n" + query); got != row+"\n"+row {
			t.Errorf("%s came back as %s", text, got)
		}
		if names, err := pgsql.SplitName("Public." + pgsql.Ident(text)); err != nil || !slices.Equal(names, []string{"public", text}) {
			t.Errorf("%s split as %q, %v", text, names, err)
		}
	}
}

func TestTraitsAndParamsAreNormalized(t *testing.T) {
	t.Parallel()
	got, err := pgsql.Traits(`set search_path = a, "B" volatile parallel safe RETURNS NULL ON NULL INPUT cost 100 rows 5 not leakproof SET work_mem = 64 security definer`)
	want := []string{"STRICT", "SECURITY DEFINER", "ROWS 5", "PARALLEL SAFE", "SET search_path TO 'a', 'B'", "SET work_mem TO '64'"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for zone, offset := range map[string]string{
		"'-8:00' HOUR TO MINUTE": "-08:00:00", "'-8' HOUR": "-08:00:00", "'5:30' HOUR": "05:00:00", "'90' HOUR TO MINUTE": "01:30:00", "(2) '3 hours'": "03:00:00",
	} {
		got, err := pgsql.Traits("SET TIME ZONE INTERVAL " + zone)
		if want := "SET timezone TO 'INTERVAL ''" + offset + "'''"; err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, %v", zone, got, err)
		}
	}
	if _, err := pgsql.Traits("STABLE AS 'x'"); err == nil {
		t.Error("a body passed as a trait")
	}
	f := newFixture(t)
	var rendered []string
	for _, p := range f.params("double precision, INOUT m mood = 'ok', n b.note%TYPE DEFAULT NULL, TABLE z int[]") {
		rendered = append(rendered, strings.Join([]string{p.Mode, p.Name, pgsql.TypeName(f.Catalog, p.Type), p.Default.Text}, "/"))
	}
	if want := []string{"//double precision/", "inout/m/public.mood/'ok'", "/n/character varying(20)/NULL", "table/z/integer[]/"}; !slices.Equal(rendered, want) {
		t.Errorf("got %q", rendered)
	}
}

func TestVerbatimStatementsAreAlikeToTheirDumps(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	site := pgsql.Site{Clause: pgsql.Statement}
	var earlier []schema.SQL
	for word, text := range map[string]string{
		"AGGREGATE":   "create aggregate glue(int4) (stype = int, sfunc = int4pl, finalfunc = twice, initcond = 0)",
		"OPERATOR":    "create operator !! (rightarg = int, procedure = twice)",
		"COLLATION":   "create collation plain (locale = 'C')",
		"STATISTICS":  "create statistics st on (lower(name)), k, id from a",
		"RULE":        "create or replace rule r as on insert to c where k > 0 do instead update a set m = 'ok' where id = new.weight",
		"PUBLICATION": "create publication p for table b, a with (publish = 'update,insert')",
	} {
		f.Exec(text)
		stmts, _ := syntax.Split(f.Dump())
		var dumped []string
		for _, s := range stmts {
			if ts := syntax.Tokenize(s.Text); ts.Get(1).Is(word) && ts.Find(0, "owner", "to") < 0 {
				dumped = append(dumped, s.Text)
			}
		}
		sql := f.bind(site, text)
		if !sql.Same(f.bind(site, strings.Join(dumped, ";\n"))) || slices.ContainsFunc(earlier, sql.Same) {
			t.Errorf("%s\nwas dumped as %s", text, dumped)
		}
		earlier = append(earlier, sql)
	}
	if got := f.bind(site, "CREATE PUBLICATION p FOR TABLE a").Compare(f.bind(site, "CREATE PUBLICATION p FOR TABLE a, b")); got != schema.Different {
		t.Errorf("one more table: got %d", got)
	}
}
