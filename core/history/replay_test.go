package history_test

import (
	"fmt"
	"slices"
	"testing"

	"example.com/retrofit/core/history"
)

// A long log is decoded in batches on another goroutine, into ops that are used again.
func TestALongLogReplaysEachLineAsWritten(t *testing.T) {
	var names []string
	for i := range 5000 {
		names = append(names, fmt.Sprintf("t%04d", i))
	}
	logs := withTables(t, history.Replay(nil), "public", names...).Logs
	// Line n makes names[n-1]. Two of these stand on either side of a batch's end.
	broken := []int{255, 256, 5000}
	logs[0].Lines = slices.Clone(logs[0].Lines)
	logs[0].Lines[255].Kind = "NoSuchOperator"
	logs[0].Lines[256].Payload += ", unlogged=true, no_such_slot=1"
	logs[0].Lines[5000].Payload = "name="

	h := history.Replay(logs)
	if !slices.Equal(h.Faults(), broken) {
		t.Fatalf("the faults are at %v, want %v", h.Faults(), broken)
	}
	check(t, h, slices.Concat(names[:254], names[256:4999])...)
	for e := range h.Catalog.Tree(0) {
		if table := e.Table(); table != nil && table.Unlogged {
			t.Errorf("%s took a slot from a broken line", e.Name)
		}
	}
}
