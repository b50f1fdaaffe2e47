, plain_index AS (
    -- pg_get_indexdef searches the operator classes for every key, so the commonest indexes are written out here.
    SELECT i.indexrelid, (
        SELECT CASE WHEN bool_and(i.indoption[k] = 0 AND i.indcollation[k] = a.attcollation
            AND (i.indclass[k], CASE a.atttypid WHEN 'varchar'::regtype THEN 'text'::regtype ELSE a.atttypid END) IN (
                SELECT oid, opcintype FROM pg_opclass WHERE opcdefault AND opcmethod = (SELECT oid FROM pg_am WHERE amname = 'btree')))
            THEN string_agg(quote_ident(a.attname), ', ' ORDER BY k) END
        FROM pg_attribute a, generate_subscripts(i.indkey, 1) k WHERE a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey) AND a.attnum = i.indkey[k]) AS keys
    FROM pg_index i WHERE NOT i.indisunique AND i.indexprs IS NULL AND i.indpred IS NULL AND i.indnatts = i.indnkeyatts
)
SELECT phase, object, sql FROM (
    SELECT 10 AS phase, r.object, r.oid::bigint AS place,
        format('ALTER TABLE ONLY %s ATTACH PARTITION %s %s', i.inhparent::regclass, r.name, pg_get_expr(r.relpartbound, 0)) AS sql
    FROM relation r JOIN pg_inherits i ON i.inhrelid = r.oid WHERE r.relispartition AND r.relkind IN ('r', 'p', 'f')
    UNION ALL
    -- A primary key is in its CREATE TABLE, and is listed for its comment's sake. A child table's own check
    -- goes before its parent's, which then merges with it. A partition's copies of foreign keys are PostgreSQL's.
    SELECT CASE c.contype WHEN 'c' THEN 13 WHEN 'f' THEN 17 ELSE 14 END, '2606/' || c.oid, c.oid::bigint - (c.coninhcount::bigint << 32),
        CASE WHEN c.contype <> 'p' OR r.relkind = 'p' AND c.oid IN (SELECT oid FROM late_key) THEN format('ALTER TABLE %s%s ADD CONSTRAINT %I %s',
            CASE WHEN c.contype IN ('p', 'u', 'x') THEN 'ONLY ' END, r.name, c.conname, pg_get_constraintdef(c.oid)) END
    FROM pg_constraint c JOIN relation r ON r.oid = c.conrelid
    WHERE c.contype IN ('p', 'u', 'x') OR c.contype = 'c' AND c.conislocal OR c.contype = 'f' AND c.conparentid = 0
    UNION ALL
    SELECT 14, x.object, x.oid::bigint, coalesce(
        CASE WHEN x.relkind = 'i' AND x.reloptions IS NULL THEN 'CREATE INDEX ' || quote_ident(x.relname) || ' ON ' || i.indrelid::regclass || ' (' || p.keys || ')' END,
        pg_get_indexdef(x.oid))
    FROM relation x JOIN pg_index i ON i.indexrelid = x.oid LEFT JOIN plain_index p ON p.indexrelid = x.oid
    WHERE (i.indisvalid OR x.relkind = 'I') AND i.indrelid IN (SELECT oid FROM relation)
      AND x.oid NOT IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u', 'x'))
    UNION ALL
    -- Other primary keys were attached along with their tables.
    SELECT 15, x.object, x.oid::bigint, format('ALTER INDEX %s ATTACH PARTITION %s', h.inhparent::regclass, x.name)
    FROM relation x JOIN pg_inherits h ON h.inhrelid = x.oid JOIN pg_index i ON i.indexrelid = h.inhparent
    WHERE NOT i.indisprimary OR i.indexrelid IN (SELECT conindid FROM late_key)
    UNION ALL
    SELECT 16, r.object, x.oid::bigint, sql
    FROM relation x JOIN pg_index i ON i.indexrelid = x.oid JOIN relation r ON r.oid = i.indrelid
    CROSS JOIN unnest(ARRAY[
        CASE WHEN i.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', r.name, x.relname) END,
        CASE WHEN i.indisreplident THEN format('ALTER TABLE ONLY %s REPLICA IDENTITY USING INDEX %I', r.name, x.relname) END,
        (SELECT format('ALTER INDEX %s SET TABLESPACE %I', x.name, spcname) FROM pg_tablespace WHERE oid = x.reltablespace),
        -- A key's definition leaves its index's parameters out.
        CASE WHEN x.oid IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u')) THEN
            'ALTER INDEX ' || x.name || ' SET (' || array_to_string(x.reloptions, ', ') || ')' END
    ]) sql
    WHERE sql IS NOT NULL AND (i.indisclustered OR i.indisreplident OR x.reltablespace <> 0 OR x.reloptions IS NOT NULL)
) c ORDER BY place, sql
