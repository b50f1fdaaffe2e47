package pgsql_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/scratch/pgtest"
)

const fixtureSQL = `
CREATE EXTENSION citext; CREATE EXTENSION pgcrypto; CREATE EXTENSION pg_trgm; CREATE EXTENSION btree_gist;
CREATE SCHEMA other;
CREATE TYPE mood AS ENUM ('sad', 'ok', 'very happy');
CREATE DOMAIN posint AS integer;
CREATE DOMAIN code AS varchar(8);
CREATE TYPE pair AS (x integer, y text);
CREATE SEQUENCE counter;
CREATE TABLE t (id integer PRIMARY KEY, i integer, s smallint, b bigint, n numeric(10,2), f float8, tx text, v varchar(20),
  c char(3), ci citext, ok boolean, d date, ts timestamp, tz timestamptz, iv interval, j jsonb, u uuid, m mood, ms mood[],
  ia integer[], va varchar(10)[], p posint, co code, pr pair, r int4range, ip inet, tc text COLLATE "C");
CREATE TABLE a (id integer PRIMARY KEY, name text, k integer, m mood, pr pair);
CREATE TABLE b (id integer PRIMARY KEY, a_id integer, k integer, total numeric, note varchar(20));
CREATE TABLE c (k integer, weight bigint);
CREATE TABLE other.a (id integer, label text);
CREATE FUNCTION twice(integer) RETURNS integer IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';
CREATE FUNCTION twice(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1 || $1';
CREATE FUNCTION pad(word text, width bigint DEFAULT 3) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION all_a() RETURNS SETOF a LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION split(integer, OUT whole integer, OUT part text) LANGUAGE plpgsql AS 'BEGIN END';
`

// listing gives the fixture's elements, each after those that it needs: kind, parent, name, definition.
const listing = `
SELECT kind, parent, name, def FROM (
  SELECT 1, oid, 'schema', '', nspname::text, '' FROM pg_namespace WHERE nspname IN ('public', 'other')
  UNION ALL SELECT 2, oid, CASE typtype WHEN 'e' THEN 'enum' ELSE 'domain' END, 'public', typname, format_type(typbasetype, typtypmod)
    FROM pg_type WHERE typname IN ('mood', 'posint', 'code')
  UNION ALL SELECT 3, enumsortorder::int, 'value', 'public.mood', enumlabel, '' FROM pg_enum
  UNION ALL SELECT 4, oid, relkind::text, relnamespace::regnamespace::text, relname, '' FROM pg_class WHERE oid > 16383 AND relkind IN ('r', 'c', 'S') AND relnamespace::regnamespace::text IN ('public', 'other')
  UNION ALL SELECT 5, attnum::int, 'column', relnamespace::regnamespace || '.' || relname, attname, format_type(atttypid, atttypmod)
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE c.oid > 16383 AND relkind IN ('r', 'c') AND attnum > 0
  UNION ALL SELECT 6, oid, 'key', 'public.' || conrelid::regclass, conname, '' FROM pg_constraint WHERE oid > 16383 AND contype = 'p'
  UNION ALL SELECT 7, oid, 'function', 'public', proname, pg_get_function_arguments(oid) || '>' || format_type(prorettype, NULL)
    FROM pg_proc WHERE oid > 16383 AND prolang <> 13 AND proname IN ('twice', 'pad', 'all_a', 'split')
) e(stage, rank, kind, parent, name, def) ORDER BY stage, rank`

// fixture is one schema, in a server and in a catalog.
type fixture struct {
	*pgtest.DB
	pgsql.Binder
	t   *testing.T
	ids map[string]schema.ID
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{pgtest.New(t), pgsql.Binder{Catalog: schema.NewCatalog(), SearchPath: []string{"public"}}, t, map[string]schema.ID{}}
	for line := range strings.SplitSeq(f.Query(fixtureSQL+listing), "\n") {
		row := strings.Split(line, "|")
		e := &schema.Element{ID: schema.NewID(), Parent: f.ids[row[1]], Name: row[2]}
		f.define(e, row[0], row[3])
		f.Catalog.Put(e)
		f.ids[strings.TrimPrefix(row[1]+"."+e.Name, ".")] = e.ID
	}
	return f
}

func (f *fixture) define(e *schema.Element, kind, def string) {
	switch kind {
	case "schema":
		e.Kind, e.Def = schema.KindSchema, &schema.Schema{}
	case "enum":
		e.Kind, e.Def = schema.KindEnum, &schema.Enum{}
	case "value":
		e.Kind = schema.KindEnumValue
	case "domain":
		e.Kind, e.Def = schema.KindDomain, &schema.Column{Type: f.typ(def)}
	case "r":
		e.Kind, e.Def = schema.KindTable, &schema.Table{}
	case "c":
		e.Kind = schema.KindComposite
	case "S":
		e.Kind, e.Def = schema.KindSequence, &schema.Sequence{}
	case "column":
		e.Kind, e.Def = schema.KindColumn, &schema.Column{Type: f.typ(def), Collation: map[string]string{"tc": `"C"`}[e.Name]}
	case "key":
		e.Kind, e.Def = schema.KindPrimaryKey, &schema.Key{Columns: schema.IDs(f.Catalog.Columns(e.Parent)[:1])}
	case "function":
		list, result, _ := strings.Cut(def, ">")
		e.Kind, e.Def = schema.KindFunction, &schema.Routine{Params: f.params(list), Returns: f.typ(result)}
	}
}

func (f *fixture) typ(text string) schema.Type {
	f.t.Helper()
	t, err := f.Type(text)
	if err != nil {
		f.t.Fatal(err)
	}
	return t
}

func (f *fixture) params(text string) []schema.Param {
	f.t.Helper()
	params, err := f.Params(text)
	if err != nil {
		f.t.Fatal(err)
	}
	return params
}

func (f *fixture) bind(site pgsql.Site, text string) schema.SQL {
	f.t.Helper()
	sql, err := f.Bind(site, text)
	if err != nil {
		f.t.Errorf("%s: %v", text, err)
	}
	return sql
}

// kind is a clause, with the statement that stores it in a server and the query that reads it back.
// Both have {n} for the number of the case; the statement has {sql} and {type}.
type kind struct {
	clause       pgsql.Clause
	on           string
	store, fetch string
}

const bodyParams = "k integer, word text, row_in a"

var kinds = map[string]kind{
	"check": {pgsql.RowExpr, "public.t", "ALTER TABLE t ADD CONSTRAINT x{n} CHECK ({sql})",
		"SELECT pg_get_expr(conbin, conrelid, {pretty}) FROM pg_constraint WHERE conname = 'x{n}'"},
	"default": {pgsql.Default, "", "CREATE TABLE x{n} (a {type} DEFAULT {sql})",
		"SELECT pg_get_expr(adbin, adrelid, {pretty}) FROM pg_attrdef WHERE adrelid = 'public.x{n}'::regclass"},
	"index": {pgsql.IndexKeys, "public.t", "CREATE INDEX x{n} ON t ({sql})",
		`SELECT substring(pg_get_indexdef('public.x{n}'::regclass, 0, {pretty}) FROM 'btree \((.*)\)$')`},
	"exclusion": {pgsql.ExclusionKeys, "public.t", "ALTER TABLE t ADD CONSTRAINT x{n} EXCLUDE USING gist ({sql})",
		`SELECT substring(pg_get_constraintdef(oid, {pretty}) FROM 'gist \((.*)\)$') FROM pg_constraint WHERE conname = 'x{n}'`},
	"policy": {pgsql.PolicyExpr, "public.a", "CREATE POLICY x{n} ON a USING ({sql})",
		"SELECT pg_get_expr(polqual, polrelid, {pretty}) FROM pg_policy WHERE polname = 'x{n}'"},
	"when": {pgsql.TriggerWhen, "public.a", "CREATE TRIGGER x{n} BEFORE UPDATE ON a FOR EACH ROW WHEN ({sql}) EXECUTE FUNCTION suppress_redundant_updates_trigger()",
		`SELECT substring(pg_get_triggerdef(oid, {pretty}) FROM 'WHEN \((.*)\) EXECUTE') FROM pg_trigger WHERE tgname = 'x{n}'`},
	"view": {pgsql.Query, "", "CREATE VIEW x{n} AS {sql}", "SELECT pg_get_viewdef('public.x{n}'::regclass, {pretty})"},
	"body": {pgsql.RoutineBody, "", "CREATE FUNCTION x{n}(" + bodyParams + ") RETURNS {type} {sql}", "SELECT pg_get_function_sqlbody(oid) FROM pg_proc WHERE proname = 'x{n}'"},
}

// sample is one line of a file in testdata: a kind, a type where it needs one, a colon, and SQL.
type sample struct {
	kind
	typ, text string
}

func readSample(line string) sample {
	head, text, _ := strings.Cut(line, ": ")
	name, typ, _ := strings.Cut(head, " ")
	return sample{kinds[name], typ, text}
}

func (f *fixture) site(s sample) pgsql.Site {
	site := pgsql.Site{Clause: s.clause, On: f.ids[s.on]}
	if s.clause == pgsql.RoutineBody {
		site.Params = f.params(bodyParams)
	} else if s.typ != "" {
		site.Type = f.typ(s.typ)
	}
	return site
}

func (s sample) fill(template, number, text, pretty string) string {
	return strings.NewReplacer("{n}", number, "{sql}", text, "{type}", s.typ, "{pretty}", pretty).Replace(template) + ";\n"
}
