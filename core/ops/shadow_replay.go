package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Replay is one statement, so it takes from the logs exactly the changes that it sees in the tables. Afterwards the shadows
// hold what the blocking form would have made of that snapshot.

// logColumns lists the log's old or new values of some of a source's columns.
func (src *source) logColumns(age ddl.Text, columns []schema.ID) ddl.Text {
	return ddl.List(columns, func(id schema.ID) ddl.Text { return ddl.Writer{}.F("%v_%v", age, slices.Index(src.logged, id)+1) })
}

// loggedValues selects the values that some columns had before and after each change.
func (src *source) loggedValues(columns []schema.ID, where ddl.Text) ddl.Text {
	return ddl.Writer{}.F("SELECT %[1]v FROM changes_%[3]v%[4]v UNION ALL SELECT %[2]v FROM changes_%[3]v%[4]v",
		src.logColumns("old", columns), src.logColumns("new", columns), src.number, where)
}

// changedKeys are the common table expressions changes_N, which read each log by a statement with %v for it, and keys_N:
// the rows of the source that changed, or whose match in another table did.
func (s *shadowPlan) changedKeys(read string) (parts []ddl.Text) {
	w := s.on(s.working)
	for _, src := range s.sources {
		parts = append(parts, w.F("changes_%v AS (%v)", src.number, w.F(read, s.object(src.word("log")))))
	}
	for _, src := range s.sources {
		keys := src.loggedValues(src.key, "")
		for _, f := range s.feeds {
			for _, l := range f.lookups {
				if f.table == src.table {
					keys += w.F("\n            UNION ALL SELECT %v FROM %v WHERE (%v) IN (%v)",
						f.held.all(src.key), f.into, f.held.all(l.here), s.source(l.table).loggedValues(l.there, " WHERE matters"))
				}
			}
		}
		parts = append(parts, w.F("keys_%v AS (%v)", src.number, keys))
	}
	return parts
}

func with(parts []ddl.Text) ddl.Text {
	return "WITH " + ddl.Join(parts, ",\n        ", func(part ddl.Text) ddl.Text { return part }) + "\n        "
}

// replaysAlong reports whether a change in the guard's other table puts the matching rows of its own among the changed keys.
func (s *shadowPlan) replaysAlong(g guard) bool {
	return slices.ContainsFunc(s.feeds, func(f *feed) bool {
		return f.table == g.table && slices.ContainsFunc(f.lookups, func(l lookup) bool {
			return l.table == g.other && slices.Equal(l.here, g.on.here) && slices.Equal(l.there, g.on.there)
		})
	})
}

// brokenByChanges is the condition that the changes have given a guard a bad row.
func (s *shadowPlan) brokenByChanges(g guard) ddl.Text {
	w, src := s.on(s.before), s.source(g.table)
	among := func(columns []schema.ID, values ddl.Text) ddl.Text {
		return w.F("EXISTS (%v)", g.query(w.F("(%v) IN (%v)", columns, values)))
	}
	if g.by != nil {
		return among(g.by, src.loggedValues(g.by, ""))
	}
	broken := among(src.key, w.F("TABLE keys_%v", src.number))
	if g.other != 0 && !s.replaysAlong(g) {
		broken += "\n            OR " + among(g.on.here, s.source(g.other).loggedValues(g.on.there, ""))
	}
	return broken
}

// replayStatement returns the number of changes, and the message of a guard that they break.
func (s *shadowPlan) replayStatement() ddl.Text {
	w, parts := s.on(s.working), s.changedKeys("DELETE FROM %v RETURNING *")
	var deleted, counts []ddl.Text
	for i, f := range s.feeds {
		src := s.source(f.table)
		parts = append(parts, w.F("deleted_%v AS (DELETE FROM %v WHERE (%v) IN (TABLE keys_%v) RETURNING 1)", i+1, f.into, f.held.all(src.key), src.number))
		deleted = append(deleted, w.F("(SELECT count(*) FROM deleted_%v)", i+1))
	}
	// Counting the deleted rows makes the deletes run first, so no unique index sees a row twice.
	for i, f := range s.feeds {
		src := s.source(f.table)
		parts = append(parts, w.F("inserted_%v AS (%v)", i+1, s.insert(f, w.F("(%v) IN (TABLE keys_%v) AND %v >= 0", s.own(f, src.key...), src.number, sum(deleted)))))
	}
	for _, src := range s.sources {
		counts = append(counts, w.F("(SELECT count(*) FROM changes_%v)", src.number))
	}
	problem := ddl.Text("NULL")
	if len(s.guards) > 0 {
		problem = "CASE" + ddl.Join(s.guards, "", func(g guard) ddl.Text {
			return w.F("\n            WHEN %v THEN %v", s.brokenByChanges(g), ddl.Literal(g.message))
		}) + " END"
	}
	return with(parts) + w.F("SELECT %v, %v", sum(counts), problem)
}

func sum(terms []ddl.Text) ddl.Text {
	return ddl.Join(terms, " + ", func(term ddl.Text) ddl.Text { return term })
}

// wasTruncated is the condition that a log holds a TRUNCATE, which names no rows.
func (s *shadowPlan) wasTruncated() ddl.Text {
	return ddl.Join(s.sources, " OR ", func(src *source) ddl.Text {
		return "EXISTS (SELECT FROM " + s.object(src.word("log")) + " WHERE event = 'TRUNCATE')"
	})
}

// logEverything answers a TRUNCATE: every row of the shadows and of the sources counts as changed.
func (s *shadowPlan) logEverything(w *Script) {
	for _, src := range s.sources {
		log := s.object(src.word("log"))
		w.step(nil, w.F("DELETE FROM %v WHERE event = 'TRUNCATE'", log),
			w.F("EXECUTE %v", dollar(w.F("INSERT INTO %v (%v) SELECT %v FROM %v", log, src.logColumns("new", src.logged), src.logged, src.table))))
	}
	for _, f := range s.feeds {
		src := s.source(f.table)
		w.step(nil, w.F("EXECUTE %v", dollar(s.on(s.working).F("INSERT INTO %v (%v) SELECT %v FROM %v",
			s.object(src.word("log")), src.logColumns("old", src.key), f.held.all(src.key), f.into))))
	}
}

// replayFunction returns how many changes it has replayed. A log is mostly dead rows, which mislead the planner, so once the
// shadows have their indexes it is told to use them.
func (s *shadowPlan) replayFunction() ddl.Text {
	w := s.on(s.before)
	retry := LockRetry{Wait: s.lockWait, Locked: w.F(`
            LOCK TABLE %v IN ACCESS SHARE MODE;
            IF %v THEN%v
            END IF;
            EXECUTE %v INTO _changes, _problem;`, ddl.Text(s.sourceNames()), s.wasTruncated(), inBlock(4, w.collect(s.logEverything)), dollar("\n        "+s.replayStatement()))}
	return w.F("CREATE FUNCTION %v(_plan text) RETURNS bigint LANGUAGE plpgsql\n    SET row_security = off SET jit = off SET enable_hashjoin = on SET enable_mergejoin = on AS %v",
		s.object("replay"), dollar(w.F(`
    DECLARE _changes bigint; _problem text;
    BEGIN
    PERFORM %v(_plan);
    IF (SELECT bool_and(indexed) FROM %v) THEN SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; END IF;
    %v;
    IF _problem IS NOT NULL THEN RAISE EXCEPTION USING MESSAGE = _problem; END IF;
    RETURN _changes;
    END `, s.object("check"), s.object("state"), retry.Block())))
}

func (s *shadowPlan) replay() ddl.Text { return s.object("replay") + "(" + s.digest + ")" }
