package scratch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.com/retrofit/core/base/diag"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func TestClusterIsPrivateAndLeavesNothing(t *testing.T) {
	t.Setenv("PGPORT", "1")
	t.Setenv("TMPDIR", t.TempDir())
	ctx := t.Context()
	cluster := must(Start(ctx))
	defer cluster.Close()
	db := must(cluster.CreateDatabase(ctx, `odd "name"`))

	if got := must(db.Psql(ctx, "SHOW listen_addresses; SELECT current_database(), 'é'")); got != "\nodd \"name\"|é\n" {
		t.Errorf("selected %q", got)
	}
	if mode := must(os.Stat(cluster.dir)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the socket's folder has mode %v", mode)
	}
	_, err := db.Psql(ctx, "CREATE TABLE t ();\nSELECT 1/0;\nCREATE TABLE never ();")
	if !diag.Is(err, ScriptFailed) || diag.From(err).Line != 2 || !strings.Contains(err.Error(), "division by zero") {
		t.Errorf("a failing script gave %v", err)
	}
	dump := must(db.Dump(ctx))
	if !strings.Contains(dump, "CREATE TABLE public.t") || strings.Contains(dump, "never") || dump != must(db.Dump(ctx)) {
		t.Errorf("dumped:\n%s", dump)
	}

	conn := must(db.Connect(ctx))
	if err := cluster.Close(); err != nil || !gone(cluster.dir) {
		t.Errorf("closing gave %v, or left %s", err, cluster.dir)
	}
	if conn.Ping(ctx) == nil {
		t.Error("the server outlived Close")
	}
}

func TestKilledParentLeavesNothing(t *testing.T) {
	const role = "SCRATCH_TEST_PARENT"
	if os.Getenv(role) != "" {
		cluster := must(Start(t.Context()))
		defer cluster.Close()
		fmt.Println(cluster.dir)
		time.Sleep(time.Minute)
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), role+"=1")
	output := bufio.NewReader(must(parent.StdoutPipe()))
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	dir := strings.TrimSpace(must(output.ReadString('\n')))
	conn := must((&Cluster{dir: dir}).database("postgres").Connect(t.Context()))
	if err := parent.Process.Kill(); err != nil || parent.Wait() == nil {
		t.Fatal("the parent was not killed")
	}
	for deadline := time.Now().Add(30 * time.Second); !gone(dir); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if conn.Ping(t.Context()) == nil {
		t.Error("the server outlived its parent")
	}
}

func TestCancelledStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnOldServerIsPassedOver(t *testing.T) {
	bin := t.TempDir()
	for _, program := range []string{"initdb", "postgres"} {
		if err := os.WriteFile(bin+"/"+program, []byte("#!/bin/sh\necho 'postgres (PostgreSQL) 13.9'"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if found, usable := examine(bin); usable || found.Major != 13 {
		t.Errorf("got %+v, %v", found, usable)
	}
}

func TestWrongPGBinIsRefused(t *testing.T) {
	t.Setenv("PG_BIN", t.TempDir())
	if _, err := Start(t.Context()); !diag.Is(err, NoServer) {
		t.Errorf("got %v", err)
	}
}
