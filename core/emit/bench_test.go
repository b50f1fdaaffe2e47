package emit_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/retrofit/core/emit"
)

var benchRows = flag.Int("rows", 5_000_000, "how many rows BenchmarkExtractTable moves")

// The two usual ways to write the extraction by hand. Both end with the schema that ExtractTable gives.
const (
	createAs = `BEGIN; LOCK TABLE people;
CREATE TABLE addresses AS SELECT id, street, city FROM people;
ALTER TABLE addresses ALTER city SET NOT NULL, ADD PRIMARY KEY (id);` + finishByHand
	insertInto = `BEGIN; LOCK TABLE people;
CREATE TABLE addresses (id bigint NOT NULL, street text, city text NOT NULL);
INSERT INTO addresses SELECT id, street, city FROM people;
ALTER TABLE addresses ADD PRIMARY KEY (id);` + finishByHand
	finishByHand = `
ALTER TABLE addresses ADD FOREIGN KEY (id) REFERENCES people ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE people DROP street, DROP city;
COMMIT;`
)

// BenchmarkExtractTable alternates it with hand-written SQL on the same rows, and compares the best time of each.
func BenchmarkExtractTable(b *testing.B) {
	db := newServer(b)
	base := imported(b, db.engine(), "CREATE TABLE people (id bigint PRIMARY KEY, name text, street text, city text NOT NULL)")
	h, window := extended(b, base, "ExtractTable on=people --into addresses=street,city")
	db.build(base)
	db.exec(fmt.Sprintf("INSERT INTO people SELECT n, md5(n::text), n || ' Main Street', 'City ' || n %% 1000 FROM generate_series(1, %d) n", *benchRows))
	db.exec("VACUUM ANALYZE people")
	scripts := []string{migration(b, h, window, emit.Options{}).Text(), createAs, insertInto}
	best := []time.Duration{time.Hour, time.Hour, time.Hour}
	for b.Loop() {
		for i, script := range scripts {
			db.exec("CHECKPOINT")
			began := time.Now()
			db.exec(strings.Replace(script, "COMMIT;", "ROLLBACK;", 1))
			best[i] = min(best[i], time.Since(began))
		}
	}
	b.ReportMetric(best[0].Seconds(), "s-retrofit")
	b.ReportMetric(best[1].Seconds(), "s-create-as")
	b.ReportMetric(best[2].Seconds(), "s-insert")
	b.ReportMetric(best[0].Seconds()/min(best[1], best[2]).Seconds(), "x-best")
}

func manyTables(count int) string {
	var ddl strings.Builder
	for n := range count {
		fmt.Fprintf(&ddl, "CREATE TABLE t%[1]d (id bigserial PRIMARY KEY, name text NOT NULL, size integer CHECK (size > 0), parent bigint REFERENCES t%[2]d);"+
			"CREATE INDEX ON t%[1]d (name); CREATE VIEW v%[1]d AS SELECT id, name FROM t%[1]d;", n, n/2)
	}
	return ddl.String()
}

func manyPartitions(count int) string {
	var ddl strings.Builder
	ddl.WriteString("CREATE TABLE logs (day integer PRIMARY KEY, body text) PARTITION BY LIST (day); CREATE INDEX ON logs (body);")
	for n := range count {
		fmt.Fprintf(&ddl, "CREATE TABLE logs_%[1]d PARTITION OF logs FOR VALUES IN (%[1]d);", n)
	}
	return ddl.String()
}

func BenchmarkScripts(b *testing.B) {
	for _, size := range []struct {
		name  string
		ddl   func(int) string
		count int
	}{{"tables", manyTables, 2_000}, {"tables", manyTables, 20_000}, {"partitions", manyPartitions, 1_000}, {"partitions", manyPartitions, 5_000}} {
		b.Run(fmt.Sprint(size.count, "-", size.name), func(b *testing.B) {
			h := imported(b, 17, size.ddl(size.count))
			b.Run("snapshot", func(b *testing.B) {
				for b.Loop() {
					script, _ := emit.Snapshot(h.Catalog, emit.SnapshotOptions{})
					b.SetBytes(int64(len(script.Text())))
				}
			})
			for _, down := range []bool{false, true} {
				b.Run(fmt.Sprint("migrate,down=", down), func(b *testing.B) {
					for b.Loop() {
						b.SetBytes(int64(len(migration(b, h, emit.Between(0, len(h.Entries)), emit.Options{Down: down}).Text())))
					}
				})
			}
		})
	}
}
