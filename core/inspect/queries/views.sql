SELECT 8, r.object, concat('CREATE ', CASE r.relkind WHEN 'm' THEN 'MATERIALIZED ' END, 'VIEW ', r.name,
    (SELECT clauses FROM stored WHERE oid = r.oid), E' AS\n', rtrim(pg_get_viewdef(r.oid), ';'),
    CASE WHEN NOT r.relispopulated THEN E'\nWITH NO DATA' END)
FROM relation r WHERE r.relkind IN ('v', 'm') ORDER BY r.oid
