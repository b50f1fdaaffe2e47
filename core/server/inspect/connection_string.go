package inspect

import (
	"cmp"
	"context"
	"crypto/tls"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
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
	given := connectionString{text: connection}.withService()
	passfile := cmp.Or(given.option("passfile", "PGPASSFILE"), inHome(".pgpass"))
	if given.option("requiressl", "PGREQUIRESSL") == "1" && given.option("sslmode", "PGSSLMODE") == "" {
		given = given.with("sslmode", "require")
	}
	config, err := pgx.ParseConfig(given.with("passfile", os.DevNull).text)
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
	if err := takeClientOptions(config); err != nil {
		return nil, err
	}
	if config.Password == "" {
		usePassfile(config, passfile)
	}
	return config, nil
}

// The options of libpq that pgx lacks, and would send to the server as settings.
var (
	tuningOptions = []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
		"fallback_application_name", "load_balance_hosts", "sslcompression", "gsslib", "gssdelegation", "requiressl"}
	// variables are those of the environment that stand for the others.
	variables = map[string]string{
		"sslcrl": "PGSSLCRL", "sslcrldir": "PGSSLCRLDIR", "requirepeer": "PGREQUIREPEER", "gssencmode": "PGGSSENCMODE", "hostaddr": "PGHOSTADDR",
		"ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION", "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",
	}
	tlsVersions = map[string]uint16{"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
)

// clientOption is one of those, and what gave it: its own name or a variable's.
type clientOption struct{ value, source string }

func takeOption(config *pgx.ConnConfig, name string) clientOption {
	value, given := config.RuntimeParams[name]
	if !given {
		return clientOption{os.Getenv(variables[name]), variables[name]}
	}
	delete(config.RuntimeParams, name)
	return clientOption{value, "the connection option " + name}
}

// takeProtections honours each protection that is asked for and that applies to some host, or refuses it.
func takeProtections(config *pgx.ConnConfig) error {
	var secured []*tls.Config
	hasSocket := false
	for _, host := range append([]*pgconn.FallbackConfig{{Host: config.Host, TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		network, _ := pgconn.NetworkAddress(host.Host, host.Port)
		hasSocket = hasSocket || network == "unix"
		if host.TLSConfig != nil {
			secured = append(secured, host.TLSConfig)
		}
	}
	gss, peer, list, lists := takeOption(config, "gssencmode"), takeOption(config, "requirepeer"), takeOption(config, "sslcrl"), takeOption(config, "sslcrldir")
	if _, err := os.Stat(inHome(".postgresql", "root.crl")); err == nil && list.value+lists.value == "" && len(secured) > 0 && secured[0].RootCAs != nil {
		list = clientOption{"root.crl", "the file ~/.postgresql/root.crl"}
	}
	for _, protection := range []struct {
		clientOption
		applies bool
	}{{gss, gss.value != "prefer" && gss.value != "disable"}, {peer, hasSocket}, {list, secured != nil}, {lists, secured != nil}} {
		if protection.value != "" && protection.applies {
			return diag.Refuse(BadConnection, "%s asks for a protection that is not supported", protection.source).
				WithHint("do without it; sslmode=verify-full encrypts, and checks the server's identity")
		}
	}
	var bounds [2]uint16
	for i, option := range []clientOption{takeOption(config, "ssl_min_protocol_version"), takeOption(config, "ssl_max_protocol_version")} {
		version, known := tlsVersions[strings.ToLower(option.value)]
		if !known || i == 1 && version != 0 && version < bounds[0] {
			return diag.Refuse(BadConnection, "%s cannot be %q", option.source, option.value).WithHint("use TLSv1.2 or TLSv1.3, and no maximum below the minimum")
		}
		bounds[i] = version
	}
	for _, c := range secured {
		c.MinVersion, c.MaxVersion = bounds[0], bounds[1]
	}
	return nil
}

func takeClientOptions(config *pgx.ConnConfig) error {
	if err := takeProtections(config); err != nil {
		return err
	}
	for _, option := range tuningOptions {
		delete(config.RuntimeParams, option)
	}
	if address := takeOption(config, "hostaddr").value; address != "" {
		if network, _ := pgconn.NetworkAddress(config.Host, config.Port); network == "unix" || strings.Contains(address, ",") || hasSeveralHosts(config) {
			return diag.Refuse(BadConnection, "hostaddr, or PGHOSTADDR, is supported only beside a single host name").WithHint("give the address as the host")
		}
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	}
	return nil
}

// hasSeveralHosts skips the fallback that only tries the same host without TLS.
func hasSeveralHosts(config *pgx.ConnConfig) bool {
	for _, other := range config.Fallbacks {
		if other.Host != config.Host || other.Port != config.Port {
			return true
		}
	}
	return false
}
