package emit_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/server/scratch/pgtest"
)

func pgbench(t *testing.T, db *server, args ...string) (string, error) {
	output, err := exec.CommandContext(t.Context(), filepath.Join(pgtest.Cluster(t).Bin, "pgbench"), append(args, db.URL)...).CombinedOutput()
	return string(output), err
}

func TestPgbenchRunsThroughAnOnlineMigration(t *testing.T) {
	db := newServer(t)
	if output, err := pgbench(t, db, "--initialize", "--quiet"); err != nil {
		t.Fatal(err, output)
	}
	h, window := extended(t, imported(t, db.engine(), db.dump()),
		"AddColumn in=pgbench_accounts name=note type=text default='''none''' not_null=true",
		"AddNotNull on=pgbench_accounts.abalance",
		"CreateIndex in=pgbench_accounts columns=abalance",
		"AddUnique in=pgbench_accounts columns=bid,aid",
		"AddCheck in=pgbench_accounts expr='aid > 0'",
		// pgbench locks the first pair of tables in this order, and the second in the other.
		"AddForeignKey in=pgbench_accounts columns=bid references=pgbench_branches",
		"AddForeignKey in=pgbench_history columns=aid references=pgbench_accounts",
		"RenameColumn on=pgbench_tellers.filler name=padding")
	up, down := migration(t, h, window, emit.Options{Online: true}), migration(t, h, window, emit.Options{Online: true, Down: true})
	for _, step := range up.Steps {
		if slices.ContainsFunc(step.Hazards, func(h emit.Hazard) bool { return h.Kind == emit.Offline }) {
			t.Errorf("%s is not online", step.Title)
		}
	}

	migrated := make(chan error, 1)
	go func() {
		// The wait is on the server, for pgbench's first transaction.
		migrated <- db.Try("DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pgbench_history) LOOP PERFORM pg_sleep(0.01); END LOOP; END $$;\n" + up.Text() + down.Text())
	}()
	for len(migrated) == 0 {
		output, err := pgbench(t, db, "--no-vacuum", "--client=4", "--time=2")
		if err != nil || strings.Contains(output, "failed transactions") && !strings.Contains(output, "failed transactions: 0 ") {
			t.Fatal(err, output)
		}
	}
	if err := <-migrated; err != nil {
		t.Fatal(err)
	}
	if got := db.Query("SELECT (SELECT sum(abalance) FROM pgbench_accounts) = sum(delta) FROM pgbench_history"); got != "t" {
		t.Error("the accounts do not add up to their history")
	}
}

func TestAStepWithNoOnlineFormSaysSo(t *testing.T) {
	base := imported(t, 17, "CREATE TYPE mood AS ENUM ('sad', 'fine'); CREATE DOMAIN age AS integer; CREATE TABLE t (n mood, a age)")
	for _, op := range []string{"DropEnumValue on=mood.sad", "AddCheck in=age expr='VALUE > 0'"} {
		h, window := extended(t, base, op)
		script := migration(t, h, window, emit.Options{Online: true})
		if !slices.ContainsFunc(script.Advisories, func(a diag.Advisory) bool { return a.Code == emit.NoOnlineForm }) || !strings.Contains(script.Text(), "-- ! no-online-form: ") {
			t.Errorf("nothing says so in %v or:\n%s", script.Advisories, script.Text())
		}
	}
}
