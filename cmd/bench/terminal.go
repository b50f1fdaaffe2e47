package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

const (
	// quiet is how long the screen must be unchanged before a key, so that a late frame is not taken for its answer.
	quiet  = 8 * time.Millisecond
	giveUp = time.Minute
)

// terminal is the program on a pty of 200x60.
type terminal struct {
	process *exec.Cmd
	pty     *os.File
	started time.Time
	frames  chan frame
}

// frame is the rows that one frame changed, and when its last byte came.
type frame struct {
	text string
	at   time.Time
}

func (b *bench) onTerminal(c command) (x *terminal, err error) {
	x = &terminal{process: b.process(c), started: time.Now(), frames: make(chan frame, 64)}
	x.process.Cancel = x.stop
	x.pty, err = pty.StartWithSize(x.process, &pty.Winsize{Rows: 60, Cols: 200})
	if err != nil {
		return nil, err
	}
	go x.read()
	return x, nil
}

// read cuts the output into frames, each of which is one synchronized update.
func (x *terminal) read() {
	defer close(x.frames)
	end := []byte(ansi.ResetModeSynchronizedOutput)
	output := bufio.NewScanner(x.pty)
	output.Buffer(nil, 1<<20)
	output.Split(func(data []byte, _ bool) (int, []byte, error) {
		if at := bytes.Index(data, end); at >= 0 {
			return at + len(end), data[:at], nil
		}
		return 0, nil, nil
	})
	for output.Scan() {
		x.frames <- frame{output.Text(), time.Now()}
	}
}

// await returns the time from a moment to the first frame after it that shows a text.
func (x *terminal) await(from time.Time, text string) (time.Duration, error) {
	for patience := time.After(giveUp); ; {
		select {
		case f, running := <-x.frames:
			if !running {
				return 0, fmt.Errorf("the program ended before it showed %q", text)
			}
			if f.at.After(from) && strings.Contains(ansi.Strip(f.text), text) {
				return f.at.Sub(from), nil
			}
		case <-patience:
			return 0, fmt.Errorf("no frame showed %q", text)
		}
	}
}

func (x *terminal) press(p press) (time.Duration, error) {
	for painting := true; painting; {
		select {
		case _, painting = <-x.frames:
		case <-time.After(quiet):
			painting = false
		}
	}
	start := time.Now()
	if _, err := x.pty.WriteString(p.key); err != nil {
		return 0, err
	}
	return x.await(start, p.shows)
}

// stop lets the program tidy up, since the demo has a server.
func (x *terminal) stop() error { return x.process.Process.Signal(syscall.SIGTERM) }

// close ends the program, and returns its peak memory.
func (x *terminal) close() int64 {
	_ = x.stop() // it may have ended already
	for range x.frames {
	}
	_ = x.process.Wait() // it was interrupted
	x.pty.Close()
	return peakMemory(x.process)
}
