package history_test

import (
	"slices"
	"testing"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// withTables returns a history that has gained a table of each name, in a schema that is made if it is missing.
func withTables(t *testing.T, h *history.History, home string, names ...string) *history.History {
	t.Helper()
	author := h.Author()
	author.KeepOrder = true
	add := func(op ops.Op) {
		if _, err := author.Append(op); err != nil {
			t.Fatal(err)
		}
	}
	if author.Catalog.FindSchema(home) == nil {
		add(&ops.CreateSchema{Name: home})
	}
	for _, name := range names {
		add(&ops.CreateTable{Birth: ops.Birth{In: author.Catalog.FindSchema(home).ID, Name: name}})
	}
	return author.Finish()
}

func check(t *testing.T, h *history.History, want ...string) {
	t.Helper()
	var recorded, built []string
	for i := range h.Entries {
		if op, ok := history.As[*ops.CreateTable](&h.Entries[i]); ok {
			recorded = append(recorded, op.Name)
		}
	}
	for e := range h.Catalog.Tree(0) {
		if e.Kind == schema.KindTable {
			built = append(built, e.Name)
		}
	}
	slices.Sort(recorded)
	if !slices.Equal(recorded, want) || !slices.Equal(slices.Sorted(slices.Values(built)), want) {
		t.Errorf("the entries make %v and the catalog has %v, want %v", recorded, built, want)
	}
}

func TestHistoriesThatGoOnFromOneStayApart(t *testing.T) {
	base := history.Replay(withTables(t, history.Replay(nil), "public", "a").Logs)
	first, second := withTables(t, base, "public", "b"), withTables(t, base, "public", "c")
	third := withTables(t, first, "public", "d")
	check(t, base, "a")
	check(t, first, "a", "b")
	check(t, second, "a", "c")
	check(t, third, "a", "b", "d")
}

func TestAReplayOfOneLogResumes(t *testing.T) {
	base := withTables(t, history.Replay(nil), "one", "a", "b", "c")
	whole := history.Replay(withTables(t, base, "one", "d").Logs)
	changed := whole.Replayed(withTables(t, base, "one", "e").Logs)
	check(t, changed, "a", "b", "c", "e")
	check(t, whole, "a", "b", "c", "d")
	if changed.Entries[1].Changes[0].After != whole.Entries[1].Changes[0].After {
		t.Error("an op before the change ran again")
	}
}

func TestSeveralLogsInterleaveAsInAFreshReplay(t *testing.T) {
	base := withTables(t, withTables(t, history.Replay(nil), "one", "a"), "two", "b", "c", "d")
	logs := withTables(t, base, "one", "e").Logs
	sameOp := func(a, b history.Entry) bool { return a.ID == b.ID }
	if !slices.EqualFunc(history.Replay(base.Logs).Replayed(logs).Entries, history.Replay(logs).Entries, sameOp) {
		t.Error("the order depends on an earlier replay")
	}
}
