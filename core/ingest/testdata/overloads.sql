-- A call keeps its function when a later one of that name would fit it better.
CREATE FUNCTION f(bigint) RETURNS int IMMUTABLE RETURN 1;
CREATE TABLE t (i int DEFAULT f(1), j int CHECK (f(j) = 1), s varchar(9));
CREATE INDEX ON t (f(j + 1)) WHERE f(i) > 0;
CREATE POLICY p ON t USING (f(i) = 1) WITH CHECK (f(j) = 1);
CREATE VIEW v (a) WITH (security_barrier) AS SELECT f(i), upper(s), s FROM t;
CREATE FUNCTION f(int) RETURNS int IMMUTABLE RETURN 2;
CREATE FUNCTION upper(varchar) RETURNS text IMMUTABLE RETURN 'own';

CREATE FUNCTION g(numeric) RETURNS int RETURN 1;
CREATE VIEW w AS SELECT g(1) AS a, g(2::bigint) AS b;
CREATE FUNCTION h(int) RETURNS int RETURN 2;
ALTER FUNCTION h RENAME TO g;
CREATE SCHEMA s;
CREATE FUNCTION s.g(bigint) RETURNS int RETURN 3;
CREATE FUNCTION k(numeric) RETURNS int RETURN 1;
CREATE VIEW x AS SELECT k(1);
CREATE FUNCTION s.k(int) RETURNS int RETURN 3;
ALTER FUNCTION s.k SET SCHEMA public;
