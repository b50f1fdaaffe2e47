package inspect_test

import (
	"context"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/inspect"
	"example.com/retrofit/core/scratch/pgtest"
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
