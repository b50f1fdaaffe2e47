package core_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/retrofit/core"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
)

// manyTables formats tables with ten columns, a key, two indexes, a foreign key and a check each.
func manyTables(count int, name func(i int) string, changed func(i int) bool) string {
	var sql strings.Builder
	for i := range count {
		quantity := "integer"
		if changed(i) {
			quantity = "bigint, extra text"
		}
		fmt.Fprintf(&sql, `CREATE TABLE %[1]s (id bigint PRIMARY KEY, parent_id bigint REFERENCES %[2]s, name varchar(100) NOT NULL, email text,
    amount numeric(12,2) NOT NULL DEFAULT 0 CHECK (amount >= 0), quantity %[3]s, active boolean DEFAULT true,
    created_at timestamptz DEFAULT now(), note text, data jsonb);
CREATE INDEX %[1]s_name ON %[1]s (name);
CREATE INDEX %[1]s_created ON %[1]s (created_at, quantity);
`, name(i), name(max(i-1, 0)), quantity)
	}
	return sql.String()
}

// BenchmarkDrift is drift FILE --dry-run, from opening the project to the ops.
func BenchmarkDrift(b *testing.B) {
	plain, never := func(i int) string { return fmt.Sprint("t", i) }, func(int) bool { return false }
	for _, count := range []int{20, 200, 2000, 20000} {
		renamed := func(i int) string {
			if i%4 == 0 && i < 2000 {
				return fmt.Sprint("renamed_", i)
			}
			return plain(i)
		}
		for _, change := range []string{"changed", "renamed"} {
			b.Run(fmt.Sprintf("%s/%d", change, count), func(b *testing.B) {
				dir, sql := projectOf(b, manyTables(count, plain, never)), manyTables(count, renamed, never)
				if change == "changed" {
					sql = manyTables(count, plain, func(i int) bool { return i%100 == 0 })
				}
				noError(b, os.WriteFile(filepath.Join(dir, "new.sql"), []byte(sql), 0o644))
				b.ReportAllocs()
				for b.Loop() {
					d, err := core.Open(b.Context(), core.Options{Dir: dir})
					noError(b, err)
					source, err := d.ReadSource(b.Context(), "new.sql")
					noError(b, err)
					next, err := d.Converge(b.Context(), source, drift.Answers{Assume: drift.AssumeLikely})
					noError(b, err)
					b.ReportMetric(float64(len(next.Added())), "ops")
				}
			})
		}
	}
}

func projectOf(b *testing.B, sql string) string {
	d, err := core.Open(b.Context(), core.Options{Dir: b.TempDir()})
	noError(b, err)
	d, err = d.Decide(core.Decision{Apply: func(e *core.Edit) error {
		return e.Append(func(author *history.Author) error {
			_, err := ingest.Import(b.Context(), author, []source.Source{{Text: sql}}, ingest.Options{})
			return err
		})
	}})
	noError(b, err)
	_, err = d.Write(b.Context())
	noError(b, err)
	return d.Root()
}

func noError(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
