, firing (state, words) AS (VALUES ('D'::"char", 'DISABLE'), ('R', 'ENABLE REPLICA'), ('A', 'ENABLE ALWAYS'))
SELECT 18, object, sql FROM (
    SELECT r.object, r.oid, format('ALTER TABLE ONLY %s %s', r.name, clause) AS sql
    FROM relation r CROSS JOIN unnest(ARRAY[
        CASE WHEN r.relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY' END,
        CASE WHEN r.relforcerowsecurity THEN 'FORCE ROW LEVEL SECURITY' END,
        CASE r.relreplident WHEN 'f' THEN 'REPLICA IDENTITY FULL' WHEN 'n' THEN 'REPLICA IDENTITY NOTHING' END
    ]) clause
    WHERE r.relkind IN ('r', 'p') AND clause IS NOT NULL
    UNION ALL
    -- An identity's sequence is logged as its table is, unless it was set apart, which takes PostgreSQL 15.
    SELECT r.object, s.oid, format('ALTER SEQUENCE %s SET %s', s.oid::regclass, CASE s.relpersistence WHEN 'u' THEN 'UNLOGGED' ELSE 'LOGGED' END)
    FROM relation r JOIN pg_depend d ON (d.refclassid, d.refobjid, d.classid, d.deptype) = ('pg_class'::regclass, r.oid, 'pg_class'::regclass, 'i')
    JOIN pg_class s ON s.oid = d.objid AND s.relkind = 'S'
    WHERE s.relpersistence <> r.relpersistence AND current_setting('server_version_num')::int >= 150000
    UNION ALL
    SELECT '2620/' || t.oid, t.oid, concat(pg_get_triggerdef(t.oid),
        (SELECT format(E';\nALTER TABLE %s %s TRIGGER %I', r.name, words, t.tgname) FROM firing WHERE state = t.tgenabled))
    FROM pg_trigger t JOIN relation r ON r.oid = t.tgrelid WHERE NOT t.tgisinternal AND t.tgparentid = 0
    UNION ALL
    SELECT '3256/' || p.oid, p.oid, concat('CREATE POLICY ', quote_ident(p.polname), ' ON ', r.name,
        CASE WHEN NOT p.polpermissive THEN ' AS RESTRICTIVE' END,
        ' FOR ' || ('{"r": "SELECT", "a": "INSERT", "w": "UPDATE", "d": "DELETE"}'::jsonb ->> p.polcmd::text),
        (SELECT ' TO ' || string_agg(role::regrole::text, ', ') FROM unnest(p.polroles) role WHERE role <> 0),
        ' USING (' || pg_get_expr(p.polqual, p.polrelid) || ')', ' WITH CHECK (' || pg_get_expr(p.polwithcheck, p.polrelid) || ')')
    FROM pg_policy p JOIN relation r ON r.oid = p.polrelid
    UNION ALL
    SELECT '2618/' || w.oid, w.oid, concat(rtrim(pg_get_ruledef(w.oid), ';'),
        (SELECT format(E';\nALTER TABLE %s %s RULE %I', r.name, words, w.rulename) FROM firing WHERE state = w.ev_enabled))
    FROM pg_rewrite w JOIN relation r ON r.oid = w.ev_class WHERE w.rulename <> '_RETURN'
    UNION ALL
    SELECT '3381/' || s.oid, s.oid, concat(pg_get_statisticsobjdef(s.oid), CASE WHEN s.stxstattarget >= 0 THEN
        format(E';\nALTER STATISTICS %s.%I SET STATISTICS %s', s.stxnamespace::regnamespace, s.stxname, s.stxstattarget) END)
    FROM pg_statistic_ext s WHERE s.stxrelid IN (SELECT oid FROM relation)
    UNION ALL
    SELECT '3466/' || e.oid, e.oid, concat(format('CREATE EVENT TRIGGER %I ON %I', e.evtname, e.evtevent),
        (SELECT ' WHEN TAG IN (' || string_agg(quote_literal(tag), ', ') || ')' FROM unnest(e.evttags) tag),
        ' EXECUTE FUNCTION ', e.evtfoid::regproc, '()',
        (SELECT format(E';\nALTER EVENT TRIGGER %I %s', e.evtname, words) FROM firing WHERE state = e.evtenabled))
    FROM pg_event_trigger e WHERE (e.tableoid, e.oid) NOT IN (SELECT classid, objid FROM extension_member)
    UNION ALL
    -- to_jsonb reads the columns that only later versions have.
    SELECT '6104/' || p.oid, p.oid, concat('CREATE PUBLICATION ', quote_ident(p.pubname), CASE WHEN p.puballtables THEN ' FOR ALL TABLES' END,
        ' WITH (publish = ', quote_literal(concat_ws(', ', CASE WHEN p.pubinsert THEN 'insert' END, CASE WHEN p.pubupdate THEN 'update' END,
            CASE WHEN p.pubdelete THEN 'delete' END, CASE WHEN p.pubtruncate THEN 'truncate' END)),
        CASE WHEN p.pubviaroot THEN ', publish_via_partition_root = true' END,
        CASE to_jsonb(p) ->> 'pubgencols' WHEN 's' THEN ', publish_generated_columns = stored' END, ')',
        (SELECT string_agg(concat(format(E';\nALTER PUBLICATION %I ADD TABLE ONLY %s', p.pubname, t.prrelid::regclass),
            (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' FROM pg_attribute
             WHERE attrelid = t.prrelid AND to_jsonb(t) -> 'prattrs' @> to_jsonb(attnum)),
            -- PostgreSQL 14 has no such column, and finds the outer one.
            (SELECT (SELECT ' WHERE (' || pg_get_expr(prqual, prrelid) || ')' FROM pg_publication_rel WHERE oid = t.oid)
             FROM (SELECT NULL::pg_node_tree AS prqual) absent)), '' ORDER BY t.prrelid::regclass::text)
         FROM pg_publication_rel t WHERE t.prpubid = p.oid),
        (SELECT string_agg(format(E';\nALTER PUBLICATION %I ADD TABLES IN SCHEMA %s', p.pubname, refobjid::regnamespace), '' ORDER BY refobjid)
         FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass
           AND (classid, objid) IN (SELECT classid, objid FROM pg_depend WHERE refclassid = p.tableoid AND refobjid = p.oid)))
    FROM pg_publication p
) b ORDER BY oid, sql
