-- Partitions and inheritance.
CREATE TABLE regions (id int PRIMARY KEY);
CREATE TABLE events (
    id bigint GENERATED ALWAYS AS IDENTITY, at date NOT NULL, region int REFERENCES regions, note text DEFAULT 'n' CHECK (note <> ''),
    doubled int GENERATED ALWAYS AS (region * 2) STORED, PRIMARY KEY (id, at, region)
) PARTITION BY RANGE (at);
CREATE INDEX ON events (lower(note));
ALTER TABLE events ALTER note SET STORAGE MAIN;
CREATE TABLE events_2020 PARTITION OF events (note DEFAULT 'old' NOT NULL, CONSTRAINT small CHECK (region < 9), UNIQUE (note))
    FOR VALUES FROM (MINVALUE) TO ('2021-01-01') WITH (fillfactor = 80);
CREATE TABLE events_2021 PARTITION OF events FOR VALUES FROM ('2021-01-01') TO ('2022-01-01') PARTITION BY LIST (region);
CREATE TABLE events_2021_1 PARTITION OF events_2021 FOR VALUES IN (1, 2);
CREATE TABLE events_2021_rest PARTITION OF events_2021 DEFAULT;
CREATE TABLE events_2022 (note text, region int NOT NULL, at date NOT NULL, id bigint NOT NULL,
    doubled int GENERATED ALWAYS AS (region * 2) STORED, CONSTRAINT events_note_check CHECK (note <> ''));
CREATE INDEX own_name ON events_2022 (lower(note));
ALTER TABLE events ATTACH PARTITION events_2022 FOR VALUES FROM ('2022-01-01') TO ('2023-01-01');
CREATE TABLE events_2023 PARTITION OF events FOR VALUES FROM ('2023-01-01') TO ('2024-01-01');
ALTER TABLE events DETACH PARTITION events_2023;
ALTER TABLE events ADD extra int DEFAULT 3, ADD CHECK (extra > 0);
ALTER TABLE events RENAME extra TO more;
CREATE INDEX by_more ON ONLY events (more);
CREATE INDEX by_more_2020 ON events_2020 (more);
ALTER INDEX by_more ATTACH PARTITION by_more_2020;
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER passing AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION pass();
COMMENT ON COLUMN events_2021_1.note IS 'a copy';
CREATE TABLE events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
ALTER TABLE events DETACH PARTITION events_2024;

CREATE TABLE hashed (id int PRIMARY KEY, name text) PARTITION BY HASH (id);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE pointing (id int REFERENCES hashed);
ALTER TABLE hashed_0 RENAME TO hashed_even;
CREATE TABLE lettered (name text) PARTITION BY LIST (left(name, 1) COLLATE "C");

CREATE TABLE things (id serial, name text NOT NULL DEFAULT 'thing', CHECK (id > 0), CONSTRAINT alone CHECK (id < 9) NO INHERIT);
CREATE TABLE priced (price numeric, name text);
CREATE TABLE tools (weight int, name text NOT NULL DEFAULT 'tool', CONSTRAINT things_id_check CHECK (id > 0)) INHERITS (things, priced);
CREATE TABLE games (id int NOT NULL CONSTRAINT things_id_check CHECK (id > 0)) INHERITS (things);
CREATE TABLE blanks (name text NOT NULL DEFAULT NULL) INHERITS (things);
CREATE TABLE toys () INHERITS (things);
ALTER TABLE things ADD colour text;
ALTER TABLE ONLY toys ALTER name SET DEFAULT 'toy';
ALTER TABLE toys ALTER colour SET NOT NULL;
CREATE TABLE adopted (price numeric, name text, age int);
ALTER TABLE adopted INHERIT priced;
CREATE TABLE freed () INHERITS (priced);
ALTER TABLE freed NO INHERIT priced;
ALTER TABLE priced ADD gone int;
ALTER TABLE priced DROP gone;
CREATE TABLE merged (a int);
CREATE TABLE merging (b int) INHERITS (merged);
ALTER TABLE merged ADD b int;

-- A new foreign key of a partitioned table adopts its partitions' matching ones, and OR REPLACE does so for a trigger.
CREATE TABLE visits (kind int, region int) PARTITION BY LIST (kind);
CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1);
CREATE TABLE visits_2 PARTITION OF visits FOR VALUES IN (2) PARTITION BY LIST (region);
CREATE TABLE visits_2_rest PARTITION OF visits_2 DEFAULT;
CREATE TABLE visits_3 PARTITION OF visits FOR VALUES IN (3);
ALTER TABLE visits_1 ADD CONSTRAINT visited FOREIGN KEY (region) REFERENCES regions NOT VALID;
ALTER TABLE visits_1 VALIDATE CONSTRAINT visited;
ALTER TABLE visits_2_rest ADD FOREIGN KEY (region) REFERENCES regions (id);
ALTER TABLE visits_3 ADD FOREIGN KEY (region) REFERENCES regions ON DELETE CASCADE;
ALTER TABLE visits ADD CONSTRAINT visited FOREIGN KEY (region) REFERENCES regions;
CREATE TRIGGER passing BEFORE INSERT ON visits_2_rest FOR EACH ROW EXECUTE FUNCTION pass();
CREATE OR REPLACE TRIGGER passing AFTER INSERT ON visits FOR EACH ROW EXECUTE FUNCTION pass();

-- A parent's index adopts a partition's whatever its sort order. From 17 on ATTACH wants the same kind of key, and ADD does not.
CREATE TABLE ranks (r int NOT NULL, s varchar NOT NULL) PARTITION BY LIST (r);
CREATE TABLE ranks_1 PARTITION OF ranks (UNIQUE (r)) FOR VALUES IN (1);
CREATE INDEX ON ranks_1 (r DESC NULLS LAST);
CREATE INDEX ranks_1_lowered ON ranks_1 ((LOWER(s)) DESC);
CREATE INDEX ranks_1_upper ON ranks_1 (upper(s) DESC);
CREATE INDEX ranks_1_collated ON ranks_1 (s COLLATE "C" varchar_pattern_ops);
CREATE INDEX ranks_1_pattern ON ranks_1 (s varchar_pattern_ops DESC);
CREATE INDEX ON ranks (r int4_ops);
CREATE INDEX ON ranks (lower(s));
CREATE INDEX ON ranks (s text_pattern_ops);
ALTER TABLE ranks ADD PRIMARY KEY (r);
CREATE TABLE ranks_2 (r int NOT NULL UNIQUE, s varchar NOT NULL);
CREATE INDEX ON ranks_2 (r DESC);
ALTER TABLE ranks ATTACH PARTITION ranks_2 FOR VALUES IN (2);

-- A child with no default, whose parents' defaults conflict.
CREATE TABLE public.gives_one (a int DEFAULT 1);
CREATE TABLE public.gives_two (a int DEFAULT 2);
CREATE TABLE public.takes_neither (a int DEFAULT NULL) INHERITS (public.gives_one, public.gives_two);
