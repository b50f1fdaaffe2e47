// Package inspect reads a live database. It spells the catalog as DDL, so that a database and
// a file become a schema by the same road, through package ingest.
package inspect

import (
	"context"
	"embed"
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/diag"
)

// NotRead is the code of the warning about an object that the DDL leaves out.
const NotRead diag.Code = "object-not-read"

const oldestEngine = 14

//go:embed queries/*.sql
var queries embed.FS

// Catalog is a database's structure at one moment.
type Catalog struct {
	// DDL makes every schema but PostgreSQL's own, less the members of extensions, in an order that works.
	DDL    string
	Engine int
	// Advisories name what the database holds and the DDL does not.
	Advisories []diag.Advisory
}

// Options say what Read may leave out.
type Options struct {
	// Owners adds a statement for the owner of each object.
	Owners bool
}

// Read takes one round trip and one read-only snapshot. It needs no privileges, and works on a standby.
func Read(ctx context.Context, conn *pgx.Conn, options Options) (*Catalog, error) {
	engine := Engine(conn)
	if engine < oldestEngine {
		return nil, diag.Refuse(TooOld, "%s runs PostgreSQL %d, and retrofit reads %d and later", Describe(conn), engine, oldestEngine).
			WithHint("give the output of pg_dump --schema-only as the source")
	}
	names := []string{"dependencies", "unread", "schemas", "types", "routines", "tables", "views", "rare", "internals", "columns", "constraints", "behaviour", "comments", "grants"}
	if options.Owners {
		names = append(names, "owners")
	}
	results, err := readOnly(ctx, conn, names)
	if err != nil {
		return nil, err
	}
	script := newScript(results[0].Rows)
	for _, result := range results[2:] {
		script.add(result.Rows)
	}
	catalog := &Catalog{DDL: script.ordered(), Engine: engine}
	for _, row := range results[1].Rows {
		catalog.Advisories = append(catalog.Advisories, diag.Warn(NotRead, "%s is left out: %s", row[0], row[1]))
	}
	return catalog, nil
}

// Engine returns the server's major version.
func Engine(conn *pgx.Conn) int {
	version := conn.PgConn().ParameterStatus("server_version")
	major, _ := strconv.Atoi(version[:len(version)-len(strings.TrimLeft(version, "0123456789"))])
	return major
}

func query(name string) string {
	text, err := queries.ReadFile("queries/" + name + ".sql")
	if err != nil {
		panic(err) // the names are constants
	}
	return string(text)
}

// readOnly runs the named queries, each after the shared WITH clause, and returns a result for each.
func readOnly(ctx context.Context, conn *pgx.Conn, names []string) ([]*pgconn.Result, error) {
	batch := query("begin")
	for _, name := range names {
		batch += query("scope") + query(name) + ";\n"
	}
	results, err := conn.PgConn().Exec(ctx, batch+"ROLLBACK").ReadAll()
	if err != nil {
		return nil, readRefusal(ctx, conn, err)
	}
	return results[len(results)-1-len(names) : len(results)-1], nil
}

func readRefusal(ctx context.Context, conn *pgx.Conn, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// The failed transaction is ended, so that the connection can be used again.
	_, _ = conn.Exec(ctx, "ROLLBACK")
	hint := "try again: a migration that runs at the same time can cause this"
	if server, ok := errors.AsType[*pgconn.PgError](err); ok && server.Code == "55P03" {
		hint = "another session holds an exclusive lock; try again when it has finished"
	}
	return diag.Refuse(ReadFailed, "cannot read the catalog of %s: %v", Describe(conn), err).WithHint("%s", hint)
}
