-- Lists what builtins.txt holds. Each line is a key and its fields, with tabs between.
CREATE SCHEMA contrib;
DO $$ DECLARE name text; BEGIN
  FOREACH name IN ARRAY '{btree_gin,btree_gist,citext,cube,earthdistance,fuzzystrmatch,hstore,isn,lo,ltree,pg_trgm,pgcrypto,seg,unaccent,uuid-ossp}'::text[] LOOP
    EXECUTE format('CREATE EXTENSION %I SCHEMA contrib', name);
  END LOOP;
END $$;
SET search_path = contrib;

CREATE FUNCTION pg_temp.type_name(oid) RETURNS text RETURN replace(format_type($1, NULL), '"any"', 'any');
CREATE FUNCTION pg_temp.type_name(oid[]) RETURNS text
  RETURN (SELECT coalesce(string_agg(pg_temp.type_name(t), ',' ORDER BY n), '') FROM unnest($1) WITH ORDINALITY u(t, n));

SELECT DISTINCT rtrim(line, E'\t') COLLATE "C" FROM (
  -- type: category, whether preferred, whether an extension's, a range's subtype, a range's multirange or a multirange's range
  SELECT concat_ws(E'\t', 'type ' || pg_temp.type_name(t.oid), typcategory, typispreferred, typnamespace = 'contrib'::regnamespace,
    coalesce(pg_temp.type_name(rngsubtype), ''), pg_temp.type_name(CASE t.oid WHEN rngtypid THEN rngmultitypid ELSE rngtypid END))
  FROM pg_type t LEFT JOIN pg_range ON t.oid IN (rngtypid, rngmultitypid)
  WHERE typnamespace IN ('pg_catalog'::regnamespace, 'contrib'::regnamespace) AND typtype <> 'c' AND typname !~ '^_'
  UNION ALL
  -- cast: target, context, method
  SELECT concat_ws(E'\t', 'cast ' || pg_temp.type_name(castsource), pg_temp.type_name(casttarget), castcontext, castmethod)
  FROM pg_cast WHERE castsource <> casttarget
  UNION ALL
  -- class: the type whose default operator class it is
  SELECT concat_ws(E'\t', 'class ' || opcname, pg_temp.type_name(opcintype)) FROM pg_opclass WHERE opcdefault
  UNION ALL
  -- operator: operands, result
  SELECT concat_ws(E'\t', 'operator ' || oprname, pg_temp.type_name(array_remove(ARRAY[oprleft, oprright], 0)), pg_temp.type_name(oprresult))
  FROM pg_operator
  UNION ALL
  -- function: parameters, result, flags (aggregate, variadic, extension), defaults, parameter names, result columns
  SELECT concat_ws(E'\t', 'function ' || proname, pg_temp.type_name(proargtypes::oid[]), pg_temp.type_name(prorettype),
    concat(CASE WHEN prokind = 'a' THEN 'a' END, CASE WHEN provariadic <> 0 THEN 'v' END,
      CASE WHEN pronamespace = 'contrib'::regnamespace THEN 'x' END),
    coalesce(nullif(pronargdefaults, 0)::text, ''), coalesce(array_to_string(proargnames[:pronargs], ','), ''),
    (SELECT string_agg(name || ':' || pg_temp.type_name(t), ',' ORDER BY n)
     FROM unnest(proargnames, proallargtypes, proargmodes) WITH ORDINALITY a(name, t, mode, n) WHERE mode IN ('o', 'b', 't')))
  FROM pg_proc p
  WHERE pronamespace IN ('pg_catalog'::regnamespace, 'contrib'::regnamespace) AND NOT 'internal'::regtype = ANY (proargtypes)
    AND proname !~ '^(pg_stat_|binary_upgrade)'
  UNION ALL
  -- member: the extension of a type, of a function, or of an operator on two texts
  SELECT 'member ' || coalesce('type ' || pg_temp.type_name(t.oid), 'function ' || proname, 'operator ' || oprname) || E'\t' || extname
  FROM pg_depend d JOIN pg_extension x ON x.oid = refobjid AND deptype = 'e' AND extnamespace = 'contrib'::regnamespace
  LEFT JOIN pg_type t ON classid = 'pg_type'::regclass AND t.oid = objid AND typname !~ '^_'
  LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid AND NOT 'internal'::regtype = ANY (proargtypes)
  LEFT JOIN pg_operator o ON classid = 'pg_operator'::regclass AND o.oid = objid AND oprleft = 'text'::regtype AND oprright = oprleft
  WHERE num_nonnulls(t.oid, p.oid, o.oid) > 0
  UNION ALL
  -- volatile: a function that is, under any parameters
  SELECT 'volatile ' || proname || E'\tt' FROM pg_proc
  WHERE pronamespace IN ('pg_catalog'::regnamespace, 'contrib'::regnamespace) AND provolatile = 'v' AND NOT 'internal'::regtype = ANY (proargtypes)
    AND proname !~ '^(pg_stat_|binary_upgrade)'
) lines(line) ORDER BY 1;
