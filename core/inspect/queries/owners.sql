SELECT 31, object, format('ALTER %s OWNER TO %s', target, owner::regrole) FROM (
    SELECT object, relowner AS owner,
        CASE relkind WHEN 'v' THEN 'VIEW ' WHEN 'm' THEN 'MATERIALIZED VIEW ' WHEN 'S' THEN 'SEQUENCE ' WHEN 'f' THEN 'FOREIGN TABLE ' ELSE 'TABLE ' END || name AS target
    FROM relation
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
       OR relkind = 'S' AND oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refobjsubid > 0)
    UNION ALL
    SELECT object, typowner, CASE typtype WHEN 'd' THEN 'DOMAIN ' ELSE 'TYPE ' END || name
    FROM type WHERE typtype IN ('e', 'd', 'r') OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')
    UNION ALL
    SELECT object, proowner, CASE prokind WHEN 'p' THEN 'PROCEDURE ' WHEN 'a' THEN 'AGGREGATE ' ELSE 'FUNCTION ' END
        || CASE WHEN prokind = 'a' AND pronargs = 0 THEN oid::regproc || '(*)' ELSE oid::regprocedure::text END
    FROM routine
    UNION ALL
    -- From PostgreSQL 15 the public schema belongs to whoever owns the database, which is no role to record.
    SELECT '2615/' || oid, nspowner, 'SCHEMA ' || quote_ident(nspname)
    FROM pg_namespace WHERE oid IN (SELECT oid FROM home) AND nspowner::regrole::text <> 'pg_database_owner'
) owned ORDER BY target
