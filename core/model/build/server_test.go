package build

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/server/scratch/pgtest"
)

// unprivilegedRole makes a role that may only create schemas and read the feed, with these clauses of ALTER ROLE.
func (f *fixture) unprivilegedRole(clauses ...string) (role string, run func(Options) error) {
	role = f.db.Name + "_builder"
	f.exec(fmt.Sprintf("CREATE ROLE %s LOGIN; GRANT CREATE ON DATABASE %s TO %[1]s; GRANT SELECT ON feed TO %[1]s", role, f.db.Name))
	for _, clause := range clauses {
		f.exec("ALTER ROLE " + role + " " + clause)
	}
	return role, func(options Options) error {
		options.Target = dev
		_, err := Run(f.Context(), f.connectAs(role, nil), f.set(), options)
		return err
	}
}

func TestABuildMakesDoWithTwoConnections(t *testing.T) {
	f := newFixture(t).numbered("m", 8)
	_, run := f.unprivilegedRole("CONNECTION LIMIT 2")
	f.ok(run(Options{}))

	// A pooler in session mode lets a client wait for as long as others keep their connections.
	var opened atomic.Int64
	_, err := Run(t.Context(), func(ctx context.Context) (*pgx.Conn, error) {
		if opened.Add(1) > 2 {
			<-ctx.Done()
		}
		return f.db.Connect(ctx)
	}, f.set(), Options{Target: dev})
	f.ok(err)
}

func TestABuildOutlastsTheRolesTimeouts(t *testing.T) {
	f := newFixture(t, "a", readings(""))
	limits := "SET idle_in_transaction_session_timeout = 500"
	if pgtest.Cluster(t).Major >= 17 {
		limits += "; SET transaction_timeout = 500"
	}
	// Only the lock's connection gets them, so that a slow machine fails no model.
	var opened atomic.Int64
	connect := func(ctx context.Context) (*pgx.Conn, error) {
		conn, err := f.db.Connect(ctx)
		if err == nil && opened.Add(1) == 1 {
			_, err = conn.Exec(ctx, limits)
		}
		return conn, err
	}
	_, err := Run(t.Context(), connect, f.set(), Options{Target: dev, Progress: func(p Progress) {
		if p.Phase == Building { // as idle_session_timeout would
			f.exec("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle'")
			time.Sleep(600 * time.Millisecond)
		}
	}})
	f.ok(err)
	f.kwh("dev.a", "10 11 20")
}

func TestOddSettingsChangeNoRow(t *testing.T) {
	f := newFixture(t, "a", `MODEL (materialized incremental, cursor at, lookback 1d); SELECT *, '\n' AS path, kwh / 3.0::float8 AS third FROM public.feed`)
	_, run := f.unprivilegedRole("SET search_path = ''", "SET DateStyle = 'SQL, DMY'", "SET standard_conforming_strings = off", "SET extra_float_digits = -9",
		"SET quote_all_identifiers = on", "SET default_transaction_isolation = serializable", "SET IntervalStyle = sql_standard")
	f.ok(run(Options{}))
	f.exec("CREATE INDEX ON dev.a (at); ALTER TABLE dev.a REPLICA IDENTITY FULL; INSERT INTO feed VALUES (1, '2026-01-13', 12)")
	f.ok(run(Options{}))
	f.only("b", f.models["a"])
	f.ok(run(Options{}))
	f.rows("SELECT kwh, length(path) FROM dev.b ORDER BY 1", "10,2 11,2 12,2 20,2")
	f.rows("SELECT relhasindex, relreplident FROM pg_class WHERE oid = 'dev.b'::regclass", "t,f")
}

func TestWhatTheServerForbidsIsRefusedWithAHint(t *testing.T) {
	f := newFixture(t, "a", readings(""))
	role, run := f.unprivilegedRole("SET default_transaction_read_only = on")
	if err := run(Options{}); !diag.Is(err, state.TargetReadOnly) {
		t.Errorf("read-only: got %v", err)
	}
	f.exec("ALTER ROLE " + role + " RESET ALL")
	f.build()
	if err := run(Options{}); !diag.Is(err, state.ServerError) || !strings.Contains(diag.From(err).Hint, "grant") {
		t.Errorf("another role's schema: got %v", err)
	}
}

func TestAnotherRolesViewDoesNotStopABuild(t *testing.T) {
	f := newFixture(t, "t", "MODEL (materialized table); TABLE feed")
	_, run := f.unprivilegedRole()
	f.ok(run(Options{}))
	f.exec("CREATE VIEW theirs AS TABLE dev.t; UPDATE feed SET kwh = kwh + 1")
	f.ok(run(Options{}))
	f.kwh("theirs", "11 12 21")
}

func TestAMoveKeepsAnOwnerOnlyWhereTheServerAllows(t *testing.T) {
	f := newFixture(t, "a", readings(""))
	role, run := f.unprivilegedRole()
	f.ok(run(Options{}))
	f.exec(fmt.Sprintf("CREATE ROLE %s_group ROLE %[1]s; ALTER TABLE dev.a OWNER TO %[1]s_group", role))
	f.only("b", readings("migrate_from a"))
	f.ok(run(Options{}))
	f.rows(fmt.Sprintf("SELECT relowner::regrole, has_table_privilege('%s_group', oid, 'DELETE') FROM pg_class WHERE relname = 'b'", role), role+",t")
}

func TestAPlanKnowsWhatTheBuildersRoleMayNotRead(t *testing.T) {
	f := newFixture(t, "v", "MODEL (); TABLE secret", "w", "MODEL (); TABLE guarded")
	role, run := f.unprivilegedRole()
	f.exec("CREATE TABLE secret (); CREATE TABLE guarded (); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; GRANT SELECT ON guarded TO " + role)
	conn, err := f.connectAs(role, nil)(t.Context())
	f.ok(err)
	defer conn.Close(t.Context())
	agree := func(options Options, wantProblem bool) {
		t.Helper()
		options.Target = dev
		plan, err := Preview(t.Context(), conn, f.set(), options)
		f.ok(err)
		if problem := slices.ContainsFunc(plan.Steps, func(s *Step) bool { return s.Problem() != nil }); problem != wantProblem {
			t.Errorf("a problem is planned: %v", problem)
		}
	}
	agree(Options{CheckPrivileges: true}, false)
	for _, query := range []string{`TABLE __ref("v")`, `TABLE __ref("w")`, "SELECT 1 / 0 AS never"} {
		f.with("t", "MODEL (materialized table); "+query)
		agree(Options{CheckPrivileges: true}, true)
		agree(Options{}, false)
		if err := run(Options{}); !diag.Is(err, QueryFailed) {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestAnotherRolesViewKeepsANameFromANewModel(t *testing.T) {
	f := newFixture(t, "a", readings(""))
	role, run := f.unprivilegedRole()
	f.ok(run(Options{}))
	f.exec("CREATE VIEW theirs AS TABLE dev.a")
	f.only("b", readings("migrate_from a"), "a", `MODEL (); TABLE __ref("b")`)
	result, err := Run(t.Context(), f.connectAs(role, nil), f.set(), Options{Target: dev})
	if !diag.Is(err, move.ViewInTheWay) || result.Plan.Steps[1].Action != Fail {
		t.Errorf("planned %s, and got %v", result.Plan.Steps[1].Action, err)
	}
}
