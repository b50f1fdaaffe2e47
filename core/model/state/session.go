package state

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

	"example.com/retrofit/core/base/diag"
)

// DefaultLockTimeout is how long a swap waits for readers, who queue behind it meanwhile.
const DefaultLockTimeout = 5 * time.Second

// Session holds the write lock on some schemas, which one build or janitor has at a time.
//
// Its advisory locks belong to an open transaction on a connection of their own, so they work
// behind a transaction pooler and end with the process.
type Session struct {
	lockConn    *pgx.Conn
	pool        *pool
	schemas     []string
	runID       string
	lockTimeout time.Duration
	exclusive   sync.Mutex
	// TimeZone, once set, is that of every Write.
	TimeZone string
}

// Options configure a session. Each is optional.
type Options struct {
	// Jobs is how many transactions may run at once.
	Jobs        int
	LockTimeout time.Duration
	// Waiting is called when another session has one of the schemas.
	Waiting func()
}

func lockKey(purpose, name string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte("retrofit " + purpose + " " + name))
	return int64(hash.Sum64() >> 1)
}

// Open locks the schemas, which come sorted. It waits for any other session that has one.
func Open(ctx context.Context, connect Connect, schemas []string, options Options) (*Session, error) {
	lockConn, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{
		lockConn: lockConn, schemas: schemas,
		runID: strings.ToLower(rand.Text()), lockTimeout: cmp.Or(options.LockTimeout, DefaultLockTimeout),
	}
	err = s.lock(ctx, options.Waiting)
	if err == nil {
		s.pool, err = openPool(ctx, connect, options.Jobs)
	}
	if err != nil {
		closeConn(lockConn)
		return nil, cmp.Or(ctx.Err(), Refusal(err, "start writing"))
	}
	return s, nil
}

// The lock lasts as long as the build, whatever limits the role has. transaction_timeout came with PostgreSQL 17.
const beginLockSQL = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;
	SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0'`

func (s *Session) lock(ctx context.Context, waiting func()) error {
	tx := &Tx{ctx: ctx, conn: s.lockConn}
	tx.Exec(beginLockSQL)
	if Value[bool](tx, "SELECT current_setting('transaction_read_only')::bool") {
		return diag.Refuse(TargetReadOnly, "the target takes no writes: it is a standby, or default_transaction_read_only is on").
			WithHint("connect to the primary, as a role that may write; among several hosts, target_session_attrs=read-write finds it")
	}
	for _, schema := range s.schemas {
		if !Value[bool](tx, "SELECT pg_try_advisory_xact_lock($1)", lockKey("schema", schema)) && tx.OK() {
			if waiting != nil {
				waiting()
			}
			tx.Exec("SELECT pg_advisory_xact_lock(%d)", lockKey("schema", schema))
		}
		// An earlier session that lost its lock connection may still have a transaction running, so wait for that.
		tx.Exec("SAVEPOINT drain; SELECT pg_advisory_xact_lock(%d); ROLLBACK TO drain", lockKey("writing", schema))
	}
	tx.Exec("SELECT pg_advisory_xact_lock(%d)", lockKey("run", s.runID))
	return tx.err
}

// Close releases the locks and closes the connections.
func (s *Session) Close() {
	s.pool.close()
	closeConn(s.lockConn)
}

// Write runs work in a transaction, and returns its advisories once it has committed.
// Several may run at once, each on its own connection.
func (s *Session) Write(ctx context.Context, work func(tx *Tx)) ([]diag.Advisory, error) {
	tx := &Tx{session: s}
	begin := "BEGIN ISOLATION LEVEL READ COMMITTED"
	if s.TimeZone != "" {
		begin += "; " + setTimeZone(s.TimeZone)
	}
	err := s.pool.with(ctx, func(conn *pgx.Conn) error {
		return transact(ctx, conn, begin, tx, func(tx *Tx) {
			s.confirmLock(tx)
			work(tx)
		})
	})
	if tx.exclusive {
		s.exclusive.Unlock()
	}
	if err != nil {
		return nil, err
	}
	return tx.advisories, nil
}

// confirmLock makes the next session wait for this transaction, and fails the transaction if this session has lost its lock.
func (s *Session) confirmLock(tx *Tx) {
	keys := make([]int64, len(s.schemas))
	for i, schema := range s.schemas {
		keys[i] = lockKey("writing", schema)
	}
	// The run's lock is available only if the lock connection is gone.
	if Value[bool](tx, `SELECT pg_try_advisory_xact_lock_shared($2)
		FROM (SELECT count(pg_advisory_xact_lock_shared(key)::text) FROM unnest($1::bigint[]) key) taken WHERE count > 0`,
		keys, lockKey("run", s.runID)) {
		tx.Fail(errors.New("the connection that held the lock on the schema was lost"))
	}
}

// Read runs read in one read-only snapshot.
func (s *Session) Read(ctx context.Context, read func(tx *Tx)) error {
	return s.pool.with(ctx, func(conn *pgx.Conn) error { return ReadOnly(ctx, conn, read) })
}
