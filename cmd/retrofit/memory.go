package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// freeHeap is how far the heap grows before regular garbage collection starts.
	freeHeap = 56 << 20
	// shortRun is the time in which a command on a small project is over.
	shortRun = 8 * time.Millisecond
)

// tuneMemory sets the garbage collector up, unless the user has. A run keeps most of what it
// allocates, so on all but the largest projects collecting only costs time.
func tuneMemory() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	time.AfterFunc(shortRun, func() {
		// The heap holds little but the files yet, and what is made of them is about ten times their size.
		askForHugePages(min(max(10*heapBytes("allocs"), 3*freeHeap), 512<<20))
		runtime.GC()
		live := max(heapBytes("live"), 4<<20) // the collector's minimum heap size
		debug.SetGCPercent(max(100, 100*freeHeap/live-100))
		// A cleanup runs after the next collection.
		runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, 100)
	})
}

func heapBytes(measure string) int {
	sample := []metrics.Sample{{Name: "/gc/heap/" + measure + ":bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}
