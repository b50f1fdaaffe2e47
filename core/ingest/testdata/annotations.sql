-- Properties that only a statement of their own sets.
CREATE EXTENSION pgcrypto;
CREATE TABLE words (word varchar(20), other text, span int4range, CONSTRAINT apart EXCLUDE USING gist (span WITH &&));
COMMENT ON INDEX apart IS 'the index, not the constraint';
CREATE TABLE more_words (LIKE words INCLUDING ALL);
CREATE INDEX by_lower ON words (span, lower(other));
ALTER INDEX by_lower ALTER COLUMN lower SET STATISTICS 500;
ALTER INDEX by_lower DEPENDS ON EXTENSION pgcrypto;
CREATE INDEX by_upper ON words (upper(word));
ALTER INDEX by_upper ALTER COLUMN 1 SET STATISTICS 20;
ALTER TABLE words ALTER word TYPE varchar(30);

CREATE MATERIALIZED VIEW pairs AS SELECT 1 AS a, 2 AS b;
CREATE INDEX by_a ON pairs (a);
CREATE INDEX by_b ON pairs (b);
ALTER MATERIALIZED VIEW pairs CLUSTER ON by_a;
CLUSTER pairs USING by_b;
ALTER MATERIALIZED VIEW pairs DEPENDS ON EXTENSION pgcrypto;

CREATE FUNCTION noop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
ALTER FUNCTION noop DEPENDS ON EXTENSION pgcrypto;
ALTER FUNCTION noop NO DEPENDS ON EXTENSION pgcrypto;
CREATE TABLE logs (day integer) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF logs FOR VALUES FROM (0) TO (10) PARTITION BY LIST (day);
CREATE TABLE first_day PARTITION OF early FOR VALUES IN (1);
CREATE TABLE second_day PARTITION OF early FOR VALUES IN (2);
CREATE TABLE late PARTITION OF logs FOR VALUES FROM (10) TO (20);
CREATE INDEX by_next ON logs ((day + 1));
ALTER INDEX by_next ALTER COLUMN 1 SET STATISTICS 30;
CREATE TABLE gone PARTITION OF logs FOR VALUES FROM (20) TO (30);
CREATE TRIGGER seen AFTER INSERT ON logs FOR EACH ROW EXECUTE FUNCTION noop();
CREATE TRIGGER changed AFTER UPDATE ON logs FOR EACH ROW EXECUTE FUNCTION noop();
ALTER TRIGGER seen ON logs DEPENDS ON EXTENSION pgcrypto;
ALTER TABLE early DISABLE TRIGGER USER;
ALTER TABLE second_day ENABLE TRIGGER seen;
ALTER TABLE gone DISABLE TRIGGER seen;
ALTER TABLE ONLY logs ENABLE ALWAYS TRIGGER changed;
DROP TABLE gone;
CREATE TABLE later PARTITION OF logs FOR VALUES FROM (20) TO (30);

-- The casts of one statement happen at once.
CREATE TABLE ranges (low text, high text, scale integer, size integer, CHECK (low <= high));
ALTER TABLE ranges DROP scale, ALTER low TYPE integer USING low::integer, ALTER high TYPE integer USING high::integer,
    ALTER size TYPE bigint USING size * scale;
