-- Drops, guards, transactions and temporary tables, as migrations have them.
COMMENT ON SCHEMA public IS '';
CREATE TABLE a (id int PRIMARY KEY, b int);
CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a);
ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b;
CREATE VIEW over_a AS SELECT * FROM a;
DROP VIEW over_a;
DROP TABLE IF EXISTS a, missing, b;

CREATE TYPE colour AS ENUM ('red');
CREATE SEQUENCE shared;
CREATE FUNCTION one() RETURNS int IMMUTABLE RETURN 1;
CREATE TABLE c (id int PRIMARY KEY DEFAULT nextval('shared'), colour colour, n int DEFAULT one() CHECK (n > one()), m int, g int GENERATED ALWAYS AS (m + 1) STORED);
CREATE TABLE d (c int REFERENCES c);
CREATE INDEX ON c (m, n);
CREATE VIEW over_c AS SELECT colour, id FROM c;
CREATE VIEW over_over AS SELECT id FROM over_c;
DROP TYPE colour CASCADE;
DROP FUNCTION one CASCADE;
DROP SEQUENCE shared CASCADE;
ALTER TABLE c DROP m CASCADE, DROP CONSTRAINT c_pkey CASCADE;
DROP TRIGGER IF EXISTS nothing ON missing;
DROP INDEX IF EXISTS missing;
DROP FUNCTION IF EXISTS missing(int);

CREATE SCHEMA passing;
CREATE TABLE passing.t (id serial PRIMARY KEY);
CREATE TABLE passing.moved (id serial PRIMARY KEY, t int REFERENCES passing.t);
ALTER TABLE passing.moved SET SCHEMA public;
DROP SCHEMA passing CASCADE;
CREATE SCHEMA passing;
CREATE TABLE passing.again (id int);
CREATE SCHEMA before;
CREATE TABLE before.t (id int);
ALTER SCHEMA before RENAME TO after;
CREATE TABLE after.u (id int);
CREATE SCHEMA before;
CREATE TABLE before.v (id int);

BEGIN;
CREATE TABLE kept (id int);
SAVEPOINT s;
CREATE TABLE undone (id int);
ROLLBACK TO s;
SET LOCAL search_path = after;
CREATE TABLE local (id int);
COMMIT;
BEGIN;
DROP TABLE kept;
ROLLBACK;

CREATE TEMP TABLE work AS SELECT 1 AS id;
CREATE INDEX ON work (id);
ALTER TABLE work ADD more int;
INSERT INTO kept SELECT id FROM work;
DROP TABLE work;
CREATE TABLE work (id int);

DO $$ BEGIN CREATE TYPE mood AS ENUM ('ok'); EXCEPTION WHEN duplicate_object THEN NULL; END $$;
DO $$ BEGIN CREATE TYPE mood AS ENUM ('other'); CREATE TABLE never (); EXCEPTION WHEN duplicate_object THEN RAISE NOTICE 'there'; END $$;
DO $$
BEGIN
    IF NOT EXISTS (SELECT 1 FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.typname = 'mood' AND n.nspname = current_schema()) THEN
        CREATE TABLE never ();
    ELSIF NOT EXISTS (SELECT FROM information_schema.columns WHERE table_name = 'kept' AND column_name IN ('m', 'n')) THEN
        ALTER TABLE kept ADD m mood;
        UPDATE kept SET m = 'ok';
    ELSE
        CREATE TABLE never ();
    END IF;
    IF NOT EXISTS (SELECT FROM pg_constraint WHERE conname = 'positive' AND conrelid = 'public.kept'::regclass) THEN
        EXECUTE 'ALTER TABLE kept ADD CONSTRAINT positive CHECK (id > 0)';
    END IF;
    IF to_regclass('missing') IS NOT NULL OR (SELECT count(*) FROM pg_enum WHERE enumtypid = 'mood'::regtype) > 1 THEN
        RETURN;
    END IF;
    BEGIN
        ALTER TABLE kept DROP COLUMN missing;
    EXCEPTION WHEN undefined_column THEN
        CREATE INDEX ON kept (m);
    END;
END $$;
DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'bob') THEN CREATE ROLE bob; END IF; END $$;
DO $$ DECLARE n int; BEGIN FOR n IN 1..2 LOOP INSERT INTO kept VALUES (n); END LOOP; END $$;

-- LIKE names an index after the names that its columns had when it was built, and comes after the table's own keys.
CREATE TABLE pattern (a int UNIQUE DEFERRABLE, b int, c int, d int UNIQUE DEFERRABLE);
CREATE INDEX ON pattern (b, abs(a), abs(b));
CREATE INDEX ON pattern (b, abs(a), abs(b)) WHERE b > 0;
CREATE INDEX ON pattern (c);
ALTER TABLE pattern RENAME a TO new_a;
ALTER TABLE pattern RENAME b TO new_b;
ALTER TABLE pattern RENAME c TO new_c;
ALTER TABLE pattern ALTER new_c TYPE bigint;
CREATE TABLE likeness (LIKE pattern INCLUDING ALL, UNIQUE (d));
CREATE TABLE second_likeness (LIKE likeness INCLUDING ALL);
