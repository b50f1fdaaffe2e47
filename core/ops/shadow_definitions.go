package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// A copy can take hours, and the swap then builds policies, triggers, views and the like as the oplog has them. So each run notes
// their definitions when it starts, and stops ahead of the swap if someone has changed or dropped one since.

// definitions is a query for a JSON object with a digest of each thing that the swap builds again. It reads the catalogs alone, and so
// waits for no lock. It leaves out what REINDEX CONCURRENTLY and CLUSTER change, and the privileges that the swap carries over.
func (s *shadowPlan) definitions() ddl.Text {
	w := s.on(s.before)
	return w.F(`WITH RECURSIVE tables (id) AS (SELECT unnest(ARRAY[%v]::oid[])), users (class, id) AS (SELECT 'pg_class'::regclass::oid, id FROM tables
            UNION SELECT CASE WHEN ev_class IS NULL THEN classid ELSE 'pg_class'::regclass::oid END, coalesce(ev_class, objid) FROM users
            JOIN pg_depend ON (refclassid, refobjid) = (class, id) LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid, ev_type) = (classid, objid, '1')
            WHERE classid = ANY ('{pg_rewrite,pg_proc,pg_policy,pg_trigger}'::regclass[]) OR deptype = 'i' AND classid = 'pg_type'::regclass
        ), readers (id) AS (SELECT id FROM users WHERE class = 'pg_class'::regclass)
        SELECT jsonb_object_agg(part || coalesce(' ' || quote_ident(nspname) || '.' || quote_ident(relname), ''),
            md5((definition - '{oid,conindid,tgconstrindid,indexrelid,indcheckxmin,indisclustered,proowner,proacl}'::text[])::text)) FROM (
            SELECT format('policy %%I on', polname), polrelid, to_jsonb(p) FROM pg_policy p WHERE (tableoid, oid) IN (TABLE users)
            UNION ALL SELECT format('trigger %%I on', tgname), tgrelid, to_jsonb(t) FROM pg_trigger t WHERE (tableoid, oid) IN (TABLE users) AND NOT tgisinternal AND NOT starts_with(tgname, '_retrofit_')
            UNION ALL SELECT format('constraint %%I on', conname), conrelid, to_jsonb(c) FROM pg_constraint c WHERE conrelid IN (TABLE tables) OR confrelid IN (TABLE tables)
            UNION ALL SELECT format('index %%I on', relname), indrelid, to_jsonb(i) FROM pg_index i JOIN pg_class ON oid = indexrelid WHERE indrelid IN (TABLE tables) AND indisvalid
            UNION ALL SELECT CASE ev_type WHEN '1' THEN 'view' ELSE format('rule %%I on', rulename) END, ev_class, to_jsonb(r) FROM pg_rewrite r WHERE ev_class IN (TABLE readers) OR (tableoid, oid) IN (TABLE users)
            UNION ALL SELECT 'the options of view', oid, to_jsonb(ROW(reloptions)) FROM pg_class WHERE oid IN (TABLE readers) AND relkind = 'v'
            UNION ALL SELECT format('the default of %%I in', attname), adrelid, to_jsonb(d) FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE adrelid IN (TABLE readers EXCEPT TABLE tables)
            UNION ALL SELECT 'routine ' || (pg_identify_object(tableoid, oid, 0)).identity, NULL, to_jsonb(p) FROM pg_proc p WHERE (tableoid, oid) IN (TABLE users)
            UNION ALL SELECT 'the row security or replica identity of', oid, to_jsonb((relrowsecurity, relforcerowsecurity, relreplident)) FROM pg_class WHERE oid IN (TABLE tables)
            UNION ALL SELECT format('publication %%I on', pubname), prrelid, to_jsonb(r) FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE prrelid IN (TABLE tables)
        ) parts (part, id, definition) LEFT JOIN pg_class c ON c.oid = id LEFT JOIN pg_namespace n ON n.oid = relnamespace`,
		ddl.List(schema.IDs(s.dropped.of(schema.KindTable)), w.regclass))
}

func (s *shadowPlan) noteDefinitions() ddl.Text {
	return ddl.Writer{}.F("UPDATE %v SET definitions = (%v)", s.object("state"), s.definitions())
}

// stopAtChangedDefinitions does not look for new objects, since the swap stops at those.
func (s *shadowPlan) stopAtChangedDefinitions() ddl.Text {
	return stopIfAny(ddl.Writer{}.F(`SELECT string_agg(key, ', ') INTO lacking FROM %v, jsonb_each(definitions)
        WHERE source = 1 AND value IS DISTINCT FROM (%v) -> key`, s.object("state"), s.definitions()),
		"the swap would undo what was changed or dropped during the copy",
		"To keep the change, record it ahead of this op (retrofit drift shows it), and write the script again. Otherwise run the migration again.")
}
