package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// swap returns the transaction that puts the shadows in their places, and the steps that validate foreign keys after it.
// It is the blocking form's own sequence, less the rows and what the shadows have already.
func (s *shadowPlan) swap() (swap, after []Step) {
	w := s.on(s.before)
	under := func(c *schema.Catalog) { w.Catalog, s.Catalog = c, c }
	s.lastReplay(w)
	w.step(nil, ddl.Housekeeping("_statement text;", "\n    "+s.dropTriggers())).Purpose = "stop logging"
	w.step(nil, s.dropLogs()...)
	s.stopAtExtraColumns(w)
	s.stopAtOtherTies(w)
	s.stopAtMisplaced(w)
	s.beginRemaking(w)
	s.dropObstacles(w)

	under(s.working)
	s.dropFinders(w)
	s.carrySettings(w)
	s.carryCounters(w)
	under(s.before)
	s.dropOld(w)

	under(s.after)
	s.takeNames(w)
	s.keptColumns(w, false)
	after = slices.Concat(s.createRest(w), s.fillStatistics(w))
	w.finishRemaking(s.remaking)
	under(s.before)

	if len(after) == 0 {
		w.step(nil, "DROP TABLE "+s.object("state"))
	} else {
		// Until those steps have run, the state keeps a second run from converting the rows again.
		after = append(after, Step{SQL: "DROP TABLE IF EXISTS " + s.object("swapped")})
		w.step(nil, w.F("UPDATE %v SET remaining = %v", s.object("state"), ddl.Literal(string(ddl.Join(after, " ", func(step Step) ddl.Text { return step.SQL + ";" })))),
			w.F("ALTER TABLE %v RENAME TO %v", s.object("state"), s.prefix+"swapped"))
	}
	for _, step := range w.steps {
		step.Imposes, step.Online, step.Staged, step.About = "", nil, nil, nil
	}
	return w.finish(), after
}

// lastReplay catches up just before each try for the locks. It gives the try up if too much has come in since.
func (s *shadowPlan) lastReplay(w *Script) {
	locks := slices.Concat(s.sourceLocks(AccessExclusive), s.workingLocks())
	for _, column := range s.dropped.of(schema.KindColumn) {
		// A client may take a number first and insert later.
		for _, sequence := range s.before.Dependents(column.ID, schema.KindSequence) {
			locks = append(locks, NamedLock{w.Name(sequence), AccessExclusive})
		}
	}
	keys := ddl.Join(s.sources, " UNION ALL ", func(src *source) ddl.Text { return w.F("SELECT FROM keys_%v", src.number) })
	backlog := with(s.changedKeys("TABLE %v")) + w.F("SELECT EXISTS (%v OFFSET %v) OR %v", keys, 4*littleLeft, s.wasTruncated())
	step := w.step(s.before.Get(s.sources[0].table), "NULL")
	step.SQL, step.Moves = "", true
	step.Breaks = "transactions with a snapshot from before the swap, which can miss rows of " + s.sourceNames()
	for _, src := range s.sources {
		step.alsoLocking(src.table, AccessExclusive)
	}
	step.Retry = &LockRetry{Locks: locks, WithViews: true,
		Before: w.F(`
            IF NOT (SELECT bool_and(indexed) FROM %v) THEN RAISE EXCEPTION 'the copy is not complete' USING HINT = 'Run the op again from its first step.'; END IF;
            FOR _round IN 1..5 LOOP EXIT WHEN %v <= %v; END LOOP;`, s.object("state"), s.replay(), littleLeft/10),
		Locked: w.F(`
            DECLARE _is_behind boolean; _joins text[] := ARRAY[current_setting('enable_hashjoin'), current_setting('enable_mergejoin'), current_setting('jit')];
            BEGIN
                SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off;
                EXECUTE %v INTO _is_behind;
                PERFORM set_config('enable_hashjoin', _joins[1], true), set_config('enable_mergejoin', _joins[2], true), set_config('jit', _joins[3], true);
                IF _is_behind THEN RAISE lock_not_available USING MESSAGE = 'clients write faster than their changes can be replayed'; END IF;
            END;
            PERFORM %v;`, dollar(backlog), s.replay()),
	}
}

// dropFinders takes away what only replay needed.
func (s *shadowPlan) dropFinders(w *Script) {
	for _, index := range s.indexes() {
		if index.isHelper {
			w.step(nil, "DROP INDEX "+index.name)
		}
	}
	for _, f := range s.feeds {
		for _, id := range f.held.all(f.extra) {
			w.step(nil, w.Drop(w.Get(id)))
		}
	}
}

// takeNames gives everything the name and the settings that it has after the change.
func (s *shadowPlan) takeNames(w *Script) {
	working := s.on(s.working)
	for _, change := range s.net {
		old, now := change.Before, change.After
		switch {
		case old == nil || now == nil || s.created.has[now.ID]:
		case now.Kind == schema.KindTable && old.Name != now.Name:
			w.step(now, w.F("%v RENAME TO %v", working.Alter(now.ID), now.Name))
		case now.Kind == schema.KindSequence:
			w.alterSequence(now, old.Sequence())
			w.step(now, w.If(old.Sequence().Unlogged != now.Sequence().Unlogged, "%v SET %vLOGGED", w.Alter(now.ID), w.If(now.Sequence().Unlogged, "UN")))
		}
	}
	for _, e := range s.builtEarly() {
		switch {
		case e.Kind.Is(schema.AnyIndexed):
			w.step(nil, w.F("ALTER INDEX %v RENAME TO %v", working.Qualified(s.working.Get(e.ID)), e.Name))
		case e.Kind == schema.KindSequence:
			w.step(nil, w.F("%v RENAME TO %v", working.Alter(e.ID), e.Name))
			w.step(nil, w.Grants(e, w.GrantsOnCreate(e), e.Grants)...)
		case e.Kind == schema.KindTable:
			w.step(nil, w.F("%v RENAME TO %v", working.Alter(e.ID), e.Name))
			w.step(nil, w.RowSecurity(e, &schema.Table{})...)
		}
	}
}

// rest is what is built in the swap. The plan's catalog is left as it was.
func (s *shadowPlan) rest() ddl.Request {
	defer func(c *schema.Catalog) { s.Catalog = c }(s.Catalog)
	s.Catalog = s.after
	request := s.remainder()
	request.Elements = slices.DeleteFunc(request.Elements, func(e *schema.Element) bool { return s.isBuiltEarly(e) || s.created.has[e.ID] })
	return request
}

// fillStatistics analyzes the shadows again if the swap has made statistics objects on them.
func (s *shadowPlan) fillStatistics(w *Script) []Step {
	isStatistics := func(e *schema.Element) bool { return e.Verbatim().Class == "STATISTICS" }
	return w.collect(func(later *Script) {
		for _, id := range s.shadows {
			if slices.ContainsFunc(s.after.Dependents(id, schema.KindVerbatim), isStatistics) {
				later.step(s.after.Get(id), w.F("ANALYZE %v", id)).locking(ShareUpdateExclusive).CommitAfter = true
			}
		}
	})
}

// foreignKeys returns those that the swap adds, and that PostgreSQL would check.
func (s *shadowPlan) foreignKeys() []*schema.Element {
	return slices.DeleteFunc(s.rest().Elements, func(e *schema.Element) bool {
		return e.Kind != schema.KindForeignKey || e.ForeignKey().NotValid || e.ForeignKey().NotEnforced
	})
}

// createRest adds each foreign key NOT VALID, and returns the steps that validate it. Before PostgreSQL 18 a partitioned
// table cannot have such a key. Its partitions get one each, and the table's own then adopts those without a scan.
func (s *shadowPlan) createRest(w *Script) (after []Step) {
	request, keys := s.rest(), s.foreignKeys()
	request.Elements = slices.DeleteFunc(request.Elements, func(e *schema.Element) bool { return slices.Contains(keys, e) })
	w.create(w.Plan(request))
	bearersOf := func(e *schema.Element) (bearers []schema.ID, inParts bool) {
		if !w.Get(e.Parent).IsPartitioned() || s.Engine >= 18 {
			return []schema.ID{e.Parent}, false
		}
		return slices.DeleteFunc(withChildTables(w.Catalog, e.Parent), func(id schema.ID) bool { return w.Get(id).IsPartitioned() }), true
	}
	after = w.collect(func(later *Script) {
		for _, e := range keys {
			bearers, inParts := bearersOf(e)
			for _, id := range bearers {
				own := e.Clone()
				own.Parent = id
				w.addUnchecked(own)
				validating := later.validate(own)
				validating.Imposes, validating.CommitAfter = "", true
			}
			if !inParts {
				w.step(nil, w.If(e.Comment != "", "%v", w.Comment(e)))
				continue
			}
			together := []*schema.Element{e}
			if at := slices.IndexFunc(s.rivals, func(g rivalKeys) bool { return g.has(e) }); at >= 0 {
				together = slices.DeleteFunc(slices.Clone(keys), func(key *schema.Element) bool { return !s.rivals[at].has(key) })
			}
			if e == together[len(together)-1] {
				adoptKeys(later, together, bearers)
			}
		}
	})
	for _, g := range s.rivals {
		bearers, _ := bearersOf(g.keys[0])
		g.restore(w, bearers)
	}
	return after
}

// adoptKeys gives a partitioned table foreign keys that its partitions have, in the order that those have them.
func adoptKeys(w *Script, keys []*schema.Element, partitions []schema.ID) {
	add := func(e *schema.Element) ddl.Text {
		return w.F("IF NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = %v AND conname = %v) THEN %v;%v END IF",
			w.regclass(e.Parent), ddl.Literal(e.Name), w.Add(e, false), w.If(e.Comment != "", " %v;", w.Comment(e)))
	}
	sql := ddl.Housekeeping("", ddl.Join(keys, "; ", add))
	if len(keys) > 1 && len(partitions) > 0 {
		sql = ddl.Housekeeping("_name name;", w.F("\n    FOR _name IN SELECT conname FROM pg_constraint WHERE conrelid = %v ORDER BY oid LOOP%v\n    END LOOP",
			w.regclass(partitions[0]), ddl.Join(keys, "", func(e *schema.Element) ddl.Text {
				return w.F("\n        IF _name = %v THEN %v; END IF;", ddl.Literal(e.Name), add(e))
			})))
	}
	step := w.step(keys[0], sql).locking(AccessExclusive)
	step.alsoLocking(keys[0].ForeignKey().Table, AccessExclusive)
	step.CommitAfter = true
}
