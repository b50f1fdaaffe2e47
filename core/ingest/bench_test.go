package ingest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
)

// BenchmarkImport reads a generated schema and writes its lines. Time for each table should not grow with the size.
func BenchmarkImport(b *testing.B) {
	for _, tables := range []int{200, 2000, 20000} {
		var sql strings.Builder
		for i := range tables {
			fmt.Fprintf(&sql, `CREATE TABLE t%[1]d (id bigint PRIMARY KEY, parent bigint, name varchar(100) NOT NULL, email text,
	qty integer NOT NULL DEFAULT 0, price numeric(10,2), active boolean DEFAULT true, created timestamptz DEFAULT now(), doc jsonb, note text,
	CHECK (qty >= 0));
CREATE INDEX ON t%[1]d (name);
CREATE INDEX ON t%[1]d (created, active);
ALTER TABLE t%[1]d ADD FOREIGN KEY (parent) REFERENCES t%[2]d;
`, i, i/2)
		}
		b.Run(fmt.Sprint(tables), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				author := history.NewAuthor()
				if _, err := ingest.Import(context.Background(), author, []source.Source{{Text: sql.String()}}, ingest.Options{}); err != nil {
					b.Fatal(err)
				}
				author.Finish()
			}
		})
	}
}
