package built

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"hash/fnv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/diag"
)

// Connect opens a new connection to one database.
type Connect func(ctx context.Context) (*pgx.Conn, error)

// DefaultLockTimeout is how long a swap waits for readers, who queue behind it meanwhile.
const DefaultLockTimeout = 5 * time.Second

// Session is the right to write to some schemas, which one build or janitor has at a time.
//
// Its advisory locks belong to an open transaction on a connection of their own, so they work
// behind a transaction pooler and end with the process.
type Session struct {
	connect     Connect
	holder      *pgx.Conn
	schemas     []string
	runID       string
	lockTimeout time.Duration
	exclusive   sync.Mutex

	mu   sync.Mutex
	idle []*pgx.Conn
}

func lockKey(purpose, name string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte("retrofit " + purpose + " " + name))
	return int64(hash.Sum64() >> 1)
}

// Open locks the schemas, which come sorted. Where another session has one it calls waiting, and waits.
func Open(ctx context.Context, connect Connect, schemas []string, lockTimeout time.Duration, waiting func()) (*Session, error) {
	holder, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{
		connect: connect, holder: holder, schemas: schemas,
		runID: strings.ToLower(rand.Text()), lockTimeout: cmp.Or(lockTimeout, DefaultLockTimeout),
	}
	tx := &Tx{ctx: ctx, conn: holder}
	tx.Exec(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0;
		SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0`)
	for _, schema := range schemas {
		if !Value[bool](tx, "SELECT pg_try_advisory_xact_lock($1)", lockKey("schema", schema)) && tx.OK() {
			waiting()
			tx.Exec("SELECT pg_advisory_xact_lock(%d)", lockKey("schema", schema))
		}
		// A session that lost its holder may still have a transaction in flight: wait that out.
		tx.Exec("SAVEPOINT drain; SELECT pg_advisory_xact_lock(%d); ROLLBACK TO drain", lockKey("writing", schema))
	}
	tx.Exec("SELECT pg_advisory_xact_lock(%d)", lockKey("run", s.runID))
	if !tx.OK() {
		s.Close()
		return nil, cmp.Or(ctx.Err(), tx.err)
	}
	return s, nil
}

// Close gives the schemas up.
func (s *Session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, conn := range append(s.idle, s.holder) {
		conn.Close(ctx)
	}
}

// Write runs work in a transaction, and returns its advisories once it has committed.
// Several may run at once, each on its own connection.
func (s *Session) Write(ctx context.Context, work func(tx *Tx)) ([]diag.Advisory, error) {
	conn, err := s.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer s.release(conn)
	tx := &Tx{session: s}
	err = transact(ctx, conn, "BEGIN ISOLATION LEVEL READ COMMITTED", tx, func(tx *Tx) {
		keys := make([]int64, len(s.schemas))
		for i, schema := range s.schemas {
			keys[i] = lockKey("writing", schema)
		}
		// The run's key can be had only if the holder's connection is gone.
		if Value[bool](tx, `SELECT pg_try_advisory_xact_lock_shared($2)
			FROM (SELECT count(pg_advisory_xact_lock_shared(key)::text) FROM unnest($1::bigint[]) key) taken WHERE count > 0`,
			keys, lockKey("run", s.runID)) {
			tx.Fail(errors.New("the connection that held the lock on the schema was lost"))
		}
		work(tx)
	})
	if tx.exclusive {
		s.exclusive.Unlock()
	}
	if err != nil {
		return nil, err
	}
	return tx.advisories, nil
}

// Read runs read in one read-only snapshot.
func (s *Session) Read(ctx context.Context, read func(tx *Tx)) error {
	conn, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	defer s.release(conn)
	return ReadOnly(ctx, conn, read)
}

func (s *Session) acquire(ctx context.Context) (conn *pgx.Conn, err error) {
	s.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		conn, s.idle = s.idle[last], s.idle[:last]
	}
	s.mu.Unlock()
	if conn != nil {
		return conn, nil
	}
	return s.connect(ctx)
}

func (s *Session) release(conn *pgx.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !conn.IsClosed() {
		s.idle = append(s.idle, conn)
	}
}
