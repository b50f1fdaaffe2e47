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
    SELECT class || '/' || id, owner, upper(replace(replace(o.type, '-', ' '), ' object', '')) || ' ' || o.identity
    FROM (
        SELECT tableoid, oid, collowner FROM pg_collation
        UNION ALL SELECT tableoid, oid, conowner FROM pg_conversion
        UNION ALL SELECT tableoid, oid, oprowner FROM pg_operator WHERE oprcode <> 0
        UNION ALL SELECT tableoid, oid, opcowner FROM pg_opclass
        UNION ALL SELECT tableoid, oid, opfowner FROM pg_opfamily
        UNION ALL SELECT tableoid, oid, stxowner FROM pg_statistic_ext
        UNION ALL SELECT tableoid, oid, cfgowner FROM pg_ts_config
        UNION ALL SELECT tableoid, oid, dictowner FROM pg_ts_dict
        UNION ALL SELECT tableoid, oid, pubowner FROM pg_publication
        UNION ALL SELECT tableoid, oid, evtowner FROM pg_event_trigger
        UNION ALL SELECT tableoid, oid, fdwowner FROM pg_foreign_data_wrapper
        UNION ALL SELECT tableoid, oid, srvowner FROM pg_foreign_server
    ) rare (class, id, owner) CROSS JOIN pg_identify_object(class, id, 0) o
    WHERE id >= 16384 AND (class, id) NOT IN (SELECT classid, objid FROM extension_member)
    UNION ALL
    -- From PostgreSQL 15 the public schema belongs to whoever owns the database, which is no role to record.
    SELECT '2615/' || oid, nspowner, 'SCHEMA ' || quote_ident(nspname)
    FROM pg_namespace WHERE oid IN (SELECT oid FROM home) AND nspowner::regrole::text <> 'pg_database_owner'
) owned ORDER BY target
