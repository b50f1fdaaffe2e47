-- The privileges on extensions' relations and routines that differ from those that they were installed with.
-- A grant of what PUBLIC has anyway is left out: it would only tie the DDL to this version of the extension.
, acl (object, target, columns, owner, now, initial) AS (
    SELECT '3079/' || x.oid, target, columns, owner, now, coalesce(initprivs, usual)
    FROM pg_extension x
    JOIN pg_depend d ON d.refclassid = 'pg_extension'::regclass AND d.refobjid = x.oid AND d.deptype = 'e'
    JOIN (
        SELECT tableoid, oid, 0, relnamespace, CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass, '', relowner, relacl, NULL::aclitem[]
        FROM pg_class WHERE relacl IS NOT NULL
        UNION ALL
        SELECT c.tableoid, c.oid, attnum, relnamespace, 'TABLE ' || c.oid::regclass, ' (' || quote_ident(attname) || ')', relowner, attacl, NULL
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE attacl IS NOT NULL AND NOT attisdropped AND c.oid = ANY (ARRAY(SELECT objid FROM extension_member WHERE classid = 'pg_class'::regclass))
        UNION ALL
        SELECT tableoid, oid, 0, pronamespace, 'ROUTINE ' || oid::regprocedure, '', proowner, proacl, acldefault('f', proowner)
        FROM pg_proc WHERE proacl IS NOT NULL
    ) m (class, id, position, namespace, target, columns, owner, now, usual) ON class = d.classid AND id = d.objid AND namespace = x.extnamespace
    LEFT JOIN pg_init_privs i ON i.classoid = class AND i.objoid = id AND i.objsubid = position
    WHERE x.extnamespace IN (SELECT oid FROM home)
)
SELECT 32, object, format(CASE WHEN revoked THEN 'REVOKE %s ON %s FROM %s' ELSE 'GRANT %s ON %s TO %s%s' END,
    string_agg(privilege_type || columns, ', ' ORDER BY privilege_type, columns), target,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
FROM acl CROSS JOIN LATERAL (
    (SELECT true AS revoked, grantee, privilege_type, false AS is_grantable FROM aclexplode(nullif(initial, '{}')) WHERE grantee <> grantor
     EXCEPT SELECT true, grantee, privilege_type, false FROM aclexplode(nullif(now, '{}')))
    UNION ALL
    (SELECT false, grantee, privilege_type, is_grantable FROM aclexplode(nullif(now, '{}'))
     WHERE grantee = 0 OR is_grantable OR privilege_type NOT IN (SELECT privilege_type FROM aclexplode(nullif(now, '{}')) WHERE grantee = 0)
     EXCEPT SELECT false, grantee, privilege_type, is_grantable FROM aclexplode(nullif(initial, '{}')))
) change
WHERE grantee <> owner
GROUP BY object, target, revoked, grantee, is_grantable
ORDER BY target, revoked DESC, grantee, is_grantable
