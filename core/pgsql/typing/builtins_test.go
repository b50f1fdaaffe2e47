package typing

import (
	"flag"
	"os"
	"strings"
	"testing"

	"example.com/retrofit/core/scratch/pgtest"
)

var update = flag.Bool("update", false, "rewrite builtins.txt from the server, which should be the newest that is supported")

// Functions change their parameters between versions; types, casts and operators must all be listed.
func TestBuiltinsCoverTheServer(t *testing.T) {
	query, err := os.ReadFile("testdata/builtins.sql")
	if err != nil {
		t.Fatal(err)
	}
	listing := pgtest.New(t).Query(string(query)) + "\n"
	if *update {
		if err := os.WriteFile("builtins.txt", []byte(listing), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for line := range strings.Lines(listing) {
		key, _, _ := strings.Cut(line, "\t")
		if (strings.HasPrefix(key, "type ") || strings.HasPrefix(key, "cast ") || strings.HasPrefix(key, "operator ")) && len(rows(key)) == 0 {
			t.Errorf("builtins.txt lacks %s", key)
		}
	}
}
