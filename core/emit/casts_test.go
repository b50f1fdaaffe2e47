package emit_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
)

const castTypes = `smallint; integer; bigint; numeric; numeric(8,2); numeric(10,2); real; double precision; money; boolean; text; varchar; varchar(10); varchar(20);
	char(5); "char"; name; citext; bytea; bit(1); bit(4); varbit; date; time; timetz; timestamp; timestamp(3); timestamp(6); interval; uuid; json; jsonb; xml;
	inet; cidr; macaddr; point; tsvector; int4range; oid; text[]; varchar(10)[]; integer[]; bigint[]; uuid[]; mood; mood[]; pair; label; positive; span`

const castSchema = `CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('low'); CREATE TYPE pair AS (a int, b int); CREATE TYPE span AS RANGE (subtype = float8);
	CREATE DOMAIN label AS text; CREATE DOMAIN positive AS integer CHECK (VALUE > 0);`

// rewritesTable runs a script in a transaction that is rolled back, and reports whether that gave the table t a new file.
func (s *server) rewritesTable(script *emit.Script) (bool, error) {
	const file = "SELECT pg_relation_filenode('t');"
	defer s.exec("ROLLBACK")
	results, err := s.conn.PgConn().Exec(context.Background(), "BEGIN;"+file+script.Text()+file).ReadAll()
	if err != nil {
		return false, err
	}
	return string(results[1].Rows[0][0]) != string(results[len(results)-1].Rows[0][0]), nil
}

func statesRewrite(script *emit.Script) bool { return strings.Contains(script.Text(), "! rewrite") }

func TestEveryCastThatIsAcceptedRunsAndStatesItsRewrite(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	db.exec(castSchema)
	types := strings.Split(castTypes, ";")
	accepted := 0
	for _, from := range types {
		table := fmt.Sprintf("CREATE TABLE t (c %s);", from)
		db.exec("DROP TABLE IF EXISTS t;" + table)
		base := imported(t, db.engine(), castSchema+table)
		for _, to := range types {
			a := base.Author()
			if author(a, "CastColumn on=t.c type='"+strings.TrimSpace(to)+"'") != nil {
				continue
			}
			accepted++
			h := a.Finish()
			script := migration(t, h, emit.Between(len(base.Entries), len(h.Entries)), emit.Options{Envelope: emit.Caller})
			if rewrites, err := db.rewritesTable(script); err != nil {
				t.Errorf("%s to %s: %v", from, to, err)
			} else if rewrites != statesRewrite(script) {
				t.Errorf("%s to %s rewrites the table: %v, and the script states the opposite", from, to, rewrites)
			}
		}
	}
	if accepted < len(types)*len(types)/2 {
		t.Errorf("only %d casts are accepted", accepted)
	}
}

func TestANewColumnStatesItsRewrite(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	const schema = castSchema + `CREATE EXTENSION pgcrypto; CREATE TABLE t (uuid_text text);
		CREATE DOMAIN token AS uuid DEFAULT gen_random_uuid();
		CREATE FUNCTION drawn() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 4; END';
		CREATE FUNCTION fixed() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN 4; END';`
	db.exec(schema)
	base := imported(t, db.engine(), schema)
	for _, column := range []string{
		"type=text default='encode(gen_random_bytes(4), ''hex'')'", "type=timestamptz default=now()", "type=timestamptz default=clock_timestamp()",
		"type=text default='md5(''random'')::varchar(8)'", "type=uuid default='''00000000-0000-0000-0000-000000000000''::varchar(36)::uuid'",
		"type=bigint default='coalesce(pg_backend_pid(), 1)'", "type=text default='pg_current_wal_lsn()::text'",
		"type=positive", "type=label", "type=token", "type=token default=NULL", "type=int default=drawn()", "type=int default=fixed()", "type=serial",
	} {
		h, window := extended(t, base, "AddColumn in=t name=c "+column)
		script := migration(t, h, window, emit.Options{Envelope: emit.Caller})
		if rewrites, err := db.rewritesTable(script); err != nil || rewrites != statesRewrite(script) {
			t.Errorf("%s rewrites the table: %v, %v, after:\n%s", column, rewrites, err, script.Text())
		}
	}
}

func TestAFloatKeepsItsDigitsAsText(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), "CREATE TABLE t (id int PRIMARY KEY, v float8, many float8[]);")
	h, window := extended(t, base, "CastColumn on=t.v type=text", "CastColumn on=t.many type=text[]")
	for _, options := range []emit.Options{{}, {Envelope: emit.Independent}, {Online: true}} {
		db.build(base)
		db.exec("INSERT INTO t VALUES (1, 0.30000000000000004, '{0.30000000000000004}')")
		script := migration(t, h, window, options)
		if err := db.Try("SET extra_float_digits = 0;\n" + script.Text()); err != nil {
			t.Fatal(err)
		}
		requireSame(t, "the values", "0.30000000000000004|0.30000000000000004", strings.Join(db.rows("SELECT v, many[1] FROM t"), ", "), script)
	}
}
