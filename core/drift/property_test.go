package drift_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
)

// The cases' schemas share many names and little else, which makes any two of them a hard change.
func TestAnySchemaConvergesOnAnyOther(t *testing.T) {
	t.Parallel()
	logs := map[string]*history.History{"empty": logOf(t, "")}
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if file.Name == "old" || file.Name == "new" {
				logs[filepath.Base(path)+" "+file.Name] = logOf(t, string(file.Data))
			}
		}
	}
	for from, h := range logs {
		for to := range logs {
			if from == to {
				continue
			}
			t.Run(from+" to "+to, func(t *testing.T) {
				after, _ := converged(t, h, logs[to].Catalog, drift.Options{}, drift.Answers{Assume: drift.AssumeDropAdd})
				if left := drift.Differences(after.Catalog, logs[to].Catalog, drift.Options{}); len(left) > 0 {
					t.Errorf("a second comparison finds %v", left)
				}
				if _, err := emit.Migrate(after, emit.Between(len(h.Entries), len(after.Entries)), emit.Options{Down: true}); err != nil {
					t.Errorf("no way back: %v", err)
				}
			})
		}
	}
}
