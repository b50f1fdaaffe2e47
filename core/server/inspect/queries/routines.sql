SELECT 5, p.object, CASE WHEN p.prokind <> 'a' THEN pg_get_functiondef(p.oid) ELSE (
    SELECT format('CREATE AGGREGATE %s.%I(%s) (%s)', p.pronamespace::regnamespace, p.proname,
        coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), concat_ws(', ',
        'SFUNC = ' || aggtransfn, 'STYPE = ' || format_type(aggtranstype, NULL), 'SSPACE = ' || nullif(aggtransspace, 0),
        'INITCOND = ' || quote_literal(agginitval), 'FINALFUNC = ' || nullif(aggfinalfn::oid, 0)::regproc,
        CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END,
        'FINALFUNC_MODIFY = ' || (modes ->> nullif(aggfinalmodify::text, usual)),
        'COMBINEFUNC = ' || nullif(aggcombinefn::oid, 0)::regproc,
        'SERIALFUNC = ' || nullif(aggserialfn::oid, 0)::regproc, 'DESERIALFUNC = ' || nullif(aggdeserialfn::oid, 0)::regproc,
        'MSFUNC = ' || nullif(aggmtransfn::oid, 0)::regproc, 'MINVFUNC = ' || nullif(aggminvtransfn::oid, 0)::regproc,
        'MSTYPE = ' || format_type(nullif(aggmtranstype, 0), NULL), 'MSSPACE = ' || nullif(aggmtransspace, 0),
        'MINITCOND = ' || quote_literal(aggminitval), 'MFINALFUNC = ' || nullif(aggmfinalfn::oid, 0)::regproc,
        CASE WHEN aggmfinalextra THEN 'MFINALFUNC_EXTRA' END,
        'MFINALFUNC_MODIFY = ' || (modes ->> nullif(aggmfinalmodify::text, usual)),
        (SELECT format('SORTOP = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = aggsortop),
        CASE aggkind WHEN 'h' THEN 'HYPOTHETICAL' END,
        CASE p.proparallel WHEN 's' THEN 'PARALLEL = safe' WHEN 'r' THEN 'PARALLEL = restricted' END))
    FROM pg_aggregate, LATERAL (
        SELECT '{"r": "READ_ONLY", "s": "SHAREABLE", "w": "READ_WRITE"}'::jsonb AS modes, CASE aggkind WHEN 'n' THEN 'r' ELSE 'w' END AS usual) m
    WHERE aggfnoid = p.oid) END
FROM routine p ORDER BY p.oid
