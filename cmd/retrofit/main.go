// Retrofit evolves PostgreSQL schemas without losing rows. This package is its command line:
// each verb reads flags, makes one call to package core, and prints the result.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// version is set by the Makefile.
var version = "dev"

// grace is how long an interrupted verb has to tidy up. Writes are atomic, so stopping one is safe.
const grace = time.Second

func main() {
	tuneMemory()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(grace)
		// The verb is still at work with the run's own printer.
		last := newPrinter(os.Stdout, os.Stderr)
		last.json = asksForJSON(os.Args[1:])
		os.Exit(last.finish(errInterrupted, true))
	})
	os.Exit(newCLI(os.Stdout, os.Stderr).run(ctx, os.Args[1:]))
}
