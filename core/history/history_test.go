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
	if slices.Sort(recorded); !slices.Equal(recorded, want) || !slices.Equal(slices.Sorted(slices.Values(built)), want) {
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

func TestAReplayOfSeveralLogsResumes(t *testing.T) {
	base := withTables(t, withTables(t, history.Replay(nil), "one", "a", "b"), "two", "c", "d", "e")
	whole := history.Replay(withTables(t, base, "two", "f").Logs)
	changed := whole.Replayed(withTables(t, withTables(t, base, "two", "g"), "one", "h").Logs)
	check(t, changed, "a", "b", "c", "d", "e", "g", "h")
	check(t, whole, "a", "b", "c", "d", "e", "f")
	if changed.Entries[1].Changes[0].After != whole.Entries[1].Changes[0].After {
		t.Error("an op before the change ran again")
	}
}
