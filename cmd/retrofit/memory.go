package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// freeHeap is how far the heap grows before it is first collected. A run keeps most of what
	// it allocates, so on all but the largest projects collecting only costs time.
	freeHeap = 56 << 20
	// shortRun is the time in which a command on a small project is over.
	shortRun = 8 * time.Millisecond
)

// tuneMemory sets the garbage collector up for short runs, unless the user has.
func tuneMemory() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(-1)
	time.AfterFunc(shortRun, func() {
		// By now the heap holds little but the files, and what is made of them is about ten times their size.
		allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(allocated)
		files := max(int(allocated[0].Value.Uint64()), 4<<20) // the collector counts no heap as smaller
		askForHugePages(max(freeHeap*3/2, min(10*files, 1<<30)))
		runtime.GC()
		debug.SetGCPercent(max(100, 100*freeHeap/files-100))
		runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, 100)
	})
}
