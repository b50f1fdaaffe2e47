package core

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/scratch/pgtest"
)

var renameSeeds = flag.Int("rename-seeds", 2, "how many runs of clashing renames to check routines against")

const bodiesRows = `
INSERT INTO person VALUES (1, 'A@X', 'ann', 'calm', (1, 2), NULL), (2, 'B@X', 'bob', 'cross', (3, 4), NULL);
INSERT INTO pet VALUES (1, 1, 'rex', NULL), (2, 1, 'tom', NULL), (3, NULL, 'fly', NULL);
INSERT INTO visit VALUES (1, 1), (1, 5), (7, 3);
INSERT INTO shop.item VALUES ('a', 1);`

// renaming is a project of testdata/bodies.sql, with a database that is migrated along with it.
type renaming struct {
	*testing.T
	d    *Draft
	db   *pgtest.DB
	want string
}

func newRenaming(t *testing.T) *renaming {
	ok, r := drafted(t), &renaming{T: t, db: pgtest.New(t)}
	path, _ := filepath.Abs("testdata/bodies.sql")
	ddl, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r.db.Exec(string(ddl))
	r.db.Exec(bodiesRows)
	r.d = ok(Open(t.Context(), Options{Dir: t.TempDir(), All: true}))
	r.d, err = r.d.Import(t.Context(), ImportRequest{Sources: []string{path}})
	if err != nil {
		t.Fatal(err)
	}
	r.want = r.results()
	return r
}

// results calls the probes in a transaction that is rolled back, on no plan from before the last migration.
func (r *renaming) results() string {
	c, calls := r.d.History().Catalog, ""
	for e := range c.Tree(0) {
		if strings.HasPrefix(e.Name, "probe_") {
			calls += fmt.Sprintf("SELECT %s.%s();", c.SchemaOf(e.ID).Name, e.Name)
		}
	}
	conn := r.db.Conn()
	defer conn.Close(r.Context())
	results, err := conn.PgConn().Exec(r.Context(), "BEGIN;"+calls+"ROLLBACK").ReadAll()
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	for _, result := range results {
		for _, row := range result.Rows {
			fmt.Fprintf(&out, "%s\n", row[0])
		}
	}
	return out.String()
}

func (r *renaming) elements() (ids []schema.ID) {
	const kinds = schema.AnyRelation | schema.AnyType | schema.AnyRoutine | schema.KindColumn | schema.KindSequence | schema.KindPrimaryKey | schema.KindSchema | schema.KindEnumValue
	c := r.d.History().Catalog
	for e := range c.Tree(0) {
		if e.Kind == schema.KindColumn && len(c.Origins(e)) > 0 {
			continue // a partition's column takes its parent's name
		}
		// A result shows the label cross.
		if e.Kind.Is(kinds) && !strings.HasPrefix(e.Name, "probe_") && e.Name != schema.Public && e.Name != "cross" {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// apply adds an op, migrates the database, and requires the same results.
func (r *renaming) apply(op ops.Op) error {
	next, err := r.d.AddOps(nil, op)
	if err != nil {
		return err
	}
	script, err := next.ScriptSince(r.d)
	if err != nil {
		r.Fatal(err)
	}
	r.db.Exec(script.Text())
	r.d = next
	if got := r.results(); got != r.want {
		r.Fatalf("after\n%s\nthe results are\n%s\nwant\n%s", script.Text(), got, r.want)
	}
	if broken := code.BrokenRoutines(next.History(), true); broken != nil {
		r.Fatalf("after\n%s\n%v", script.Text(), broken[0].Refusal)
	}
	return nil
}

func TestRoutinesGiveTheSameResultsAfterEveryRenameAndMove(t *testing.T) {
	t.Parallel()
	r := newRenaming(t)
	if !strings.HasPrefix(r.want, " mail; name a@x7anncross") {
		t.Fatal(r.want)
	}
	for n, id := range r.elements() {
		e := r.d.History().Catalog.Get(id)
		name := []string{e.Name + "_2", "New " + e.Name}[n%2]
		if e.Kind == schema.KindSchema {
			name = "store"
		}
		if err := r.apply(ops.Renaming(e, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, id := range r.elements() {
		if c := r.d.History().Catalog; c.Get(id).Kind.Is(schema.AnyRelation|schema.AnyType|schema.AnyRoutine|schema.KindSequence) && c.SchemaOf(id).Name == schema.Public {
			if err := r.apply(&ops.SetSchema{On: id, To: c.FindSchema("store").ID}); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestARenameToANameInUseKeepsResultsOrIsRefused(t *testing.T) {
	taken := strings.Fields("result r one who name id owner cost mail label total floor wanted got n p x e rich cheap pet keeper found new loop address price list i fresh lower")
	for seed := range *renameSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r, random, followed := newRenaming(t), rand.New(rand.NewPCG(uint64(seed), 0)), 0
			for range 25 {
				ids := r.elements()
				e, name := r.d.History().Catalog.Get(ids[random.IntN(len(ids))]), taken[random.IntN(len(taken))]
				switch err := r.apply(ops.Renaming(e, name)); {
				case err == nil:
					followed++
				case diag.Is(err, code.BreaksRoutine):
					t.Log(err, " at ", diag.From(err).Text)
				case !diag.Is(err, ops.RuleUniqueName):
					t.Fatal(err)
				}
			}
			if followed < 15 {
				t.Errorf("only %d renames were followed", followed)
			}
		})
	}
}
