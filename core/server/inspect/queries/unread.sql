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
UNION ALL
SELECT DISTINCT format('the grantor %s of privileges on %s', grantor::regrole, name), 'they are read as the owner''s grants' FROM (
    SELECT name, relowner, relacl FROM relation WHERE relacl IS NOT NULL
    UNION ALL SELECT name, relowner, attacl FROM relation r JOIN pg_attribute ON attrelid = r.oid WHERE attacl IS NOT NULL AND NOT attisdropped
    UNION ALL SELECT oid::regprocedure::text, proowner, proacl FROM routine WHERE proacl IS NOT NULL
    UNION ALL SELECT name, typowner, typacl FROM type WHERE typacl IS NOT NULL
    UNION ALL SELECT quote_ident(nspname), nspowner, nspacl FROM pg_namespace WHERE oid IN (SELECT oid FROM home)
    UNION ALL SELECT quote_ident(fdwname), fdwowner, fdwacl FROM pg_foreign_data_wrapper
    UNION ALL SELECT quote_ident(srvname), srvowner, srvacl FROM pg_foreign_server
) granted (name, owner, acl), aclexplode(nullif(acl, '{}')) WHERE grantor <> owner
UNION ALL
SELECT format('the revoke of %s on %s from its owner', string_agg(privilege_type, ', ' ORDER BY privilege_type), name), 'an owner is taken to hold every privilege' FROM (
    SELECT name, CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner, relacl FROM relation WHERE relacl IS NOT NULL
    UNION ALL SELECT oid::regprocedure::text, 'f', proowner, proacl FROM routine WHERE proacl IS NOT NULL
    UNION ALL SELECT name, 'T', typowner, typacl FROM type WHERE typacl IS NOT NULL
    UNION ALL SELECT quote_ident(nspname), 'n', nspowner, nspacl FROM pg_namespace WHERE oid IN (SELECT oid FROM home) AND nspacl IS NOT NULL
) owned (name, kind, owner, acl), LATERAL (
    SELECT privilege_type FROM aclexplode(acldefault(kind, owner)) WHERE grantee = owner
    EXCEPT SELECT privilege_type FROM aclexplode(nullif(acl, '{}')) WHERE grantee = owner
) revoked
GROUP BY name, kind
ORDER BY 1
