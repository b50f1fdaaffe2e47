package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// A shadow is built from the oplog, while ALTER TABLE keeps whatever the database has. The steps in this file carry over what
// was tuned by hand, and stop at what cannot be carried.

// outlasting returns the elements of some kinds that are built early and that the change keeps, as they were before it.
func (s *shadowPlan) outlasting(kinds schema.Kind) (kept []*schema.Element) {
	for _, e := range s.builtEarly() {
		if old := s.before.Get(e.ID); old != nil && e.Kind.Is(kinds) && old.Kind == e.Kind && old.IsPartitioned() == e.IsPartitioned() {
			kept = append(kept, old)
		}
	}
	return kept
}

// relations gives the OIDs of a table, sequence or index and of its shadow, as two values of a row.
func (s *shadowPlan) relations(id schema.ID) ddl.Text {
	return ddl.List([]*schema.Catalog{s.before, s.working}, func(c *schema.Catalog) ddl.Text {
		w := s.on(c)
		if e := c.Get(id); e.Kind.Is(schema.AnyIndexed) {
			return w.indexOID(e)
		}
		return w.regclass(id)
	})
}

// carrySettings gives the shadows those of the database's settings that the change does not touch. None of them reads a row.
func (s *shadowPlan) carrySettings(w *Script) {
	for _, table := range s.created.of(schema.KindTable) {
		w.step(nil, w.If(s.pausesAutovacuum(table), "%v RESET (autovacuum_enabled)", w.Alter(table.ID)))
	}
	queries := slices.Concat(s.relationSettings(), s.columnSettings(), s.indexSettings(), s.sequenceSettings())
	if len(queries) == 0 {
		return
	}
	loops := ddl.Join(queries, ";", func(query ddl.Text) ddl.Text {
		return w.F("\n    FOR _statement IN %v\n    LOOP EXECUTE _statement; END LOOP", query)
	})
	w.step(nil, ddl.Housekeeping("_statement text;", loops)).Purpose = "carry over the options, statistics targets and comments that the database has"
}

// changedOptions is an array of the names of the options that differ in two lists.
func changedOptions(old, now schema.Options) ddl.Text {
	changed := slices.DeleteFunc(slices.Concat(old, now), func(o schema.Option) bool { return slices.Contains(old, o) && slices.Contains(now, o) })
	return "ARRAY[" + ddl.List(changed, func(o schema.Option) ddl.Text { return ddl.Literal(o.Name) }) + "]::text[]"
}

// relationSettings selects the statements for the storage options and comments of tables and indexes.
func (s *shadowPlan) relationSettings() []ddl.Text {
	var w ddl.Writer
	var rows []ddl.Text
	for _, old := range s.outlasting(schema.KindTable | schema.AnyIndexed) {
		now := s.after.Get(old.ID)
		rows = append(rows, w.F("(%v, %v, %v)", s.relations(old.ID), changedOptions(old.Storage().Options, now.Storage().Options), old.Comment == now.Comment))
	}
	if len(rows) == 0 {
		return nil
	}
	return []ddl.Text{w.F(`WITH pairs (source, shadow, changed, keeps_comment) AS (VALUES %v),
        options AS (SELECT c.oid AS id, name, value FROM pg_class c LEFT JOIN pg_class t ON t.oid = c.reltoastrelid, LATERAL (
            SELECT * FROM pg_options_to_table(c.reloptions) UNION ALL SELECT 'toast.' || option_name, option_value FROM pg_options_to_table(t.reloptions)) own (name, value)
            WHERE c.oid IN (SELECT source FROM pairs UNION SELECT shadow FROM pairs))
        SELECT format('ALTER TABLE %%s SET (%%s = %%L)', shadow, name, value) FROM pairs JOIN options ON id = source
        WHERE name <> ALL (changed) AND (shadow::oid, name, value) NOT IN (TABLE options)
        UNION ALL SELECT format('COMMENT ON %%s %%s IS %%L', CASE WHEN relkind IN ('i', 'I') THEN 'INDEX' ELSE 'TABLE' END, shadow, note)
        FROM pairs JOIN pg_class ON oid = shadow, obj_description(source, 'pg_class') note
        WHERE keeps_comment AND note IS NOT NULL AND note IS DISTINCT FROM obj_description(shadow, 'pg_class')`, commas(rows))}
}

// columnSettings selects the statements for the statistics targets, options, storage, compression and comments of the columns that
// stay in their tables. As under ALTER TABLE, a column of a new type has that type's storage and compression.
func (s *shadowPlan) columnSettings() []ddl.Text {
	var w ddl.Writer
	var rows []ddl.Text
	for _, table := range s.outlasting(schema.KindTable) {
		var olds, nows []ddl.Text
		for _, old := range s.before.Columns(table.ID) {
			now := s.after.Get(old.ID)
			if now != nil && now.Parent == old.Parent && now.Comment == old.Comment && slices.Equal(now.Column().Settings, old.Column().Settings) {
				olds, nows = append(olds, ddl.Literal(old.Name)), append(nows, ddl.Literal(now.Name))
			}
		}
		rows = append(rows, w.F("(%v, ARRAY[%v]::name[], ARRAY[%v]::name[])", s.relations(table.ID), commas(olds), commas(nows)))
	}
	if len(rows) == 0 {
		return nil
	}
	return []ddl.Text{w.F(`SELECT statement FROM (VALUES %v) pairs (source, shadow, olds, news) CROSS JOIN unnest(olds, news) names (old_name, new_name)
        JOIN pg_attribute a ON (a.attrelid, a.attname) = (source, old_name) JOIN pg_attribute b ON (b.attrelid, b.attname) = (shadow, new_name),
        format('ALTER TABLE ONLY %%s ALTER %%I SET ', shadow, new_name) altering, col_description(source, a.attnum) note, LATERAL (
            SELECT altering || 'STATISTICS ' || a.attstattarget WHERE a.attstattarget >= 0 AND a.attstattarget IS DISTINCT FROM b.attstattarget
            UNION ALL SELECT altering || format('(%%s = %%L)', option_name, option_value) FROM pg_options_to_table(a.attoptions) WHERE a.attoptions IS DISTINCT FROM b.attoptions
            UNION ALL SELECT altering || 'STORAGE ' || CASE a.attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END
            FROM pg_type t WHERE (t.oid, t.oid) = (a.atttypid, b.atttypid) AND a.attstorage NOT IN (typstorage, b.attstorage)
            UNION ALL SELECT altering || 'COMPRESSION ' || CASE a.attcompression WHEN 'l' THEN 'lz4' ELSE 'pglz' END
            WHERE a.atttypid = b.atttypid AND a.attcompression NOT IN ('', b.attcompression)
            UNION ALL SELECT format('COMMENT ON COLUMN %%s.%%I IS %%L', shadow, new_name, note) WHERE note IS NOT NULL AND note IS DISTINCT FROM col_description(shadow, b.attnum)
        ) statements (statement)`, commas(rows))}
}

// indexSettings selects the statements for CLUSTER ON, and for the statistics targets of indexed expressions.
func (s *shadowPlan) indexSettings() []ddl.Text {
	var w ddl.Writer
	var rows []ddl.Text
	for _, old := range s.outlasting(schema.AnyIndexed) {
		now := s.after.Get(old.ID)
		if was, is := s.before.Get(old.Parent).Table(), s.after.Get(now.Parent).Table(); old.Parent == now.Parent && was.ClusterIndex == is.ClusterIndex {
			rows = append(rows, w.F("(%v)", s.relations(old.ID)))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return []ddl.Text{w.F(`SELECT statement FROM (VALUES %v) pairs (source, shadow)
        JOIN pg_index old ON old.indexrelid = source JOIN pg_index new ON new.indexrelid = shadow JOIN pg_class c ON (c.oid, relkind) = (shadow, 'i'), LATERAL (
            SELECT format('ALTER TABLE %%s CLUSTER ON %%I', new.indrelid::regclass, relname) WHERE old.indisclustered AND NOT new.indisclustered
            UNION ALL SELECT format('ALTER INDEX %%s ALTER %%s SET STATISTICS %%s', shadow, attnum, a.attstattarget) FROM pg_attribute a JOIN pg_attribute b USING (attnum)
            WHERE (a.attrelid, b.attrelid) = (source, shadow) AND new.indkey[attnum - 1] = 0 AND a.attstattarget >= 0 AND a.attstattarget IS DISTINCT FROM b.attstattarget
        ) statements (statement)`, commas(rows))}
}

// sequenceSettings selects the statements for the options of identity sequences. As under ALTER SEQUENCE, a bound that is the
// old type's own gives way to the new type's.
func (s *shadowPlan) sequenceSettings() []ddl.Text {
	var w ddl.Writer
	var rows []ddl.Text
	for _, old := range s.outlasting(schema.KindSequence) {
		was, now := *old.Sequence(), *s.after.Get(old.ID).Sequence()
		limit, _ := schema.IntegerLimit(was.Type)
		was.Type = now.Type
		if was.Min == -limit-1 {
			was.Min = now.Min
		}
		if was.Max == limit {
			was.Max = now.Max
		}
		if was == now {
			rows = append(rows, w.F("(%v, %v)", s.relations(old.ID), limit))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return []ddl.Text{w.F(`SELECT format('ALTER SEQUENCE %%s INCREMENT %%s MINVALUE %%s MAXVALUE %%s START %%s RESTART CACHE %%s %%s', shadow, a.seqincrement, low, high, a.seqstart, a.seqcache,
            CASE WHEN a.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END)
        FROM (VALUES %v) pairs (source, shadow, greatest_value) JOIN pg_sequence a ON a.seqrelid = source JOIN pg_sequence b ON b.seqrelid = shadow,
            coalesce(nullif(a.seqmin, -greatest_value - 1), b.seqmin) low, coalesce(nullif(a.seqmax, greatest_value), b.seqmax) high
        WHERE (a.seqincrement, low, high, a.seqstart, a.seqcache, a.seqcycle) <> (b.seqincrement, b.seqmin, b.seqmax, b.seqstart, b.seqcache, b.seqcycle)`, commas(rows))}
}

// misplaced selects each table and index whose shadow has another tablespace or access method, unless the change gives it that,
// with the statement that corrects the shadow. The oplog cannot say: a relation takes these from its parent or its session.
func (s *shadowPlan) misplaced() ddl.Text {
	var w ddl.Writer
	rows := ddl.List(s.outlasting(schema.KindTable|schema.AnyIndexed), func(old *schema.Element) ddl.Text {
		was, now := old.Storage(), s.after.Get(old.ID).Storage()
		return w.F("(%v, %v, %v)", s.relations(old.ID), was.Tablespace == now.Tablespace, was.Method == now.Method)
	})
	return w.If(rows != "", `(SELECT source, format('ALTER TABLE %%s SET %%s %%I', shadow, setting, name) AS statement
        FROM (VALUES %v) pairs (source, shadow, keeps_tablespace, keeps_method) JOIN pg_class a ON a.oid = source JOIN pg_class b ON b.oid = shadow, LATERAL (
            SELECT 'TABLESPACE', spcname FROM pg_tablespace WHERE keeps_tablespace AND a.reltablespace <> b.reltablespace
                AND oid = coalesce(nullif(a.reltablespace, 0), (SELECT dattablespace FROM pg_database WHERE datname = current_database()))
            UNION ALL SELECT 'ACCESS METHOD', amname FROM pg_am WHERE keeps_method AND a.relkind = 'r' AND a.relam <> b.relam AND oid = a.relam
        ) settings (setting, name)) misplaced`, rows)
}

// placeShadows corrects what misplaced finds. That writes the shadow again, so it is done ahead of the swap.
func (s *shadowPlan) placeShadows() ddl.Text {
	query := s.misplaced()
	return ddl.Writer{}.If(query != "", "FOR _statement IN SELECT statement FROM %v\n    LOOP EXECUTE _statement; END LOOP", query)
}

// stopAtMisplaced is for a table or index that has moved since placeShadows ran.
func (s *shadowPlan) stopAtMisplaced(w *Script) {
	if query := s.misplaced(); query != "" {
		w.step(nil, ddl.Housekeeping("_moved regclass;", w.F(`
    SELECT source INTO _moved FROM %v;
    IF FOUND THEN
        RAISE EXCEPTION 'the tablespace or access method of %% has changed during the copy', _moved USING HINT = 'Run the op again from its first step.';
    END IF`, query))).Purpose = "stop at a table or index that has moved during the copy"
	}
}

// stopAtOtherStorage stops at a table that was made unlogged, and at a replica identity of another kind.
func (s *shadowPlan) stopAtOtherStorage(w *Script) {
	var rows []ddl.Text
	kept := s.outlasting(schema.KindTable)
	for _, e := range kept {
		holds := func(what string, condition ddl.Text) {
			rows = append(rows, w.F("(%v, (SELECT %v FROM pg_class WHERE oid = %v))", ddl.Literal(what+" "+w.PathOf(e)), condition, w.regclass(e.ID)))
		}
		def := e.Table()
		if !def.Unlogged {
			holds("UNLOGGED on", "relpersistence <> 'u'")
		}
		if def.ReplicaIdentity != "nothing" {
			holds("REPLICA IDENTITY NOTHING on", "relreplident <> 'n'")
		}
		if def.ReplicaIdentity != "" && def.ReplicaIdentity != "full" {
			holds("REPLICA IDENTITY FULL on", "relreplident <> 'f'")
		}
	}
	w.stopUnlessAll(rows, schema.IDs(kept), "stop at logging or a replica identity that the oplog lacks")
}
