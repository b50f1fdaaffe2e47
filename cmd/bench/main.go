// Command bench times retrofit's verbs as whole processes, beside whichever peers are on PATH, and the
// terminal UI's keys. It prints a Markdown table with ratios and peak memory. `make bench` runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"example.com/retrofit/core/server/scratch"
)

func main() {
	binary := flag.String("retrofit", "bin/retrofit", "the binary to time")
	only := flag.String("only", "", "time only the inputs whose names match this `regexp`")
	jobs := flag.String("jobs", "", "time only the jobs whose names match this `regexp`; those of the terminal UI begin with tui")
	runs := flag.Int("runs", 7, "how many runs a median is taken from; a slow command gets fewer")
	keep := flag.String("keep", "", "make the inputs in this `folder` and leave them, for profiling")
	rows := flag.String("rows", "1000000,10000000", "the `sizes` of the table that is changed under load; those inputs are called online and rolling")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] [SCHEMA.sql | MIGRATIONS/]…   (real inputs, timed after the generated ones)")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(*binary, *only, *jobs, *keep, *rows, *runs, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(binary, only, jobs, folder, rows string, runs int, paths []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	b := &bench{ctx: ctx, runs: max(runs, 1)}
	b.jobs, err = regexp.Compile(jobs)
	if err != nil {
		return err
	}
	sizes, err := parseSizes(rows)
	if err != nil {
		return err
	}
	b.binary, err = filepath.Abs(binary)
	if err != nil {
		return err
	}
	if folder == "" {
		folder, err = os.MkdirTemp("", "retrofit-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
	} else {
		folder, err = filepath.Abs(folder)
		if err != nil {
			return err
		}
	}
	b.cluster, err = scratch.Start(ctx)
	if err != nil {
		return err
	}
	defer b.cluster.Close()

	inputs := generated()
	for _, path := range paths {
		source, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		inputs = append(inputs, input{name: filepath.Base(source), source: source, live: true, thorough: true})
	}
	fmt.Printf("%s/%s, %d cores, PostgreSQL %d with fsync off\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.cluster.Major)
	inputs = slices.DeleteFunc(inputs, func(in input) bool { return !chosen.MatchString(in.name) })
	if len(inputs) > 0 {
		fmt.Println("| input | job | retrofit | peer | its time | ratio |\n| --- | --- | --- | --- | --- | --- |")
	}
	for i, in := range inputs {
		if err := b.time(in, filepath.Join(folder, fmt.Sprint("input-", i))); err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
	}
	if chosen.MatchString("online") {
		if err := b.timeUnderLoad(sizes, filepath.Join(folder, "online"), rewriteHeading, (*rewriteBench).timeRewriteJobs); err != nil {
			return fmt.Errorf("online: %w", err)
		}
	}
	if chosen.MatchString("rolling") {
		if err := b.timeUnderLoad(sizes, filepath.Join(folder, "rolling"), rollingHeading, (*rewriteBench).timeRollingJobs); err != nil {
			return fmt.Errorf("rolling: %w", err)
		}
	}
	if b.failed > 0 {
		return fmt.Errorf("%d of the jobs failed", b.failed)
	}
	return nil
}
