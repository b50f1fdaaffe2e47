-- What the other queries read. Most give rows of (phase, object, SQL): see order.go.
-- PostgreSQL's own objects have oids below 16384.
WITH extension_member AS (
    SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
), home AS (
    SELECT oid FROM pg_namespace
    WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
      AND oid NOT IN (SELECT objid FROM extension_member WHERE classid = 'pg_namespace'::regclass)
), relation AS NOT MATERIALIZED (
    SELECT *, oid::regclass::text AS name, '1259/' || oid AS object FROM pg_class
    WHERE oid >= 16384 AND relnamespace = ANY (ARRAY(SELECT oid FROM home))
      AND oid NOT IN (SELECT objid FROM extension_member WHERE classid = 'pg_class'::regclass)
), type AS NOT MATERIALIZED (
    SELECT *, format_type(oid, NULL) AS name, '1247/' || oid AS object FROM pg_type
    WHERE oid >= 16384 AND typnamespace = ANY (ARRAY(SELECT oid FROM home))
      AND oid NOT IN (SELECT objid FROM extension_member WHERE classid = 'pg_type'::regclass)
), routine AS NOT MATERIALIZED (
    SELECT *, '1255/' || oid AS object FROM pg_proc
    WHERE oid >= 16384 AND pronamespace = ANY (ARRAY(SELECT oid FROM home))
      AND oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype IN ('e', 'i'))
), late_default AS (
    -- A default that calls a function or names another table may be part of a cycle, so it is set afterwards.
    SELECT d.objid AS oid FROM pg_depend d
    WHERE d.classid = 'pg_attrdef'::regclass AND d.deptype = 'n' AND (d.refclassid = 'pg_proc'::regclass
       OR d.refclassid = 'pg_class'::regclass AND d.refobjsubid = 0 AND (SELECT relkind FROM pg_class WHERE oid = d.refobjid) <> 'S')
), circular_view AS (
    -- A view that calls a function which needs that view starts as a stand-in with the same columns.
    SELECT w.ev_class AS oid, w.oid AS rule FROM pg_rewrite w
    WHERE w.oid >= 16384 AND w.rulename = '_RETURN' AND EXISTS (
        SELECT FROM pg_depend calls
        WHERE calls.classid = 'pg_rewrite'::regclass AND calls.objid = w.oid AND calls.refclassid = 'pg_proc'::regclass
          AND ARRAY(SELECT refobjid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = calls.refobjid)
              && (SELECT ARRAY[c.oid, c.reltype, (SELECT typarray FROM pg_type WHERE oid = c.reltype)] FROM pg_class c WHERE c.oid = w.ev_class AND c.relkind = 'v')
        OFFSET 0)
), late_key AS (
    -- A partition's unique constraint can be part of its parent's primary key, which attaching the table would not repeat.
    -- In a database that has such a key, partitioned tables get their primary keys after their partitions.
    SELECT oid, conindid FROM pg_constraint
    WHERE contype = 'p' AND conrelid IN (SELECT partrelid FROM pg_partitioned_table) AND EXISTS (
        SELECT FROM pg_inherits h JOIN pg_index parent ON parent.indexrelid = h.inhparent JOIN pg_index own ON own.indexrelid = h.inhrelid
        WHERE parent.indisprimary AND NOT own.indisprimary)
), sequence_option AS NOT MATERIALIZED (
    SELECT seqrelid, seqtypid, format('START WITH %s INCREMENT BY %s MINVALUE %s MAXVALUE %s CACHE %s%s',
        seqstart, seqincrement, seqmin, seqmax, seqcache, CASE WHEN seqcycle THEN ' CYCLE' END) AS options
    FROM pg_sequence
), stored AS NOT MATERIALIZED (
    -- The clauses that say how a table, view or materialized view is kept.
    SELECT c.oid, concat(
        (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam AND amname <> 'heap'),
        (SELECT ' WITH (' || string_agg(format('%s%I=%L', prefix, option_name, option_value), ', ') || ')' FROM (
            SELECT '' AS prefix, * FROM pg_options_to_table(c.reloptions)
            UNION ALL
            SELECT 'toast.', * FROM pg_options_to_table((SELECT reloptions FROM pg_class WHERE oid = c.reltoastrelid))) o),
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace)) AS clauses
    FROM pg_class c
)
