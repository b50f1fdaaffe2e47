package inspect

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/text"
)

// connectTimeout holds unless the connection string or PGCONNECT_TIMEOUT gives another.
const connectTimeout = 5 * time.Second

// cancelTimeout is how long an interrupted command waits for the server to stop its statement.
const cancelTimeout = time.Second

var scheme = text.Pattern(`^\s*([\w+.:-]+)://`)

// IsURL reports whether a source names a database rather than a file.
func IsURL(source string) bool {
	lower := strings.ToLower(source)
	return strings.HasPrefix(lower, "postgres://") || strings.HasPrefix(lower, "postgresql://")
}

// Configure reads a connection string as libpq would. Its errors hold no password.
func Configure(connection string) (*pgx.ConnConfig, error) {
	// pgx takes what it does not know as a URL for key=value, and sends the key, password and all, to the default host.
	if prefix := scheme().FindString(connection); IsURL(strings.TrimSpace(prefix)) {
		connection = "postgres://" + connection[len(prefix):]
	} else if prefix != "" {
		return nil, diag.Refuse(BadConnection, "a connection string cannot start with %s", strings.TrimSpace(prefix)).
			WithHint("start it with postgres://")
	}
	config, err := pgx.ParseConfig(connection)
	if err != nil {
		// The parser's own message quotes the string, and cannot be trusted to find the password in a broken one.
		return nil, diag.Refuse(BadConnection, "the connection string cannot be read, or names a service or certificate file that cannot").
			WithHint("write it as postgres://USER:***@HOST:PORT/DATABASE, with %%XX for any @ : / ? # %% or space in the password")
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
	// By default pgx cancels in the background, which a process that exits does not wait for. The statement would run on with its locks.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	return config, takeClientOptions(config)
}

// The options of libpq that pgx lacks, and would send to the server as settings.
var (
	tuningOptions = []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
		"fallback_application_name", "load_balance_hosts", "sslcompression", "gssencmode", "gsslib", "gssdelegation"}
	protectingOptions = []string{"sslcrl", "sslcrldir", "requirepeer", "ssl_min_protocol_version", "ssl_max_protocol_version"}
)

func takeClientOptions(config *pgx.ConnConfig) error {
	options := config.RuntimeParams
	unsupported := func(option string) error {
		return diag.Refuse(BadConnection, "the connection option %s is not supported", option).
			WithHint("take it out of the connection string; sslmode=verify-full encrypts, and checks the server's identity")
	}
	if options["gssencmode"] == "require" {
		return unsupported("gssencmode=require")
	}
	for _, option := range protectingOptions {
		if options[option] != "" {
			return unsupported(option)
		}
		delete(options, option)
	}
	for _, option := range tuningOptions {
		delete(options, option)
	}
	if address := options["hostaddr"]; address != "" {
		if network, _ := pgconn.NetworkAddress(config.Host, config.Port); network == "unix" || strings.Contains(address, ",") || hasSeveralHosts(config) {
			return diag.Refuse(BadConnection, "hostaddr is supported only beside a single host name").WithHint("give the address as the host")
		}
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	}
	delete(options, "hostaddr")
	return nil
}

// hasSeveralHosts passes over the fallback that only tries the same host without TLS.
func hasSeveralHosts(config *pgx.ConnConfig) bool {
	for _, other := range config.Fallbacks {
		if other.Host != config.Host || other.Port != config.Port {
			return true
		}
	}
	return false
}
