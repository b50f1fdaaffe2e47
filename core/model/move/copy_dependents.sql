-- Lists the statements that give the relation $2 the properties and dependent objects of the relation $1,
-- in the order in which they must run.
WITH original AS (
	SELECT c.*, n.nspname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = $1::text::regclass
), stage AS (
	SELECT c.*, n.nspname, $2::text AS name, '_sqb_stage_' || c.oid || '_' AS prefix
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = $2::text::regclass
), tables AS (
	SELECT FROM original, stage WHERE original.relkind IN ('r', 'p') AND stage.relkind = 'r'
), columns AS (
	SELECT a.*, b.attstorage AS stage_storage
	FROM original, stage, pg_attribute a, pg_attribute b
	WHERE a.attrelid = original.oid AND a.attnum > 0 AND NOT a.attisdropped AND b.attrelid = stage.oid AND b.attname = a.attname
), defaults AS (
	SELECT c.attname, c.attnum, d.oid, pg_get_expr(d.adbin, d.adrelid) AS expression
	FROM original, columns c JOIN pg_attrdef d ON d.adrelid = c.attrelid AND d.adnum = c.attnum
	WHERE c.attgenerated = '' AND (original.relkind = 'v' OR EXISTS (TABLE tables))
), sequences AS (
	SELECT DISTINCT ON (used.attname) used.*, r.relname, stage.prefix || used.attnum AS temporary,
		format('%I.%I', stage.nspname, stage.prefix || used.attnum) AS copy, format_type(q.seqtypid, NULL) AS type,
		format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s',
			q.seqincrement, q.seqmin, q.seqmax, q.seqstart, q.seqcache, CASE WHEN q.seqcycle THEN 'CYCLE' END) AS options
	FROM stage, (
		SELECT c.attname, c.attnum, c.attidentity, d.objid AS sequence
		FROM tables, columns c JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.refclassid = d.classid
			AND d.refobjid = c.attrelid AND d.refobjsubid = c.attnum AND d.deptype = 'i'
		UNION ALL -- only those that are the table's alone: a copy of any other would give out the same numbers again
		SELECT f.attname, f.attnum, '', d.refobjid
		FROM tables, original, defaults f JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid AND d.refclassid = 'pg_class'::regclass
		WHERE EXISTS (SELECT FROM pg_depend o WHERE (o.classid, o.objid, o.refclassid, o.refobjid) = (d.refclassid, d.refobjid, d.refclassid, original.oid))
			AND NOT EXISTS (SELECT FROM pg_depend u JOIN pg_attrdef other ON u.classid = d.classid AND other.oid = u.objid
				WHERE (u.refclassid, u.refobjid) = (d.refclassid, d.refobjid) AND other.adrelid <> original.oid)
	) used JOIN pg_sequence q ON q.seqrelid = used.sequence JOIN pg_class r ON r.oid = used.sequence
), constraints AS (
	SELECT k.* FROM tables, original, pg_constraint k WHERE k.conrelid = original.oid AND k.contype IN ('p', 'u', 'x', 'c', 'f')
		AND NOT EXISTS (SELECT FROM pg_constraint parent WHERE parent.oid = k.conparentid AND parent.conrelid = k.conrelid)
), statistics AS (
	SELECT x.*, stage.prefix || x.oid AS temporary,
		CASE WHEN n.oid <> original.relnamespace AND has_schema_privilege(n.oid, 'CREATE') THEN n.nspname ELSE stage.nspname END::text AS schema
	FROM tables, original, stage, pg_statistic_ext x JOIN pg_namespace n ON n.oid = x.stxnamespace WHERE x.stxrelid = original.oid
), owner AS (
	-- The old owner, where PostgreSQL lets this role hand a table to it. Otherwise it gets its privileges as grants.
	SELECT CASE WHEN pg_has_role(original.relowner, 'USAGE') AND (current_setting('is_superuser')::bool OR has_schema_privilege(original.relowner, stage.relnamespace, 'CREATE')
		AND pg_has_role(original.relowner, CASE WHEN current_setting('server_version_num')::int >= 160000 THEN 'SET' ELSE 'MEMBER' END))
		THEN original.relowner ELSE stage.relowner END AS oid FROM original, stage
), roles AS (
	SELECT oid, quote_ident(rolname) AS name FROM pg_roles UNION ALL SELECT 0, 'PUBLIC'
), grants AS (
	SELECT 'TABLE ' || stage.name AS object, '' AS columns, g.* FROM original, stage, aclexplode(coalesce(original.relacl, acldefault('r', original.relowner))) g
	UNION ALL SELECT 'TABLE ' || stage.name, format('(%I)', attname), g.* FROM stage, columns, aclexplode(attacl) g
	UNION ALL SELECT 'SEQUENCE ' || s.copy, '', g.* FROM sequences s JOIN pg_class r ON r.oid = s.sequence, aclexplode(r.relacl) g
), copies (phase, what, statements, part, temporary) AS (
	SELECT 1, 'NOT NULL', format('ALTER TABLE %s %s', stage.name, string_agg(format('ALTER %I SET NOT NULL', attname), ', ')), '', ''
	FROM tables, stage, columns WHERE attnotnull GROUP BY stage.name
	UNION ALL
	SELECT 1, 'the storage of ' || attname, format('ALTER TABLE %s ALTER %I SET STORAGE %s', stage.name, attname,
		CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END), '', ''
	FROM tables, stage, columns JOIN pg_type t ON t.oid = atttypid WHERE attstorage <> t.typstorage AND stage_storage <> 'p'
	UNION ALL
	SELECT 1, 'the settings of ' || attname, format('ALTER TABLE %s ALTER %I %s', stage.name, attname, setting), '', ''
	FROM tables, stage, columns, unnest(ARRAY[
		CASE WHEN attstattarget >= 0 THEN 'SET STATISTICS ' || attstattarget END, 'SET (' || array_to_string(attoptions, ', ') || ')',
		CASE WHEN stage_storage <> 'p' THEN 'SET COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END END]) setting
	WHERE setting IS NOT NULL
	UNION ALL -- without it, a published table refuses UPDATE and DELETE
	SELECT 1, 'the replica identity', format('ALTER TABLE %s REPLICA IDENTITY %s', stage.name, CASE original.relreplident WHEN 'f' THEN 'FULL' ELSE 'NOTHING' END), '', ''
	FROM tables, original, stage WHERE original.relreplident IN ('f', 'n')
	UNION ALL
	SELECT 1, 'the options', format('ALTER TABLE %s SET (%s)', stage.name, array_to_string(original.reloptions, ', ')), '', ''
	FROM original, stage WHERE original.relkind = stage.relkind AND original.reloptions IS NOT NULL
	UNION ALL
	SELECT 1, 'the option toast.' || option, format('ALTER TABLE %s SET (toast.%s)', stage.name, option), '', ''
	FROM tables, stage, original JOIN pg_class toast ON toast.oid = original.reltoastrelid, unnest(toast.reloptions) option
	UNION ALL
	SELECT 2, 'the default of ' || attname, format('ALTER TABLE %s ALTER %I SET DEFAULT %s', stage.name, attname, expression), '', ''
	FROM stage, defaults WHERE attname NOT IN (SELECT attname FROM sequences)
	UNION ALL
	SELECT 2, 'the sequence ' || s.relname, CASE s.attidentity
		WHEN '' THEN format('CREATE SEQUENCE %s AS %s %s OWNED BY %s.%I; ALTER TABLE %4$s ALTER %5$I SET DEFAULT %s',
			s.copy, s.type, s.options, stage.name, s.attname, replace(f.expression, quote_literal(s.sequence::regclass), quote_literal(s.copy)))
		ELSE format('ALTER TABLE %s ALTER %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)',
			stage.name, s.attname, CASE s.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, s.copy, s.options)
		END || format('; SELECT setval(%L, last_value, is_called) FROM %s', s.copy, s.sequence::regclass), s.relname::text, s.temporary
	FROM stage, sequences s LEFT JOIN defaults f USING (attname)
	UNION ALL
	SELECT 3, 'the index ' || r.relname, concat_ws('; ',
		format('SET LOCAL default_tablespace = %L', -- the definition leaves it out
			(SELECT coalesce(min(spcname::text), '') FROM pg_tablespace t WHERE t.oid = r.reltablespace AND has_tablespace_privilege(t.oid, 'CREATE'))),
		CASE WHEN k.oid IS NOT NULL THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s', stage.name, temporary, pg_get_constraintdef(k.oid))
		ELSE format('CREATE %sINDEX %I ON %s %s', uniqueness, temporary, stage.name, substr(pg_get_indexdef(r.oid), 1 + length(
			format('CREATE %sINDEX %I ON %s%I.%I ', uniqueness, r.relname, CASE r.relkind WHEN 'I' THEN 'ONLY ' END, original.nspname, original.relname))))
		END,
		'SET LOCAL default_tablespace TO DEFAULT',
		CASE WHEN i.indisreplident THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', stage.name, temporary) END,
		CASE WHEN i.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', stage.name, temporary) END,
		(SELECT string_agg(format('ALTER INDEX %I.%I ALTER %s SET STATISTICS %s', stage.nspname, temporary, attnum, attstattarget), '; ')
			FROM pg_attribute WHERE attrelid = r.oid AND attstattarget >= 0),
		format('COMMENT ON INDEX %I.%I IS %L', stage.nspname, temporary, obj_description(r.oid, 'pg_class')),
		CASE WHEN k.oid IS NOT NULL THEN format('COMMENT ON CONSTRAINT %I ON %s IS %L', temporary, stage.name, obj_description(k.oid, 'pg_constraint')) END
		), r.relname::text, temporary
	FROM tables, original, stage, pg_index i JOIN pg_class r ON r.oid = i.indexrelid
		LEFT JOIN constraints k ON k.conindid = r.oid AND k.contype <> 'f',
		LATERAL (SELECT stage.prefix || r.oid, CASE WHEN i.indisunique THEN 'UNIQUE ' END) named (temporary, uniqueness)
	WHERE i.indrelid = original.oid AND (i.indisvalid OR r.relkind = 'I')
	UNION ALL
	SELECT 3, 'the statistics object ' || stxname, concat_ws('; ',
		format('CREATE STATISTICS %I.%I %s ON %s FROM %s', schema, temporary,
			(SELECT '(' || string_agg(CASE kind WHEN 'd' THEN 'ndistinct' WHEN 'f' THEN 'dependencies' WHEN 'm' THEN 'mcv' END, ', ') || ')' FROM unnest(stxkind) kind),
			pg_get_statisticsobjdef_columns(x.oid), stage.name),
		CASE WHEN stxstattarget >= 0 THEN format('ALTER STATISTICS %I.%I SET STATISTICS %s', schema, temporary, stxstattarget) END,
		format('COMMENT ON STATISTICS %I.%I IS %L', schema, temporary, obj_description(x.oid, 'pg_statistic_ext'))), stxname::text, temporary
	FROM stage, statistics x
	UNION ALL -- a statistics object is empty until then
	SELECT 4, 'the statistics', 'ANALYZE ' || stage.name, '', '' FROM stage WHERE EXISTS (TABLE statistics)
	UNION ALL
	SELECT 4, 'the constraint ' || conname, format('ALTER TABLE %s ADD CONSTRAINT %I %s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L', stage.name, conname,
		CASE confrelid WHEN conrelid THEN replace(pg_get_constraintdef(k.oid), format(') REFERENCES %s(', confrelid::regclass), format(') REFERENCES %s(', stage.name))
		ELSE pg_get_constraintdef(k.oid) END, obj_description(k.oid, 'pg_constraint')), '', ''
	FROM stage, constraints k WHERE contype IN ('c', 'f')
	UNION ALL
	SELECT 5, 'a comment', CASE d.objsubid
		WHEN 0 THEN format('COMMENT ON %s %s IS %L', CASE stage.relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END, stage.name, d.description)
		ELSE format('COMMENT ON COLUMN %s.%I IS %L', stage.name, c.attname, d.description) END, '', ''
	FROM original, stage, pg_description d LEFT JOIN columns c ON c.attnum = d.objsubid
	WHERE d.classoid = 'pg_class'::regclass AND d.objoid = original.oid AND (d.objsubid = 0 OR c.attnum IS NOT NULL)
	UNION ALL -- revoke what default privileges gave the stage
	SELECT DISTINCT 6, 'a grant', format('REVOKE ALL ON %s FROM %s', stage.name, roles.name), '', ''
	FROM stage, aclexplode(stage.relacl) g JOIN roles ON roles.oid = g.grantee WHERE g.grantee <> stage.relowner
	UNION ALL
	SELECT 7, 'the owner', format('ALTER TABLE %s OWNER TO %s', stage.name, roles.name), '', ''
	FROM stage, owner JOIN roles USING (oid) WHERE owner.oid <> stage.relowner
	UNION ALL
	SELECT 8, 'a grant', format('GRANT %s ON %s TO %s %s', string_agg(DISTINCT privilege_type || g.columns, ', '), object, roles.name,
		CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), '', ''
	FROM original, stage, owner, grants g JOIN roles ON roles.oid = g.grantee WHERE g.grantee <> owner.oid
		AND NOT (stage.relkind = 'v' AND original.relkind <> 'v' AND privilege_type IN ('INSERT', 'UPDATE', 'DELETE')) -- see WriteGrants
	GROUP BY object, roles.name, is_grantable
	UNION ALL -- also where the stage is a view: this then fails, rather than losing row security unnoticed
	SELECT 9, 'row security', format('ALTER TABLE %s %s ROW LEVEL SECURITY', stage.name, verb), '', ''
	FROM original, stage, LATERAL (VALUES ('ENABLE', original.relrowsecurity), ('FORCE', original.relforcerowsecurity)) flags (verb, is_set) WHERE is_set
	UNION ALL
	SELECT 9, 'the policy ' || polname, format('CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s; COMMENT ON POLICY %1$I ON %2$s IS %8$L', polname, stage.name,
		CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
		CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
		(SELECT string_agg(roles.name, ', ') FROM roles WHERE roles.oid = ANY (polroles)),
		'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')',
		obj_description(p.oid, 'pg_policy')), '', ''
	FROM original, stage, pg_policy p WHERE polrelid = original.oid
)
SELECT what, statements, phase = 9, part, temporary, coalesce(schema, '') FROM copies LEFT JOIN statistics USING (temporary) ORDER BY phase, what
