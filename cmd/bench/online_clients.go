package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/server/scratch"
)

const (
	writerCount = 4
	// writerPace makes 200 writes a second in all.
	writerPace = 20 * time.Millisecond
	longRead   = 6 * time.Second
)

// writers update and insert people, in the tables from before a job for as long as those exist.
type writers struct {
	job  rewriteJob
	rows int
	// added counts the inserts, for their keys.
	added atomic.Int64
}

// writes is what the writers have met.
type writes struct {
	done, failed int
	longest      time.Duration
}

func (w *writers) statement(tables []string) string {
	if rand.IntN(4) == 0 {
		return fmt.Sprintf("INSERT INTO %s (id, email, touches) VALUES (%d, 'p%[2]d@example.com', 1)", tables[len(tables)-1], int64(w.rows)+w.added.Add(1))
	}
	id := 1 + rand.IntN(w.rows)
	return fmt.Sprintf("UPDATE %s SET touches = touches + 1 WHERE email = 'p%d@example.com'", tables[(id-1)*len(tables)/w.rows], id)
}

// during writes while some work runs. Each writer starts a write once in every pace, or at once if that is 0.
func (w *writers) during(ctx context.Context, db *scratch.Database, pace time.Duration, work func()) (all writes, _ error) {
	conns := make([]*pgx.Conn, writerCount)
	for i := range conns {
		conn, err := db.Connect(ctx)
		if err != nil {
			return all, err
		}
		defer conn.Close(ctx)
		conns[i] = conn
	}
	var stopped atomic.Bool
	var running sync.WaitGroup
	each := make([]writes, writerCount)
	for i, conn := range conns {
		running.Go(func() { each[i] = w.write(ctx, conn, pace, &stopped) })
	}
	work()
	stopped.Store(true)
	running.Wait()
	for _, one := range each {
		all = writes{all.done + one.done, all.failed + one.failed, max(all.longest, one.longest)}
	}
	return all, ctx.Err()
}

func (w *writers) write(ctx context.Context, conn *pgx.Conn, pace time.Duration, stopped *atomic.Bool) (met writes) {
	const undefinedTable = "42P01"
	tables := orPeople(w.job.before)
	for !stopped.Load() && ctx.Err() == nil {
		start := time.Now()
		_, err := conn.Exec(ctx, w.statement(tables))
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == undefinedTable && w.job.renamesTables() {
			tables = orPeople(w.job.after)
			_, err = conn.Exec(ctx, w.statement(tables))
		}
		met.longest = max(met.longest, time.Since(start))
		if err != nil {
			met.failed++
		} else {
			met.done++
		}
		time.Sleep(pace - time.Since(start))
	}
	return met
}

func (j rewriteJob) renamesTables() bool { return j.before != nil || j.after != nil }

// touches is a query for the number of writes that some tables hold.
func touches(tables []string) string {
	return "SELECT sum(touches) FROM (SELECT touches FROM " + strings.Join(tables, " UNION ALL SELECT touches FROM ") + ") everyone"
}

// startReader holds a transaction that has read a table open, until it has been in somebody's way for longRead.
// So it meets the step that needs the table to itself, however late that comes.
func startReader(ctx context.Context, db *scratch.Database, table string) (stop func(), _ error) {
	conn, err := db.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "BEGIN; SELECT FROM "+table+" LIMIT 1"); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		defer conn.Close(context.WithoutCancel(ctx))
		for inTheWay := false; !inTheWay; time.Sleep(writerPace) {
			const query = "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))"
			if conn.QueryRow(ctx, query, pgx.QueryExecModeSimpleProtocol).Scan(&inTheWay) != nil {
				return
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(longRead):
		}
	})
	return func() {
		cancel()
		running.Wait()
	}, nil
}
