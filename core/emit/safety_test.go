package emit_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
)

const guarded = `
CREATE TABLE secrets (id int PRIMARY KEY, tenant text, body text);
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, OWNER TO keeper;
CREATE POLICY own ON secrets USING (tenant = 'a');`

func TestForcedRowSecurityStopsAMove(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), guarded)
	db.build(base)
	db.exec("GRANT CREATE ON SCHEMA public TO keeper; INSERT INTO secrets VALUES (1, 'a', 'x'), (2, 'b', 'y')")
	for _, op := range []string{"ExtractTable on=secrets --into bodies=body", "SplitTable on=secrets --into a='id = 1' --into b", "PartitionTable on=secrets by='HASH (id)'"} {
		h, window := extended(t, base, op)
		for _, envelope := range []emit.Envelope{emit.Own, emit.Independent} {
			err := db.Try("SET ROLE keeper;\n" + migration(t, h, window, emit.Options{Envelope: envelope}).Text())
			if err == nil || !strings.Contains(err.Error(), "row-level security") {
				t.Errorf("%s under %s: got %v", op, envelope, err)
			}
		}
	}
	if got := db.Query("SELECT string_agg(body, '' ORDER BY id) FROM secrets"); got != "xy" {
		t.Errorf("the rows are %q", got)
	}
}

// Under REPEATABLE READ, a row that commits while the script waits for its lock would not be copied.
func TestARowThatCommitsBeforeTheLockIsMoved(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), "CREATE TABLE t (id int PRIMARY KEY, body text)")
	db.build(base)
	h, window := extended(t, base, "CreateTable name=first", "ExtractTable on=t --into bodies=body")
	script := migration(t, h, window, emit.Options{LockTimeout: "0"})

	db.exec("BEGIN; INSERT INTO t VALUES (1, 'late')")
	migrated := make(chan error)
	go func() { migrated <- db.Try("SET default_transaction_isolation = 'repeatable read';\n" + script.Text()) }()
	db.exec("DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation = 't'::regclass) LOOP PERFORM pg_sleep(0.01); END LOOP; END $$; COMMIT")
	if err := <-migrated; err != nil {
		t.Fatal(err)
	}
	if got := db.Query("SELECT body FROM bodies"); got != "late" {
		t.Errorf("the moved rows are %q", got)
	}
}

func TestSettingsDoNotOutliveAScript(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), "CREATE SCHEMA tools; CREATE EXTENSION citext SCHEMA tools; CREATE TABLE t (id int PRIMARY KEY, body text)")
	h, window := extended(t, base, "CopyTable on=t name=é", "CreateFunction name=f returns=int language=sql body='SELECT 1'")
	const settings = "SELECT md5(string_agg(setting, '' ORDER BY name)) FROM pg_settings WHERE name !~ '[.]';\n"
	for _, envelope := range []emit.Envelope{emit.Own, emit.Caller, emit.Independent} {
		db.build(base)
		text := migration(t, h, window, emit.Options{Envelope: envelope}).Text()
		if envelope == emit.Caller {
			text = "BEGIN;\n" + text
		}
		if before, after, _ := strings.Cut(db.Query(settings+text+settings), "\n"); before != after {
			t.Errorf("a setting has changed after:\n%s", text)
		}
	}
}

func TestATransactionWithManyTablesSaysWhatItNeeds(t *testing.T) {
	h := imported(t, 17, manyPartitions(1001))
	for envelope, want := range map[emit.Envelope]int{emit.Own: 1, emit.Independent: 0} {
		if script, _ := emit.Snapshot(h.Catalog, emit.SnapshotOptions{Envelope: envelope}); len(script.Advisories) != want {
			t.Errorf("under %s: %v", envelope, script.Advisories)
		}
	}
}

// After a rename the server and the oplog spell a query with other aliases, and 'now' is read when the default is set.
func TestWhatWasNotEditedDoesNotStopACast(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `
CREATE TABLE t (id int PRIMARY KEY, a int, b text, seen timestamp DEFAULT 'now');
CREATE TABLE u (id int, c text);
CREATE VIEW sorted AS SELECT t.a, b FROM t ORDER BY b;
CREATE VIEW joined AS SELECT id, a, c FROM t FULL JOIN u USING (id);
CREATE VIEW matched AS SELECT * FROM t NATURAL JOIN u;
CREATE VIEW stacked AS WITH w AS (SELECT * FROM t) SELECT s.b, a FROM (SELECT b, a FROM w) s UNION SELECT b, a FROM sorted ORDER BY b;
CREATE VIEW nested AS SELECT a, c FROM t, u AS people WHERE EXISTS (SELECT * FROM t x WHERE x.b = c);
CREATE VIEW recent AS SELECT a FROM t WHERE seen > 'now';
CREATE RECURSIVE VIEW counted (n) AS SELECT a FROM t UNION SELECT n FROM counted;`)
	db.build(base)
	h, window := extended(t, base, "RenameColumn on=t.b name=body", "RenameColumn on=t.id name=key", "RenameColumn on=u.id name=ref", "AddColumn in=t name=c type=int",
		"RenameTable on=t name=people", "RenameColumn on=sorted.b name=z", "CastColumn on=people.a type=bigint", "CastColumn on=people.seen type=timestamptz")
	db.psql(migration(t, h, window, emit.Options{}))
	db.psql(migration(t, h, window, emit.Options{Down: true}))
}

func TestARemadeIndexStaysTheOneToClusterOn(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `
CREATE TABLE t (id int, a int); CREATE INDEX by_next ON t ((a + 1));
CREATE MATERIALIZED VIEW m AS SELECT id, a FROM t; CREATE INDEX by_id ON m (id); CREATE INDEX by_a ON m (a);`)
	db.build(base)
	db.exec("ALTER TABLE t CLUSTER ON by_next; ALTER MATERIALIZED VIEW m CLUSTER ON by_id")
	h, window := extended(t, base, "CastColumn on=t.a type=bigint")
	script := migration(t, h, window, emit.Options{Envelope: emit.Independent})
	db.psql(script)
	requireSame(t, "the indexes", "by_id by_next", db.Query("SELECT string_agg(indexrelid::regclass::text, ' ' ORDER BY indexrelid::regclass::text) FROM pg_index WHERE indisclustered"), script)
}
