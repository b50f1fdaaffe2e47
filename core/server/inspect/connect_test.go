package inspect_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/server/inspect"
	"example.com/retrofit/core/server/scratch"
	"example.com/retrofit/core/server/scratch/pgtest"
)

func TestConnectionErrorsHoldNoPassword(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	closed := listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	for connection, code := range map[string]diag.Code{
		"postgres://me:sesame@" + closed + "/shop":                            inspect.Unreachable,
		"postgres://me@" + closed + "/shop?password=sesame":                   inspect.Unreachable,
		"postgres://me:sesame%zz@" + closed + "/shop":                         inspect.BadConnection,
		"POSTGRES://me:sesame@" + closed + "/shop?sslmode=disable":            inspect.Unreachable,
		"postgresql+psycopg2://me:sesame@" + closed + "/shop?sslmode=disable": inspect.BadConnection,
		"jdbc:postgresql://" + closed + "/shop?password=sesame":               inspect.BadConnection,
		"postgres://me:sesame@" + closed + "/shop?sslcrl=revoked.pem":         inspect.BadConnection,
		"postgres://me:sesame@" + closed + "/shop?gssencmode=require":         inspect.BadConnection,
		pgtest.New(t).URL + "&password=sesame&user=nobody":                    inspect.Denied,
	} {
		_, err := inspect.Connect(t.Context(), connection)
		if !diag.Is(err, code) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %v, want %s", connection, err, code)
		}
	}
}

func TestLibpqsOptionsAndSeveralHosts(t *testing.T) {
	db := pgtest.New(t)
	config, err := inspect.Configure(db.URL)
	if err != nil {
		t.Fatal(err)
	}
	hosts := url.QueryEscape(t.TempDir() + "," + config.Host)
	conn, err := inspect.Connect(t.Context(), db.URL+"&keepalives=1&keepalives_idle=30&gssencmode=disable&fallback_application_name=x&host="+hosts)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if got := inspect.Describe(conn); !strings.HasPrefix(got, db.Name+" at "+config.Host) {
		t.Errorf("the connection is said to lead to %s", got)
	}
}

func TestHostaddrStandsForTheLookup(t *testing.T) {
	config, err := inspect.Configure("host=db.example hostaddr=127.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	if _, sent := config.RuntimeParams["hostaddr"]; sent {
		t.Fatal("hostaddr would be sent to the server")
	}
	if found, err := config.LookupFunc(t.Context(), config.Host); err != nil || len(found) != 1 || found[0] != "127.0.0.1" {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestAnInterruptedStatementHasStoppedWhenTheCallReturns(t *testing.T) {
	conn, err := inspect.Connect(t.Context(), pgtest.New(t).URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := conn.Exec(ctx, "SELECT pg_sleep(60)"); err == nil || !strings.Contains(err.Error(), "57014") {
		t.Errorf("got %v, want the server's word that it cancelled the statement", err)
	}
}

func TestProtectionsFromTheEnvironment(t *testing.T) {
	for _, c := range []struct{ variable, value, connection string }{
		{"PGGSSENCMODE", "require", "host=db.example"},
		{"PGSSLCRL", "revoked.pem", "host=db.example"},
		{"PGREQUIREPEER", "postgres", "host=/run/db"},
		{"PGSSLMINPROTOCOLVERSION", "TLSv9", "host=db.example"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			t.Setenv(c.variable, c.value)
			if _, err := inspect.Configure(c.connection); !diag.Is(err, inspect.BadConnection) || !strings.Contains(err.Error(), c.variable) {
				t.Errorf("got %v", err)
			}
		})
	}
	t.Setenv("PGSSLMINPROTOCOLVERSION", "TLSv1.3")
	t.Setenv("PGREQUIRESSL", "1")
	config, err := inspect.Configure("postgres://a.example,b.example/shop")
	if err != nil {
		t.Fatal(err)
	}
	if len(config.Fallbacks) != 1 || config.TLSConfig.MinVersion != tls.VersionTLS13 || config.Fallbacks[0].TLSConfig.MinVersion != tls.VersionTLS13 {
		t.Errorf("a host may be reached with less than TLS 1.3: %+v", config.Fallbacks)
	}
}

func TestASystemServiceAndEachHostsOwnPassword(t *testing.T) {
	cluster, err := scratch.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	db, err := cluster.NewDatabase(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.Psql(t.Context(), `CREATE ROLE clerk LOGIN PASSWORD 'second';
		SELECT format('COPY (VALUES (%L)) TO %L', 'local all all scram-sha-256', current_setting('hba_file')) \gexec
		SELECT pg_reload_conf(), pg_sleep(0.2)`); err != nil {
		t.Fatal(err)
	}
	server, err := inspect.Configure(db.URL)
	if err != nil {
		t.Fatal(err)
	}
	dir, nobody := t.TempDir(), t.TempDir()
	for name, content := range map[string]string{
		"pg_service.conf": fmt.Sprintf("[shop]\nhost=%s,%s\nport=%d\nuser=clerk\ndbname=%s\n", nobody, server.Host, server.Port, db.Name),
		".pgpass":         nobody + ":*:*:*:first\n" + server.Host + ":*:*:clerk:second\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", dir)
	t.Setenv("PGSYSCONFDIR", dir)
	for _, connection := range []string{"service=shop", "postgres://?service=shop"} {
		conn, err := inspect.Connect(t.Context(), connection)
		if err != nil {
			t.Fatalf("%s: %v", connection, err)
		}
		_ = conn.Close(t.Context())
	}
	if _, err := inspect.Connect(t.Context(), "service=shop password=first"); !diag.Is(err, inspect.Denied) {
		t.Errorf("a password in the string should come before the file's: %v", err)
	}
}
