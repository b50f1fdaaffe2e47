package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// The refusals of this package.
const (
	BadConnection diag.Code = "connection-string-invalid"
	Unreachable   diag.Code = "server-unreachable"
	Denied        diag.Code = "server-refused"
	ReadFailed    diag.Code = "catalog-read-failed"
	TooOld        diag.Code = "server-too-old"
)

// Connect opens a connection. Its errors come promptly and hold no password.
func Connect(ctx context.Context, connection string) (*pgx.Conn, error) {
	config, err := Configure(connection)
	if err != nil {
		return nil, err
	}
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
	database := describe(config, addresses(config))
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		hint := "check the user, password and database name, and the server's pg_hba.conf"
		switch {
		case server.Code == "53300":
			hint = "try again when other sessions have ended, or raise the limit"
		case server.Code == "42704" || strings.Contains(server.Message, "startup parameter"):
			hint = "take that option out of the connection string or PGOPTIONS"
		}
		return diag.Refuse(Denied, "%s refused the connection: %s", database, text.Redact(server.Message)).WithHint("%s", hint)
	}
	cause := "no answer within " + config.ConnectTimeout.String()
	if !pgconn.Timeout(err) && !errors.Is(err, context.DeadlineExceeded) {
		message := err.Error()
		cause = text.Redact(message[strings.LastIndex(message, ": ")+1:])
	}
	return diag.Refuse(Unreachable, "cannot reach %s: %s", database, strings.TrimSpace(cause)).
		WithHint("check the host and port, and that the server is running")
}

// Describe names a connection's database for people, without its password. Of several hosts it names the one that answered.
func Describe(conn *pgx.Conn) string {
	config := conn.Config()
	if hasSeveralHosts(config) {
		return describe(config, conn.PgConn().Conn().RemoteAddr().String())
	}
	return describe(config, addresses(config))
}

// SameDatabase reports whether two connections would lead to one database.
func SameDatabase(a, b *pgx.ConnConfig) bool {
	// A database that is not named is the user's.
	return addresses(a) == addresses(b) && cmp.Or(a.Database, a.User) == cmp.Or(b.Database, b.User)
}

func addresses(config *pgx.ConnConfig) string {
	_, first := pgconn.NetworkAddress(config.Host, config.Port)
	all := []string{first}
	for _, other := range config.Fallbacks {
		_, address := pgconn.NetworkAddress(other.Host, other.Port)
		all = append(all, address)
	}
	return strings.Join(slices.Compact(all), " or ")
}

func describe(config *pgx.ConnConfig, address string) string {
	switch {
	case strings.Contains(config.Database+address, "@"): // a password with a bare @ or / spills into these
		return "the server"
	case config.Database == "":
		return address
	}
	return config.Database + " at " + address
}
