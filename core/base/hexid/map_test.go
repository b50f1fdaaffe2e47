package hexid

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestAMapAndItsCloneAgreeWithGoMaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m, clone Map[uint64, int]
	want, wantOfClone := map[uint64]int{}, map[uint64]int{}
	for i := range 20_000 {
		key := 1 + random.Uint64N(9000)<<random.UintN(2*20)
		m.Set(key, i)
		want[key] = i
		if i == 7000 {
			clone, wantOfClone = m.Clone(), maps.Clone(want)
		}
	}
	m.Set(0, 1)
	want[0], want[1<<63] = 0, 0
	for key := range want {
		if m.Get(key) != want[key] || clone.Get(key) != wantOfClone[key] {
			t.Fatalf("%x: got %d and %d, want %d and %d", key, m.Get(key), clone.Get(key), want[key], wantOfClone[key])
		}
	}
}
