package core

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/retrofit/core/server/scratch/pgtest"
)

const bankSchema = `
CREATE TABLE accounts (id int PRIMARY KEY, owner text NOT NULL, balance int NOT NULL DEFAULT 0 CHECK (balance >= 0), fax text);
CREATE TABLE history (account int NOT NULL REFERENCES accounts, client text NOT NULL);
CREATE FUNCTION known() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF NOT EXISTS (SELECT owner FROM accounts WHERE id = NEW.account) THEN RAISE 'no account'; END IF; RETURN NEW;
END $$;
CREATE TRIGGER known BEFORE INSERT ON history FOR EACH ROW EXECUTE FUNCTION known();`

// Each transaction pays one unit into an account, and notes that.
const (
	oldClient = `\set id random(1, 2000)
BEGIN;
SELECT owner, balance, fax FROM accounts WHERE id = :id;
UPDATE accounts SET balance = balance + 1 WHERE id = :id;
INSERT INTO history (account, client) VALUES (:id, 'old');
END;`
	newClient = `\set id random(1, 2000)
BEGIN;
SELECT * FROM accounts WHERE id = :id FOR UPDATE;
INSERT INTO accounts (id, holder, label, cents) VALUES (:id, 'nobody', 'NOBODY', 100) ON CONFLICT (id) DO UPDATE SET cents = accounts.cents + excluded.cents RETURNING *;
INSERT INTO payments (account, client) VALUES (:id, 'new');
END;`
)

// startPgbench runs clients with prepared statements until stop is called, which returns how many transactions they made.
func startPgbench(t *testing.T, db *pgtest.DB, script, path string) (stop func() int) {
	var out bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(pgtest.Cluster(t).Bin, "pgbench"), "--no-vacuum", "--protocol=prepared", "--client=3", "--rate=400", "--time=600", "--file=-", db.URL)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PGOPTIONS=-c search_path="+path), strings.NewReader(script), &out, &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			t.Logf("pgbench: %v\n%s", cmd.Wait(), out.String())
		}
	})
	return func() int {
		t.Helper()
		_ = cmd.Process.Signal(syscall.SIGALRM) // its own timer, on which it ends each transaction and reports
		err := cmd.Wait()
		report := regexp.MustCompile(`actually processed: (\d+)`).FindStringSubmatch(out.String())
		if err != nil || report == nil || regexp.MustCompile(`error|abort|failed transactions: [1-9]`).MatchString(out.String()) {
			t.Fatalf("pgbench: %v\n%s", err, out.String())
		}
		done, _ := strconv.Atoi(report[1])
		return done
	}
}

func TestPgbenchClientsOfBothVersionsLoseNoWrite(t *testing.T) {
	t.Parallel()
	db, dir, ok := pgtest.New(t), t.TempDir(), drafted(t)
	db.Exec(bankSchema + "INSERT INTO accounts SELECT n, 'owner ' || n FROM generate_series(1, 2000) n")
	for name, text := range map[string]string{"bank.sql": bankSchema, "retrofit.toml": fmt.Sprintf("[targets.prod]\nurl = %q\n", db.URL)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	d := ok(ok(Open(t.Context(), Options{Dir: dir, Schema: "public"})).Import(t.Context(), ImportRequest{Sources: []string{"bank.sql"}}))
	d = ok(withOps(d, "RenameColumn on=accounts.owner name=holder", "RenameTable on=history name=payments", "DropColumn on=accounts.fax",
		"AddColumn in=accounts name=label type=text", "FillColumn on=accounts.label expr=upper(holder)", "AddNotNull on=accounts.label",
		"CastColumn on=accounts.balance type=bigint using=balance*100 down=balance/100", "RenameColumn on=accounts.balance name=cents"))
	deploy := func(phase Phase, down bool) {
		t.Helper()
		deployment, err := d.MigrateTarget(t.Context(), "prod", DeployOptions{MigrateOptions: MigrateOptions{Phase: phase, Release: "v2", Down: down}})
		if err != nil {
			t.Fatal(err)
		}
		db.Exec(deployment.Script.Text())
	}
	conn := db.Conn()
	// await lets some clients make a few more transactions.
	await := func(table, client string) {
		t.Helper()
		first, count := -1, 0
		for began := time.Now(); first < 0 || count < first+30; time.Sleep(10 * time.Millisecond) {
			if err := conn.QueryRow(t.Context(), "SELECT count(*) FROM "+table+" WHERE client = $1", client).Scan(&count); err != nil {
				t.Fatal(err)
			}
			if first < 0 {
				first = count
			}
			if time.Since(began) > 20*time.Second {
				t.Fatalf("the %s clients have stopped", client)
			}
		}
	}

	stopOld := startPgbench(t, db, oldClient, "public")
	await("history", "old")
	deploy(Expand, false)
	stopNew := startPgbench(t, db, newClient, "public_v2,public")
	await("history", "new")
	done := stopNew()
	deploy(Expand, true)
	await("history", "old")
	deploy(Expand, false)
	stopNew = startPgbench(t, db, newClient, "public_v2,public")
	await("history", "new")
	done += stopOld()
	deploy(Contract, false)
	await("payments", "new")
	done += stopNew()

	got := db.Query(`SELECT (SELECT count(*) FROM payments), sum(cents) / 100 = (SELECT count(*) FROM payments),
		count(*) FILTER (WHERE cents <> 100 * (SELECT count(*) FROM payments WHERE account = id) OR label <> upper(holder)) FROM accounts`)
	if want := fmt.Sprintf("%d|t|0", done); got != want {
		t.Errorf("payments, whether they add up, and wrong accounts are %s, want %s", got, want)
	}
}
