CREATE SCHEMA "Odd Schema";
COMMENT ON SCHEMA "Odd Schema" IS 'it''s odd';
CREATE EXTENSION citext;
CREATE COLLATION plain (locale = 'C');
CREATE TYPE mood AS ENUM ('low', 'it''s ok');
CREATE DOMAIN percent AS numeric(5,2) NOT NULL DEFAULT 0 CONSTRAINT sane CHECK (VALUE BETWEEN 0 AND 100);
COMMENT ON CONSTRAINT sane ON DOMAIN percent IS 'bounds';
CREATE TYPE reading AS (share percent, label text COLLATE "C");
COMMENT ON COLUMN reading.label IS 'free text';
CREATE TYPE span AS RANGE (subtype = float8, subtype_diff = float8mi);
CREATE SEQUENCE countdown AS integer INCREMENT -2 CYCLE;

CREATE TABLE people (
    id bigint GENERATED ALWAYS AS IDENTITY (START 10) PRIMARY KEY WITH (fillfactor = 80),
    ticket serial UNIQUE,
    email citext NOT NULL CHECK (email <> ''),
    name text COLLATE plain,
    shout text GENERATED ALWAYS AS (upper(name)) STORED,
    mood mood DEFAULT 'low',
    last reading,
    rank integer
) WITH (fillfactor = 70, toast.autovacuum_enabled = false);
CREATE FUNCTION next_rank() RETURNS integer LANGUAGE sql STABLE BEGIN ATOMIC SELECT max(rank) + 1 FROM people; END;
ALTER TABLE people ALTER rank SET DEFAULT next_rank(), ALTER name SET STATISTICS 500, ALTER name SET STORAGE EXTERNAL, ALTER rank SET (n_distinct = 5);
CREATE UNIQUE INDEX people_email ON people (email);
CREATE INDEX ON people (lower(name) DESC) INCLUDE (mood) WHERE rank > 0;
ALTER TABLE people CLUSTER ON people_email, REPLICA IDENTITY USING INDEX people_email, ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON people FOR UPDATE TO pg_monitor USING (name = current_user) WITH CHECK (rank < 9);
COMMENT ON COLUMN people.email IS 'a \ and a line
break';
COMMENT ON INDEX people_pkey IS 'the index';
COMMENT ON CONSTRAINT people_pkey ON people IS 'the key';
COMMENT ON SEQUENCE people_id_seq IS 'the counter';

CREATE TABLE "Odd Schema"."Stays" (during span, guest bigint REFERENCES people ON DELETE SET NULL DEFERRABLE, EXCLUDE USING gist (during WITH &&));
ALTER TABLE "Odd Schema"."Stays" ADD CHECK (guest > 0) NOT VALID;
CREATE UNLOGGED TABLE notes (body text DEFAULT '', CHECK (body <> 'x'));
CREATE TABLE keyed (a varchar(9), "B" integer, c text);
CREATE INDEX ON keyed ("B", a, "B");
CREATE INDEX ON keyed (a bpchar_ops);
CREATE INDEX ON keyed (c text_pattern_ops);
CREATE INDEX ON keyed (c COLLATE "C");
CREATE INDEX ON keyed ("B" NULLS FIRST);
CREATE INDEX ON keyed USING hash ("B");
CREATE INDEX ON keyed (c) WITH (fillfactor = 50);
CREATE TABLE memos (urgent boolean) INHERITS (notes);
CREATE TABLE defaulted (a int DEFAULT 1, b varchar(5) DEFAULT 'x');
CREATE TABLE undefaulted (a int DEFAULT NULL, b varchar(5)) INHERITS (defaulted);
ALTER TABLE undefaulted ALTER b DROP DEFAULT;
ALTER TABLE memos ALTER body SET DEFAULT 'memo', ALTER body SET NOT NULL;

CREATE TABLE events (at date, who bigint REFERENCES people, kind text CHECK (kind <> ''), PRIMARY KEY (at, who), UNIQUE (at, kind)) PARTITION BY RANGE (at);
CREATE INDEX ON events (kind);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE events_new PARTITION OF events DEFAULT;
ALTER INDEX events_new_kind_idx RENAME TO fresh_kinds;

CREATE VIEW crowd WITH (security_barrier) AS SELECT p.id, p.name, count(*) FROM people p JOIN events e ON e.who = p.id GROUP BY p.id;
ALTER VIEW crowd ALTER name SET DEFAULT 'nobody';
CREATE FUNCTION loudest() RETURNS SETOF crowd LANGUAGE sql AS 'SELECT * FROM public.crowd';
CREATE MATERIALIZED VIEW loud AS SELECT name FROM loudest();
CREATE INDEX ON loud (name);
CREATE VIEW ring AS SELECT 1 AS n;
CREATE FUNCTION around() RETURNS SETOF ring LANGUAGE sql AS 'SELECT 1';
CREATE OR REPLACE VIEW ring AS SELECT n FROM around();
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER stamp BEFORE UPDATE OF name ON people FOR EACH ROW WHEN (OLD.name IS DISTINCT FROM NEW.name) EXECUTE FUNCTION stamp('a');
ALTER TABLE people DISABLE TRIGGER stamp;
CREATE TRIGGER stamp AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE PROCEDURE tidy(INOUT n integer DEFAULT 1) LANGUAGE sql AS 'SELECT 1';
CREATE AGGREGATE glue(text) (SFUNC = textcat, STYPE = text, INITCOND = '');
CREATE RULE quiet AS ON DELETE TO notes DO INSTEAD NOTHING;
CREATE STATISTICS pairs (dependencies) ON name, mood FROM people;
CREATE OPERATOR === (FUNCTION = texteq, LEFTARG = text, RIGHTARG = text);
CREATE CAST (mood AS text) WITH INOUT AS ASSIGNMENT;
CREATE TEXT SEARCH DICTIONARY terse (TEMPLATE = simple, stopwords = english);
CREATE TEXT SEARCH CONFIGURATION brief (PARSER = default);
ALTER TEXT SEARCH CONFIGURATION brief ADD MAPPING FOR asciiword WITH terse, simple;
CREATE OPERATOR CLASS backwards FOR TYPE integer USING btree AS OPERATOR 1 >, OPERATOR 3 =, FUNCTION 1 btint4cmp(integer, integer);
ALTER OPERATOR FAMILY backwards USING btree ADD OPERATOR 3 = (integer, bigint);
CREATE TYPE score;
CREATE FUNCTION score_in(cstring) RETURNS score LANGUAGE internal IMMUTABLE STRICT AS 'int4in';
CREATE FUNCTION score_out(score) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'int4out';
CREATE TYPE score (INPUT = score_in, OUTPUT = score_out, LIKE = integer);
CREATE CONVERSION from_latin FOR 'LATIN1' TO 'UTF8' FROM iso8859_1_to_utf8;
CREATE LANGUAGE again HANDLER plpgsql_call_handler;
CREATE ACCESS METHOD pile TYPE TABLE HANDLER heap_tableam_handler;
CREATE TEXT SEARCH TEMPLATE bare (LEXIZE = dsimple_lexize);
CREATE FUNCTION watch() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE EVENT TRIGGER watch ON ddl_command_end WHEN TAG IN ('DROP TABLE') EXECUTE FUNCTION watch();
CREATE PUBLICATION feed FOR TABLE people WITH (publish = 'insert');
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER far FOREIGN DATA WRAPPER nowhere OPTIONS (region 'north');
CREATE FOREIGN TABLE distant (id integer OPTIONS (source 'key')) SERVER far OPTIONS (sheet '1');

GRANT SELECT, UPDATE (name) ON people TO pg_monitor;
GRANT USAGE ON SEQUENCE countdown TO pg_monitor WITH GRANT OPTION;
CREATE TABLE keyed_late (id int NOT NULL) PARTITION BY LIST (id);
CREATE TABLE keyed_late_rest PARTITION OF keyed_late (UNIQUE (id)) DEFAULT;
ALTER TABLE keyed_late ADD PRIMARY KEY (id);
GRANT USAGE ON SCHEMA "Odd Schema" TO PUBLIC;
REVOKE EXECUTE ON FUNCTION stamp FROM PUBLIC;
ALTER TABLE memos OWNER TO pg_monitor;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO pg_monitor;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
