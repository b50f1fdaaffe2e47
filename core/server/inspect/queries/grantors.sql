-- The owners of what has grants, for a read that needs no others.
SELECT 31, object, format('ALTER %s OWNER TO %s', target, owner::regrole) FROM (
    SELECT object, relowner AS owner, 'TABLE ' || name AS target FROM relation
    WHERE relacl IS NOT NULL AND (relkind <> 'S' OR oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refobjsubid > 0))
    UNION ALL
    SELECT object, proowner, 'ROUTINE ' || oid::regprocedure FROM routine WHERE proacl IS NOT NULL AND prokind <> 'a'
    UNION ALL
    SELECT '2615/' || oid, nspowner, 'SCHEMA ' || quote_ident(nspname) FROM pg_namespace
    WHERE oid IN (SELECT oid FROM home) AND nspacl IS NOT NULL AND nspowner::regrole::text <> 'pg_database_owner'
) owned ORDER BY target
