package main

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var kills = flag.Int("kills", 16, "how many writes TestAKilledWriteIsWhollyOldOrWhollyNew cuts short")

// retrofitIn makes a command of the binary that TestMain has put on the path.
func retrofitIn(dir, line string) *exec.Cmd {
	return exec.Command("retrofit", append([]string{"-C", dir}, strings.Fields(line)...)...)
}

func mustRun(t *testing.T, dir string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if said, err := retrofitIn(dir, line).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, said)
		}
	}
}

var drawn = regexp.MustCompile(`[0-9a-f]{12,}`)

// contents is every file under a folder, less the ids and times that differ from run to run.
func contents(t *testing.T, dir string) string {
	var all strings.Builder
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		fmt.Fprintf(&all, "== %s\n%s", name, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return drawn.ReplaceAllString(all.String(), "ID")
}

func TestAKilledWriteIsWhollyOldOrWhollyNew(t *testing.T) {
	t.Parallel()
	base := t.TempDir()
	for name, sql := range map[string]string{
		"rows.sql": "INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); INSERT INTO a VALUES (3);",
		"more.sql": "CREATE SCHEMA x; CREATE TABLE x.t (n int); CREATE TABLE c (n int); INSERT INTO x.t VALUES (1);",
		"base.sql": "CREATE TABLE a (n int); CREATE TABLE b (n int);",
	} {
		if err := os.WriteFile(filepath.Join(base, name), []byte(sql), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	mustRun(t, base, "import --schema public base.sql", "schema create spare")
	fresh := func() string {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(base)); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	verbs := []string{
		"import --all-schemas more.sql", "data capture rows.sql", "schema move db/public.log", "schema create other --scope src",
		"schema remove spare", "op add CreateTable name=c", "op seal", "import --force base.sql",
	}
	old, done := contents(t, base), map[string]string{}
	random, tally := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	for i := range *kills {
		verb := verbs[i%len(verbs)]
		if done[verb] == "" {
			dir := fresh()
			mustRun(t, dir, verb)
			done[verb] = contents(t, dir)
		}
		dir := fresh()
		if killWhileWriting(t, retrofitIn(dir, verb), dir, time.Duration(random.IntN(1<<random.IntN(14)))*time.Microsecond) {
			tally["cut short"]++
		}
		mustRun(t, dir, "validate")
		switch got := contents(t, dir); got {
		case done[verb]:
			tally["new"]++
		case old:
			tally["old"]++
		default:
			t.Fatalf("%s left:\n%s", verb, got)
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
	mustRun(t, dir, "schema create public")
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
