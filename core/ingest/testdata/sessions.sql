-- What a session remembers, and guards that PostgreSQL answers by its own rules.
CREATE SCHEMA side;
SET search_path = side;
DISCARD ALL;
CREATE TABLE plain (a int NOT NULL, gone int);
SELECT set_config('lock_timeout', '0', false), set_config('search_path', 'side', false);
CREATE TABLE by_select ();
RESET ALL;
DO $$ BEGIN PERFORM set_config('search_path', 'side', false); END $$;
CREATE TABLE by_perform ();
RESET ALL;
DO $$ BEGIN SET search_path = side; END $$;
CREATE TABLE by_set ();
RESET ALL;

BEGIN;
CREATE TEMP TABLE plain (a int) ON COMMIT DROP;
COMMIT;
ALTER TABLE plain ADD after_commit int;
CREATE TEMP TABLE plain (a int);
DISCARD TEMP;
ALTER TABLE plain ADD after_discard int;

ALTER TABLE plain ADD CONSTRAINT a_name_that_a_generator_put_together_from_a_table_and_its_columns_check CHECK (a > 0);
CREATE MATERIALIZED VIEW kept AS SELECT 1 AS a;
DO $$ BEGIN
    IF EXISTS (SELECT FROM pg_constraint WHERE conname = 'a_name_that_a_generator_put_together_from_a_table_and_its_columns_check') THEN
        CREATE TABLE found_by_long_name ();
    END IF;
    IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = 'plain'::regclass AND attname = 'gone' AND attisdropped = 'f') THEN
        ALTER TABLE plain DROP gone;
    END IF;
    IF NOT EXISTS (SELECT FROM information_schema.columns WHERE table_name = 'kept') THEN
        CREATE TABLE not_in_the_standard ();
    END IF;
END $$;
