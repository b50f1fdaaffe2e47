-- The schema public is renamed and created again. It needs PostgreSQL 15.
-- On 14, pg_dump shows equal privileges differently for the first public and for a new one.
CREATE TABLE notes (id int);
REVOKE ALL ON SCHEMA public FROM PUBLIC;
ALTER SCHEMA public RENAME TO earlier;
ALTER SCHEMA earlier OWNER TO alice;
CREATE SCHEMA public;
CREATE TABLE public.notes (body text);
