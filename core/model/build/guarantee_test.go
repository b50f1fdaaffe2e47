package build

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
)

func TestAMoveBringsAlongWhatIsAroundTheRows(t *testing.T) {
	f := newFixture(t, "new", readings("migrate_from old"))
	f.exec(`CREATE ROLE keeper; CREATE ROLE guest; CREATE SCHEMA dev; CREATE TABLE meters (id int PRIMARY KEY); INSERT INTO meters VALUES (1), (2);
		CREATE TABLE dev.old (
			id bigint GENERATED ALWAYS AS IDENTITY (START 100 INCREMENT 5) PRIMARY KEY, gone int, n serial, parent bigint REFERENCES dev.old,
			meter int NOT NULL REFERENCES meters, at date, kwh int CHECK (kwh > 0), wh int GENERATED ALWAYS AS (kwh * 1000) STORED,
			note text COLLATE "C" DEFAULT 'it''s 100%', UNIQUE (meter, at) DEFERRABLE) WITH (fillfactor = 70);
		ALTER TABLE dev.old DROP gone, ALTER note SET STORAGE EXTERNAL, OWNER TO keeper, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		INSERT INTO dev.old (meter, at, kwh) VALUES (1, '2025-01-01', 1);
		ALTER TABLE dev.old ADD CONSTRAINT big CHECK (kwh > 5) NOT VALID;
		CREATE UNIQUE INDEX old_odd ON dev.old (lower(note), id DESC) INCLUDE (kwh) WHERE kwh > 3;
		CREATE POLICY own ON dev.old AS RESTRICTIVE FOR SELECT TO guest USING (EXISTS (SELECT FROM meters WHERE meters.id = old.meter));
		ALTER TABLE dev.old REPLICA IDENTITY USING INDEX old_pkey, CLUSTER ON old_pkey, ALTER kwh SET STATISTICS 7, ALTER kwh SET (n_distinct = 3);
		COMMENT ON TABLE dev.old IS 't'; COMMENT ON COLUMN dev.old.kwh IS 'c'; COMMENT ON INDEX dev.old_odd IS 'i'; COMMENT ON CONSTRAINT big ON dev.old IS 'k';
		GRANT SELECT, UPDATE (note) ON dev.old TO guest WITH GRANT OPTION; GRANT USAGE ON dev.old_n_seq TO guest;
		ALTER DEFAULT PRIVILEGES IN SCHEMA dev GRANT ALL ON TABLES TO PUBLIC; CREATE VIEW stale AS TABLE dev.old`)
	before, shape := f.db.Dump("--table=dev.old*"), f.db.Dump("--schema-only", "--table=dev.old*")

	f.advises(f.build().Advisories, move.LeftBehind, "view stale")
	if after := f.db.Dump("--table=dev.old*"); after != before {
		t.Errorf("the origin changed:\n%s", after)
	}
	f.rows("SELECT id, n, wh FROM dev.new ORDER BY 1", "100,1,1000 105,2,10000 110,3,20000 115,4,11000")
	f.exec("DROP VIEW stale; DROP TABLE dev.old")
	// Constraints without an index keep their names, which need only be unique in their table.
	renamed := regexp.MustCompile(`\b(old|new)(\b|_)`)
	if got, want := renamed.ReplaceAllString(f.db.Dump("--schema-only", "--table=dev.new*"), "t$2"), renamed.ReplaceAllString(shape, "t$2"); got != want {
		t.Error(udiff.Unified("origin", "destination", want, got))
	}
}

func TestViewsFollowAReplacedDestination(t *testing.T) {
	f := withHistory(t)
	f.exec(`CREATE ROLE viewer; CREATE TABLE dev.b (LIKE dev.a); CREATE MATERIALIZED VIEW frozen AS TABLE dev.b;
		CREATE VIEW v WITH (security_barrier, check_option = local) AS TABLE dev.b; ALTER VIEW v OWNER TO viewer; GRANT SELECT ON v, dev.a TO PUBLIC`)
	f.advises(f.only("b", readings("migrate_from a")).build().Advisories, move.LeftBehind, "materialized view frozen")
	f.kwh("v", "10 11 12 20")
	f.rows("SELECT relowner::regrole, reloptions, relacl::text ~ ',=r/' FROM pg_class WHERE relname = 'v'", "viewer,{security_barrier=true,check_option=local},t")
}

// connectAs connects as another role, over a connection that dial may wrap.
func (f *fixture) connectAs(role string, wrap func(net.Conn) net.Conn) state.Connect {
	return func(ctx context.Context) (*pgx.Conn, error) {
		config, err := pgx.ParseConfig(f.db.URL)
		f.ok(err)
		dial := config.DialFunc
		config.User, config.DialFunc = role, func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err == nil && wrap != nil {
				conn = wrap(conn)
			}
			return conn, err
		}
		return pgx.ConnectConfig(ctx, config)
	}
}

func TestRowsHiddenByPolicyStopAMove(t *testing.T) {
	f := withHistory(t).only("b", readings("migrate_from a"))
	f.exec(`CREATE ROLE builder LOGIN; GRANT ALL ON SCHEMA dev TO builder; GRANT ALL ON ALL TABLES IN SCHEMA dev, public TO builder;
		ALTER TABLE dev.a OWNER TO builder, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY some_rows ON dev.a USING (meter = 1)`)
	if _, err := Run(t.Context(), f.connectAs("builder", nil), f.set(), Options{Target: dev}); !diag.Is(err, move.Failed) {
		t.Fatalf("got %v", err)
	}
	f.exec("ALTER TABLE dev.a NO FORCE ROW LEVEL SECURITY")
	_, err := Run(t.Context(), f.connectAs("builder", nil), f.set(), Options{Target: dev})
	f.ok(err)
	f.kwh("dev.b", "10 11 12 20")
}

func TestWritersAndReadersDuringAMove(t *testing.T) {
	f := withHistory(t).only("b", readings("migrate_from a"))
	f.exec("CREATE TABLE dev.b (); BEGIN; TABLE dev.b")
	writer := f.db.Conn()
	_, err := f.run(Options{LockTimeout: 50 * time.Millisecond, Progress: func(p Progress) {
		if p.Phase == move.Swapping {
			if _, err := writer.Exec(t.Context(), "SET lock_timeout = 20; DELETE FROM dev.a"); err == nil {
				t.Error("a write slipped in between the copy and the swap")
			}
		}
	}})
	if !diag.Is(err, move.Failed) || !strings.Contains(err.Error(), "lock timeout") {
		t.Fatalf("got %v", err)
	}
	f.exec("COMMIT")
	f.build()
	f.kwh("dev.b", "10 11 12 20")
}

// failingConn is a connection that fails after a number of writes, counted across all connections that share the counter.
type failingConn struct {
	net.Conn
	writesLeft *atomic.Int64
}

func (c failingConn) Write(message []byte) (n int, err error) {
	left := c.writesLeft.Add(-1)
	if left >= 0 {
		n, err = c.Conn.Write(message)
	}
	if left <= 0 { // the last message arrives, and its answer does not
		return n, errors.Join(err, net.ErrClosed, c.Close())
	}
	return n, err
}

func TestAMoveSurvivesACutAtEveryMessage(t *testing.T) {
	f := withHistory(t)
	f.exec("CREATE INDEX ON dev.a (at)")
	for cut := int64(1); ; cut++ {
		origin, name := fmt.Sprint("a", cut), fmt.Sprint("b", cut)
		f.exec("CREATE TABLE dev." + origin + " (LIKE dev.a INCLUDING INDEXES); INSERT INTO dev." + origin + " TABLE dev.a")
		f.exec(fmt.Sprintf("CREATE TABLE dev.%s (LIKE dev.a); CREATE VIEW v%[1]s AS TABLE dev.%[1]s", name))
		f.only(name, readings(fmt.Sprintf("migrate_from %s, lookback %dd", origin, cut))) // with logic that no table has
		var left atomic.Int64
		left.Store(cut)
		moved := false
		_, err := Run(t.Context(), f.connectAs("postgres", func(conn net.Conn) net.Conn { return failingConn{conn, &left} }), f.set(),
			Options{Target: dev, Progress: func(p Progress) { moved = moved || p.Phase == Moved }})
		if err == nil {
			t.Fatal("the build went on after the cut")
		}
		f.build()
		f.kwh("v"+name, "10 11 12 20")
		f.kwh("dev."+origin, "10 11 20")
		f.rows("SELECT count(*) FROM dev._sqlbuild_migrations", fmt.Sprint(cut))
		if moved {
			return
		}
	}
}

var phases = []move.Phase{move.Staging, move.Checking, move.Swapping, move.Recording, Building}

func TestKillAtEveryPhase(t *testing.T) {
	phase, url, isChild := strings.Cut(os.Getenv("BUILD_TEST_KILL"), " ")
	if isChild {
		connect := func(ctx context.Context) (*pgx.Conn, error) { return pgx.Connect(ctx, url) }
		_, err := Run(t.Context(), connect, (&fixture{TB: t}).only("b", readings("")).set(), Options{Target: dev, Progress: func(p Progress) {
			if string(p.Phase) == phase {
				t.Log(syscall.Kill(os.Getpid(), syscall.SIGKILL))
				select {}
			}
		}})
		t.Fatal("not killed:", err)
	}
	for _, phase := range phases {
		t.Run(string(phase), func(t *testing.T) {
			f := withHistory(t).only("b", readings(""))
			child := exec.Command(os.Args[0], "-test.run=^TestKillAtEveryPhase$")
			child.Env = append(os.Environ(), "BUILD_TEST_KILL="+string(phase)+" "+f.db.URL)
			if output, err := child.CombinedOutput(); err == nil || child.ProcessState.Exited() {
				t.Fatalf("%v: %s", err, output)
			}
			f.build()
			f.kwh("dev.b", "10 11 12 20")
			f.kwh("dev.a", "10 11 20")
			f.rows(events, "a,b,automatic,migrate")
		})
	}
}

func TestCancelAtEveryPhase(t *testing.T) {
	f := withHistory(t).only("b", readings(""))
	for _, phase := range phases {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Run(ctx, f.db.Connect, f.set(), Options{Target: dev, Progress: func(p Progress) {
			if p.Phase == phase {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("at %s: %v", phase, err)
		}
	}
	f.build()
	f.kwh("dev.b", "10 11 12 20")
	f.rows(events, "a,b,automatic,migrate")
}

func TestBuildsAtOnceTakeTurns(t *testing.T) {
	f := withHistory(t).only("b", readings("migrate_from a"), "t", `MODEL (materialized table); TABLE __ref("b")`)
	var builds sync.WaitGroup
	for range 6 {
		builds.Go(func() {
			if _, err := f.run(Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	builds.Wait()
	f.kwh("dev.t", "10 11 12 20")
	f.rows(events, "a,b,manual,migrate")
}

func TestABuildThatLosesItsLockStops(t *testing.T) {
	f := withHistory(t)
	_, err := f.run(Options{Progress: func(p Progress) {
		if p.Phase == Building {
			f.exec("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'")
		}
	}})
	if err == nil || !strings.Contains(err.Error(), "lock on the schema was lost") {
		t.Fatalf("got %v", err)
	}
	f.kwh("dev.a", "10 11 20")
}

func TestPlanningNeedsNoWritesAndFewRoundTrips(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE ROLE onlooker LOGIN IN ROLE pg_read_all_data")
	var writes []int64
	for _, count := range []int{1, 20} {
		f.numbered(fmt.Sprint("old", count), count).build()
		var left atomic.Int64
		left.Store(1 << 30)
		conn, err := f.connectAs("onlooker", func(conn net.Conn) net.Conn { return failingConn{conn, &left} })(t.Context())
		f.ok(err)
		plan, err := Preview(t.Context(), conn, f.numbered("new", count).set(), Options{Target: dev})
		f.ok(errors.Join(err, plan.Blocked(), conn.Close(t.Context())))
		if !plan.Steps[count-1].lineage.Copies() {
			t.Fatal("no move was planned")
		}
		writes = append(writes, 1<<30-left.Load())
	}
	if writes[0] != writes[1] {
		t.Errorf("round trips grew from %d to %d", writes[0], writes[1])
	}
}

// numbered makes the project a tree of incremental models.
func (f *fixture) numbered(prefix string, count int) *fixture {
	f.only()
	for i := range count {
		from := "feed"
		if i > 0 {
			from = fmt.Sprintf(`__ref("%s_%d")`, prefix, i/2)
		}
		f.with(fmt.Sprint(prefix, "_", i), fmt.Sprintf(`MODEL (materialized incremental, cursor at);
			WITH recent AS (SELECT r.meter, r.at, r.kwh FROM %s r WHERE r.kwh > -%d.%d)
			SELECT meter, at, max(kwh) AS kwh FROM recent GROUP BY 1, 2`, from, i, count))
	}
	return f
}
