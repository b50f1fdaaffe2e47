, domain_check AS (
    -- A check is part of CREATE DOMAIN unless it is NOT VALID, or calls a function, which may itself need the domain.
    SELECT oid, contypid, format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)) AS definition,
        convalidated AND oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_constraint'::regclass AND refclassid = 'pg_proc'::regclass) AS inline
    FROM pg_constraint WHERE contype = 'c' AND contypid >= 16384
)
SELECT phase, object, sql FROM (
    SELECT 4 AS phase, t.object, t.oid, CASE t.typtype
        WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.name,
            (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
        WHEN 'd' THEN concat('CREATE DOMAIN ', t.name, ' AS ', format_type(t.typbasetype, t.typtypmod),
            (SELECT ' COLLATE ' || t.typcollation::regcollation FROM pg_type WHERE oid = t.typbasetype AND typcollation <> t.typcollation),
            CASE WHEN t.typnotnull THEN concat((SELECT ' CONSTRAINT ' || quote_ident(conname) FROM pg_constraint WHERE contypid = t.oid AND contype = 'n'), ' NOT NULL') END,
            ' DEFAULT ' || pg_get_expr(t.typdefaultbin, 0),
            (SELECT string_agg(' ' || definition, '' ORDER BY oid) FROM domain_check WHERE contypid = t.oid AND inline))
        WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', t.name, (
            SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),
                (SELECT ' COLLATE ' || attcollation::regcollation FROM pg_type WHERE oid = atttypid AND typcollation <> attcollation)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = t.typrelid AND NOT attisdropped))
        ELSE (
            SELECT format('CREATE TYPE %s AS RANGE (%s)', t.name, concat_ws(', ',
                'subtype = ' || format_type(rngsubtype, NULL),
                'multirange_type_name = ' || format_type(rngmultitypid, NULL),
                (SELECT format('subtype_opclass = %s.%I', opcnamespace::regnamespace, opcname) FROM pg_opclass WHERE oid = rngsubopc AND NOT opcdefault),
                (SELECT 'collation = ' || rngcollation::regcollation FROM pg_type WHERE oid = rngsubtype AND typcollation <> rngcollation),
                'canonical = ' || nullif(rngcanonical::oid, 0)::regproc, 'subtype_diff = ' || nullif(rngsubdiff::oid, 0)::regproc))
            FROM pg_range WHERE rngtypid = t.oid)
        END AS sql
    FROM type t
    WHERE t.typtype IN ('e', 'd', 'r') OR t.typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')
    UNION ALL
    SELECT 13, '2606/' || c.oid, c.oid, CASE WHEN NOT c.inline THEN format('ALTER DOMAIN %s ADD %s', t.name, c.definition) END
    FROM domain_check c JOIN type t ON t.oid = c.contypid
) t ORDER BY oid
