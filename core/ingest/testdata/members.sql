-- Grants on the members of extensions.
CREATE SCHEMA stats;
CREATE EXTENSION pg_buffercache SCHEMA stats;
CREATE TABLE stats.earlier (id int);
GRANT SELECT ON ALL TABLES IN SCHEMA stats TO alice;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA stats TO bob;
CREATE TABLE stats.later (id int);
ALTER SCHEMA stats RENAME TO figures;

-- A role is not the table or function of the same name.
CREATE TABLE alice ();
CREATE FUNCTION bob() RETURNS int RETURN 1;
GRANT SELECT ON figures.pg_buffercache TO alice, bob;
REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA figures FROM bob;
