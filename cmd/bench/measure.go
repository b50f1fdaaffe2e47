package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"example.com/retrofit/core/scratch"
)

// patience is the time after which a command gets no further run.
const patience = 10 * time.Second

type bench struct {
	ctx     context.Context //nolint:containedctx // a bench lives for one run of the program
	binary  string
	runs    int
	cluster *scratch.Cluster
}

// command is a process to time.
type command struct {
	label string
	words []string
	dir   string
	// before prepares each run, and is not timed.
	before func() error
	// attention says that exit code 2 is a result.
	attention bool
}

// figure is a median time, and the peak memory of the hungriest run.
type figure struct {
	time  time.Duration
	bytes int64
}

func (f figure) String() string {
	if f.time >= time.Second {
		return fmt.Sprintf("%.2f s, %d MiB", f.time.Seconds(), f.bytes>>20)
	}
	return fmt.Sprintf("%.0f ms, %d MiB", f.time.Seconds()*1000, f.bytes>>20)
}

func (b *bench) once(c command) (figure, error) {
	if c.before != nil {
		if err := c.before(); err != nil {
			return figure{}, err
		}
	}
	process := exec.CommandContext(b.ctx, c.words[0], c.words[1:]...)
	var complaints bytes.Buffer
	process.Dir, process.Stderr, process.Env = c.dir, &complaints, append(os.Environ(), "PGSSLMODE=disable")
	start := time.Now()
	err := process.Run()
	took := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !c.attention || exit.ExitCode() != 2) {
		return figure{}, fmt.Errorf("%s: %w: %.400s", c.label, err, complaints.Bytes()[max(0, complaints.Len()-400):])
	}
	peak := process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return figure{took, peak}, nil
}

func (b *bench) measure(c command) (figure, error) {
	var times []time.Duration
	var peak int64
	for start := time.Now(); len(times) < b.runs && (len(times) == 0 || time.Since(start) < patience); {
		run, err := b.once(c)
		if err != nil {
			return figure{}, err
		}
		times, peak = append(times, run.time), max(peak, run.bytes)
	}
	slices.Sort(times)
	return figure{times[len(times)/2], peak}, nil
}

// row times one job, and the same work in each peer that is installed. A peer that fails is reported and passed over.
func (b *bench) row(in input, ours command, peers ...command) error {
	own, err := b.measure(ours)
	if err != nil {
		return err
	}
	line := fmt.Sprintf("| %s | %s | %s |", in.name, ours.label, own)
	printed := false
	for _, peer := range peers {
		if _, missing := exec.LookPath(peer.words[0]); missing != nil {
			continue
		}
		theirs, err := b.measure(peer)
		if err != nil {
			fmt.Fprintln(os.Stderr, "bench:", err)
			continue
		}
		fmt.Printf("%s %s | %s | %.1fx |\n", line, peer.label, theirs, float64(theirs.time)/float64(own.time))
		line, printed = "| | | |", true
	}
	if !printed {
		fmt.Println(line, "| | |")
	}
	return nil
}
