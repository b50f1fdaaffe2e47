package emit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rowcheck"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

const rowsSchema = `
CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
CREATE TYPE size AS ENUM ('1', '2', '3', 'a');
CREATE DOMAIN small AS integer CHECK (VALUE < 5);
CREATE DOMAIN code AS varchar(2);
CREATE FUNCTION half(integer) RETURNS integer IMMUTABLE LANGUAGE sql AS 'SELECT $1 / 2';
CREATE TABLE people (id integer PRIMARY KEY, age integer, email text, fax text, mood mood, score numeric(6,2), level small, twice integer GENERATED ALWAYS AS (age * 2) STORED);
CREATE TABLE pets (id integer PRIMARY KEY, owner integer REFERENCES people, legs integer CHECK (legs < 9), name text, tag text UNIQUE);
CREATE TABLE details (person integer PRIMARY KEY REFERENCES people, bio text);
CREATE TABLE notes (id integer PRIMARY KEY, rank integer, body text);
CREATE TABLE old_notes (id integer PRIMARY KEY, rank integer, body text);
CREATE TABLE visits (day integer, weight integer, place text) PARTITION BY RANGE (day);
CREATE TABLE early_visits PARTITION OF visits FOR VALUES FROM (0) TO (3);
CREATE TABLE other_visits PARTITION OF visits DEFAULT;
CREATE TABLE late_visits (day integer, weight integer, place text);
CREATE TABLE things (mass integer, label text);
CREATE TABLE tools (grip integer) INHERITS (things);
`

// checkRows returns a window's script, with what the server's rows say of its steps.
func (s *server) checkRows(h *history.History, window emit.Window, options emit.Options) *emit.Script {
	s.t.Helper()
	script, err := rowcheck.Run(s.t.Context(), s.conn, h, window, migration(s.t, h, window, options), time.Minute)
	if err != nil {
		s.t.Fatal(err)
	}
	return script
}

func TestRowFindings(t *testing.T) {
	db := newServer(t)
	base := imported(t, db.engine(), rowsSchema+`
CREATE DOMAIN points AS integer;
CREATE TABLE users (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, points points);
CREATE MATERIALIZED VIEW ranking AS SELECT points FROM users;`)
	db.build(base)
	db.exec(`
INSERT INTO users (points) VALUES (NULL), (NULL); REFRESH MATERIALIZED VIEW ranking; UPDATE users SET points = 1; SELECT setval('users_id_seq', 50000);
INSERT INTO people (id, age, email, fax, mood, score, level) VALUES (10, 5, NULL, '1', 'sad', 1.50, 1), (20, 40000, NULL, 'x', 'ok', 2, 4), (30, 5, NULL, NULL, 'ok', 3.25, NULL), (40, 0, 'abc', '2', NULL, NULL, 2);
INSERT INTO pets VALUES (1, 10, 4, 'rex', NULL), (2, 10, 2, 'tom', 'b'), (3, NULL, 8, NULL, NULL);
INSERT INTO notes VALUES (1, 1, 'a'), (2, NULL, 'b'); INSERT INTO old_notes VALUES (2, 20, 'c');
INSERT INTO visits VALUES (1, 1, 'a'), (5, NULL, 'b'); INSERT INTO late_visits VALUES (7, 1, 'a'), (99, 1, 'a');
INSERT INTO things VALUES (1, 'a'); INSERT INTO tools VALUES (NULL, 'b', 1)`)
	db.expectFindings(base, []rowCase{
		{"RenameColumn on=people.email name=mail; RenameTable on=people name=persons; AddNotNull on=persons.mail", "", "3 rows would break NOT NULL on persons.mail (id 10, 20, 30)"},
		{"DropColumn on=people.fax; DropTable on=notes", "", "3 values of people.fax go; 2 rows of notes go"},
		{"FillColumn on=people.email expr=fax; AddNotNull on=people.email", "", "1 row would break NOT NULL on people.email (id 30)"},
		{"RenameTable on=pets name=animals; AddNotNull on=people.email", "UPDATE people p SET email = p.id::text WHERE p.email IS NULL;", "no row breaks NOT NULL on people.email"},
		{"RenameTable on=pets name=animals; AddNotNull on=notes.rank", "DELETE FROM notes WHERE body = 'b';", "1 row of notes goes; no row breaks NOT NULL on notes.rank"},
		{"RenameTable on=pets name=animals; AddNotNull on=notes.rank", "UPDATE notes SET rank = o.rank FROM old_notes o;",
			"cannot know whether rows break the data record: only an UPDATE or a DELETE that reads no other row is followed; " +
				"cannot know whether rows break NOT NULL on notes.rank: a data record changes notes before it"},
		{"CastColumn on=people.fax type=integer; AddCheck in=people name=c expr='fax > 0'", "",
			"1 row would break the type of people.fax (id 20); cannot know whether rows break check people.c: an earlier step fails first"},
		{"CastColumn on=people.email type='varchar(2)'", "", "1 row would break the type of people.email (id 40)"},
		{"CastColumn on=people.score type=integer; AddUnique in=people name=u columns=score", "",
			"no row breaks the type of people.score; 2 values of people.score go; 2 rows would break unique constraint people.u (id 10, 20)"},
		{"CreateType name=n values=1,2; CastColumn on=people.fax type=n", "", "1 row would break the type of people.fax (id 20)"},
		{"AddCheck in=people name=c expr='10 / age >= 0'", "", "1 row would break check people.c (id 40)"},
		{"AddCheck in=small name=c expr='VALUE < 3'", "", "1 row would break check small.c in people.level (id 20)"},
		{"AddNotNull on=points", "", "no row breaks NOT NULL on domain points in users.points; 2 rows would break NOT NULL on domain points in ranking.points"},
		{"AlterSequence on=users_id_seq max=100", "", "1 row would break the bounds of sequence users_id_seq"},
		{"CastColumn on=users.id type=smallint", "", "no row breaks the type of users.id; 1 row would break the bounds of sequence users_id_seq"},
		{"AddIdentity on=people.id identity=always max=25", "", "2 rows would break the bounds of sequence people_id_seq (id 30, 40)"},
		{"CreateSequence name=down increment=-1 min=2 max=9; SetDefault on=pets.id expr=nextval($$down$$) advance=true", "", "1 row would break the bounds of sequence down (id 1)"},
		{"CreateSequence name=few max=2; SetSequenceColumn on=few column=pets.id", "", "1 row would break the bounds of sequence few (id 3)"},
		{"AddColumn in=late_visits name=n type=integer identity=always start=5 increment=2 max=6", "", "1 row would break the bounds of sequence late_visits_n_seq; no row breaks NOT NULL on late_visits.n"},
		{"AddForeignKey in=notes name=f columns=rank references=old_notes", "", "1 row would break foreign key notes.f (id 1)"},
		{"AddColumn in=notes name=n type=bigint identity=always; AddUnique in=notes name=u columns=n", "", "no row breaks NOT NULL on notes.n; no row breaks unique constraint notes.u"},
		{"DropEnumValue on=mood.ok", "", "2 rows would break the drop of enum value mood.ok in people.mood (id 20, 30)"},
		{"AddNotNull on=things.mass", "", "no row breaks NOT NULL on things.mass; 1 row would break NOT NULL on tools.mass"},
		{"AttachPartition on=late_visits to=visits bound='FOR VALUES FROM (5) TO (10)'", "",
			"1 row would break the bound of other_visits, which no longer takes the rows of late_visits; 1 row would break the bound of late_visits"},
		{"MergeTable on=notes,old_notes name=all_notes", "", "2 rows would break primary key all_notes.all_notes_pkey (id 2, 2)"},
		{"SplitTable on=notes into=low='rank < 5' into=high='rank >= 5'", "", "1 row would break SplitTable: a row meets none of the predicates"},
		{"ExtractTable on=people into=contacts=email,fax; AddNotNull on=contacts.fax", "", "1 row would break NOT NULL on contacts.fax (id 30)"},
	})
}

func TestRowFindingsUnderANewCollation(t *testing.T) {
	db := newServer(t)
	hasICU := false
	err := db.conn.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i')").Scan(&hasICU)
	if err != nil {
		t.Fatal(err)
	}
	if !hasICU {
		t.Skip("the server is built without ICU")
	}
	base := imported(t, db.engine(), `
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE users (id integer PRIMARY KEY, name text UNIQUE, nick text COLLATE caseless CHECK (nick = 'x'));`)
	db.build(base)
	db.exec("INSERT INTO users VALUES (1, 'a', 'X'), (2, 'A', 'x')")
	db.expectFindings(base, []rowCase{
		{"CastColumn on=users.name type=text collation=caseless", "", "2 rows would break unique constraint users.users_name_key (id 1, 2)"},
		{"CreateDomain name=login type=text collation=caseless; CastColumn on=users.name type=login", "", "no row breaks the type of users.name; 2 rows would break unique constraint users.users_name_key (id 1, 2)"},
		{"CastColumn on=users.nick type=text", "", "1 row would break check users.users_nick_check (id 1)"},
	})
}

// rowCase is ops, a record that follows the first of them, and the findings.
type rowCase struct{ ops, record, want string }

func (s *server) expectFindings(base *history.History, cases []rowCase) {
	t := s.t
	for _, c := range cases {
		h, window := extended(t, base, strings.Split(c.ops, "; ")...)
		var options emit.Options
		if c.record != "" {
			options.Data = []emit.Data{{After: h.Entries[window[0]].ID, SQL: c.record, SearchPath: []string{"public"}}}
		}
		var got []string
		for _, finding := range s.checkRows(h, window, options).RowFindings() {
			got = append(got, finding.String())
		}
		if diff := cmp.Diff(strings.Split(c.want, "; "), got); diff != "" {
			t.Errorf("%s:\n%s", c.ops, diff)
		}
	}
}

// rowPatterns are ops, as in dice.fill, and after "record" the statements of data records.
const rowPatterns = `
AddNotNull on={column}
FillColumn on={column} expr='{0|1|7|NULL|''1''|''abc''}'
FillColumn on={column} expr='{integer} + {1|0}'
FillColumn on={column} expr='{text} || {integer}'
AddCheck in={table} name={new} expr='{integer} {<|>=|<>} {0|2|7|100}' not_valid={true|false|false}
AddCheck in={table} name={new} expr='12 / {integer} > half({integer})'
AddCheck in={table} name={new} expr='length({text}) < {2|3|9}'
AddCheck in=small name={new} expr='VALUE <> {1|2|9}'
AddNotNull on={small|code}
ValidateConstraint on={check}
ValidateConstraint on={foreign}
AddUnique in={table} name={new} columns={my column}
AddUnique in={table} name={new} columns={integer},{text}
AddPrimaryKey in={table} name={new} columns={my column}
CreateIndex in={table} name={new} unique=true columns='lower({text}) DESC' where='{integer} > {0|2}'
CreateIndex in={table} name={new} columns='(6 / {integer})'
AddForeignKey in={table} name={new} columns={integer} references={people|notes|pets} not_valid={true|false|false}
CastColumn on={column} type={smallint|integer|bigint|text|varchar(1)|char(2)|numeric(3,1)|small|code|size|boolean}
CastColumn on={column} type=integer using='{integer} {/ 2|* 1000000000|- 1|% 2}'
CastColumn on={column} type=text using='nullif({text}, ''a'')'
AddColumn in={table} name={new} type={integer|small|text} not_null={true|false} default={NULL|1|9}
AddColumn in={table} name={new} type=integer identity=always
AddColumn in={table} name={new} type=integer generated='6 / {integer}'
SetGeneratedExpression on=people.twice expr='{age * 100000|age / 2|nullif(age, 1)}'
CopyColumn on={column} name={new}
DropColumn on={column}
RenameColumn on={column} name={new}
RenameTable on={table} name={new}
DropEnumValue on={value}
RenameEnumValue on={value} name={new}
AddEnumValue in={enum} name={new}
ChangePrimaryKey on={table} columns={my column}
ExtractTable on={table} into={new}={text}
MoveColumn on={pets.name|pets.legs} to=people
MoveColumn on={people.fax|people.email} to=pets
JoinTable on=people with=details optional={true|false}
MergeTable on=notes,old_notes name={new}
SplitTable on={table} into={new}='{integer} < 3' into={new}='{integer} >= {2|4}'
CopyTable on={table} name={new}
PartitionTable on={notes|late_visits} by='RANGE ({id|day})' into={new}='FOR VALUES FROM (MINVALUE) TO ({3|100})'
PartitionTable on=late_visits by='LIST (place)' into={new}='FOR VALUES IN (''1'', ''2'', ''a'', ''A'', ''abc''{|, NULL})'
DepartitionTable on=visits
AttachPartition on=late_visits to=visits bound='FOR VALUES FROM ({3|6}) TO (MAXVALUE)'
CreatePartition of=visits name={new} bound='FOR VALUES FROM ({3|7}) TO (8)'
DetachPartition on={early_visits|other_visits}
record UPDATE {table @} SET {integer} = {integer} {+ 1|* 2|* 0} WHERE {integer} {IS NULL|> 2|IS NOT NULL};
record UPDATE {table @} SET {text} = {'a'|NULL|'1'}, {integer} = {1|9} WHERE {text} IS NULL;
record DELETE FROM {table @} WHERE {integer} {IS NULL|> 2|= 0};
record INSERT INTO {table @} DEFAULT VALUES;
`

// TestCheckedRowsForetellFailures runs random scripts on random rows. The first op or record that fails must be the
// first of which the check said so, unless it had said by then that it cannot know.
func TestCheckedRowsForetellFailures(t *testing.T) {
	db := newServer(t)
	base := imported(t, db.engine(), rowsSchema)
	outcomes := map[string]int{}
	const roundsPerSeed = 12
	count := eachSeed(t, db, 8, func(t *testing.T, db *server, d *dice) {
		db.build(base)
		db.exec(d.randomRows())
		for range roundsPerSeed {
			outcomes[d.tryChecked(t, db, base)]++
		}
	})
	t.Log(outcomes)
	if rounds := count * roundsPerSeed; count > 1 && (outcomes["fails"] < rounds/5 || outcomes["passes"] < rounds/5) {
		t.Errorf("too few scripts were judged: %v", outcomes)
	}
}

func (d *dice) randomRows() string {
	number := func() string { return oneOf(d, "1", "2", "3", "4", "4", "6", "7", "0", "NULL") }
	word := func() string { return oneOf(d, "'1'", "'2'", "'3'", "'a'", "'A'", "'abc'", "'1 '", "NULL") }
	var sql strings.Builder
	for id := 1; id <= 1+d.IntN(3); id++ {
		fmt.Fprintf(&sql, "INSERT INTO people VALUES (%d, %s, %s, %s, %s, %s, %s);", id, oneOf(d, number(), "40000"), word(), word(), oneOf(d, "'sad'", "'ok'"), oneOf(d, "1.25", "100"), oneOf(d, "1", "2", "NULL"))
		fmt.Fprintf(&sql, "INSERT INTO pets VALUES (%d, %s, %s, %s, '%[1]d');", id, oneOf(d, "1", fmt.Sprint(id), fmt.Sprint(id), "NULL"), number(), word())
		fmt.Fprintf(&sql, "INSERT INTO notes VALUES (%d, %s, %s); INSERT INTO old_notes VALUES (%d, %s, %s);", id, number(), word(), id+2, number(), word())
		if d.IntN(4) > 0 {
			fmt.Fprintf(&sql, "INSERT INTO details VALUES (%d, %s);", id, word())
		}
		for _, table := range []string{"visits", "late_visits"} {
			fmt.Fprintf(&sql, "INSERT INTO %s VALUES (%s, %s, %s);", table, number(), number(), word())
		}
		fmt.Fprintf(&sql, "INSERT INTO %s (mass, label) VALUES (%s, %s);", oneOf(d, "things", "tools"), number(), word())
	}
	return sql.String()
}

// tryChecked checks one random script, runs it step by step, rolls it back, and returns how it ended.
func (d *dice) tryChecked(t *testing.T, db *server, base *history.History) (outcome string) {
	a := base.Author()
	a.Engine, d.Catalog = base.Logs[0].Engine, a.Catalog
	var lines []string
	records := map[int]string{}
	patterns := strings.Split(strings.TrimSpace(rowPatterns), "\n")
	// Most ops of a script work on one table, so that each sees what the others did.
	focus := oneOf(d, d.all(0, schema.KindTable)...).ID
	for authored, wanted := 0, 1+d.IntN(5); authored < wanted; {
		d.parent = d.FindSchema("public")
		line, ok := d.fill(oneOf(d, patterns...))
		statement, isRecord := strings.CutPrefix(line, "record ")
		switch {
		case !ok || d.parent.ID != focus && !(d.parent.Kind == schema.KindSchema && strings.Contains(line, d.Last(focus).Name)) && d.IntN(12) > 0:
			continue
		case isRecord && authored > 0:
			records[authored-1] += statement
		case isRecord || author(a, line) != nil:
			continue
		default:
			authored++
		}
		lines = append(lines, hexID.ReplaceAllStringFunc(line, func(text string) string {
			id, _ := schema.ParseID(text)
			return pgsql.Literal(a.Catalog.Path(id))
		}))
	}
	h, window := reread(t, base, a)
	options := emit.Options{Envelope: emit.Caller}
	for n, sql := range records {
		options.Data = append(options.Data, emit.Data{After: h.Entries[window[n]].ID, SQL: sql, SearchPath: []string{"public"}})
	}
	script := db.checkRows(h, window, options)
	db.exec("BEGIN")
	defer db.exec("ROLLBACK")
	for steps := script.Steps; len(steps) > 0; {
		end := slices.IndexFunc(steps, func(step emit.Step) bool {
			return step.Op != steps[0].Op || (step.Record == nil) != (steps[0].Record == nil)
		})
		if end < 0 {
			end = len(steps)
		}
		part := &emit.Script{Steps: steps[:end]}
		steps = steps[end:]
		findings := part.RowFindings()
		_, err := db.conn.PgConn().Exec(t.Context(), emit.StepsText(part.Steps)).ReadAll()
		cause, _ := errors.AsType[*pgconn.PgError](err)
		foretold := slices.ContainsFunc(findings, emit.RowFinding.Breaks)
		switch {
		case err != nil && !slices.Contains([]string{"22", "23", "P0"}, cause.Code[:2]):
			return "fails whatever the rows"
		case foretold && err != nil:
			return "fails"
		case !foretold && err != nil && slices.ContainsFunc(findings, emit.RowFinding.MayBreak):
			return "unknown"
		case foretold || err != nil:
			t.Fatalf("%s\nended in: %v\n%s", strings.Join(lines, "\n"), err, emit.StepsText(script.Steps))
		}
	}
	if slices.ContainsFunc(script.RowFindings(), emit.RowFinding.MayBreak) {
		return "unknown"
	}
	return "passes"
}
