package reconcile

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project/git"
	"example.com/retrofit/core/schema"
)

// tables writes n ops after prev, which make tables of nine columns.
func tables(prev oplog.OpID, home schema.ID, prefix string, n int) []oplog.Line {
	lines := make([]oplog.Line, n)
	var table schema.ID
	for i := range lines {
		lines[i] = oplog.Line{Kind: "AddColumn", ID: oplog.NewOpID(), Payload: fmt.Sprintf(`in=%s, id=%s, name="c%d", type="text"`, table, schema.NewID(), i)}
		if i%10 == 0 {
			table = schema.NewID()
			lines[i].Kind, lines[i].Payload = "CreateTable", fmt.Sprintf(`in=%s, id=%s, name="%s%d"`, home, table, prefix, i)
		}
	}
	oplog.Chain(prev, lines)
	return lines
}

// BenchmarkJudgeBothOrders judges a fork of two 500-op blocks on a 100,000-op log, from nothing,
// and reports how many replays of the log that is worth.
func BenchmarkJudgeBothOrders(b *testing.B) {
	home := schema.NewID()
	root := oplog.Line{Kind: "CreateSchema", ID: oplog.NewOpID(), Payload: fmt.Sprintf(`id=%s, name="public"`, home)}
	trunk := append([]oplog.Line{root}, tables(root.ID, home, "t", 99_999)...)
	base := trunk[len(trunk)-1].ID
	log := oplog.New(17).WithLines(slices.Concat(trunk, tables(base, home, "a", 500), tables(base, home, "b", 500)))
	outside := git.File(filepath.Join(b.TempDir(), "public.oplog"))
	var replaying time.Duration
	for b.Loop() {
		result, err := Run(tail.New([]string{"public"}, []*oplog.Log{log}, 0, nil), func(*oplog.Log) Repository { return outside }, noBackfills, nil, Request{})
		if err != nil || !result.Forks[0].Steps[0].Keep.ReplaysWhole() || !result.Forks[0].Steps[0].Swap.ReplaysWhole() {
			b.Fatalf("not clean: %v", err)
		}
		b.StopTimer()
		start := time.Now()
		history.Replay([]history.Log{{Engine: 17, Lines: trunk}})
		replaying += time.Since(start)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(replaying), "replays")
}

func noBackfills(oplog.OpID, []oplog.OpID) history.RowAccess { return history.RowAccess{} }
