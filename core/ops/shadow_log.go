package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// createLogs makes the table that says how far the work is, and each source's log with the function that writes it.
func (s *shadowPlan) createLogs(w *Script) {
	// A crash empties unlogged tables, and no log shows that. It then empties this one too.
	isUnlogged := func(e *schema.Element) bool { return e.Table().Unlogged }
	crashes := slices.ContainsFunc(s.created.of(schema.KindTable), isUnlogged) ||
		slices.ContainsFunc(s.sources, func(src *source) bool { return slices.ContainsFunc(s.leaves(src), isUnlogged) })
	w.step(nil, w.F("CREATE %vTABLE %v (source int, plan text, fingerprint text, files oid[], next_page bigint, pages bigint, indexed boolean, remaining text, definitions jsonb)",
		w.If(crashes, "UNLOGGED "), s.object("state")))
	for _, src := range s.sources {
		columns, values := []ddl.Text{"event text"}, []ddl.Text{"TG_OP"}
		for i, id := range src.logged {
			columns = append(columns, w.F("old_%[1]v %[2]v, new_%[1]v %[2]v", i+1, w.ColumnType(s.plainColumn(id))))
			values = append(values, w.F("OLD.%[1]v, NEW.%[1]v", id))
		}
		if len(src.lookedUp) > 0 {
			fields := func(row ddl.Text) ddl.Text {
				return ddl.List(src.lookedUp, func(id schema.ID) ddl.Text { return w.F("%v.%v", row, id) })
			}
			columns = append(columns, "matters boolean")
			values = append(values, w.F("pg_catalog.record_image_ne(ROW(%v), ROW(%v))", fields("OLD"), fields("NEW")))
		}
		log := s.object(src.word("log"))
		// The function names nothing that its caller's search_path could change. To shorten the log, vacuum would block its writers.
		w.step(nil, w.F("CREATE TABLE %v (%v) WITH (vacuum_truncate = false)", log, commas(columns)),
			w.F("CREATE FUNCTION %v() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS %v", s.object(src.word("note")),
				dollar(w.F(" BEGIN INSERT INTO %v VALUES (%v); RETURN NULL; END ", log, commas(values)))))
	}
}

func dollar(body ddl.Text) ddl.Text { return ddl.Text(syntax.Dollar(string(body))) }

// leaves returns the tables that store a source's rows.
func (s *shadowPlan) leaves(src *source) (leaves []*schema.Element) {
	for _, id := range withChildTables(s.before, src.table) {
		if table := s.before.Get(id); !table.IsPartitioned() {
			leaves = append(leaves, table)
		}
	}
	return leaves
}

// closeWorkingObjects takes away what default privileges have given, and stops where a publication has taken the new tables in.
// A shadow needs its source's owner to take over its sequences.
func (s *shadowPlan) closeWorkingObjects(w *Script) {
	prefix := ddl.Literal(s.prefix)
	for _, id := range s.shadows {
		from := s.feeds[slices.IndexFunc(s.feeds, func(f *feed) bool { return f.into == id })].table
		w.step(nil, w.F(`FOR _statement IN SELECT format('ALTER TABLE %%s OWNER TO %%s', shadow, relowner::regrole) FROM pg_class, unnest(ARRAY[%v]) shadow WHERE oid = %v
    LOOP EXECUTE _statement; END LOOP`, ddl.List(withChildTables(s.working, id), s.on(s.working).regclass), w.regclass(from)))
	}
	w.step(nil, w.F(`FOR _statement IN SELECT DISTINCT format('REVOKE ALL ON %%s FROM %%s', name, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')) FROM (
            SELECT 'TABLE ' || oid::regclass, relowner, relacl FROM pg_class WHERE starts_with(relname, %[1]v) AND relkind IN ('r', 'p')
            UNION ALL SELECT 'FUNCTION ' || oid::regprocedure, proowner, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc WHERE starts_with(proname, %[1]v)
        ) working (name, owner, acl), aclexplode(acl) WHERE grantee <> owner AND pg_has_role(owner, 'USAGE')
    LOOP EXECUTE _statement; END LOOP`, prefix), w.F(`FOR _statement IN SELECT pubname FROM pg_publication_tables WHERE starts_with(tablename, %v) LOOP
        RAISE EXCEPTION 'publication %% would take in the working tables of this copy, and its subscribers would halt', _statement
            USING HINT = 'Have the publication list its tables, or run this op without --online.';
    END LOOP`, prefix))
}

// startLogging comes last, since clients wait from here to the commit. Its lock also waits out the writes that are under
// way, so a row is either in the pages that are counted here or in the log.
func (s *shadowPlan) startLogging(w *Script) {
	retry := LockRetry{Wait: s.lockWait, Locks: s.sourceLocks(ShareRowExclusive)}
	for _, src := range s.sources {
		// This fails now, and not in the first batch, where row security hides rows.
		retry.Locked += w.F("\n            PERFORM FROM %v LIMIT 0;", src.table)
	}
	w.step(nil, retry.Block())
	rows, truncate := s.prefix+"rows", s.prefix+"truncate"
	for _, src := range s.sources {
		for _, leaf := range s.leaves(src) {
			// As AFTER triggers they see the row as it is stored, and with ALWAYS they also fire for a replica's writes.
			w.step(nil, w.F("CREATE TRIGGER %v AFTER INSERT OR UPDATE OR DELETE ON %v FOR EACH ROW EXECUTE FUNCTION %v()", rows, leaf, s.object(src.word("note"))),
				w.F("CREATE TRIGGER %v AFTER TRUNCATE ON %v EXECUTE FUNCTION %v()", truncate, leaf, s.object(src.word("note"))),
				w.F("ALTER TABLE %v ENABLE ALWAYS TRIGGER %v, ENABLE ALWAYS TRIGGER %v", leaf, rows, truncate))
		}
		w.step(nil, w.F(`INSERT INTO %v SELECT %v, %v, NULL, %v, 0, coalesce(max(pg_relation_size(leaf)), 0) / current_setting('block_size')::int, false FROM %v`,
			s.object("state"), src.number, s.digest, filesOfLeaves, s.leafRows(src)))
	}
	w.step(nil, w.F("PERFORM %v(%v)", s.object("check"), s.digest))
}

const filesOfLeaves ddl.Text = "array_agg(pg_relation_filenode(leaf) ORDER BY leaf)"

func (s *shadowPlan) leafRows(src *source) ddl.Text {
	w := s.on(s.before)
	return w.F("unnest(ARRAY[%v]::regclass[]) leaf", ddl.List(schema.IDs(s.leaves(src)), w.regclass))
}

func (s *shadowPlan) sourceLocks(lock Lock) (locks []NamedLock) {
	for _, src := range s.sources {
		locks = append(locks, NamedLock{s.on(s.before).F("%v", src.table), lock})
	}
	return locks
}

// checkFunction fails if the copy can no longer be trusted. A row of the catalog gets a new xmin with every change, so this
// also sees a trigger that was disabled for a moment. The settings are those that a cast may depend on.
func (s *shadowPlan) checkFunction() ddl.Text {
	w := s.on(s.before)
	var family []schema.ID
	for _, src := range s.sources {
		family = append(family, withChildTables(s.before, src.table)...)
	}
	return w.F("CREATE FUNCTION %v(_plan text) RETURNS void LANGUAGE plpgsql AS %v", s.object("check"), dollar(w.F(`
    DECLARE _tables oid[] := ARRAY[%v]; _present text := md5(concat(_plan,
        ARRAY(SELECT current_setting(name) FROM unnest('{TimeZone,DateStyle,IntervalStyle,extra_float_digits,bytea_output,lc_monetary}'::text[]) name),
        ARRAY(SELECT (attrelid, attnum, xmin) FROM pg_attribute WHERE attrelid = ANY (_tables) AND attnum > 0 ORDER BY attrelid, attnum),
        ARRAY(SELECT (oid, xmin) FROM pg_trigger WHERE tgrelid = ANY (_tables) AND starts_with(tgname, %v) ORDER BY oid),
        ARRAY(SELECT (inhrelid, xmin) FROM pg_inherits WHERE inhparent = ANY (_tables) ORDER BY inhrelid)%[4]v));
    BEGIN
        UPDATE %[3]v SET fingerprint = _present WHERE fingerprint IS NULL;
        PERFORM FROM %[3]v WHERE fingerprint = _present FOR UPDATE;
        IF NOT FOUND THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = 'the copy is out of date: the op, the table''s columns, partitions or logging triggers, a function or type that computes its values, or the time zone or a format has changed since it began',
                HINT = 'Run the op again from its first step, which starts a new copy.';
        END IF;
    END `, ddl.List(family, w.regclass), ddl.Literal(s.prefix), s.object("state"), s.routineBodies()+s.typeLabels())))
}

// dropTriggers needs the variable _statement.
func (s *shadowPlan) dropTriggers() ddl.Text {
	return ddl.Writer{}.F(`FOR _statement IN SELECT format('DROP TRIGGER %%I ON %%s', tgname, tgrelid::regclass) FROM pg_trigger WHERE starts_with(tgname, %v)
    LOOP EXECUTE _statement; END LOOP`, ddl.Literal(s.prefix))
}

// dropLogs takes away the working objects, apart from the triggers, the shadows and the state.
func (s *shadowPlan) dropLogs() []ddl.Text {
	functions, logs := []ddl.Text{s.object("check"), s.object("replay"), s.object("abandon")}, []ddl.Text{}
	for _, src := range s.sources {
		functions, logs = append(functions, s.object(src.word("note"))), append(logs, s.object(src.word("log")))
	}
	return []ddl.Text{"DROP FUNCTION IF EXISTS " + commas(functions), "DROP TABLE IF EXISTS " + commas(logs)}
}

// abandonFunction takes all the working objects away, itself included.
func (s *shadowPlan) abandonFunction() ddl.Text {
	w := s.on(s.working)
	retry := LockRetry{Wait: s.lockWait, Locks: slices.Concat(s.sourceLocks(AccessExclusive), s.workingLocks())}
	steps := w.collect(func(w *Script) {
		w.step(nil, retry.Block(), s.dropTriggers(), w.F("DROP TABLE IF EXISTS %v, %v", s.shadows, s.object("state")))
		w.step(nil, s.dropLogs()...)
	})
	return w.F("CREATE FUNCTION %v() RETURNS void LANGUAGE plpgsql AS %v", s.object("abandon"), dollar(" DECLARE _statement text; BEGIN"+inBlock(1, steps)+"\n    END "))
}

// workingLocks keep autovacuum from holding up the drop of a working table.
func (s *shadowPlan) workingLocks() []NamedLock {
	locks := []NamedLock{{s.object("state"), AccessExclusive}}
	for _, src := range s.sources {
		locks = append(locks, NamedLock{s.object(src.word("log")), AccessExclusive})
	}
	for _, id := range s.shadows {
		locks = append(locks, NamedLock{s.on(s.working).F("%v", id), AccessExclusive})
	}
	return locks
}
