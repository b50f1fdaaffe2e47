package emit_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
)

const arrivalSchema = `
CREATE TABLE kinds (name text PRIMARY KEY);
CREATE TABLE logs (id integer, day integer, kind text REFERENCES kinds, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE INDEX ON logs (lower(kind));
CREATE TABLE logs_low PARTITION OF logs FOR VALUES FROM (0) TO (10) PARTITION BY LIST (id);
CREATE TABLE logs_one PARTITION OF logs_low FOR VALUES IN (1);
CREATE TABLE logs_rest PARTITION OF logs DEFAULT;
CREATE TABLE loose (kind text, id integer NOT NULL, day integer NOT NULL);
CREATE TABLE small (id integer NOT NULL, day integer NOT NULL, kind text);
CREATE TABLE nested (id integer NOT NULL, day integer NOT NULL, kind text CONSTRAINT logs_kind_fkey REFERENCES kinds) PARTITION BY RANGE (id);
CREATE TABLE nested_all PARTITION OF nested DEFAULT;`

const arrivalRows = `
INSERT INTO kinds VALUES ('a'); INSERT INTO logs VALUES (1, 1, 'a'), (1, 99, 'a');
INSERT INTO loose VALUES ('a', 1, 15); INSERT INTO small VALUES (2, 5, 'a'); INSERT INTO nested VALUES (1, 25, 'a');`

func TestAPartitionArrivesWithoutAScanUnderItsLock(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), arrivalSchema)
	for _, lines := range []string{
		"AttachPartition on=loose to=logs bound='FOR VALUES FROM (10) TO (20)'",
		"AttachPartition on=small to=logs_low bound=DEFAULT",
		"AttachPartition on=nested to=logs bound='FOR VALUES FROM (20) TO (30)'",
		"CreatePartition name=fresh of=logs bound='FOR VALUES FROM (100) TO (MAXVALUE)'; CreateIndex in=fresh columns=kind",
		"CreateTable name=fresh; AddColumn in=fresh name=id type=integer not_null=true; AddColumn in=fresh name=day type=integer not_null=true; " +
			"AddColumn in=fresh name=kind type=text; AttachPartition on=fresh to=logs bound='FOR VALUES FROM (30) TO (40)'",
	} {
		t.Run(lines, func(t *testing.T) {
			requireInPlace(t, db.with(t), base, arrivalRows, lines, "SELECT count(*) >= 2 FROM logs")
		})
	}
}

func TestEachKindOfBoundIsProvedOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	for _, c := range []struct{ columns, by, bound, row, why string }{
		{"a varchar(9)", "LIST (a)", "IN ('x%', 'it''s', NULL)", "NULL", ""},
		{"a boolean", "LIST (a)", "IN (true)", "true", ""},
		{"a mood", "LIST (a)", "IN ('sad', 'fine')", "'sad'", ""},
		{"a plain", "RANGE (a)", "FROM (1) TO (5)", "1", ""},
		{"a age", "LIST (a)", "IN (1, 2)", "", "domain with rules"},
		{"a numeric(3,1)", "RANGE (a)", "FROM (1.04) TO (2)", "1", ""},
		{`a timestamptz, b text COLLATE "C"`, "RANGE (a, b)", "FROM ('2020-01-01', MINVALUE) TO ('2021-01-01', 'm')", "'2020-06-01', 'z'", ""},
		{"a text", "RANGE (lower(a))", "FROM ('a') TO ('c')", "'B'", ""},
		{"a integer", "HASH (a)", "WITH (MODULUS 1, REMAINDER 0)", "", "hash bound"},
		{"a text", `RANGE (a COLLATE "C")`, "FROM ('a') TO ('c')", "", "own collation"},
		{"a timestamptz", "RANGE (a)", "FROM (now()) TO (MAXVALUE)", "", "computes the bound"},
		{"a integer", "LIST (a)", "IN (" + strings.Repeat("1, ", 100) + "2)", "", "100 values"},
	} {
		t.Run(c.columns+" "+c.by, func(t *testing.T) {
			tables := "CREATE TYPE mood AS ENUM ('sad', 'fine'); CREATE DOMAIN plain AS integer; CREATE DOMAIN age AS integer CHECK (VALUE > 0);" +
				"CREATE TABLE p (" + c.columns + ") PARTITION BY " + c.by + "; CREATE TABLE t (" + c.columns + ");"
			attach := "AttachPartition on=t to=p bound='FOR VALUES " + strings.ReplaceAll(c.bound, "'", "''") + "'"
			if c.why == "" {
				base := imported(t, db.engine(), tables+"CREATE TABLE rest PARTITION OF p DEFAULT")
				requireInPlace(t, db.with(t), base, "INSERT INTO t VALUES ("+c.row+")", attach, "SELECT count(*) = 1 FROM t")
				return
			}
			h, window := extended(t, imported(t, db.engine(), tables), attach)
			if got := blockingAdvice(migration(t, h, window, emit.Options{Online: true})); !strings.Contains(got, c.why) {
				t.Errorf("got %q, want a warning that says %q", got, c.why)
			}
		})
	}
}

func TestARowOnTheWrongSideOfABoundLeavesNoCheckBehind(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), arrivalSchema)
	db.build(base)
	db.exec(arrivalRows)
	before := db.dump()
	for bound, want := range map[string]string{"(10) TO (15)": "every row of loose", "(10) TO (100)": "no row of the default partition"} {
		h, window := extended(t, base, "AttachPartition on=loose to=logs bound='FOR VALUES FROM "+bound+"'")
		script := migration(t, h, window, emit.Options{Online: true})
		if err := db.Try(script.Text()); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want an error that says %q", err, want)
		}
		requireSame(t, "the schema", before, db.dump(), script)
	}
}
