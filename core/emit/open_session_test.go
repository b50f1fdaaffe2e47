package emit_test

import (
	"testing"

	"example.com/retrofit/core/emit"
)

// Each routine holds a type that one of the changes below drops and recreates.
const typeHoldingSchema = `
CREATE TYPE mood AS ENUM ('glad', 'sad');
CREATE TABLE people (id integer PRIMARY KEY, visits integer, note text);
CREATE TABLE diary (felt mood);
CREATE VIEW regulars AS SELECT visits, note FROM people;
CREATE FUNCTION from_json() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN (jsonb_populate_record(NULL::people, '{"note": "a"}')).note; END $$;
CREATE FUNCTION in_array() RETURNS integer LANGUAGE plpgsql SECURITY DEFINER AS $$
	DECLARE found_rows regulars[]; BEGIN SELECT array_agg(regulars) INTO found_rows FROM regulars; RETURN cardinality(found_rows); END $$;
CREATE FUNCTION by_name() RETURNS text LANGUAGE plpgsql AS $$ DECLARE m mood := 'glad'; BEGIN RETURN m; END $$;
CREATE FUNCTION by_column() RETURNS text LANGUAGE plpgsql AS $$ DECLARE m diary.felt%TYPE := 'glad'; BEGIN RETURN m; END $$;`

func TestAnOpenSessionGoesOnUsingARecreatedType(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), typeHoldingSchema)
	for _, change := range []struct {
		line   string
		online bool
	}{
		{"CastColumn on=people.visits type=bigint", false},
		{"CastColumn on=people.visits type=bigint", true},
		{"PartitionTable on=people by='HASH (id)'", false},
		{"DropEnumValue on=mood.sad", false},
	} {
		h, window := extended(t, base, change.line)
		db.build(h)
		want := db.dump()
		db.build(base)
		client := &server{db.DB, t, db.Conn()}
		client.exec(`INSERT INTO people VALUES (1); PREPARE p AS SELECT (jsonb_populate_record(NULL::regulars, '{"note": "a"}')).note`)
		const calls = "EXECUTE p; SELECT from_json(), in_array(), by_name(), by_column()"
		client.exec(calls)
		script := migration(t, h, window, emit.Options{Online: change.online})
		db.psql(script)
		client.exec(calls)
		requireSame(t, "the schema", want, db.dump(), script)
	}
}
