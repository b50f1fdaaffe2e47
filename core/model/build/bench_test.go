package build

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkMove reports a move's time over that of a bare copy with the same indexes.
func BenchmarkMove(b *testing.B) {
	f := newFixture(b)
	f.exec(`TRUNCATE feed; CREATE SCHEMA dev; CREATE TABLE dev.a AS
		SELECT i AS meter, date '2020-01-01' + i / 5000 AS at, i % 1000 AS kwh, md5(i::text) AS note FROM generate_series(1, 5000000) i;
		ALTER TABLE dev.a ADD PRIMARY KEY (meter); CREATE INDEX ON dev.a (at)`)
	f.exec("VACUUM ANALYZE dev.a")
	var bare, moved time.Duration
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		b.StopTimer()
		started := time.Now()
		f.exec("CREATE TABLE bare AS TABLE dev.a; CREATE UNIQUE INDEX ON bare (meter); CREATE INDEX ON bare (at)")
		bare += time.Since(started)
		f.exec("DROP TABLE bare")
		b.StartTimer()

		name := fmt.Sprint("b", i)
		moved += f.only(name, readings("migrate_from a")).buildWith(Options{Resume: []string{name}}).Outcomes[0].Took
		f.exec("DROP TABLE dev." + name)
	}
	b.ReportMetric(moved.Seconds()/bare.Seconds(), "move/bare")
}

// BenchmarkPlan parses and plans 1,000 models, every one of them renamed and found by discovery.
func BenchmarkPlan(b *testing.B) {
	f := newFixture(b).numbered("old", 1000)
	f.build()
	f.numbered("new", 1000)
	for b.Loop() {
		plan, err := Preview(b.Context(), f.conn, f.set(), Options{Target: dev})
		if err != nil || plan.Blocked() != nil || !plan.Steps[999].lineage.Copies() {
			b.Fatal(err, plan.Blocked())
		}
	}
}

// BenchmarkBuild builds 1,000 small incremental models again.
func BenchmarkBuild(b *testing.B) {
	f := newFixture(b).numbered("m", 1000)
	f.build()
	for b.Loop() {
		f.build()
	}
}
