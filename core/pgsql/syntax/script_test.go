package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"example.com/retrofit/core/base/diag"
)

func TestSplitCutsWherePsqlDoes(t *testing.T) {
	stmts, err := parseScript(`\restrict it's
-- a; comment
SELECT ';', E'\';', $x$;$x$, "a;" /* ; /* ; */ ; */ ;;
COPY t (a) FROM stdin; -- rows
it's; a row
\.
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC
  SELECT CASE WHEN true THEN 1 END; SELECT 2 AS end;
END;
CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2); BEGIN; SELECT 3 \gset
END -- done`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range stmts {
		got = append(got, fmt.Sprintf("%d %.6s…%s %v %s", s.Line, s.Text, s.Text[len(s.Text)-3:], s.Meta, s.Rows))
	}
	want := []string{
		`1 \restr…t's true `, `3 SELECT…a;" false `, "4 COPY t…din false it's; a row\n", "7 CREATE…END false ",
		"10 CREATE… 2) false ", "10 BEGIN…GIN false ", "10 SELECT…T 3 false ", `10 \gset…set true `, "11 END…END false ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, c := range []struct {
		script string
		code   diag.Code
		line   int
	}{
		{"SELECT 1;\nSELECT 'ééééééééééééé',\n  FROM\n t;\nSELECT FROM FROM", SyntaxError, 3},
		{"SELECT 1;\n\nSELECT $$a;\n", SyntaxError, 3},
		{"SELECT 1;\n/* open", SyntaxError, 2},
		{"SELECT\n1\x00", SyntaxError, 2},
		{"SELECT '\xff'", SyntaxError, 1},
		{"COPY t FROM stdin; SELECT 1;\n\\.", SyntaxError, 1},
		{"SELECT " + strings.Repeat("(", 1e5) + "1" + strings.Repeat(")", 1e5), TooLarge, 1},
		{"SELECT " + strings.Repeat("(SELECT ", MaxNesting-5) + "-a::int[]" + strings.Repeat(")", MaxNesting-5), TooLarge, 1},
		{"SELECT 1" + strings.Repeat("+1", 1e5), TooLarge, 1},
		{"SELECT 1" + strings.Repeat("::int", 1e5), TooLarge, 1},
		{"SELECT 1" + strings.Repeat(" UNION SELECT 1, 2", 1e5), TooLarge, 1},
	} {
		_, err := parseScript(c.script)
		if !diag.Is(err, c.code) || diag.From(err).Line != c.line {
			t.Errorf("%.40q: got %#v, want %s on line %d", c.script, err, c.code, c.line)
		}
	}
}

func TestStatementsNearTheLimitsParse(t *testing.T) {
	for _, script := range []string{
		"SELECT 1" + strings.Repeat("+1", MaxNesting-5),
		"SELECT 1" + strings.Repeat(" UNION ALL SELECT 1", MaxNesting-5),
		"SELECT " + strings.Repeat("(SELECT ", MaxNesting-5) + "-1" + strings.Repeat(")", MaxNesting-5),
		"SELECT -1" + strings.Repeat("+1", MaxNesting-5),
		"SELECT " + strings.Repeat("f(", MaxNesting-5) + "-1" + strings.Repeat(")", MaxNesting-5),
		"SELECT a = 1" + strings.Repeat(" OR a = 1", 2*MaxNesting),
		"INSERT INTO t VALUES (1+1)" + strings.Repeat(", (1+1)", 2*MaxNesting),
	} {
		if _, err := parseScript(script); err != nil {
			t.Errorf("%.40q: %v", script, err)
		}
	}
}

func TestBridgeTiesNewerFormsToTheirConstraints(t *testing.T) {
	stmts, err := parseScript(`
CREATE TABLE t (a int CHECK (a > 0) NOT ENFORCED, v int GENERATED ALWAYS AS (a * 2) NOT NULL NO INHERIT,
  w int GENERATED ALWAYS AS (a) VIRTUAL, CONSTRAINT n NOT NULL a NO INHERIT, PRIMARY KEY (a, p WITHOUT OVERLAPS),
  FOREIGN KEY (a, PERIOD p) REFERENCES s.u (a, PERIOD p) DEFERRABLE ENFORCED, period daterange);
ALTER TABLE t ADD NOT NULL "B" NOT VALID, ALTER v SET EXPRESSION AS (a + 1), ALTER CONSTRAINT f NOT ENFORCED;
SELECT JSON_VALUE(j, '$.a' PASSING 1 AS x, b AS y RETURNING numeric(5,2) DEFAULT 0 ON EMPTY ERROR ON ERROR), now() AT LOCAL
FROM JSON_TABLE(j, '$[*]' AS p COLUMNS (n FOR ORDINALITY, NESTED PATH '$.b' COLUMNS (b int PATH '$')) EMPTY ON ERROR) jt`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range stmts {
		Walk(s.Tree, func(n Tree) bool {
			switch n := n.(type) {
			case *Constraint:
				line := fmt.Sprint(n.Contype, Strings(n.Keys), n.IsNoInherit)
				for form := range TableNotNull {
					if s.Has(n, form) {
						line += fmt.Sprint(" ", form)
					}
				}
				got = append(got, line)
			case *AlterTableCmd:
				got = append(got, fmt.Sprint(n.Subtype == AT_SetExpression))
			case *FuncCall:
				got = append(got, fmt.Sprint(Strings(n.Funcname), len(n.Args)))
			}
			return true
		})
	}
	want := []string{
		"CONSTR_CHECK [] false 0", "CONSTR_GENERATED [] false 4", "CONSTR_NOTNULL [] true", "CONSTR_GENERATED [] false 4",
		"CONSTR_NOTNULL [a] true", "CONSTR_PRIMARY [a p] false 2", "CONSTR_FOREIGN [] false 1 3",
		"false", "CONSTR_NOTNULL [B] false", "true", "false", "CONSTR_FOREIGN [] false 0",
		"[json_value] 5", "[now] 0", "[json_table] 2",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestBridgeLeavesAColumnNamedEnforced(t *testing.T) {
	stmts, err := parseScript(`CREATE TABLE t (enforced bool, a bool CHECK (a OR NOT enforced) CHECK (a = enforced) CHECK (NOT enforced) NOT ENFORCED)`)
	if err != nil {
		t.Fatal(err)
	}
	if got := stmts[0].Newer; len(got) != 1 || got[0].Form != NotEnforced {
		t.Errorf("got %v", got)
	}
}

func parseScript(script string) ([]Stmt, error) {
	stmts, err := Split(script)
	for i := 0; i < len(stmts) && err == nil; i++ {
		err = stmts[i].Parse()
	}
	return stmts, err
}

func TestTreesInReusedMemoryEqualFreshOnes(t *testing.T) {
	var script strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&script, []string{
			"CREATE TABLE t%d (a int NOT NULL DEFAULT 1 CHECK (a > 0), b text REFERENCES u (b) ON DELETE CASCADE);",
			"CREATE TABLE t%d (a int);", "CREATE UNIQUE INDEX i%d ON t (a DESC, lower(b)) WHERE c;", "SELECT %d;",
			"CREATE TABLE t%d (a int CHECK (a > 0) NOT ENFORCED);",
		}[i*i/7%5], i)
	}
	stmts, err := Split(script.String())
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	for reused, err := range ParseEach(stmts) {
		fresh := stmts[seen]
		if err := cmp.Or(err, fresh.Parse()); err != nil {
			t.Fatal(err)
		}
		seen++
		if !proto.Equal(reused.Tree, fresh.Tree) || !slices.Equal(reused.Tokens.List, Tokenize(fresh.Text).List) {
			t.Fatalf("%s: got %v, want %v", fresh.Text, reused.Tree, fresh.Tree)
		}
	}
	if seen != len(stmts) {
		t.Fatalf("got %d statements of %d", seen, len(stmts))
	}
}
