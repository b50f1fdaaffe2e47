-- Names are matched as text, because a regclass cast needs a privilege on the schema.
SELECT name,
    sum(CASE WHEN p.reltuples >= 0 THEN p.reltuples ELSE pg_stat_get_live_tuples(p.oid) END)::bigint,
    sum(pg_total_relation_size(p.oid))::bigint
FROM unnest($1::text[]) name
JOIN pg_class c ON c.relname = (parse_ident(name))[2]
JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname = (parse_ident(name))[1]
LEFT JOIN LATERAL pg_partition_tree(c.oid) tree ON tree.isleaf
JOIN pg_class p ON p.oid = coalesce(tree.relid, c.oid)
GROUP BY name
