package emit_test

import (
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
)

func TestANewListKeepsWhatWasPublishedByHand(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	const (
		tables   = "CREATE TABLE a (id int PRIMARY KEY, n int, m int); CREATE TABLE b (id int); CREATE TABLE c (id int); CREATE TABLE child () INHERITS (c);"
		filtered = "a (n, id) WHERE (id > 0)"
		alter    = "ALTER PUBLICATION feed "
	)
	for _, c := range []struct {
		engine                        int
		recorded, byHand, list, stops string
	}{
		{14, "a", "ADD TABLE b", "a, c", "table b in publication feed"},
		{14, "a", "ADD TABLE b", "a, ONLY (b)", ""},
		{14, "a, c", "SET (publish = insert)", "a", ""},
		{14, "ONLY c", "ADD TABLE child", "ONLY c, a", "table child in publication feed"},
		{15, "a", "ADD TABLES IN SCHEMA public", "a, b", "schema public in publication feed"},
		{15, "a, TABLES IN SCHEMA public", "SET (publish = insert)", "a", ""},
		{15, "a", "SET TABLE a WHERE (id > 1)", "a, b", "a row filter or column list"},
		{15, filtered, "SET (publish = insert)", filtered + ", b", ""},
		{15, filtered, "SET TABLE a (id, n) WHERE (id > 1)", filtered + ", b", "the row filter of publication feed"},
		{15, filtered, "SET TABLE a (id) WHERE (id > 0)", filtered + ", b", "a row filter or column list"},
	} {
		if c.engine > db.engine() {
			continue
		}
		base := imported(t, db.engine(), tables+"CREATE PUBLICATION feed FOR TABLE "+c.recorded)
		h, window := extendedBySQL(t, base, alter+"SET TABLE "+c.list)
		db.build(base)
		db.exec(alter + c.byHand)
		err := db.Try(migration(t, h, window, emit.Options{Envelope: emit.Independent}).Text())
		if (err == nil) != (c.stops == "") || err != nil && !strings.Contains(err.Error(), c.stops) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestANewPartitionTakesUpdates(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), `
CREATE TABLE t (id int NOT NULL) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF t FOR VALUES IN (1);
ALTER TABLE t REPLICA IDENTITY FULL; ALTER TABLE one REPLICA IDENTITY FULL;
CREATE TABLE u (id int NOT NULL) PARTITION BY LIST (id); CREATE UNIQUE INDEX by_id ON u (id); ALTER TABLE u REPLICA IDENTITY USING INDEX by_id;
CREATE TABLE appended (id int) PARTITION BY LIST (id);
CREATE TABLE loose (id int NOT NULL);
CREATE PUBLICATION feed FOR TABLE t, u, appended;`)
	const (
		create = "CREATE TABLE two PARTITION OF t FOR VALUES IN (2);"
		attach = "ALTER TABLE t ATTACH PARTITION loose FOR VALUES IN (2);"
		stops  = "would have no replica identity"
	)
	for _, c := range []struct{ op, sql, byHand, stops string }{
		{op: "CreatePartition name=two of=t bound=DEFAULT"},
		{op: "CreatePartition name=two of=u bound=DEFAULT"},
		{op: "CreatePartition name=two of=appended bound=DEFAULT"},
		{sql: create + "ALTER TABLE two REPLICA IDENTITY FULL"},
		{sql: attach + "CREATE INDEX ON appended (id); ALTER TABLE loose REPLICA IDENTITY FULL"},
		{sql: attach, byHand: "ALTER TABLE loose REPLICA IDENTITY FULL"},
		{sql: create + "ALTER PUBLICATION feed DROP TABLE t"},
		{sql: create, byHand: "DROP PUBLICATION feed"},
		{sql: create, stops: stops},
		{sql: attach, stops: stops},
		{sql: create, byHand: "DROP PUBLICATION feed; CREATE PUBLICATION by_hand FOR ALL TABLES", stops: stops},
	} {
		h, window := extendedBySQL(t, base, c.sql)
		if c.op != "" {
			h, window = extended(t, base, c.op)
		}
		for _, options := range []emit.Options{{Envelope: emit.Independent}, {Online: true}} {
			db.build(base)
			db.exec(c.byHand)
			script, failure := migration(t, h, window, options).Text(), ""
			for _, statement := range statementsIn(script) {
				if _, err := db.conn.Exec(t.Context(), statement.Text); err != nil {
					failure = err.Error()
					db.exec("ROLLBACK")
					break
				}
				if db.conn.PgConn().TxStatus() == 'I' {
					db.exec("DELETE FROM public.t; DELETE FROM public.u")
				}
			}
			db.exec("RESET ALL")
			if (failure == "") != (c.stops == "") || !strings.Contains(failure, c.stops) {
				t.Errorf("%+v: got %q from:\n%s", c, failure, script)
			}
		}
	}
}
