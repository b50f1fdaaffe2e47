package build

import "testing"

func TestReplacedRowsKeepWhatReferencesThem(t *testing.T) {
	const query = "); SELECT id, at, kwh FROM keyed"
	const deleteInsert = "MODEL (materialized incremental, incremental_strategy delete_insert, cursor at, "
	f := newFixture(t, "a", "MODEL (materialized table"+query, "b", deleteInsert+"lookback 9d, unique_key id"+query,
		"c", deleteInsert+"lookback 9d"+query, "d", deleteInsert+query)
	f.exec("CREATE TABLE keyed (id int PRIMARY KEY, at date, kwh int); INSERT INTO keyed VALUES (1, '2026-01-01', 10), (2, '2026-01-01', 20), (3, '2026-01-01', 30)")
	f.build()
	f.exec(`ALTER TABLE dev.a ADD PRIMARY KEY (id); ALTER TABLE dev.b ADD PRIMARY KEY (id); ALTER TABLE dev.c ADD PRIMARY KEY (id); ALTER TABLE dev.d ADD PRIMARY KEY (id);
		CREATE TABLE notes (a int REFERENCES dev.a ON DELETE CASCADE, b int REFERENCES dev.b ON DELETE CASCADE, c int REFERENCES dev.c ON DELETE SET NULL, d int REFERENCES dev.d);
		INSERT INTO notes VALUES (1, 1, 1, 1), (2, 2, 2, 2), (3, NULL, NULL, NULL);
		UPDATE keyed SET kwh = 11 WHERE id = 1; UPDATE keyed SET id = 4, kwh = 40 WHERE id = 3`)
	f.build()
	f.rows("TABLE notes ORDER BY 1", "1,1,1,1 2,2,2,2")
	for table, want := range map[string]string{"a": "11 20 40", "b": "11 20 30 40", "c": "11 20 40", "d": "11 20 40"} {
		f.kwh("dev."+table, want)
	}
	f.exec("UPDATE keyed SET kwh = 21 WHERE id = 2")
	f.buildWith(Options{Select: []string{"*"}, Since: "2025-01-01"})
	f.rows("TABLE notes ORDER BY 1", "1,1,1,1 2,2,2,2")
	f.kwh("dev.d", "11 21 40")

	// A row that one foreign key would lose while another still finds it.
	f.exec("ALTER TABLE dev.a ADD UNIQUE (kwh); ALTER TABLE notes ADD kwh int REFERENCES dev.a (kwh); UPDATE keyed SET kwh = 12 WHERE id = 1")
	f.refusedWith(Options{Select: []string{"a"}}, QueryFailed, "notes_a_fkey")
	// A key that the query does not give.
	f.exec("ALTER TABLE dev.b ADD n serial UNIQUE; ALTER TABLE notes ADD n int REFERENCES dev.b (n) ON DELETE CASCADE; UPDATE notes SET n = (SELECT n FROM dev.b WHERE id = notes.b)")
	f.buildWith(Options{Select: []string{"b"}})
	f.exec("ALTER TABLE notes DROP b")
	f.refusedWith(Options{Select: []string{"b"}}, QueryFailed, "notes_n_fkey")
	f.rows("SELECT count(*) FROM notes", "2")
}

func TestABoundedReplayKeepsWhatReferencesItsRows(t *testing.T) {
	const header = "cursor at, replay_on_change bounded-7d"
	f := newFixture(t, "a", selecting(header, "meter, at, kwh"))
	f.build()
	f.exec(`ALTER TABLE dev.a ADD PRIMARY KEY (meter, at); CREATE TABLE notes AS SELECT meter, at FROM dev.a;
		ALTER TABLE notes ADD FOREIGN KEY (meter, at) REFERENCES dev.a ON DELETE CASCADE; INSERT INTO feed VALUES (1, '2026-01-03', 12)`)
	f.with("a", selecting(header, "meter, at, kwh * 2 AS kwh")).build()
	f.kwh("dev.a", "20 22 24 40")
	f.exec("INSERT INTO feed VALUES (2, '2026-01-03', 21)")
	f.build()
	f.kwh("dev.a", "20 22 24 40 42")
	f.rows("SELECT count(*) FROM notes", "3")
}

func TestRowsThatCannotBeDeletedAreNotDoubled(t *testing.T) {
	f := newFixture(t, "a", "MODEL (materialized table); TABLE feed", "b", readings("incremental_strategy delete_insert"))
	f.build()
	f.exec(`CREATE RULE keep AS ON DELETE TO dev.a DO INSTEAD NOTHING;
		CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER keep BEFORE DELETE ON dev.b FOR EACH ROW EXECUTE FUNCTION keep(); UPDATE feed SET kwh = kwh + 1`)
	for _, name := range []string{"a", "b"} {
		f.refusedWith(Options{Select: []string{name}}, QueryFailed, "trigger or a rule")
		f.kwh("dev."+name, "10 11 20")
	}
}
