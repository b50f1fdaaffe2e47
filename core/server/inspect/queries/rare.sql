, rare (phase, class, oid, sql) AS (
    -- The column that holds an ICU locale has had three names.
    SELECT 3, tableoid, oid, format('CREATE COLLATION %s.%I (%s)', collnamespace::regnamespace, collname, concat_ws(', ',
        'provider = ' || CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
        CASE WHEN NOT collisdeterministic THEN 'deterministic = false' END,
        CASE WHEN collcollate <> collctype THEN format('lc_collate = %L, lc_ctype = %L', collcollate, collctype)
             ELSE format('locale = %L', coalesce(to_jsonb(c) ->> 'colllocale', to_jsonb(c) ->> 'colliculocale', collcollate)) END,
        'rules = ' || quote_literal(to_jsonb(c) ->> 'collicurules')))
    FROM pg_collation c WHERE oid >= 16384 AND collnamespace IN (SELECT oid FROM home)
    UNION ALL
    SELECT 3, tableoid, oid, format('CREATE TEXT SEARCH DICTIONARY %s (TEMPLATE = %s%s)', oid::regdictionary,
        (SELECT format('%s.%I', tmplnamespace::regnamespace, tmplname) FROM pg_ts_template WHERE oid = dicttemplate), ', ' || dictinitoption)
    FROM pg_ts_dict WHERE oid >= 16384
    UNION ALL
    SELECT 3, tableoid, c.oid, concat(format('CREATE TEXT SEARCH CONFIGURATION %s (PARSER = %s)', c.oid::regconfig,
        (SELECT format('%s.%I', prsnamespace::regnamespace, prsname) FROM pg_ts_parser WHERE oid = cfgparser)), (
        SELECT string_agg(format(E';\nALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s', c.oid::regconfig, alias, dictionaries), '' ORDER BY tokid)
        FROM ts_token_type(cfgparser) JOIN (
            SELECT maptokentype, string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno) AS dictionaries
            FROM pg_ts_config_map WHERE mapcfg = c.oid GROUP BY 1) m ON maptokentype = tokid))
    FROM pg_ts_config c WHERE c.oid >= 16384
    UNION ALL
    SELECT 6, tableoid, oid, format('CREATE OPERATOR %s.%s (%s)', oprnamespace::regnamespace, oprname, concat_ws(', ',
        'FUNCTION = ' || oprcode, 'LEFTARG = ' || format_type(nullif(oprleft, 0), NULL), 'RIGHTARG = ' || format_type(oprright, NULL),
        (SELECT format('COMMUTATOR = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = o.oprcom),
        (SELECT format('NEGATOR = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = o.oprnegate),
        CASE WHEN oprcanmerge THEN 'MERGES' END, CASE WHEN oprcanhash THEN 'HASHES' END,
        'RESTRICT = ' || nullif(oprrest::oid, 0)::regproc, 'JOIN = ' || nullif(oprjoin::oid, 0)::regproc))
    FROM pg_operator o WHERE oid >= 16384 AND oprcode::oid <> 0
    UNION ALL
    SELECT 6, tableoid, oid, format('CREATE CAST (%s AS %s) %s%s', format_type(castsource, NULL), format_type(casttarget, NULL),
        CASE castmethod WHEN 'b' THEN 'WITHOUT FUNCTION' WHEN 'i' THEN 'WITH INOUT' ELSE 'WITH FUNCTION ' || castfunc::regprocedure END,
        CASE castcontext WHEN 'a' THEN ' AS ASSIGNMENT' WHEN 'i' THEN ' AS IMPLICIT' END)
    FROM pg_cast WHERE oid >= 16384
    UNION ALL
    SELECT 6, tableoid, oid, concat('CREATE FOREIGN DATA WRAPPER ', quote_ident(fdwname),
        ' HANDLER ' || nullif(fdwhandler, 0)::regproc, ' VALIDATOR ' || nullif(fdwvalidator, 0)::regproc,
        (SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ' ORDER BY option_name) || ')' FROM pg_options_to_table(fdwoptions)))
    FROM pg_foreign_data_wrapper
    UNION ALL
    SELECT 6, tableoid, oid, concat('CREATE SERVER ', quote_ident(srvname), ' TYPE ' || quote_literal(srvtype), ' VERSION ' || quote_literal(srvversion),
        ' FOREIGN DATA WRAPPER ', (SELECT quote_ident(fdwname) FROM pg_foreign_data_wrapper WHERE oid = srvfdw),
        (SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ' ORDER BY option_name) || ')' FROM pg_options_to_table(srvoptions)))
    FROM pg_foreign_server
)
SELECT phase, class || '/' || oid, sql FROM rare
WHERE (class, oid) NOT IN (SELECT classid, objid FROM extension_member)
  AND (class <> 'pg_cast'::regclass OR oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_cast'::regclass AND deptype = 'i'))
ORDER BY oid
