package scratch

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// Database is one database of a cluster, reached as its superuser.
type Database struct {
	Name    string
	URL     string
	cluster *Cluster
}

// NewDatabase makes an empty database with a name of its own.
func (c *Cluster) NewDatabase(ctx context.Context) (*Database, error) {
	return c.CreateDatabase(ctx, fmt.Sprintf("scratch_%d", c.databases.Add(1)))
}

// CreateDatabase makes an empty database with the given name.
func (c *Cluster) CreateDatabase(ctx context.Context, name string) (*Database, error) {
	if err := c.administer(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize()); err != nil {
		return nil, err
	}
	return c.database(name), nil
}

func (c *Cluster) database(name string) *Database {
	query := url.Values{"host": {c.dir}, "port": {port}, "sslmode": {"disable"}}
	address := url.URL{Scheme: "postgres", User: url.User(superuser), Path: "/" + name, RawQuery: query.Encode()}
	return &Database{Name: name, URL: address.String(), cluster: c}
}

func (c *Cluster) administer(ctx context.Context, statement string) error {
	_, err := c.database("postgres").Psql(ctx, statement)
	return err
}

// Connect opens a connection, which the caller closes.
func (d *Database) Connect(ctx context.Context) (*pgx.Conn, error) { return pgx.Connect(ctx, d.URL) }

// Drop removes the database, ending its sessions.
func (d *Database) Drop(ctx context.Context) error {
	return d.cluster.administer(ctx, "DROP DATABASE "+pgx.Identifier{d.Name}.Sanitize()+" WITH (FORCE)")
}

var psqlError = text.Pattern(`(?ms)^psql:<stdin>:(\d+): ((?:ERROR|FATAL|error):.*)`)

// Psql runs a script up to its first error, and returns the rows that it selected: one a line,
// with | between columns. A failure is a ScriptFailed refusal that carries the script's line.
// As in any psql script, backslash commands run as this process's user.
func (d *Database) Psql(ctx context.Context, script string, flags ...string) (string, error) {
	flags = append([]string{"--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", "--file=-"}, flags...)
	return d.client(ctx, "psql", script, flags)
}

var dumpNonce = text.Pattern(`(?m)^\\(un)?restrict \w+\n\n?`)

// Dump returns what pg_dump writes, less the random \restrict key, so that two dumps compare.
func (d *Database) Dump(ctx context.Context, flags ...string) (string, error) {
	dump, err := d.client(ctx, "pg_dump", "", flags)
	return dumpNonce().ReplaceAllString(dump, ""), err
}

func (d *Database) client(ctx context.Context, program, input string, flags []string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(d.cluster.Bin, program), append([]string{"--dbname=" + d.URL}, flags...)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = environment(), strings.NewReader(input), &stdout, &stderr
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	complaint := strings.TrimSpace(stderr.String())
	match := psqlError().FindStringSubmatch(complaint)
	if match == nil {
		return stdout.String(), fmt.Errorf("%s: %w: %s", program, err, complaint)
	}
	line, _ := strconv.Atoi(match[1]) // matched as digits
	return stdout.String(), diag.Refuse(ScriptFailed, "%s", match[2]).At(diag.Place{Line: line})
}
