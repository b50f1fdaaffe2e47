package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/base/diag"
)

// Tx is a transaction that remembers its first error and does nothing after it,
// so that callers need not check each statement.
type Tx struct {
	ctx        context.Context
	conn       *pgx.Conn
	session    *Session // nil when read-only
	exclusive  bool
	err        error
	advisories []diag.Advisory
	types      map[Type]Type // with their names, by OID and modifier
}

// localSettings apply to every transaction. With row security on, a copy and its row count could both miss the
// same rows. The idle timeout is off because a transaction is idle while it waits in Exclusive.
// The other settings make a value's text exact, for cursors and for comparing rows.
const localSettings = `; SET LOCAL row_security = off; SET LOCAL idle_in_transaction_session_timeout = 0;
	SET LOCAL standard_conforming_strings = on; SET LOCAL extra_float_digits = 3; SET LOCAL DateStyle = ISO`

func transact(ctx context.Context, conn *pgx.Conn, begin string, tx *Tx, work func(tx *Tx)) error {
	tx.ctx, tx.conn, tx.types = ctx, conn, map[Type]Type{}
	tx.Exec("%s", begin+localSettings)
	if tx.OK() {
		work(tx)
	}
	tx.Exec("COMMIT")
	if tx.OK() {
		return nil
	}
	if _, err := conn.Exec(ctx, "ROLLBACK"); err != nil {
		conn.Close(ctx) // the server then rolls back
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return tx.err
}

// OK reports whether nothing has failed yet.
func (tx *Tx) OK() bool { return tx.err == nil }

// Fail stops the transaction with err, unless it has already failed or err is nil.
func (tx *Tx) Fail(err error) {
	if tx.OK() {
		tx.err = err
	}
}

// Advise adds a warning or a note, which is reported only if the transaction commits.
func (tx *Tx) Advise(advisory diag.Advisory) { tx.advisories = append(tx.advisories, advisory) }

// Exec formats statements from parts that are already SQL, runs them, and counts the last one's rows.
func (tx *Tx) Exec(format string, parts ...any) int64 {
	if !tx.OK() {
		return 0
	}
	tag, err := tx.conn.Exec(tx.ctx, fmt.Sprintf(format, parts...))
	tx.Fail(err)
	return tag.RowsAffected()
}

// Scan runs a statement with parameters, and scans each row into the same places before it calls each.
func (tx *Tx) Scan(into []any, each func(), query string, args ...any) {
	if !tx.OK() {
		return
	}
	// This mode takes one round trip, and keeps no plan that a swap could leave stale.
	rows, _ := tx.conn.Query(tx.ctx, query, append([]any{pgx.QueryExecModeExec}, args...)...) // its error is also the rows'
	_, err := pgx.ForEachRow(rows, into, func() error {
		if each != nil {
			each()
		}
		return nil
	})
	tx.Fail(err)
}

// Value is the one value that a query selects, or the zero value where it selects no row.
func Value[T any](tx *Tx, query string, args ...any) (value T) {
	tx.Scan([]any{&value}, nil, query, args...)
	return value
}

// Try runs work under a savepoint. An error whose SQLSTATE starts with one of states is undone
// and returned. Any other fails the transaction as usual.
func (tx *Tx) Try(work func(), states ...string) *pgconn.PgError {
	tx.Exec("SAVEPOINT attempt")
	if !tx.OK() {
		return nil
	}
	work()
	if Is(tx.err, states...) {
		failure, _ := errors.AsType[*pgconn.PgError](tx.err)
		tx.err = nil
		tx.Exec("ROLLBACK TO attempt; RELEASE attempt")
		return failure
	}
	tx.Exec("RELEASE attempt")
	return nil
}

// Is reports whether err is the server's, with a SQLSTATE that starts with one of states.
func Is(err error, states ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(states, func(prefix string) bool { return strings.HasPrefix(failure.Code, prefix) })
}

// The SQLSTATEs that callers of Try and Is expect.
const (
	HasDependents       = "2BP01"
	NotSupported        = "0A000" // among others, retyping a column that a view reads
	DoesNotCompile      = "42"
	ColumnsDisagree     = "42P16"
	CollationMismatch   = "42P21"
	UndefinedColumn     = "42703"
	UndefinedTable      = "42P01"
	NotPermitted        = "42501"
	ReadOnlyTransaction = "25006"
	BadValue            = "22"
	SeveralRows         = "21"
	Raised              = "P0" // by PL/pgSQL
)

// Exclusive must be called before any statement that locks readers out. It sets the lock timeout, and makes
// the session's other transactions wait in their own call until this one ends: two that replace tables
// under the same view would deadlock.
func (tx *Tx) Exclusive() {
	if !tx.exclusive && tx.OK() {
		tx.session.exclusive.Lock()
		tx.exclusive = true
	}
	tx.Exec("SET LOCAL lock_timeout = %d", tx.session.lockTimeout/time.Millisecond)
}
