-- The rare properties that a statement of their own sets.
SELECT 31, object, sql FROM (
    SELECT 0 AS depth, x.object, format('ALTER TABLE ONLY %s ALTER COLUMN %s SET STATISTICS %s', x.name, a.attnum, a.attstattarget) AS sql
    FROM pg_index i JOIN relation x ON x.oid = i.indexrelid JOIN pg_attribute a ON a.attrelid = i.indexrelid
    WHERE i.indexprs IS NOT NULL AND a.attstattarget >= 0
    UNION ALL
    -- A partition's state reaches its own partitions, so it comes before theirs.
    SELECT (SELECT count(*) FROM pg_partition_ancestors(t.tgrelid)), r.object, format('ALTER TABLE %s %s TRIGGER %I', r.name,
        '{"O": "ENABLE", "D": "DISABLE", "R": "ENABLE REPLICA", "A": "ENABLE ALWAYS"}'::jsonb ->> t.tgenabled::text, t.tgname)
    FROM pg_trigger t JOIN pg_trigger above ON above.oid = t.tgparentid JOIN relation r ON r.oid = t.tgrelid
    WHERE t.tgparentid <> 0 AND t.tgenabled <> above.tgenabled
      AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = t.tgconstraint AND contype <> 't')
    UNION ALL
    SELECT 0, l.classoid || '/' || l.objoid, format('SECURITY LABEL FOR %I ON %s %s IS %L', l.provider,
        CASE WHEN l.objsubid > 0 THEN 'COLUMN' ELSE upper(o.type) END, o.identity, l.label)
    FROM pg_seclabel l CROSS JOIN pg_identify_object(l.classoid, l.objoid, l.objsubid) o
    WHERE (l.classoid, l.objoid) NOT IN (SELECT classid, objid FROM extension_member)
    UNION ALL
    SELECT 0, d.classid || '/' || d.objid, format('ALTER %s %s DEPENDS ON EXTENSION %I', upper(o.type), o.identity, e.extname)
    FROM pg_extension e JOIN pg_depend d ON d.refclassid = 'pg_extension'::regclass AND d.refobjid = e.oid AND d.deptype = 'x'
    CROSS JOIN pg_identify_object(d.classid, d.objid, 0) o
    UNION ALL
    SELECT 0, r.object, CASE WHEN c.convalidated THEN format('ALTER TABLE %s ALTER CONSTRAINT %I NO INHERIT', r.name, c.conname)
        ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', r.name, c.conname, pg_get_constraintdef(c.oid)) END
    FROM pg_constraint c JOIN relation r ON r.oid = c.conrelid
    WHERE c.contype = 'n' AND c.conislocal AND (c.connoinherit OR NOT c.convalidated) AND (SELECT current_setting('server_version_num')::int >= 180000)
) a ORDER BY depth, sql
