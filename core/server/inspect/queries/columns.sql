, special AS MATERIALIZED (
    SELECT a.*, t.typstorage FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid::bigint >= 16384 AND a.attnum > 0 AND NOT a.attisdropped
      AND (a.attinhcount > 0 OR a.attstattarget >= 0 OR a.attstorage <> t.typstorage OR a.attcompression <> '' OR a.attoptions IS NOT NULL
        OR a.atthasdef AND (a.attrelid IN (SELECT oid FROM pg_class WHERE relkind = 'v') OR EXISTS (SELECT FROM late_default)))
)
-- What CREATE TABLE did not say about a column.
SELECT 12, r.object, format('ALTER %s %s ALTER COLUMN %I %s',
    CASE r.relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'f' THEN 'FOREIGN TABLE ONLY' ELSE 'TABLE ONLY' END, r.name, a.attname, clause)
FROM relation r
JOIN special a ON a.attrelid = r.oid
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
CROSS JOIN LATERAL (SELECT NOT a.attislocal AND NOT r.relispartition AS inherited) i
-- CREATE TABLE gives a child its parents' default and NOT NULL, even where it declares the column again.
CROSS JOIN LATERAL (
    SELECT bool_or(p.atthasdef) AS has_default, bool_or(p.attnotnull) AS not_null
    FROM pg_inherits JOIN pg_attribute p ON p.attrelid = inhparent AND p.attname = a.attname
    WHERE inhrelid = a.attrelid AND NOT r.relispartition) parents
CROSS JOIN unnest(ARRAY[
    CASE WHEN a.attgenerated = '' AND (inherited OR r.relkind = 'v' OR d.oid IN (SELECT oid FROM late_default)) THEN
        coalesce('SET DEFAULT ' || pg_get_expr(d.adbin, 0), CASE WHEN inherited THEN 'DROP DEFAULT' END)
        WHEN parents.has_default AND NOT a.atthasdef AND a.attidentity = '' THEN 'DROP DEFAULT' END,
    CASE WHEN parents.not_null AND NOT a.attnotnull AND current_setting('server_version_num')::int < 180000 THEN 'DROP NOT NULL' END,
    CASE WHEN inherited AND a.attnotnull AND NOT EXISTS (
        SELECT FROM pg_constraint WHERE conrelid = a.attrelid AND contype = 'n' AND conkey[1] = a.attnum AND NOT convalidated) THEN 'SET NOT NULL' END,
    CASE WHEN a.attstattarget >= 0 THEN 'SET STATISTICS ' || a.attstattarget END,
    CASE WHEN a.attstorage <> a.typstorage THEN 'SET STORAGE ' || ('{"p": "PLAIN", "e": "EXTERNAL", "m": "MAIN", "x": "EXTENDED"}'::jsonb ->> a.attstorage::text) END,
    CASE a.attcompression WHEN 'p' THEN 'SET COMPRESSION pglz' WHEN 'l' THEN 'SET COMPRESSION lz4' END,
    'SET (' || array_to_string(a.attoptions, ', ') || ')'
]) clause
WHERE r.relkind IN ('r', 'p', 'v', 'm', 'f') AND clause IS NOT NULL
ORDER BY r.oid, a.attnum, clause
