package main

import (
	"fmt"
	"strings"
	"time"
)

// tuiJob is one row for the terminal UI: a start of the program, or one kind of key.
type tuiJob struct {
	name string
	on   func(input) bool
	verb string
	// shown is in the frame that ends the start. With no keys, it is the start that is timed.
	shown string
	// before is pressed once, and keys in a cycle. Each key must change the frame.
	before, keys []press
}

// press is a key's bytes, and a text in the frame that answers it. With no text, that is the next frame.
type press struct{ key, shows string }

const (
	escape, tab, clearLine = "\x1b", "\t", "\x15"
	pageUp, pageDown       = "\x1b[5~", "\x1b[6~"

	firstFrame, logShown = "[4] Plan", "none sealed"
)

func keys(names ...string) (presses []press) {
	for _, name := range names {
		presses = append(presses, press{key: name})
	}
	return presses
}

// typing types a text and clears it again.
func typing(text string) []press { return keys(append(strings.Split(text, ""), clearLine)...) }

var (
	scrolling = keys("k", "k", "k", pageUp, "j", "j", "j", pageDown)
	schemaTab = keys("]", "]", "]")
	removing  = press{"d", "draft: 1 decision"}
)

var tuiJobs = []tuiJob{
	{name: "tui: first frame", on: thorough, shown: firstFrame},
	{name: "tui: log shown", on: all, shown: logShown},
	{name: "tui: demo shown", on: smallest, verb: "demo", shown: "done twice"},
	{name: "tui: scroll", on: all, shown: logShown, keys: scrolling},
	{name: "tui: scroll the schema through history", on: thorough, shown: logShown, before: schemaTab, keys: scrolling},
	{name: "tui: jump to either end", on: thorough, shown: logShown, before: schemaTab, keys: keys("g", "G")},
	{name: "tui: change tab", on: thorough, shown: logShown, keys: keys("]")},
	{name: "tui: change pane", on: thorough, shown: logShown, keys: keys(tab)},
	{name: "tui: type a search", on: thorough, shown: logShown, before: keys("/"), keys: typing("table_1 status")},
	{name: "tui: type an element's name", on: thorough, shown: logShown, before: []press{{"f", "CREATE"}}, keys: typing("table_1.status")},
	{name: "tui: type in a form", on: thorough, shown: logShown, before: keys("r"), keys: typing("renamed")},
	{name: "tui: open and close the help", on: thorough, shown: logShown, keys: keys("?", escape)},
	{name: "tui: undo and redo", on: thorough, shown: logShown, before: []press{removing}, keys: []press{{"z", "Undone"}, {"Z", "Redone"}}},
	{name: "tui: remove an op, until it is gone", on: thorough, shown: logShown, keys: []press{removing, {"z", "Undone"}}},
}

// Each kind of key is pressed this many times, or for this long.
const (
	mostPresses  = 200
	patienceKeys = 2 * time.Second
)

func (t *workspace) timeTUIJob(s tuiJob) error {
	dir, err := t.reach(extended)
	if err != nil {
		return err
	}
	c := t.command(dir, "$retrofit "+s.verb)
	if s.keys != nil {
		f, err := t.timeKeys(c, s)
		if err == nil {
			printRow(t.in.name, s.name, fmt.Sprintf("%s, p99 %s of %d", rounded(f.percentile(50)), rounded(f.percentile(99)), len(f.times)))
		}
		return err
	}
	var f figure
	for start := time.Now(); len(f.times) < t.runs && time.Since(start) < patienceAlone; {
		x, err := t.onTerminal(c)
		if err != nil {
			return err
		}
		took, err := x.await(x.started, s.shown)
		f.add(figure{[]time.Duration{took}, x.close()})
		if err != nil {
			return err
		}
	}
	printRow(t.in.name, s.name, f.String())
	return nil
}

func (t *workspace) timeKeys(c command, s tuiJob) (f figure, err error) {
	x, err := t.onTerminal(c)
	if err != nil {
		return f, err
	}
	defer x.close()
	if _, err := x.await(x.started, s.shown); err != nil {
		return f, err
	}
	for _, p := range s.before {
		if _, err := x.press(p); err != nil {
			return f, err
		}
	}
	for start := time.Now(); len(f.times) < mostPresses && time.Since(start) < patienceKeys; {
		took, err := x.press(s.keys[len(f.times)%len(s.keys)])
		if err != nil {
			return f, err
		}
		f.times = append(f.times, took)
	}
	return f, nil
}
