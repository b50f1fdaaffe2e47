// Package parallel spreads the work on a slice over the machine's cores.
package parallel

import (
	"runtime"
	"slices"
	"sync"
)

// least is the fewest items that are worth a goroutine.
const least = 256

// Split divides the items into parts, calls work on the parts in parallel, and waits for all of them.
func Split[T any](items []T, work func(part []T)) {
	if len(items) <= least {
		work(items)
		return
	}
	var group sync.WaitGroup
	// Several parts for each core even out items that differ in cost.
	for part := range slices.Chunk(items, max(least, len(items)/(4*runtime.GOMAXPROCS(0)))) {
		group.Go(func() { work(part) })
	}
	group.Wait()
}
