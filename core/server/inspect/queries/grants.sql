, acl (phase, object, prefix, target, columns, owner, now, initial) AS (
    SELECT 32, object, '', CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || name, '', relowner, relacl, NULL::aclitem[]
    FROM relation WHERE relacl IS NOT NULL
    UNION ALL
    SELECT 33, object, '', 'TABLE ' || name, ' (' || quote_ident(attname) || ')', relowner, attacl, NULL
    FROM relation r JOIN pg_attribute ON attrelid = r.oid WHERE attacl IS NOT NULL AND NOT attisdropped
    UNION ALL
    SELECT 32, object, '', CASE prokind WHEN 'p' THEN 'PROCEDURE ' ELSE 'FUNCTION ' END || oid::regprocedure, '', proowner, proacl, acldefault('f', proowner)
    FROM routine WHERE proacl IS NOT NULL
    UNION ALL
    SELECT 32, object, '', 'TYPE ' || name, '', typowner, typacl, acldefault('T', typowner) FROM type WHERE typacl IS NOT NULL
    UNION ALL
    SELECT 32, '2615/' || n.oid, '', 'SCHEMA ' || quote_ident(nspname), '', nspowner, nspacl,
        -- Not from pg_init_privs, which forgets a public schema that was dropped and made again.
        CASE WHEN nspname = 'public' THEN ARRAY[makeaclitem(0, nspowner, 'USAGE', false)]
            || CASE WHEN current_setting('server_version_num')::int < 150000 THEN ARRAY[makeaclitem(0, nspowner, 'CREATE', false)] END END
    FROM pg_namespace n WHERE n.oid IN (SELECT oid FROM home)
    UNION ALL
    SELECT 32, '2328/' || oid, '', 'FOREIGN DATA WRAPPER ' || quote_ident(fdwname), '', fdwowner, fdwacl, NULL FROM pg_foreign_data_wrapper WHERE fdwacl IS NOT NULL
    UNION ALL
    SELECT 32, '1417/' || oid, '', 'FOREIGN SERVER ' || quote_ident(srvname), '', srvowner, srvacl, NULL FROM pg_foreign_server WHERE srvacl IS NOT NULL
    UNION ALL
    -- Default privileges come last, so that they add nothing to what is above.
    SELECT 34, '2615/' || coalesce(nullif(defaclnamespace, 0), (SELECT min(oid) FROM home)),
        concat('ALTER DEFAULT PRIVILEGES FOR ROLE ', defaclrole::regrole, ' IN SCHEMA ' || nullif(defaclnamespace, 0)::regnamespace, ' '),
        '{"r": "TABLES", "S": "SEQUENCES", "f": "FUNCTIONS", "T": "TYPES", "n": "SCHEMAS", "L": "LARGE OBJECTS"}'::jsonb ->> defaclobjtype::text,
        '', CASE defaclnamespace WHEN 0 THEN defaclrole END, defaclacl,
        CASE WHEN defaclnamespace = 0 AND defaclobjtype IN ('f', 'T') THEN acldefault(defaclobjtype, defaclrole) END
    FROM pg_default_acl
)
SELECT phase, object, format(CASE WHEN revoked THEN '%sREVOKE %s ON %s FROM %s' ELSE '%sGRANT %s ON %s TO %s%s' END,
    prefix, string_agg(privilege_type || columns, ', ' ORDER BY privilege_type, columns), target,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
FROM acl CROSS JOIN LATERAL (
    (SELECT true AS revoked, grantee, privilege_type, is_grantable FROM aclexplode(initial) WHERE grantee = 0
     EXCEPT SELECT true, grantee, privilege_type, is_grantable FROM aclexplode(nullif(now, '{}')))
    UNION ALL
    (SELECT false, grantee, privilege_type, is_grantable FROM aclexplode(nullif(now, '{}')) WHERE grantee IS DISTINCT FROM owner
     EXCEPT SELECT false, grantee, privilege_type, is_grantable FROM aclexplode(initial))
) change
GROUP BY phase, object, prefix, target, revoked, grantee, is_grantable
ORDER BY target, prefix, revoked DESC, grantee, is_grantable
