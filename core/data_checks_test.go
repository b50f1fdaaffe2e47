package core

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/server/scratch/pgtest"
)

// A record is stale under a later check exactly when PostgreSQL rejects its rows, for the checks that can be evaluated
// offline.
func TestRowsThatBreakALaterCheckAreStale(t *testing.T) {
	const table = `CREATE TYPE mood AS ENUM ('glad', 'sad');
		CREATE TABLE c (n int, price numeric(5,2), code varchar(9), born date, ok boolean, m mood, note text, level int DEFAULT 3);`
	const rows = `INSERT INTO c (n, price, code, born, ok, m) VALUES (5, 1.50, 'ab', '2020-01-31', true, 'sad'), (-2, 1.004, 'cd', NULL, true, 'sad');`
	dir := t.TempDir()
	for name, content := range map[string]string{"table.sql": table, "rows.sql": rows} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	must := merging{T: t}.must
	d := must(Open(t.Context(), Options{Dir: dir, All: true}))
	d = must(d.Import(t.Context(), ImportRequest{Sources: []string{"table.sql"}})).Select("public")
	d = must(d.CaptureData(t.Context(), CaptureOptions{Source: "rows.sql", Options: data.Options{Label: "dev"}}))
	db := pgtest.New(t)
	db.Exec(table + rows)
	conn := db.Conn()
	for _, check := range []string{
		"n > 0", "n >= -2", "0 < n", "n <> 5", "n BETWEEN -2 AND 4", "n NOT BETWEEN 6 AND 9", "n IN (5, -2)", "n NOT IN (5)", "n IN (5, NULL)",
		"price <= 1", "price <= 1.5", "price = 1.5 OR price = 1", "code = 'ab'", "code <> ''", "code IN ('ab', 'cd')", "code < 'zz'", "length(code) > 2",
		"(code)::text = ANY ((ARRAY['ab'::character varying, 'x'::character varying])::text[])", "code <> ALL (ARRAY['x', 'y'])",
		"born >= '2021-01-01'", "born > '2020-01-30'::date", "born IS NOT NULL", "ok", "NOT ok", "ok = false OR n < 9", "m = 'glad'", "m <> 'glad'::mood",
		"note IS NOT NULL", "note = 'x'", "level > 3", "level = 3", "n > 0 AND code ~ 'x'", "n > 0 OR code ~ 'c'", "n < level",
	} {
		var broken bool
		if err := conn.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM c WHERE NOT ("+check+"))").Scan(&broken); err != nil {
			t.Fatal(err)
		}
		records, err := must(d.AddOp("AddCheck", []ops.Arg{{Slot: "in", Text: "c"}, {Slot: "expr", Text: check}})).Records()
		if err != nil {
			t.Fatal(err)
		}
		if stale := records[0].Verdict == data.Refused; stale != broken {
			t.Errorf("%s: stale is %v, and PostgreSQL says %v", check, stale, broken)
		}
	}
}
