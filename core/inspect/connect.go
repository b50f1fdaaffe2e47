package inspect

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/text"
)

// The refusals of this package.
const (
	BadConnection diag.Code = "connection-string-invalid"
	Unreachable   diag.Code = "server-unreachable"
	Denied        diag.Code = "server-refused"
	ReadFailed    diag.Code = "catalog-read-failed"
	TooOld        diag.Code = "server-too-old"
)

// connectTimeout holds unless the connection string or PGCONNECT_TIMEOUT gives another.
const connectTimeout = 5 * time.Second

// IsURL reports whether a source names a database rather than a file.
func IsURL(source string) bool {
	lower := strings.ToLower(source)
	return strings.HasPrefix(lower, "postgres://") || strings.HasPrefix(lower, "postgresql://")
}

// Connect opens a connection. Its errors come promptly and hold no password.
func Connect(ctx context.Context, connection string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(connection)
	if err != nil {
		// The parser's own message quotes the string, and cannot be trusted to find the password in a broken one.
		return nil, diag.Refuse(BadConnection, "the connection string cannot be read, or names a service or certificate file that cannot").
			WithHint("write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %%XX for any @ : / ? # %% or space in the password")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "retrofit"
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	// Named prepared statements do not survive a pooler in transaction mode.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, connectRefusal(ctx, config, err)
	}
	return conn, nil
}

func connectRefusal(ctx context.Context, config *pgx.ConnConfig, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		return diag.Refuse(Denied, "%s refused the connection: %s", describe(config), text.Redact(server.Message)).
			WithHint("check the user, password and database name, and the server's pg_hba.conf")
	}
	cause := "no answer within " + config.ConnectTimeout.String()
	if !pgconn.Timeout(err) && !errors.Is(err, context.DeadlineExceeded) {
		message := err.Error()
		cause = text.Redact(message[strings.LastIndex(message, ": ")+1:])
	}
	return diag.Refuse(Unreachable, "cannot reach %s: %s", describe(config), strings.TrimSpace(cause)).
		WithHint("check the host and port, and that the server is running")
}

// Describe names a connection's database for people, without its password.
func Describe(conn *pgx.Conn) string { return describe(conn.Config()) }

func describe(config *pgx.ConnConfig) string {
	// A password with a bare @ or / spills into these fields.
	if strings.Contains(config.Database+config.Host, "@") {
		return "the server"
	}
	_, address := pgconn.NetworkAddress(config.Host, config.Port)
	if config.Database == "" {
		return address
	}
	return config.Database + " at " + address
}
