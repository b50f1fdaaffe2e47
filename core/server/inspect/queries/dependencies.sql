SELECT classid || '/' || objid, refclassid || '/' || refobjid, deptype
FROM pg_depend
WHERE objid >= 16384 AND refobjid >= 16384 AND deptype IN ('n', 'i') AND refclassid <> 'pg_namespace'::regclass
  AND classid NOT IN ('pg_attrdef'::regclass, 'pg_constraint'::regclass, 'pg_trigger'::regclass, 'pg_policy'::regclass)
  AND (refclassid <> 'pg_proc'::regclass OR objid NOT IN (SELECT rule FROM circular_view))
UNION ALL
-- What is written inside CREATE TABLE or CREATE DOMAIN counts as the table's or the domain's.
SELECT '1259/' || a.adrelid, d.refclassid || '/' || d.refobjid, 'n'
FROM pg_depend d JOIN pg_attrdef a ON a.oid = d.objid
WHERE d.classid = 'pg_attrdef'::regclass AND d.deptype = 'n' AND (a.oid NOT IN (SELECT oid FROM late_default)
   OR (SELECT attgenerated FROM pg_attribute WHERE attrelid = a.adrelid AND attnum = a.adnum) <> '')
UNION ALL
SELECT '1247/' || c.contypid, d.refclassid || '/' || d.refobjid, 'n'
FROM pg_depend d JOIN pg_constraint c ON c.oid = d.objid
WHERE d.classid = 'pg_constraint'::regclass AND d.refclassid = 'pg_type'::regclass AND c.contypid >= 16384
