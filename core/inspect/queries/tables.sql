, definition AS (
    SELECT a.attrelid, string_agg(concat(quote_ident(a.attname), ' ', format_type(a.atttypid, a.atttypmod),
        (SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ') || ')'
         FROM pg_options_to_table(a.attfdwoptions) WHERE a.attfdwoptions IS NOT NULL),
        CASE WHEN a.attcollation <> t.typcollation THEN ' COLLATE ' || a.attcollation::regcollation END,
        CASE
            WHEN a.attgenerated <> '' THEN format(' GENERATED ALWAYS AS (%s)%s', pg_get_expr(d.adbin, d.adrelid), CASE a.attgenerated WHEN 's' THEN ' STORED' END)
            -- A default reads no column, so naming no table spares the server from opening it.
            WHEN a.atthasdef AND d.oid NOT IN (SELECT oid FROM late_default) THEN ' DEFAULT ' || pg_get_expr(d.adbin, 0)
            WHEN a.attidentity <> '' AND NOT r.relispartition THEN (
                SELECT format(' GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)', CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END,
                    objid::regclass, (SELECT options FROM sequence_option WHERE seqrelid = objid))
                FROM pg_depend
                WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum AND classid = 'pg_class'::regclass AND deptype = 'i')
        END,
        CASE WHEN n.conname <> r.relname || '_' || a.attname || '_not_null' THEN ' CONSTRAINT ' || quote_ident(n.conname) END,
        CASE WHEN a.attnotnull THEN ' NOT NULL' END), ', ' ORDER BY a.attnum) AS columns
    FROM relation r
    JOIN pg_attribute a ON a.attrelid = r.oid AND a.attrelid >= 16384 AND a.attnum > 0 AND NOT a.attisdropped AND (a.attislocal OR r.relispartition)
    JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
    LEFT JOIN pg_constraint n ON n.contype = 'n' AND n.conrelid = a.attrelid AND n.conkey[1] = a.attnum
    WHERE r.relkind IN ('r', 'p', 'f')
    GROUP BY a.attrelid
)
-- A partition is made as a table of its own and attached later. The primary key comes now, since a view may need it.
SELECT 7, r.object, concat(
    'CREATE ', CASE WHEN r.relkind = 'f' THEN 'FOREIGN ' WHEN r.relpersistence = 'u' THEN 'UNLOGGED ' END, 'TABLE ', r.name,
    ' (', concat_ws(', ', c.columns, 'CONSTRAINT ' || quote_ident(k.conname) || ' ' || pg_get_constraintdef(k.oid)), ')',
    CASE WHEN NOT r.relispartition AND r.oid IN (SELECT inhrelid FROM pg_inherits) THEN
        (SELECT ' INHERITS (' || string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) || ')' FROM pg_inherits WHERE inhrelid = r.oid) END,
    CASE r.relkind WHEN 'p' THEN ' PARTITION BY ' || pg_get_partkeydef(r.oid) WHEN 'f' THEN (
        SELECT concat(' SERVER ', (SELECT quote_ident(srvname) FROM pg_foreign_server WHERE oid = ftserver),
            (SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ' ORDER BY option_name) || ')' FROM pg_options_to_table(ftoptions)))
        FROM pg_foreign_table WHERE ftrelid = r.oid) END,
    (SELECT clauses FROM stored WHERE oid = r.oid))
FROM relation r
LEFT JOIN definition c ON c.attrelid = r.oid
LEFT JOIN pg_constraint k ON k.conrelid = r.oid AND k.contype = 'p'
WHERE r.relkind IN ('r', 'p', 'f')
ORDER BY r.oid
