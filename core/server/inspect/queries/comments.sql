-- A NOT NULL constraint is made with its table or domain.
SELECT 30, coalesce((SELECT CASE contypid WHEN 0 THEN '1259/' || conrelid ELSE '1247/' || contypid END FROM pg_constraint
    WHERE d.classoid = 'pg_constraint'::regclass AND oid = d.objoid AND contype = 'n'), d.classoid || '/' || d.objoid), format('COMMENT ON %s IS %L', CASE
    WHEN d.objsubid > 0 THEN 'COLUMN ' || o.identity
    WHEN o.type = 'table constraint' THEN 'CONSTRAINT ' || o.identity
    WHEN o.type = 'domain constraint' THEN
        (SELECT format('CONSTRAINT %I ON DOMAIN %s', conname, format_type(contypid, NULL)) FROM pg_constraint WHERE oid = d.objoid)
    WHEN o.type = 'statistics object' THEN 'STATISTICS ' || o.identity
    ELSE upper(replace(o.type, '-', ' ')) || ' ' || o.identity END, d.description)
FROM (
    SELECT * FROM pg_description
    WHERE (objoid >= 16384 OR classoid = 'pg_namespace'::regclass AND (description <> 'standard public schema' OR objoid IS DISTINCT FROM to_regnamespace('public')))
      AND (classoid, objoid) NOT IN (SELECT classid, objid FROM extension_member)
    UNION ALL
    -- A new database's public schema has a comment, so its absence needs a statement.
    SELECT oid, tableoid, 0, NULL FROM pg_namespace WHERE nspname = 'public' AND obj_description(oid, 'pg_namespace') IS NULL
    OFFSET 0
) d CROSS JOIN pg_identify_object(d.classoid, d.objoid, d.objsubid) o
ORDER BY d.objoid, d.objsubid
