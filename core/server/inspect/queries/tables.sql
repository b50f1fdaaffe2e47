-- A partition is made as a table of its own and attached later. The primary key comes now, since a view may need it.
SELECT 7, r.object, concat(
    'CREATE ', CASE WHEN r.relkind = 'f' THEN 'FOREIGN ' WHEN r.relpersistence = 'u' THEN 'UNLOGGED ' END, 'TABLE ', r.name,
    ' (', concat_ws(', ', nullif(array_to_string(ARRAY(
        SELECT concat(quote_ident(a.attname), ' ', format_type(a.atttypid, a.atttypmod),
            CASE WHEN a.attfdwoptions IS NOT NULL THEN
                (SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ') || ')' FROM pg_options_to_table(a.attfdwoptions)) END,
            CASE WHEN a.attcollation <> 0 THEN
                (SELECT ' COLLATE ' || a.attcollation::regcollation FROM pg_type WHERE oid = a.atttypid AND typcollation <> a.attcollation) END,
            CASE WHEN a.atthasdef THEN (
                SELECT CASE
                    WHEN a.attgenerated <> '' THEN format(' GENERATED ALWAYS AS (%s)%s', pg_get_expr(adbin, adrelid), CASE a.attgenerated WHEN 's' THEN ' STORED' END)
                    -- A default reads no column, so naming no table spares the server from opening it.
                    WHEN oid NOT IN (SELECT oid FROM late_default) THEN ' DEFAULT ' || pg_get_expr(adbin, 0) END
                FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum)
            WHEN a.attidentity <> '' AND NOT r.relispartition THEN (
                SELECT format(' GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)', CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END,
                    objid::regclass, (SELECT options FROM sequence_option WHERE seqrelid = objid))
                FROM pg_depend
                WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum
                  -- The sum keeps the planner from the other index, in which all relations share one key.
                  AND classid::bigint + 0 = 1259 AND deptype = 'i')
            END,
            -- From PostgreSQL 18 it is a constraint, with a name, and may not be validated yet.
            CASE WHEN NOT a.attnotnull THEN '' WHEN (SELECT current_setting('server_version_num')::int < 180000) THEN ' NOT NULL' ELSE (
                SELECT concat(' CONSTRAINT ' || quote_ident(nullif(conname, r.relname || '_' || a.attname || '_not_null')), ' NOT NULL',
                    CASE WHEN connoinherit THEN ' NO INHERIT' END) FROM pg_constraint
                WHERE conrelid = a.attrelid AND contype = 'n' AND conkey[1] = a.attnum AND convalidated) END)
        FROM pg_attribute a
        WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped AND (a.attislocal OR r.relispartition) ORDER BY a.attnum), ', '), ''),
        'CONSTRAINT ' || quote_ident(k.conname) || ' ' || pg_get_constraintdef(k.oid)), ')',
    CASE WHEN NOT r.relispartition AND r.oid IN (SELECT inhrelid FROM pg_inherits) THEN
        (SELECT ' INHERITS (' || string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) || ')' FROM pg_inherits WHERE inhrelid = r.oid) END,
    CASE r.relkind WHEN 'p' THEN ' PARTITION BY ' || pg_get_partkeydef(r.oid) WHEN 'f' THEN (
        SELECT concat(' SERVER ', (SELECT quote_ident(srvname) FROM pg_foreign_server WHERE oid = ftserver),
            (SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ' ORDER BY option_name) || ')' FROM pg_options_to_table(ftoptions)))
        FROM pg_foreign_table WHERE ftrelid = r.oid) END,
    (SELECT clauses FROM stored WHERE oid = r.oid))
FROM relation r
LEFT JOIN pg_constraint k ON k.conrelid = r.oid AND k.contype = 'p' AND (r.relkind <> 'p' OR k.oid NOT IN (SELECT oid FROM late_key))
WHERE r.relkind IN ('r', 'p', 'f')
ORDER BY r.oid
