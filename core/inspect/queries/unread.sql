SELECT 'index ' || r.name, 'it is invalid, as a failed CREATE INDEX CONCURRENTLY leaves one; drop it or reindex it'
FROM relation r WHERE r.relkind = 'i' AND r.oid IN (SELECT indexrelid FROM pg_index WHERE NOT indisvalid)
UNION ALL
SELECT 'the tie of table ' || name || ' to type ' || format_type(reloftype, NULL), 'it is read as a plain table'
FROM relation WHERE reloftype <> 0
UNION ALL
SELECT format('the user mapping for %I on server %I', usename, srvname), 'it may hold a password' FROM pg_user_mappings
UNION ALL
SELECT format('the NOT NULL constraint %I of %s', conname, conrelid::regclass), 'it is NOT VALID, so its column is read as nullable; validate it'
FROM pg_constraint WHERE contype = 'n' AND NOT convalidated AND conislocal AND (SELECT current_setting('server_version_num')::int >= 180000)
UNION ALL
SELECT format('NO INHERIT on the NOT NULL constraint %I of %s', conname, conrelid::regclass), 'the constraint is read as a plain one'
FROM pg_constraint WHERE contype = 'n' AND connoinherit AND conrelid <> 0 AND (SELECT current_setting('server_version_num')::int >= 180000)
UNION ALL
SELECT format('the comment on the NOT NULL constraint %I', conname), 'no op records one'
FROM pg_description d JOIN pg_constraint c ON c.oid = d.objoid WHERE d.classoid = 'pg_constraint'::regclass AND contype = 'n'
UNION ALL
SELECT 'a statistics target of index ' || indexrelid::regclass, 'no op records one'
FROM pg_index WHERE indexprs IS NOT NULL AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = indexrelid AND attstattarget >= 0 OFFSET 0)
UNION ALL
SELECT format('the state of trigger %I on %s', tgname, tgrelid::regclass), 'it is read as that of the partitioned table''s trigger'
FROM pg_trigger t WHERE tgconstraint = 0 AND tgparentid <> 0 AND tgenabled <> (SELECT tgenabled FROM pg_trigger WHERE oid = t.tgparentid)
UNION ALL
SELECT 'the unfinished detach of ' || inhrelid::regclass, 'it is read as a partition; finish with DETACH PARTITION and FINALIZE' FROM pg_inherits WHERE inhdetachpending
UNION ALL
SELECT format('what %s grants by default on large objects', defaclrole::regrole), 'no op records it' FROM pg_default_acl WHERE defaclobjtype = 'L'
UNION ALL
SELECT format('the subscription %I', subname), 'it may hold a password'
FROM pg_subscription WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())
UNION ALL
SELECT DISTINCT 'every security label of ' || provider, 'no op records one' FROM pg_seclabel
ORDER BY 1
