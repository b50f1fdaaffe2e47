package emit_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
)

// What the oplog lacks neither stops a script that does it no harm, nor is changed by it.
func TestHarmlessChangesPassWhatTheOplogLacks(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `CREATE TABLE t (id int PRIMARY KEY, code int NOT NULL, a int, b int, v varchar(9));
CREATE UNIQUE INDEX by_code ON t (code);
CREATE POLICY mine ON t USING (id > 0);`)
	const published, update = "CREATE PUBLICATION by_hand FOR TABLE t;", "UPDATE t SET id = id RETURNING id"
	const policy = "SELECT concat(roles, qual) FROM pg_policies"
	for _, c := range []struct {
		byHand      string
		ops         []string
		query, want string
	}{
		{"CREATE INDEX ON t (a)", []string{"DropColumn on=t.a"}, update, "1"},
		{"CREATE INDEX ON t (a, b)", []string{"DropColumn on=t.a", "DropColumn on=t.b"}, update, "1"},
		{published + "ALTER TABLE t REPLICA IDENTITY FULL", []string{"DropPrimaryKey on=t"}, update, "1"},
		{published + "ALTER PUBLICATION by_hand SET (publish = 'insert')", []string{"DropPrimaryKey on=t"}, update, "1"},
		{published, []string{"DropPrimaryKey on=t", "AddPrimaryKey in=t columns=code"}, update, "1"},
		{published, []string{"SetReplicaIdentity on=t index=by_code"}, update, "1"},
		{"ALTER TABLE t ALTER v TYPE text", []string{"CastColumn on=t.v type=text"}, update, "1"},
		{`ALTER TABLE t ALTER v TYPE varchar(9) COLLATE "C"`, []string{"CastColumn on=t.v type=text collation=C"}, update, "1"},
		{"ALTER POLICY mine ON t TO pg_monitor", []string{"ReplacePolicy on=t.mine using='id > 1'"}, policy, "{pg_monitor}(id > 1)"},
		{"ALTER POLICY mine ON t USING (id > 9)", []string{"ReplacePolicy on=t.mine roles=pg_monitor using='id > 0'"}, policy, "{pg_monitor}(id > 9)"},
	} {
		h, window := extended(t, base, c.ops...)
		db.build(base)
		db.exec("INSERT INTO t VALUES (1, 1);" + c.byHand)
		db.psql(migration(t, h, window, emit.Options{Online: true}))
		if got := db.Query(c.query); got != c.want {
			t.Errorf("%v after %s: got %q, want %q", c.ops, c.byHand, got, c.want)
		}
	}
}

// A published table may lose its key if the same migration sees to its updates, and no commit comes in between.
func TestAPublishedKeyGoesWithItsRemedy(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), "CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION feed FOR TABLE t;")
	for _, remedy := range []string{
		"SetReplicaIdentity on=t identity=full",
		"AlterVerbatim on=feed sql='ALTER PUBLICATION feed DROP TABLE public.t'",
		"AlterVerbatim on=feed sql='ALTER PUBLICATION feed SET (publish = insert)'",
		"DropVerbatim on=feed",
	} {
		h, window := extended(t, base, "DropPrimaryKey on=t", remedy)
		db.build(base)
		db.exec("INSERT INTO t VALUES (1)")
		script := migration(t, h, window, emit.Options{Online: true})
		db.psql(script)
		if got := db.Query("UPDATE t SET id = 2 RETURNING id"); got != "2" || strings.Count(script.Text(), "\nCOMMIT;") != 1 {
			t.Errorf("%s: the update gave %q after:\n%s", remedy, got, script.Text())
		}
	}
}
