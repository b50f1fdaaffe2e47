-- The forms of PostgreSQL 17 and 18.
CREATE EXTENSION btree_gist;
CREATE TABLE stays (
    room int CONSTRAINT room_given NOT NULL, during daterange, guest text, doc jsonb,
    twice int GENERATED ALWAYS AS (room * 2), thrice int GENERATED ALWAYS AS (room * 3) STORED,
    NOT NULL guest, PRIMARY KEY (room, during WITHOUT OVERLAPS), CHECK (room > 0) NOT ENFORCED
);
CREATE TABLE visits (room int, during daterange, note text, FOREIGN KEY (room, PERIOD during) REFERENCES stays (room, PERIOD during));
ALTER TABLE visits ADD CONSTRAINT noted NOT NULL note, ALTER room SET NOT NULL, ALTER CONSTRAINT visits_room_during_fkey NOT ENFORCED;
ALTER TABLE visits DROP CONSTRAINT visits_room_not_null;
ALTER TABLE stays ALTER thrice SET EXPRESSION AS (room * 30);
CREATE VIEW names AS SELECT JSON_VALUE(doc, '$.name' RETURNING text) AS name FROM stays;
CREATE TABLE renamed (id int PRIMARY KEY, a int NOT NULL, b serial, c int GENERATED ALWAYS AS IDENTITY);
ALTER TABLE renamed RENAME a TO z;
ALTER TABLE renamed RENAME TO moved;
CREATE TABLE split (id int NOT NULL) PARTITION BY LIST (id);
CREATE TABLE split_1 PARTITION OF split FOR VALUES IN (1);
CREATE TABLE split_2 (id int NOT NULL);
ALTER TABLE split ATTACH PARTITION split_2 FOR VALUES IN (2);
CREATE TABLE liked (LIKE stays);

-- A parent's index does not adopt a partition's that treats NULLs another way.
CREATE TABLE tickets (kind int, code int) PARTITION BY LIST (kind);
CREATE TABLE tickets_rest PARTITION OF tickets DEFAULT;
CREATE UNIQUE INDEX own_code ON tickets_rest (kind, code);
CREATE UNIQUE INDEX one_code ON tickets (kind, code) NULLS NOT DISTINCT;
