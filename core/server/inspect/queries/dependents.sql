WITH RECURSIVE changed (class, id, attnum, root, direct) AS (
    SELECT class::oid, id, number, pg_describe_object(class, id, coalesce(number, 0)), true
    FROM (VALUES $OBJECTS) given (class, id, col), LATERAL (SELECT (SELECT attnum::int FROM pg_attribute WHERE attrelid = id AND attname = col)) found (number)
    WHERE id IS NOT NULL AND (col = '' OR number IS NOT NULL)
    UNION
    SELECT 'pg_class'::regclass, ev_class, NULL, root, false
    FROM changed JOIN pg_depend ON (refclassid, refobjid) = (class, id) AND refobjsubid = coalesce(attnum, refobjsubid)
    JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid) AND rulename = '_RETURN' AND ev_class <> id
)
SELECT type, object_names, object_args,
    coalesce((SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite r WHERE (r.tableoid, r.oid) = (classid, objid) AND rulename = '_RETURN'),
        pg_describe_object(classid, objid, objsubid)),
    min(root), bool_or(direct)
FROM changed JOIN pg_depend d ON (refclassid, refobjid) = (class, id) AND refobjsubid = coalesce(attnum, refobjsubid) AND deptype = 'n',
    pg_identify_object_as_address(classid, objid, objsubid)
WHERE type IN ('rule', 'trigger', 'policy', 'table constraint', 'function', 'procedure', 'aggregate', 'table column', 'default value', 'publication relation')
    -- What goes with a whole table or view does not stand in its way.
    AND NOT (attnum IS NULL AND EXISTS (
        SELECT FROM pg_depend own WHERE (own.classid, own.objid, own.refclassid, own.refobjid) = (d.classid, d.objid, class, id) AND own.deptype IN ('a', 'i')))
    AND NOT EXISTS (SELECT FROM pg_depend part WHERE (part.classid, part.objid) = (d.classid, d.objid) AND (part.deptype IN ('P', 'e') OR part.deptype = 'i' AND type <> 'rule' AND type <> 'default value'))
GROUP BY 1, 2, 3, 4 ORDER BY 4
