SELECT 'index ' || r.name, 'it is invalid, as a failed CREATE INDEX CONCURRENTLY leaves one; drop it or reindex it'
FROM relation r WHERE r.relkind = 'i' AND r.oid IN (SELECT indexrelid FROM pg_index WHERE NOT indisvalid)
UNION ALL
SELECT 'the tie of table ' || name || ' to type ' || format_type(reloftype, NULL), 'it is read as a plain table'
FROM relation WHERE reloftype <> 0
UNION ALL
SELECT format('the user mapping for %I on server %I', usename, srvname), 'it may hold a password' FROM pg_user_mappings
UNION ALL
SELECT 'the unfinished detach of ' || inhrelid::regclass, 'it is read as a partition; finish with DETACH PARTITION and FINALIZE' FROM pg_inherits WHERE inhdetachpending
UNION ALL
SELECT format('the subscription %I', subname), 'it may hold a password'
FROM pg_subscription WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())
ORDER BY 1
