package emit_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/schema"
)

var (
	sequences = flag.Int("sequences", 0, "how many random sequences of ops each property test runs, if not its usual few")
	firstSeed = flag.Int("seed", 0, "the seed of the first")
)

// eachSeed runs a property on one server, in a subtest for each seed. It returns how many that were.
func eachSeed(t *testing.T, db *server, usual int, property func(t *testing.T, db *server, d *dice)) int {
	count, test := cmp.Or(*sequences, usual), t.Name()
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Logf("go test ./core/emit -run '^%s$' -sequences 1 -seed %d", test, seed)
			property(t, db.with(t), &dice{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), seed: seed})
		})
	}
	return count
}

// dice picks random slot values from a catalog. The resulting ops may be invalid.
type dice struct {
	*rand.Rand
	*schema.Catalog
	seed, names int
	// parent is the relation or type that filled a pattern's last placeholder, or that contains what did.
	parent *schema.Element
	// wanted is the row-moving operator to try next, so that one that is seldom valid is tested as often as the
	// others.
	wanted string
}

func oneOf[T any](d *dice, from ...T) (drawn T) {
	if len(from) > 0 {
		drawn = from[d.IntN(len(from))]
	}
	return drawn
}

// all returns the elements of some kinds within another, or with 0 anywhere.
func (d *dice) all(within schema.ID, kinds schema.Kind) []*schema.Element {
	return slices.DeleteFunc(slices.Collect(d.Tree(within)), func(e *schema.Element) bool { return !e.Kind.Is(kinds) })
}

// any draws one of those, or an element with no id.
func (d *dice) any(within schema.ID, kinds schema.Kind) *schema.Element {
	found := d.all(within, kinds)
	// Ids are random, so the order must come from the names.
	slices.SortStableFunc(found, func(a, b *schema.Element) int { return strings.Compare(d.PathOf(a), d.PathOf(b)) })
	return cmp.Or(oneOf(d, found...), &schema.Element{})
}

func schemaOf(db *server) string { return rehearse.AnyNotNullName(db.dump()) }
