SELECT 'index ' || r.name, 'it is invalid, as a failed CREATE INDEX CONCURRENTLY leaves one; drop it or reindex it'
FROM relation r WHERE r.relkind = 'i' AND r.oid IN (SELECT indexrelid FROM pg_index WHERE NOT indisvalid)
UNION ALL
SELECT 'the tie of table ' || name || ' to type ' || format_type(reloftype, NULL), 'it is read as a plain table'
FROM relation WHERE reloftype <> 0
UNION ALL
SELECT format('the user mapping for %I on server %I', usename, srvname), 'it may hold a password' FROM pg_user_mappings
ORDER BY 1
