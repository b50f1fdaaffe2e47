package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	kills     = flag.Int("kills", 0, "how many writes to cut short; by default, one for each verb that writes")
	smallDisk = flag.String("small-disk", "", "an empty folder on a file system of its own, such as a tmpfs of 1 MiB, for a test to fill")
)

// retrofitIn makes a command of the binary that TestMain has put on the path.
func retrofitIn(dir, line string) *exec.Cmd {
	return exec.Command("retrofit", append([]string{"-C", dir}, strings.Fields(line)...)...)
}

var drawn, timed = regexp.MustCompile(`[0-9a-f]{12,}`), regexp.MustCompile(`\.\d{12}\.|\d{14}_`)

// contents is every file and link under a folder, with its mode. Since ids and times differ from run to run,
// ids are numbered as they appear and times are left out.
func contents(t *testing.T, dir string) string {
	var files []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		link, notLink := os.Readlink(filepath.Join(dir, name))
		var content []byte
		if notLink != nil {
			content, err = os.ReadFile(filepath.Join(dir, name))
		}
		files = append(files, fmt.Sprintf("== %s %v %s\n%s", timed.ReplaceAllString(name, "."), info.Mode(), link, content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(files, func(a, b string) int {
		return strings.Compare(drawn.ReplaceAllString(a, ""), drawn.ReplaceAllString(b, ""))
	})
	numbers := map[string]string{}
	return drawn.ReplaceAllStringFunc(strings.Join(files, ""), func(id string) string {
		if numbers[id] == "" {
			numbers[id] = fmt.Sprint("#", len(numbers))
		}
		return numbers[id]
	})
}

func TestAKilledWriteIsWhollyOldOrWhollyNew(t *testing.T) {
	t.Parallel()
	all := writes(t)
	random, tally := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	for i := range max(*kills, len(all)) {
		w := all[i%len(all)]
		dir := w.fresh(t, t.TempDir())
		if killWhileWriting(t, w.command(dir), dir, time.Duration(random.IntN(1<<random.IntN(13)))*time.Microsecond) {
			tally["cut short"]++
		}
		tally[w.outcome(t, dir)]++
	}
	t.Log(len(all), "writes:", tally)
}

// TestAFullDiskLeavesAllOldOrAllNew gives each write no room, and then one block more at a time until it fits.
func TestAFullDiskLeavesAllOldOrAllNew(t *testing.T) {
	if *smallDisk == "" {
		t.Skip("it needs -small-disk")
	}
	tally := map[string]int{}
	for _, w := range writes(t) {
		for room, outcome := int64(0), ""; outcome != "new"; room += 4096 {
			dir, filler := w.fresh(t, filepath.Join(*smallDisk, "project")), filepath.Join(*smallDisk, "filler")
			if err := os.WriteFile(filler, make([]byte, 8<<20), 0o666); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("8 MiB do not fill the disk: %v", err)
			}
			info, err := os.Stat(filler)
			if err == nil {
				err = os.Truncate(filler, info.Size()-room)
			}
			if err != nil {
				t.Fatal(err)
			}
			said, failed := w.command(dir).CombinedOutput()
			outcome = w.outcome(t, dir)
			if (failed == nil) != (outcome == "new") || failed != nil && !bytes.Contains(said, []byte("no space left on device; nothing was written")) {
				t.Fatalf("with %d bytes free, %s leaves all %s and says: %s", room, w.line, outcome, said)
			}
			tally[outcome]++
			if err := errors.Join(os.RemoveAll(dir), os.Remove(filler)); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Log(tally)
}

// killWhileWriting reports whether the command died with its write under way.
func killWhileWriting(t *testing.T, cmd *exec.Cmd, dir string, delay time.Duration) bool {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	writing := func() bool { _, err := os.Stat(filepath.Join(dir, ".retrofit-write")); return err == nil }
	for !writing() && len(ended) == 0 {
		time.Sleep(50 * time.Microsecond)
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill() // it may have finished
	<-ended
	return writing()
}

func TestAnInterruptEndsCleanly(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mustSucceed(t, retrofitIn(dir, "schema create public"))
	before, cmd := contents(t, dir), retrofitIn(dir, "data capture - --as json")
	var said bytes.Buffer
	cmd.Stdout = &said
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		// More than a pipe holds, so the write returns only once the verb is reading.
		_, err = input.Write(bytes.Repeat([]byte("SELECT 1;\n"), 1<<14))
	}
	if err == nil {
		err = cmd.Process.Signal(os.Interrupt)
	}
	if err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait() // the exit code is checked below
	if cmd.ProcessState.ExitCode() != exitInterrupted || !strings.HasPrefix(said.String(), `{"type":"failed","code":"interrupted"`) || contents(t, dir) != before {
		t.Errorf("ended with %v, saying %s", cmd.ProcessState, &said)
	}
}
