// Package inspect reads a live database. It writes the catalog as DDL, so that a database and
// a file become a schema in the same way, through package ingest.
package inspect

import (
	"context"
	"embed"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/base/diag"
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
	// Owners adds a statement for the owner of each object. Without it, only relations and routines that have grants get one,
	// since a grant to the owner does not show. It also adds the grants and revokes on the members of extensions.
	Owners bool
}

// rounds are the queries of each round trip. After one, all the statements up to its phase are known.
var rounds = [...]struct {
	queries []string
	phase   int
}{
	{[]string{"dependencies", "schemas", "types", "routines", "tables", "views", "rare", "internals"}, lastGraphPhase},
	{[]string{"columns", "constraints"}, lastConstraintPhase},
	{[]string{"unread", "disabled", "behaviour", "comments", "annotations", "grants", "owners", "members"}, math.MaxInt},
}

// Read takes one read-only snapshot. It needs no privileges, and works on a standby.
func Read(ctx context.Context, conn *pgx.Conn, options Options) (*Catalog, error) {
	r := Start(ctx, conn, options)
	advisories, err := r.Wait()
	if err != nil {
		return nil, err
	}
	return &Catalog{DDL: strings.Join(r.parts[:], ""), Engine: Engine(conn), Advisories: advisories}, nil
}

// PendingRead is a Read under way, whose DDL can be used part by part while the server works on the rest.
type PendingRead struct {
	parts      [len(rounds)]string
	arrived    [len(rounds)]chan struct{}
	advisories []diag.Advisory
	disabled   []DisabledConstraint
	err        error
}

// Start begins a Read. The connection is busy until Wait returns.
func Start(ctx context.Context, conn *pgx.Conn, options Options) *PendingRead {
	r := &PendingRead{}
	if engine := Engine(conn); engine < oldestEngine {
		r.err = diag.Refuse(TooOld, "%s runs PostgreSQL %d, and retrofit reads %d and later", Describe(conn), engine, oldestEngine).
			WithHint("give the output of pg_dump --schema-only as the source")
	}
	for i := range r.arrived {
		r.arrived[i] = make(chan struct{})
	}
	go func() {
		script := newScript()
		for i, round := range rounds {
			if r.err == nil {
				r.err = r.ask(ctx, conn, i, options, script)
			}
			if r.err == nil {
				r.parts[i] = script.take(round.phase)
			}
			close(r.arrived[i])
		}
	}()
	return r
}

// Parts returns, for each part of the DDL, a function that waits for it. After a failure the parts are empty.
func (r *PendingRead) Parts() []func() string {
	parts := make([]func() string, len(r.parts))
	for i := range parts {
		parts[i] = func() string {
			<-r.arrived[i]
			return r.parts[i]
		}
	}
	return parts
}

// Wait waits for the read to end, and names what the parts leave out.
func (r *PendingRead) Wait() ([]diag.Advisory, error) {
	<-r.arrived[len(rounds)-1]
	return r.advisories, r.err
}

// ask runs a round's queries, each after the shared WITH clause.
func (r *PendingRead) ask(ctx context.Context, conn *pgx.Conn, round int, options Options, into *script) error {
	names := slices.Clone(rounds[round].queries)
	if at := slices.Index(names, "owners"); at >= 0 && !options.Owners {
		names = append(names[:at], "grantors")
	}
	var batch string
	if round == 0 {
		batch = query("begin")
	}
	for _, name := range names {
		batch += query("scope") + query(name) + ";\n"
	}
	if round == len(rounds)-1 {
		batch += "ROLLBACK"
	}
	results, err := conn.PgConn().Exec(ctx, batch).ReadAll()
	if err != nil {
		return readRefusal(ctx, conn, err)
	}
	results = slices.DeleteFunc(results, func(result *pgconn.Result) bool { return !result.CommandTag.Select() })
	for i, result := range results[len(results)-len(names):] {
		switch names[i] {
		case "dependencies":
			into.depend(result.Rows)
		case "disabled":
			for _, row := range result.Rows {
				found := DisabledConstraint{string(row[0]), string(row[1]), string(row[2]), string(row[3])}
				r.disabled = append(r.disabled, found)
				r.advisories = append(r.advisories, diag.Warn(NotRead, "the constraint %s is read as enforced, though its triggers on %s are disabled", found.Name, found.TableSQL))
			}
		case "unread":
			for _, row := range result.Rows {
				r.advisories = append(r.advisories, diag.Warn(NotRead, "%s is left out: %s", row[0], row[1]))
			}
		default:
			into.add(result.Rows)
		}
	}
	return nil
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

// DisabledConstraint is a constraint that is not checked, since its triggers on a table do not fire. pg_dump does not show that.
type DisabledConstraint struct {
	Schema, Table string
	// TableSQL is the table's name, qualified and quoted.
	TableSQL string
	Name     string
}

// Disabled returns the constraints whose triggers are disabled. Call it after Wait.
func (r *PendingRead) Disabled() []DisabledConstraint { return r.disabled }
