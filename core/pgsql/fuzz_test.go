package pgsql_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

var mutations = flag.Int("mutations", 10_000, "how many mutated samples to bind")

// Samples with tokens moved about are mostly nonsense. Whatever of it binds must render to SQL
// that binds to the same form, and none of it may crash.
func TestMutatedSamplesRenderToTheSameForm(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	samples, _ := readGroups(t, "samples.txt")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(s sample) (ts syntax.Tokens, from, to int) {
		ts = syntax.Tokenize(s.text)
		from = random.IntN(ts.Len())
		to = from
		for range random.IntN(4) {
			to = ts.Next(to)
		}
		return ts, from, to
	}
	for range *mutations {
		s := samples[random.IntN(len(samples))]
		ts, from, to := pick(s)
		donor, start, end := pick(samples[random.IntN(len(samples))])
		text := strings.Join(slices.DeleteFunc([]string{ts.Cut(0, from), donor.Cut(start, end), ts.Cut(to, ts.Len())}, func(s string) bool { return s == "" }), " ")
		site := f.site(s)
		f.Trusting = random.IntN(2) == 0
		if site.Clause == pgsql.Query && random.IntN(4) == 0 {
			site.Clause = pgsql.Statement
		}
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s: %v", text, cause)
				}
			}()
			if sql, err := f.Bind(site, text); err == nil {
				rendered := pgsql.Render(f.Catalog, sql)
				if again, err := f.Bind(site, rendered); err != nil || sql.Canon.Version != 0 && !again.Same(sql) {
					t.Errorf("%s\nrendered as %s\n%v", text, rendered, err)
				}
			}
		}()
	}
}
