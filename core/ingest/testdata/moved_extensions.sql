-- Extensions move after tables, views and routines have named their members with a schema.
CREATE EXTENSION pgcrypto;
CREATE EXTENSION citext;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION hstore;
CREATE DOMAIN mail AS public.citext;
CREATE TABLE people (
    login public.citext CHECK (login OPERATOR(public.<>) 'root'::public.citext),
    aliases public.citext[],
    token uuid DEFAULT public.gen_random_uuid(),
    hash bytea DEFAULT public.digest('x', 'sha1'),
    tags public.hstore DEFAULT public.hstore('a', 'b'),
    name text
);
CREATE INDEX ON people USING gin (name public.gin_trgm_ops);
CREATE INDEX ON people USING gin (tags public.gin_hstore_ops);
CREATE POLICY alike ON people USING (public.similarity(name, 'x') > 0.5);
CREATE VIEW salted AS SELECT public.crypt(name, gen_salt('bf')), name OPERATOR(public.%) 'x' AS near, name::public.citext FROM people;
CREATE FUNCTION same(a public.citext) RETURNS public.citext LANGUAGE sql AS 'SELECT a';
CREATE SCHEMA extensions;
ALTER EXTENSION pgcrypto SET SCHEMA extensions;
ALTER EXTENSION citext SET SCHEMA extensions;
ALTER EXTENSION pg_trgm SET SCHEMA extensions;
COMMENT ON FUNCTION same IS 'still found';
