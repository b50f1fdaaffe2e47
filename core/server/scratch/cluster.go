// Package scratch runs a throwaway PostgreSQL cluster. It listens only on a socket in a
// private folder, and is gone when it is closed or when this process ends, however it ends.
package scratch

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/retrofit/core/base/diag"
)

const (
	superuser = "postgres"
	port      = "5432" // only names the socket file
)

var settings = []string{
	"listen_addresses=",
	"port=" + port,
	"fsync=off",
	"synchronous_commit=off",
	"full_page_writes=off",
	"wal_level=minimal",
	"max_wal_senders=0",
	"max_wal_size=4GB",
	"autovacuum=off",
	"jit=off",
	"max_locks_per_transaction=2048", // a whole schema is created in one transaction
	"log_min_messages=fatal",
}

// Cluster is a running throwaway server. Its methods may be called from several goroutines.
type Cluster struct {
	Installation
	dir       string
	account   *syscall.Credential
	reaper    *reaper
	databases atomic.Int64
}

// Start makes a cluster and returns when it takes connections. The context covers only the start.
// Each override is a server setting, as name=value.
func Start(ctx context.Context, overrides ...string) (*Cluster, error) {
	installation, err := Find()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Installation: installation}
	c.account, err = serverAccount()
	if err != nil {
		return nil, err
	}
	c.dir, err = privateDir(c.account)
	if err != nil {
		return nil, err
	}
	c.reaper, err = startReaper(c.dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(c.dir))
	}
	if err := c.boot(ctx, slices.Concat(settings, overrides)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close stops the server and removes its files. Later calls do nothing.
func (c *Cluster) Close() error { return c.reaper.reap() }

func (c *Cluster) boot(ctx context.Context, settings []string) error {
	initialized, err := c.launch("initdb", "--pgdata=data", "--username="+superuser, "--auth=trust",
		"--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-initialized:
		if err != nil {
			return c.startFailure()
		}
	}

	args := []string{"-D", "data", "-k", c.dir}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	exited, err := c.launch("postgres", args...)
	if err != nil {
		return err
	}
	for !c.ready() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-exited:
			return c.startFailure()
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// launch starts a server program under the reaper's watch. The channel tells how it ended.
func (c *Cluster) launch(program string, args ...string) (<-chan error, error) {
	log, err := os.CreateTemp(c.dir, "log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if err := os.Rename(log.Name(), filepath.Join(c.dir, "log")); err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(c.Bin, program), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.dir, environment(), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.account}
	c.reaper.adopt(cmd)
	if err := startAs(c.account, cmd); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	return ended, nil
}

// ready reads the status line that pg_ctl also waits on.
func (c *Cluster) ready() bool {
	lock, err := os.ReadFile(filepath.Join(c.dir, "data", "postmaster.pid"))
	return err == nil && bytes.Contains(lock, []byte("\nready"))
}

func (c *Cluster) startFailure() error {
	log, _ := os.ReadFile(filepath.Join(c.dir, "log")) // without it the refusal only says less
	return diag.Refuse(StartFailed, "PostgreSQL %d in %s did not start: %s", c.Major, c.Bin, bytes.TrimSpace(log)).
		WithHint("set PG_BIN to another installation's folder of programs")
}

// environment leaves out the PG variables, which are meant for the user's real servers.
func environment() []string {
	kept := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	return append(kept, "TZ=UTC", "LC_ALL=C", "PGCLIENTENCODING=UTF8")
}
