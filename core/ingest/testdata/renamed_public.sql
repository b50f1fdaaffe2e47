-- The schema public is renamed and created again.
CREATE TABLE notes (id int);
REVOKE ALL ON SCHEMA public FROM PUBLIC;
ALTER SCHEMA public RENAME TO earlier;
ALTER SCHEMA earlier OWNER TO alice;
CREATE SCHEMA public;
CREATE TABLE public.notes (body text);
