package typing

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"example.com/retrofit/core/server/scratch/pgtest"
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

var (
	updateOptional = flag.Bool("update-optional", false, "rewrite optional.txt from a server that has PostGIS and pgvector")
	// optionalLine keeps their types, and the functions that SQL calls by name.
	optionalLine = regexp.MustCompile(`^(function (st_\w+|geometry|geography|geometrytype|\w+_(distance|normalize|norm|product|dims|quantize)|subvector|avg|sum)\t|(type|cast|class|operator) )`)
)

func TestOptionalCoversPostGISAndPgvector(t *testing.T) {
	db := pgtest.New(t)
	if db.Query("SELECT count(*) FROM pg_available_extensions WHERE name IN ('postgis', 'vector')") != "2" {
		t.Skip("the server lacks PostGIS or pgvector")
	}
	query, err := os.ReadFile("testdata/builtins.sql")
	if err != nil {
		t.Fatal(err)
	}
	without := "\n" + pgtest.New(t).Query(string(query)) + "\n"
	var added []string
	for line := range strings.Lines(db.Query(strings.Replace(string(query), "uuid-ossp}", "uuid-ossp,postgis,vector}", 1)) + "\n") {
		if optionalLine.MatchString(line) && !strings.Contains(without, "\n"+line) {
			added = append(added, line)
		}
	}
	if *updateOptional {
		if err := os.WriteFile("optional.txt", []byte(strings.Join(added, "")), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range added {
		if key, _, _ := strings.Cut(line, "\t"); strings.HasPrefix(key, "type ") && len(rows(key)) == 0 {
			t.Errorf("optional.txt lacks %s", key)
		}
	}
}
