-- PostgreSQL keeps the types that it gave to constants when a column's type changes under them.
CREATE TABLE t (
    a varchar(10) DEFAULT 'x' CHECK (a IN ('x', 'y')),
    b text DEFAULT 'y' CHECK (b <> '') CHECK (length(b) < 9) CHECK (b IN ('y', 'z')),
    c timestamp DEFAULT '2020-01-01' CHECK (c > '2019-01-01'),
    d int DEFAULT 0 CHECK (d >= 0),
    e numeric DEFAULT 0 CHECK (e >= 0),
    f json DEFAULT '{}',
    g varchar(5) DEFAULT NULL,
    h char(2) DEFAULT 'ab' CHECK (h <> 'zz'),
    i int DEFAULT '5',
    j serial,
    k float8 DEFAULT 1 CHECK (k BETWEEN 0 AND 1.5),
    l varchar(10) CHECK (l <> '' AND l LIKE 'a%'),
    m timestamp DEFAULT now()
);
CREATE INDEX ON t (lower(a)) WHERE a <> 'x';
CREATE INDEX ON t (c) WHERE c > '2021-01-01';
CREATE INDEX ON t (coalesce(l, ''));
ALTER TABLE t ALTER a TYPE text, ALTER b TYPE varchar(20), ALTER d TYPE numeric, ALTER e TYPE int, ALTER f TYPE jsonb USING f::jsonb,
    ALTER g TYPE text, ALTER h TYPE text, ALTER i TYPE bigint, ALTER j TYPE bigint, ALTER k TYPE numeric, ALTER l TYPE text, ALTER m TYPE timestamptz;
ALTER TABLE t ALTER c TYPE date;

CREATE TYPE state AS ENUM ('new', 'done');
CREATE TABLE jobs (s state DEFAULT 'new');
ALTER TYPE state RENAME TO state_old;
CREATE TYPE state AS ENUM ('new', 'running', 'done');
ALTER TABLE jobs ALTER s DROP DEFAULT, ALTER s TYPE state USING s::text::state, ALTER s SET DEFAULT 'running';
DROP TYPE state_old;
