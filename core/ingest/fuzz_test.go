package ingest_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/pgsql/syntax"
)

var mutations = flag.Int("mutations", 60, "how many mistaken statements to try on each file of testdata")

// TestMistakesAreRefusedCleanly swaps names in valid statements, so that they aim at things of the wrong kind.
// Each must be refused with a hint or be taken, and what is taken must replay and render.
func TestMistakesAreRefusedCleanly(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.sql")
	for seed, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		stmts, _ := syntax.Split(string(content))
		names := slices.DeleteFunc(syntax.Tokenize(string(content)).List, func(t syntax.Token) bool { return !isOwnName(t) })
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		for range *mutations {
			stmt, upTo := stmts[random.IntN(len(stmts))], len(content)
			if random.IntN(2) == 0 {
				upTo = stmt.At
			}
			own := slices.DeleteFunc(syntax.Tokenize(stmt.Text).List, func(t syntax.Token) bool { return !isOwnName(t) })
			if len(own) > 0 {
				old := own[random.IntN(min(len(own), 1+random.IntN(6)))]
				tryMistake(t, string(content[:upTo]), stmt.Text[:old.At]+names[random.IntN(len(names))].Text+stmt.Text[old.End():])
			}
		}
	}
}

func isOwnName(t syntax.Token) bool { return t.IsName() && t.Style() == syntax.PlainStyle }

func tryMistake(t *testing.T, before, mistake string) {
	defer func() {
		if thrown := recover(); thrown != nil {
			t.Errorf("%.200s\n%v\n%.1800s", mistake, thrown, debug.Stack())
		}
	}()
	author := history.NewAuthor()
	author.Engine, author.KeepOrder = 18, true
	if _, err := ingest.Import(context.Background(), author, []source.Source{{Name: "case.sql", Text: before + mistake}}, ingest.Options{}); err != nil {
		if refusal := diag.From(err); refusal.Hint == "" || refusal.Line == 0 {
			t.Errorf("%.200s\n%#v", mistake, refusal)
		}
		return
	}
	h := history.Replay(author.Finish().Logs)
	for _, i := range h.Faults() {
		t.Errorf("%.200s\n%v", mistake, h.Refusal(i))
	}
	snapshot(t, h)
	if _, err := emit.Migrate(h, emit.Between(max(len(h.Entries)-3, 0), len(h.Entries)), emit.Options{}); err != nil {
		t.Errorf("%.200s\n%v", mistake, err)
	}
}
