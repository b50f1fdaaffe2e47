SELECT phase, object, sql FROM (
    SELECT 0 AS phase, '2615/' || oid AS object, CASE WHEN nspname <> 'public' THEN format('CREATE SCHEMA %I', nspname) END AS sql, oid
    FROM pg_namespace WHERE oid IN (SELECT oid FROM home)
    UNION ALL
    SELECT 1, '3079/' || oid, format('CREATE EXTENSION IF NOT EXISTS %I WITH SCHEMA %s', extname, extnamespace::regnamespace), oid
    FROM pg_extension WHERE oid >= 16384
    UNION ALL
    SELECT 2, r.object, format('CREATE %sSEQUENCE %s AS %s %s',
        CASE r.relpersistence WHEN 'u' THEN 'UNLOGGED ' END, r.name, format_type(s.seqtypid, NULL), s.options), r.oid
    FROM relation r JOIN sequence_option s ON s.seqrelid = r.oid
    WHERE r.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'i' AND refobjsubid > 0)
    UNION ALL
    SELECT 11, r.object, format('ALTER SEQUENCE %s OWNED BY %s.%I', r.name, d.refobjid::regclass,
        (SELECT attname FROM pg_attribute WHERE attrelid = d.refobjid AND attnum = d.refobjsubid)), r.oid
    FROM relation r JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = r.oid
    WHERE r.relkind = 'S' AND d.deptype = 'a' AND d.refobjsubid > 0
) s ORDER BY oid
