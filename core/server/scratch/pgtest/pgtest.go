// Package pgtest gives tests real databases. A test binary starts one cluster, when it first
// needs it, and the cluster removes itself when the binary ends: no TestMain is needed.
package pgtest

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/server/scratch"
)

// Shared returns the binary's cluster, for callers that have no testing.TB.
var Shared = sync.OnceValues(func() (*scratch.Cluster, error) {
	// A small lock table makes each connection cheaper.
	return scratch.Start(context.Background(), "wal_level=logical", "max_wal_senders=4", "max_replication_slots=16", "max_locks_per_transaction=256")
})

// Cluster returns the binary's cluster. With no server installed the test fails.
func Cluster(t testing.TB) *scratch.Cluster {
	t.Helper()
	cluster, err := Shared()
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

// DB is a database whose methods fail the test on any error.
type DB struct {
	*scratch.Database
	t testing.TB
}

// New makes an empty database. Roles belong to the cluster, so tests share those.
func New(t testing.TB) *DB {
	t.Helper()
	database, err := Cluster(t).NewDatabase(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return &DB{Database: database, t: t}
}

// Exec runs a script with psql.
func (db *DB) Exec(script string) {
	db.t.Helper()
	db.Query(script)
}

// Try runs a script with psql and returns its error.
func (db *DB) Try(script string) error {
	_, err := db.Psql(db.t.Context(), script)
	return err
}

// Query returns the selected rows, one a line with | between columns, and no final newline.
func (db *DB) Query(script string) string {
	db.t.Helper()
	rows, err := db.Psql(db.t.Context(), script)
	if err != nil {
		db.t.Fatalf("%v\nin:\n%s", err, script)
	}
	return strings.TrimSuffix(rows, "\n")
}

// Dump returns pg_dump's output for the flags, or for --schema-only when there are none.
func (db *DB) Dump(flags ...string) string {
	db.t.Helper()
	if len(flags) == 0 {
		flags = []string{"--schema-only"}
	}
	dump, err := db.Database.Dump(db.t.Context(), flags...)
	if err != nil {
		db.t.Fatal(err)
	}
	return dump
}

// Conn opens a connection that closes with the test.
func (db *DB) Conn() *pgx.Conn {
	db.t.Helper()
	conn, err := db.Connect(db.t.Context())
	if err != nil {
		db.t.Fatal(err)
	}
	db.t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}
