package emit_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

const inUseSchema = propertySchema + `
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO writer;
CREATE TABLE kept_beats (id integer PRIMARY KEY);
CREATE TABLE gauges (id integer PRIMARY KEY, site integer NOT NULL, label text, size integer CHECK (size > 0));
CREATE UNIQUE INDEX gauges_site ON gauges (site);
ALTER TABLE gauges REPLICA IDENTITY USING INDEX gauges_site, ENABLE ROW LEVEL SECURITY;
CREATE POLICY near ON gauges USING (id < 100);
CREATE TRIGGER gauged BEFORE UPDATE ON gauges FOR EACH ROW EXECUTE FUNCTION touch();
CREATE VIEW labels AS SELECT id, label, size FROM gauges;
CREATE PUBLICATION feed FOR TABLE kept_beats, gauges, notes;`

const inUseRows = `
INSERT INTO people (code, name, age, rank) VALUES (1, 'a', 30, 1), (2, 'b', 40, 2);
INSERT INTO homes VALUES (1, 'high', 1), (2, 'low', 2);
INSERT INTO notes (author, body, stars) VALUES (1, 'x', 4), (2, 'y', 5);
INSERT INTO north VALUES (21, 'n'); INSERT INTO south VALUES (22, 's'); INSERT INTO places VALUES (1, 'p');
INSERT INTO gauges VALUES (1, 1, 'one', 1), (2, 2, 'two', 2);`

// unrecorded is what the database has and the oplog lacks, whatever the seed.
const unrecorded = `
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO guest; ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
GRANT SELECT ON starred, notes TO guest; GRANT UPDATE (label) ON labels TO guest; ALTER VIEW labels OWNER TO keeper;
REVOKE EXECUTE ON FUNCTION lone FROM PUBLIC; GRANT EXECUTE ON FUNCTION twice TO guest;`

// byHand are more objects that the oplog lacks. Each seed puts one of them on a table.
var byHand = []string{
	"CREATE POLICY by_hand ON %s USING (true)", "CREATE INDEX by_hand ON %s ((1))", "ALTER TABLE %s ADD CONSTRAINT by_hand CHECK (true)",
	"CREATE TRIGGER by_hand BEFORE UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
	"CREATE PUBLICATION by_hand FOR TABLE %s WITH (publish = 'insert')",
}

// protections lists, by name, all that clients rely on.
const protections = `WITH own AS (
	SELECT c.*, c.oid::regclass::text AS name FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE ` + ownSchemas + `)
SELECT 'relation ' || name FROM own WHERE relkind IN ('r', 'p', 'v', 'm')
UNION ALL SELECT 'row security ' || name FROM own WHERE relrowsecurity
UNION ALL SELECT 'closed to ' || role || ' ' || name FROM own, unnest('{guest,writer}'::text[]) role WHERE relkind IN ('r', 'p', 'v', 'm') AND NOT has_table_privilege(role, own.oid, 'SELECT')
UNION ALL SELECT 'open to ' || role || ' ' || name FROM own, unnest('{guest,reader,writer}'::text[]) role WHERE relkind IN ('r', 'p', 'v', 'm') AND has_table_privilege(role, own.oid, 'SELECT')
UNION ALL SELECT 'trigger ' || tgname || ' ' || name FROM pg_trigger JOIN own ON own.oid = tgrelid WHERE NOT tgisinternal AND tgenabled IN ('O', 'A')
UNION ALL SELECT 'policy ' || polname || ' ' || name FROM pg_policy JOIN own ON own.oid = polrelid
UNION ALL SELECT 'constraint ' || conname || ' ' || name FROM pg_constraint JOIN own ON own.oid = conrelid WHERE contype <> 'n'
UNION ALL SELECT 'primary key ' || name FROM pg_constraint JOIN own ON own.oid = conrelid WHERE contype = 'p'
UNION ALL SELECT 'index ' || name FROM pg_index JOIN own ON own.oid = indexrelid WHERE indisvalid
UNION ALL SELECT 'replica identity ' || name FROM pg_index JOIN own ON own.oid = indrelid WHERE indisreplident
UNION ALL SELECT 'not null ' || attname || ' ' || name FROM pg_attribute JOIN own ON own.oid = attrelid WHERE attnotnull AND attnum > 0 AND relkind IN ('r', 'p')
UNION ALL SELECT 'routine ' || p.oid::regproc FROM pg_proc p WHERE proname IN ('touch', 'twice', 'lone')
UNION ALL SELECT 'publication ' || pubname || ' ' || oid FROM pg_publication
UNION ALL SELECT 'published ' || pubname || ' ' || name FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid JOIN own ON own.oid = prrelid`

// TestScriptsAreSafeAtEveryCommit runs random windows on a database in use, and looks at it from a second connection after every commit.
func TestScriptsAreSafeAtEveryCommit(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), inUseSchema)
	client := db.Conn()
	eachSeed(t, db, 7, func(t *testing.T, db *server, d *dice) {
		table := oneOf(d, "people", "notes", "gauges", "north")
		w := &watched{server: db, client: client, base: base, byHand: fmt.Sprintf(oneOf(d, byHand...), table)}
		w.table = base.Catalog.Find(base.Catalog.FindSchema("public").ID, schema.KindTable, table).ID
		w.reset()
		h, window := d.replacingHistory(w)
		options := oneOf(d, emit.Options{}, emit.Options{Online: true}, emit.Options{Online: true}, emit.Options{Online: true, ForRunner: true},
			emit.Options{Envelope: emit.Independent}, emit.Options{Envelope: emit.Independent, Online: true}, emit.Options{Envelope: emit.Caller})
		want := schemaOf(db)
		w.reset()
		up := onlineIfPossible(t, h, window, options)
		there, back := w.statementsOf(up), w.statementsOf(onlineIfPossible(t, h, window, emit.Options{Down: true, Online: options.Online, Envelope: options.Envelope}))
		if options.ForRunner {
			there, back = w.filesOf(up)
		}
		// A copy of a table would lack what was put on it by hand.
		stopsACopy := func(err error) bool {
			return options.Online && err != nil && strings.Contains(err.Error(), "would lose it: ") && strings.Contains(err.Error(), "by_hand")
		}
		if err := w.run(there, base.Catalog, h.Catalog); usesShadow(up) && stopsACopy(err) {
			return
		} else if err != nil {
			t.Fatalf("%v\nin:\n%s", err, up.Text())
		}
		requireSame(t, "the schema, compared with that of one op at a time", withoutPrivileges(want), withoutPrivileges(schemaOf(db)), up)
		if err := w.run(back, h.Catalog, base.Catalog); err != nil && !refusedByRows(err) && !stopsACopy(err) {
			t.Fatalf("%v\nin:\n%s", err, strings.Join(back, "\n"))
		}
	})
}

// withoutPrivileges leaves out what a drop and its replacement keep only when they are in one window.
func withoutPrivileges(dump string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(dump, "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "--") || strings.HasPrefix(line, "GRANT ") || strings.HasPrefix(line, "REVOKE ") || strings.Contains(line, " OWNER TO ")
	}), "\n")
}

// watched is a database in use, with a slot on its publication.
type watched struct {
	*server
	client *pgx.Conn
	base   *history.History
	// byHand makes something that the oplog lacks on table.
	byHand string
	table  schema.ID
	beats  int
}

func (w *watched) reset() {
	w.exec(`ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM guest, writer; ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO PUBLIC`)
	w.build(w.base)
	w.exec(inUseRows + unrecorded + w.byHand)
}

func (w *watched) look() map[string]bool {
	w.t.Helper()
	w.beats++
	_, err := w.client.Exec(context.Background(), fmt.Sprintf("SET synchronous_commit = on; INSERT INTO public.kept_beats VALUES (%d)", w.beats))
	w.require(err, "a client's write")
	rows, _ := w.client.Query(context.Background(), protections)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	w.require(err, protections)
	seen := map[string]bool{}
	for _, line := range lines {
		seen[line] = true
	}
	return seen
}

// run sends a script's queries one by one, and checks the database after each one and at the end.
func (w *watched) run(queries []string, from, to *schema.Catalog) error {
	w.t.Helper()
	script := strings.Join(queries, "\n")
	w.exec("SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')")
	defer w.exec("SELECT pg_drop_replication_slot(current_database())")
	firstBeat, access := w.beats, w.unrecordedAccess(from)
	looks, after := []map[string]bool{w.look()}, []string{""}
	hadByHand := w.hasByHand(looks[0], from)
	for _, sql := range queries {
		if _, err := w.conn.Exec(context.Background(), sql); err != nil {
			w.exec("ROLLBACK; RESET ALL")
			return fmt.Errorf("%w\nat:\n%s", err, sql)
		}
		if w.conn.PgConn().TxStatus() == 'I' && !strings.HasPrefix(sql, "SET ") {
			looks, after = append(looks, w.look()), append(after, sql)
		}
	}
	last := looks[len(looks)-1]
	for protection := range looks[0] {
		if at := slices.IndexFunc(looks, func(seen map[string]bool) bool { return !seen[protection] }); at >= 0 && last[protection] {
			w.t.Fatalf("%q holds at both ends, and not after commit %d, at\n%s\nof:\n%s", protection, at, after[at], script)
		}
	}
	if hadByHand && to.Get(w.table) != nil && !w.hasByHand(last, to) {
		w.t.Fatalf("what %q made is gone after:\n%s", w.byHand, script)
	}
	for id, now := range w.unrecordedAccess(to) {
		if was, existed := access[id]; existed && was != now {
			w.t.Fatalf("%s had %q for guest, and has %q after:\n%s", to.Path(id), was, now, script)
		}
	}
	read := w.rows("SELECT count(*) FROM pg_logical_slot_get_binary_changes(current_database(), NULL, NULL, 'proto_version', '1', 'publication_names', 'feed') WHERE get_byte(data, 0) = ascii('I') AND substr(data, 2, 4) = int4send('kept_beats'::regclass::int)")
	if want := fmt.Sprint(w.beats - firstBeat); read[0] != want {
		w.t.Fatalf("the slot gives %s of %s writes after:\n%s", read[0], want, script)
	}
	return nil
}

// filesOf returns the queries that a runner would send, up and then down.
func (w *watched) filesOf(script *emit.Script) (ups, downs []string) {
	for _, part := range script.Parts() {
		down, err := part.Reverse()
		w.require(err, part.Text())
		if part.Steps[0].Alone {
			part = part.WithoutSettings()
		}
		ups, downs = append(ups, part.Text()), append(downs, down.Text())
	}
	slices.Reverse(downs)
	return ups, downs
}

func (w *watched) statementsOf(script *emit.Script) (queries []string) {
	statements, err := syntax.Split(script.Text())
	w.require(err, script.Text())
	for _, statement := range statements {
		queries = append(queries, statement.Text)
	}
	if script.Envelope == emit.Caller {
		return slices.Concat([]string{"BEGIN"}, queries, []string{"COMMIT"})
	}
	return queries
}

func (w *watched) hasByHand(seen map[string]bool, c *schema.Catalog) bool {
	for protection := range seen {
		if strings.Contains(protection, "by_hand") && !strings.HasPrefix(protection, "publication") && c.Get(w.table) != nil {
			return true
		}
	}
	return false
}

// unrecordedAccess gives, for each relation and routine, what the role has on it that no op ever names.
func (w *watched) unrecordedAccess(c *schema.Catalog) map[schema.ID]string {
	var queries []string
	for e := range c.Tree(0) {
		name := pgsql.Literal(pgsql.Name(c, e.ID))
		switch {
		case e.Kind.Is(schema.AnyRelation):
			queries = append(queries, fmt.Sprintf("SELECT '%s', has_table_privilege('guest', %s, 'SELECT'), has_table_privilege('guest', %[2]s, 'DELETE');", e.ID, name))
		case e.Kind.Is(schema.AnyRoutine):
			queries = append(queries, fmt.Sprintf("SELECT '%s', proacl::text LIKE '%%guest=%%' IS TRUE FROM pg_proc WHERE oid = %s::regproc;", e.ID, name))
		}
	}
	access := map[schema.ID]string{}
	for _, line := range w.rows(strings.Join(queries, "")) {
		id, _ := schema.ParseID(line[:12])
		access[id] = line[13:]
	}
	return access
}

// remakings gives, for a kind of element, the op that drops it and those that may take its place. They are filled with its table and name.
var remakings = map[schema.Kind][]string{
	schema.KindTrigger:    {"DropTrigger", "CreateTrigger in=%s name=%s timing=before events=update,insert per_row=true call='touch()'"},
	schema.KindPolicy:     {"DropPolicy", "CreatePolicy in=%s name=%s using='{integer} > 0'"},
	schema.KindIndex:      {"DropIndex", "CreateIndex in=%s name=%s columns={integer} unique={true|false} concurrently={true|false}"},
	schema.KindUnique:     {"DropUnique", "AddUnique in=%s name=%s columns={integer}"},
	schema.KindPrimaryKey: {"DropPrimaryKey", "AddPrimaryKey in=%s name=%s columns={integer}", "AddPrimaryKey in=%s name=%s_2 columns={integer}"},
	schema.KindCheck:      {"DropCheck", "AddCheck in=%s name=%s expr='{integer} > -5'"},
	schema.KindForeignKey: {"DropForeignKey", "AddForeignKey in=%s name=%s columns={integer} references=people on_delete=cascade"},
	schema.KindView:       {"DropView", "CreateView in=%s name=%s query='SELECT id, 1 AS stars FROM gauges'"},
	schema.KindFunction:   {"DropFunction", "CreateFunction in=%s name=%s params='n bigint' returns=bigint language=sql traits=IMMUTABLE body='SELECT n'"},
	schema.KindVerbatim:   {"DropVerbatim", "CreateVerbatim in=%s name=%s class=PUBLICATION identity=feed sql='CREATE PUBLICATION feed FOR TABLE kept_beats, {table @}'"},
}

// inUsePatterns are drawn as often as all the others together.
const inUsePatterns = `AddEnumValue in=mood name={new}
CastColumn on={table @}.{integer} type={bigint|integer}
CastColumn on={gauges.size|gauges.label|notes.stars|people.name} type={bigint|text}
AddColumn in={table} name={new} type=integer default=1 not_null=true
AddNotNull on={column}
RenameColumn on={column} name={new}
RenameTable on={table} name={new}
PartitionTable on={gauges|notes|north} by='HASH (id)'
ExtractTable on={table} --into {new}={text}
SplitTable on={table} --into {new}='{integer} > 1' --into {new}
CopyTable on={table} name={new}
ReplaceFunction on={twice|lone} params='{n|m} integer' returns=integer language=sql traits=IMMUTABLE sql_body='RETURN $1 + 1'
SetReplicaIdentity on=gauges index=gauges_site
DisableTrigger on={trigger}
EnableTrigger on={trigger}
SetRowLevelSecurity on=gauges enabled={true|false}
Grant on={view} privileges=select to=reader
Revoke on={view} privileges=select from={reader|writer}
CreateIndex in={table} columns={integer} concurrently={true|false}
RunRawScript sql='SELECT 1' down='SELECT 2'`

// replacingHistory draws ops that the database takes one at a time. Among them are drops that a later op replaces.
func (d *dice) replacingHistory(w *watched) (*history.History, emit.Window) {
	h := w.base
	try := func(pattern string) bool {
		d.Catalog = h.Catalog
		line, filled := d.fill(pattern)
		a := h.Author()
		a.Engine = h.Logs[0].Engine
		if !filled || strings.Contains(line, "kept_") != strings.Contains(pattern, "kept_") || author(a, line) != nil {
			return false
		}
		longer, window := reread(w.t, h, a)
		script := migration(w.t, longer, window, emit.Options{Envelope: emit.Caller})
		if _, err := w.conn.Exec(context.Background(), script.Text()); err != nil {
			failure, _ := errors.AsType[*pgconn.PgError](err)
			// The last codes are for a type that a view or a key rejects, and for an UPDATE of a published table with no key.
			if !refusedByRows(err) && !slices.Contains([]string{"42804", "42883", "42846", "55000"}, failure.Code) {
				w.t.Fatalf("%s: %v\nin:\n%s", line, err, script.Text())
			}
			return false
		}
		w.t.Log(longer.Title(window[0]), " :: ", line)
		h = longer
		return true
	}
	type pending struct {
		parent  schema.ID
		pattern string
	}
	var waiting []pending
	replace := func() {
		next := waiting[0]
		waiting = waiting[1:]
		for range 8 {
			d.parent = h.Catalog.Get(next.parent)
			if d.parent != nil && try(next.pattern) {
				return
			}
		}
		if strings.Contains(next.pattern, "PUBLICATION") && !try(strings.Replace(next.pattern, ", {table @}", "", 1)) {
			w.t.Fatal("the publication cannot be made again")
		}
	}
	others := slices.DeleteFunc(strings.Split(strings.TrimSpace(patterns), "\n"), func(line string) bool {
		// PostgreSQL cannot detach a partition's key from the index that it is attached to.
		return slices.Contains([]string{"DropVerbatim", "SetOwner", "AddPrimaryKey", "AddUnique"}, strings.Fields(line)[0]) || strings.Contains(line, "kept_")
	})
	for len(h.Entries) < len(w.base.Entries)+14 {
		d.Catalog = h.Catalog
		switch draw := d.IntN(10); {
		case draw < 3:
			e := d.any(0, oneOf(d, slices.Sorted(maps.Keys(remakings))...))
			ops := remakings[e.Kind]
			if ops != nil && !strings.HasPrefix(d.PathOf(e), "kept_") && (e.Kind != schema.KindVerbatim || e.Name == "feed") && try(ops[0]+" on="+e.ID.String()) {
				waiting = append(waiting, pending{e.Parent, fmt.Sprintf(oneOf(d, ops[1:]...), e.Parent, e.Name)})
			}
		case draw < 4 && len(waiting) > 0:
			replace()
		case draw < 8:
			try(oneOf(d, strings.Split(inUsePatterns, "\n")...))
		default:
			try(oneOf(d, others...))
		}
	}
	for len(waiting) > 0 {
		replace()
	}
	return reread(w.t, w.base, h.Author())
}
