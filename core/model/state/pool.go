package state

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// Connect opens a new connection to one database.
type Connect func(ctx context.Context) (*pgx.Conn, error)

// pool lends connections. It needs only one, and uses as many more as it can open: a role may
// have a connection limit, and a pooler in session mode accepts clients that it has no server for.
type pool struct {
	connect Connect
	free    chan idle
	opening sync.WaitGroup
	stop    context.CancelFunc
}

type idle struct {
	conn  *pgx.Conn
	since time.Time
}

// A connection that has been idle for longer is tested first, since servers and poolers end those.
const trustedIdleTime = 100 * time.Millisecond

func openPool(ctx context.Context, connect Connect, size int) (*pool, error) {
	p := &pool{connect: connect, free: make(chan idle, max(size, 1))}
	if err := p.add(ctx); err != nil {
		return nil, err
	}
	ctx, p.stop = context.WithCancel(ctx)
	for range size - 1 {
		p.opening.Go(func() { _ = p.add(ctx) }) // the others do its work
	}
	return p, nil
}

// add offers a connection once a server has answered on it.
func (p *pool) add(ctx context.Context) error {
	conn, err := p.connect(ctx)
	if err != nil {
		return err
	}
	if err := conn.Ping(ctx); err != nil {
		closeConn(conn)
		return err
	}
	p.free <- idle{conn, time.Now()}
	return nil
}

// with runs work on a connection, as soon as one is free.
func (p *pool) with(ctx context.Context, work func(conn *pgx.Conn) error) error {
	var lent idle
	select {
	case <-ctx.Done():
		return ctx.Err()
	case lent = <-p.free:
	}
	defer func() { p.free <- idle{lent.conn, time.Now()} }()
	if lent.conn.IsClosed() || time.Since(lent.since) > trustedIdleTime && lent.conn.Ping(ctx) != nil {
		closeConn(lent.conn)
		conn, err := p.connect(ctx)
		if err != nil {
			return err
		}
		lent.conn = conn
	}
	return work(lent.conn)
}

// close does not wait for the connections that are still being opened.
func (p *pool) close() {
	p.stop()
	for len(p.free) > 0 {
		closeConn((<-p.free).conn)
	}
	go func() {
		p.opening.Wait()
		for len(p.free) > 0 {
			closeConn((<-p.free).conn)
		}
	}()
}

func closeConn(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	conn.Close(ctx)
}
