package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/retrofit/core/server/scratch"
)

// The time after which a command gets no further run. A comparison with a peer gets longer than a single figure.
const (
	patienceAlone  = time.Second
	patienceBeside = 10 * time.Second
)

type bench struct {
	ctx     context.Context //nolint:containedctx // a bench lives for one run of the program
	binary  string
	runs    int
	jobs    *regexp.Regexp
	cluster *scratch.Cluster
	failed  int
}

// command is a process to time.
type command struct {
	words []string
	dir   string
	// name stands in the table in place of the program's.
	name string
	// before prepares each run, and is not timed.
	before func() error
}

func (c command) program() string { return cmp.Or(c.name, filepath.Base(c.words[0])) }

func (c command) installed() bool {
	_, err := exec.LookPath(c.words[0])
	return err == nil
}

func (b *bench) process(c command) *exec.Cmd {
	process := exec.CommandContext(b.ctx, c.words[0], c.words[1:]...)
	// The user's own keys, git hooks and editor are left out. This editor renames the tail's last column.
	process.Dir, process.Env = c.dir, append(os.Environ(), "PGSSLMODE=disable", "TERM=xterm-256color", "NO_COLOR=",
		"XDG_CONFIG_HOME="+c.dir, "GIT_CONFIG_GLOBAL="+os.DevNull, `VISUAL=sed -i.old '$s/note/revised/'`)
	return process
}

// figure is the times of some runs, and their highest peak memory.
type figure struct {
	times []time.Duration
	bytes int64
}

func (f *figure) add(run figure) {
	f.times, f.bytes = append(f.times, run.times...), max(f.bytes, run.bytes)
}

func (f figure) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(f.times))[len(f.times)*p/100]
}

func (f figure) String() string {
	return fmt.Sprintf("%s, %d MiB", rounded(f.percentile(50)), f.bytes>>20)
}

func rounded(d time.Duration) string {
	switch {
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d >= 10*time.Millisecond:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func peakMemory(ended *exec.Cmd) int64 {
	peak := ended.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}

func (b *bench) once(c command) (figure, error) {
	if c.before != nil {
		if err := c.before(); err != nil {
			return figure{}, err
		}
	}
	process := b.process(c)
	var complaints bytes.Buffer
	process.Stderr = &complaints
	start := time.Now()
	err := process.Run()
	took := time.Since(start)
	if err != nil {
		return figure{}, fmt.Errorf("%s: %w: %s", strings.Join(c.words, " "), err, complaints.Bytes()[max(0, complaints.Len()-400):])
	}
	return figure{[]time.Duration{took}, peakMemory(process)}, nil
}

// row times one job and its peers. They take turns, so that all of them meet the same load.
// A peer that fails is reported and passed over.
func (b *bench) row(input, job string, ours command, peers []command) error {
	patience := patienceAlone
	if len(peers) > 0 {
		patience = patienceBeside
	}
	commands := append([]command{ours}, peers...)
	figures, spent := make([]figure, len(commands)), make([]time.Duration, len(commands))
	for range b.runs {
		for i, c := range commands {
			if spent[i] >= patience {
				continue
			}
			start := time.Now()
			run, err := b.once(c)
			figures[i].add(run)
			spent[i] += time.Since(start)
			if err != nil && i == 0 {
				return err
			} else if err != nil {
				fmt.Fprintln(os.Stderr, "bench:", err)
				figures[i], spent[i] = figure{}, patience
			}
		}
	}
	var beside []string
	for i, theirs := range figures[1:] {
		if len(theirs.times) > 0 {
			beside = append(beside, fmt.Sprintf("%s | %s | %.2fx", peers[i].program(), theirs, float64(theirs.percentile(50))/float64(figures[0].percentile(50))))
		}
	}
	printRow(input, job, figures[0].String(), beside...)
	return nil
}

// printRow gives each peer after the first a line of its own.
func printRow(input, job, ours string, peers ...string) {
	if len(peers) == 0 {
		peers = []string{"| |"}
	}
	fmt.Printf("| %s | %s | %s | %s |\n", input, job, ours, strings.Join(peers, " |\n| | | | "))
}
