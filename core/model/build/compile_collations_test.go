package build

import "testing"

func TestAPlanFindsAColumnWithNoCollation(t *testing.T) {
	const table = "MODEL (materialized table); "
	f := newFixture(t)
	f.exec(`CREATE DOMAIN code AS varchar(5) COLLATE "C"; CREATE TABLE words (c code, p text COLLATE "POSIX", d text)`)
	for _, model := range []string{
		table + "SELECT d, c || p AS v FROM words",
		"MODEL (); WITH w AS (SELECT ARRAY[c, p] AS v FROM words) TABLE w",
		table + "SELECT c AS v FROM words UNION ALL SELECT p FROM words",
		table + `SELECT c || p AS v FROM __ref("b")`,
	} {
		f.only("a", "MODEL (); TABLE words", "b", table+`TABLE __ref("a")`, "c", model).plans("c: fail")
	}
	f.refusedWith(Options{}, QueryFailed, "the column v")
	f.plans("c: fail")
	f.with("a", table+`SELECT c, p COLLATE "C", d FROM words`, "d", table+`SELECT *, c || d AS v, (c || p) COLLATE "C" AS w FROM words`).plans()
	f.build()
}

func TestAViewTakesItsColumnsNewCollation(t *testing.T) {
	f := newFixture(t, "a", `MODEL (); SELECT kwh::text COLLATE "POSIX" AS v FROM feed`)
	f.build()
	f.with("a", `MODEL (); SELECT kwh::text COLLATE "C" AS v FROM feed`).build()
	f.rows("SELECT attcollation::regcollation FROM pg_attribute WHERE attrelid = 'dev.a'::regclass", `"C"`)
}
