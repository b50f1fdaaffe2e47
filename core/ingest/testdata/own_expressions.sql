-- Partitions and child tables that compute a column in their own way. It needs PostgreSQL 17.
CREATE TABLE sums (a integer, b integer GENERATED ALWAYS AS (a * 2) STORED) PARTITION BY LIST (a);
CREATE TABLE ones PARTITION OF sums (b GENERATED ALWAYS AS (a * 3) STORED) FOR VALUES IN (1);
CREATE TABLE twos (a integer, b integer GENERATED ALWAYS AS (a * 4) STORED);
ALTER TABLE sums ATTACH PARTITION twos FOR VALUES IN (2);
CREATE TABLE threes PARTITION OF sums FOR VALUES IN (3);
ALTER TABLE threes ALTER b SET EXPRESSION AS (a * 5);
CREATE TABLE fours PARTITION OF sums FOR VALUES IN (4);
ALTER TABLE ONLY sums ALTER b SET EXPRESSION AS (a * 6);
CREATE TABLE fives PARTITION OF sums FOR VALUES IN (5);

CREATE TABLE parent (a integer, b integer GENERATED ALWAYS AS (a + 1) STORED);
CREATE TABLE child (b integer GENERATED ALWAYS AS (a + 2) STORED) INHERITS (parent);
