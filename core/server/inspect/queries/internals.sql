-- The objects that extend the server itself, where no extension holds them.
, member AS (
    SELECT m.*, d.refclassid AS class, d.refobjid AS oid FROM (
        SELECT tableoid AS catalog, oid AS item, 1 AS kind, amopstrategy AS number, format('OPERATOR %s %s%s', amopstrategy, amopopr::regoperator,
            (SELECT format(' FOR ORDER BY %s.%I', opfnamespace::regnamespace, opfname) FROM pg_opfamily WHERE oid = amopsortfamily)) AS sql
        FROM pg_amop WHERE oid >= 16384
        UNION ALL
        SELECT tableoid, oid, 2, amprocnum, format('FUNCTION %s (%s, %s) %s', amprocnum, amproclefttype::regtype, amprocrighttype::regtype, amproc::regprocedure)
        FROM pg_amproc WHERE oid >= 16384
    ) m JOIN pg_depend d ON d.classid = m.catalog AND d.objid = m.item AND d.refclassid IN ('pg_opclass'::regclass, 'pg_opfamily'::regclass) AND d.deptype <> 'n'
), base AS (
    SELECT * FROM type WHERE typtype IN ('b', 'p') AND typsubscript <> 'array_subscript_handler'::regproc
), internal (phase, class, oid, sql) AS (
    -- A base type's shell comes first, for the sake of its functions.
    SELECT 3, 0::oid, oid, 'CREATE TYPE ' || name FROM base
    UNION ALL
    SELECT 4, 'pg_type'::regclass, oid, format('CREATE TYPE %s (%s)', name, concat_ws(', ',
        'INTERNALLENGTH = ' || coalesce(nullif(typlen, -1)::text, 'variable'), 'INPUT = ' || typinput, 'OUTPUT = ' || typoutput,
        'RECEIVE = ' || nullif(typreceive::oid, 0)::regproc, 'SEND = ' || nullif(typsend::oid, 0)::regproc,
        'TYPMOD_IN = ' || nullif(typmodin::oid, 0)::regproc, 'TYPMOD_OUT = ' || nullif(typmodout::oid, 0)::regproc,
        'ANALYZE = ' || nullif(typanalyze::oid, 0)::regproc, CASE WHEN typcollation <> 0 THEN 'COLLATABLE = true' END,
        'DEFAULT = ' || quote_literal(typdefault), 'SUBSCRIPT = ' || nullif(typsubscript::oid, 0)::regproc, 'ELEMENT = ' || nullif(typelem, 0)::regtype,
        'CATEGORY = ' || quote_literal(nullif(typcategory::text, 'U')), CASE WHEN typispreferred THEN 'PREFERRED = true' END,
        'DELIMITER = ' || quote_literal(nullif(typdelim::text, ',')),
        'ALIGNMENT = ' || ('{"c": "char", "s": "int2", "i": "int4", "d": "double"}'::jsonb ->> typalign::text),
        'STORAGE = ' || ('{"p": "plain", "e": "external", "m": "main", "x": "extended"}'::jsonb ->> typstorage::text),
        CASE WHEN typbyval THEN 'PASSEDBYVALUE' END))
    FROM base WHERE typisdefined
    UNION ALL
    SELECT 6, f.tableoid, f.oid, concat('CREATE OPERATOR FAMILY ', n.name,
        (SELECT format(E';\nALTER OPERATOR FAMILY %s ADD ', n.name) || string_agg(sql, ', ' ORDER BY kind, number, item) FROM member WHERE (class, oid) = (f.tableoid, f.oid)))
    FROM pg_opfamily f, LATERAL (SELECT format('%s.%I USING %I', opfnamespace::regnamespace, opfname, amname) AS name FROM pg_am WHERE oid = opfmethod) n
    WHERE f.oid >= 16384
    UNION ALL
    SELECT 6, c.tableoid, c.oid, format('CREATE OPERATOR CLASS %s.%I %sFOR TYPE %s USING %I FAMILY %s AS %s', opcnamespace::regnamespace, opcname,
        CASE WHEN opcdefault THEN 'DEFAULT ' END, opcintype::regtype, (SELECT amname FROM pg_am WHERE oid = opcmethod),
        (SELECT format('%s.%I', opfnamespace::regnamespace, opfname) FROM pg_opfamily WHERE oid = opcfamily),
        coalesce(nullif(concat_ws(', ', 'STORAGE ' || nullif(opckeytype, 0)::regtype,
            (SELECT string_agg(sql, ', ' ORDER BY kind, number, item) FROM member WHERE (class, oid) = (c.tableoid, c.oid))), ''), 'STORAGE ' || opcintype::regtype))
    FROM pg_opclass c WHERE c.oid >= 16384
    UNION ALL
    SELECT 6, tableoid, oid, format('CREATE %sCONVERSION %s.%I FOR %L TO %L FROM %s', CASE WHEN condefault THEN 'DEFAULT ' END,
        connamespace::regnamespace, conname, pg_encoding_to_char(conforencoding), pg_encoding_to_char(contoencoding), conproc)
    FROM pg_conversion
    UNION ALL
    SELECT 6, tableoid, oid, concat('CREATE ', CASE WHEN lanpltrusted THEN 'TRUSTED ' END, 'LANGUAGE ', quote_ident(lanname), ' HANDLER ', lanplcallfoid::regproc,
        ' INLINE ' || nullif(laninline, 0)::regproc, ' VALIDATOR ' || nullif(lanvalidator, 0)::regproc)
    FROM pg_language
    UNION ALL
    SELECT 6, tableoid, oid, format('CREATE ACCESS METHOD %I TYPE %s HANDLER %s', amname, CASE amtype WHEN 't' THEN 'TABLE' ELSE 'INDEX' END, amhandler) FROM pg_am
    UNION ALL
    SELECT 6, tableoid, oid, format('CREATE TRANSFORM FOR %s LANGUAGE %I (%s)', trftype::regtype, (SELECT lanname FROM pg_language WHERE oid = trflang),
        concat_ws(', ', 'FROM SQL WITH FUNCTION ' || nullif(trffromsql::oid, 0)::regprocedure, 'TO SQL WITH FUNCTION ' || nullif(trftosql::oid, 0)::regprocedure))
    FROM pg_transform
    UNION ALL
    SELECT 6, tableoid, oid, format('CREATE TEXT SEARCH PARSER %s.%I (START = %s, GETTOKEN = %s, END = %s%s, LEXTYPES = %s)', prsnamespace::regnamespace, prsname,
        prsstart, prstoken, prsend, ', HEADLINE = ' || nullif(prsheadline::oid, 0)::regproc, prslextype)
    FROM pg_ts_parser
    UNION ALL
    SELECT 6, tableoid, oid, format('CREATE TEXT SEARCH TEMPLATE %s.%I (%sLEXIZE = %s)', tmplnamespace::regnamespace, tmplname,
        'INIT = ' || nullif(tmplinit::oid, 0)::regproc || ', ', tmpllexize)
    FROM pg_ts_template
)
SELECT phase, class || '/' || oid, sql FROM internal
WHERE oid >= 16384 AND (class, oid) NOT IN (SELECT classid, objid FROM extension_member)
ORDER BY oid
