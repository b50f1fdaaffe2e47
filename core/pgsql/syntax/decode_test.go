package syntax

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/testing/protocmp"
)

// ignoreArraySizes compares only the number of an array type's dimensions: see losesBareNegatives.
var ignoreArraySizes = protocmp.FilterField(new(pg.TypeName), "array_bounds", cmp.Comparer(func(a, b []protocmp.Message) bool { return len(a) == len(b) }))

// FuzzDecode holds the decoder to pg_query's own Parse, with and without an arena.
func FuzzDecode(f *testing.F) {
	for _, text := range []string{
		`CREATE TABLE "é\" (a numeric(5,0) DEFAULT -1 CHECK (a > - (2)), b bit DEFAULT B'1' REFERENCES u ON DELETE CASCADE)`,
		`WITH c AS (SELECT DISTINCT E'\t"\\<', 1.5, 0, true, false, NULL, $1) SELECT *, sum(x) OVER (ORDER BY y DESC) FROM c, f() g`,
		`CREATE SEQUENCE s INCREMENT -2 MINVALUE -9 START 0`,
		`SELECT 0, a - 0, 'é', -1`, `SELECT 0, 1 - a`, `SELECT - /* c */ (3)`,
		`SELECT - - -4, -0, -010, -1_000, -0x1F, -0b11, -2147483647, -2147483648, '"ival":{},"location":7}'`,
		`SET a = -5`, `SELECT 1 FETCH FIRST -6 ROWS ONLY`,
		`CREATE TABLE t (a numeric(2,-7))`, `CREATE TABLE t PARTITION OF u FOR VALUES FROM (-8) TO (0)`, `ALTER TABLE t ALTER a SET STATISTICS -1`,
		`GRANT ALL ON t TO PUBLIC`, `FETCH 5 FROM c`, `MOVE ALL IN c`, `SELECT 1; ; SELECT ''; SELECT U&'\0001\007f\00e9', E'\b\f\r\n'`,
		`CREATE FUNCTION f(a int = 1, OUT b text) RETURNS SETOF t.c%TYPE LANGUAGE sql STRICT BEGIN ATOMIC SELECT 1; END`,
		`CREATE TRIGGER g AFTER UPDATE OF a OR DELETE ON t REFERENCING OLD TABLE o FOR EACH ROW WHEN (true) EXECUTE FUNCTION f('x', 2)`,
		`CREATE UNIQUE INDEX CONCURRENTLY i ON t USING gin (a COLLATE "C" ops (n = 1) DESC NULLS LAST) INCLUDE (b) WITH (x = off) WHERE c`,
		`CREATE POLICY p ON t AS RESTRICTIVE FOR UPDATE TO a, CURRENT_USER USING (x IN (1, 2)) WITH CHECK (y BETWEEN 1 AND 2)`,
		`CREATE PUBLICATION p FOR TABLE t (a) WHERE (a > 0), TABLES IN SCHEMA s`, `CREATE AGGREGATE a (int ORDER BY int) (sfunc = f, stype = int[])`,
		`INSERT INTO t AS x (a[1].b) VALUES (DEFAULT), (ROW(1, ARRAY[[1], [2]])) ON CONFLICT (a) DO UPDATE SET (a, b) = (SELECT 1, 2) RETURNING x.*`,
		`MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (1)`,
		`SELECT json_object('a': 1 ABSENT ON NULL), xmlelement(name a), a[1:], interval '1' day FROM t TABLESAMPLE s (1) GROUP BY CUBE (a), () FOR UPDATE`,
		`SELECT * FROM ROWS FROM (f(), g() AS (a int)) WITH ORDINALITY NATURAL JOIN u UNION ALL VALUES (CASE a WHEN 1 THEN 2 END)`,
	} {
		f.Add(text)
	}
	reused := new(arena)
	f.Fuzz(func(t *testing.T, text string) {
		if checkLimits(text) != nil {
			return
		}
		want, err := pg.Parse(text)
		if err != nil {
			return
		}
		reused.reset()
		for _, into := range []*arena{nil, reused} {
			trees, failure := runParser(text, into)
			if got := (&pg.ParseResult{Version: want.Version, Stmts: trees}); failure != nil || !cmp.Equal(got, want, protocmp.Transform(), ignoreArraySizes) {
				t.Fatalf("%q: %v\ngot  %v\nwant %v", text, failure, got, want)
			}
		}
	})
}
