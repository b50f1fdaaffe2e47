SELECT (SELECT type || ' ' || identity FROM pg_identify_object(class, oid, 0)), 'retrofit cannot read its kind from a live database; a pg_dump of it can be imported'
FROM (
    SELECT tableoid AS class, oid FROM pg_opclass UNION ALL
    SELECT tableoid, oid FROM pg_opfamily WHERE oid NOT IN (SELECT opcfamily FROM pg_opclass) UNION ALL
    SELECT tableoid, oid FROM pg_conversion UNION ALL
    SELECT tableoid, oid FROM pg_language UNION ALL
    SELECT tableoid, oid FROM pg_am UNION ALL
    SELECT tableoid, oid FROM pg_transform UNION ALL
    SELECT tableoid, oid FROM pg_ts_parser UNION ALL
    SELECT tableoid, oid FROM pg_ts_template UNION ALL
    SELECT tableoid, oid FROM pg_type WHERE typtype IN ('b', 'p') AND typsubscript <> 'array_subscript_handler'::regproc
) o
WHERE oid >= 16384 AND (class, oid) NOT IN (SELECT classid, objid FROM extension_member)
UNION ALL
SELECT 'index ' || r.name, 'it is invalid, as a failed CREATE INDEX CONCURRENTLY leaves one; drop it or reindex it'
FROM relation r WHERE r.relkind = 'i' AND r.oid IN (SELECT indexrelid FROM pg_index WHERE NOT indisvalid)
UNION ALL
SELECT 'the tie of table ' || name || ' to type ' || format_type(reloftype, NULL), 'it is read as a plain table'
FROM relation WHERE reloftype <> 0
UNION ALL
SELECT format('the user mapping for %I on server %I', usename, srvname), 'it may hold a password' FROM pg_user_mappings
ORDER BY 1
