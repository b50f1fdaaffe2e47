-- A view with a table function also gives its stored tree: see table_function.go.
SELECT phase, object, sql, CASE WHEN strpos(sql, 'TABLE(') > 0 THEN
    (SELECT ev_action::text FROM pg_rewrite WHERE ev_class = v.oid AND rulename = '_RETURN') END
FROM (
    SELECT 8 AS phase, r.object, r.oid, format('CREATE VIEW %s AS SELECT %s', r.name, (
        SELECT string_agg(format('NULL::%s AS %I', format_type(atttypid, atttypmod), attname), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = r.oid)) AS sql
    FROM relation r WHERE r.relkind = 'v' AND r.oid IN (SELECT oid FROM circular_view)
    UNION ALL
    SELECT CASE WHEN c.oid IS NULL THEN 8 ELSE 10 END, r.object, r.oid,
        concat('CREATE ', CASE WHEN c.oid IS NOT NULL THEN 'OR REPLACE ' WHEN r.relkind = 'm' THEN 'MATERIALIZED ' END, 'VIEW ', r.name,
            (SELECT clauses FROM stored WHERE oid = r.oid), E' AS\n', rtrim(pg_get_viewdef(r.oid), ';'),
            CASE WHEN NOT r.relispopulated THEN E'\nWITH NO DATA' END)
    FROM relation r LEFT JOIN circular_view c ON c.oid = r.oid WHERE r.relkind IN ('v', 'm')
) v ORDER BY oid
