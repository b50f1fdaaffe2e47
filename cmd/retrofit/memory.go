package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector puts off the first garbage collection. A run is short and keeps most of what it allocates,
// so on all but the largest projects collecting only costs time.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// The first collection comes at 4 MiB for each 100 percent, and the cleanup runs after it.
	const firstMiB = 64
	debug.SetGCPercent(firstMiB / 4 * 100)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, 100)
}
