package ops

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

const (
	// batchPages is the size of a batch of the copy, unless the session sets retrofit.batch_pages.
	batchPages = 2000
	// littleLeft is a number of changes that the swap can replay without holding clients up.
	littleLeft = 500
)

// batches adds a block that commits. body takes what starts each transaction, which is nothing in the form for use inside one.
func (s *shadowPlan) batches(w *Script, purpose string, declarations ddl.Text, body func(next func(isolation ddl.Text) ddl.Text) ddl.Text) *Step {
	step := w.committing(s.sources[0].table, purpose, declarations, body(nextTransaction))
	step.Blocking = ddl.Housekeeping(declarations, body(func(ddl.Text) ddl.Text { return "" }))
	return step.locking(AccessShare)
}

// copyRows goes through each source by its pages, in all its partitions at once. A row that changes meanwhile may be copied
// twice or not at all, but it is in the log. Rows that move with no trigger firing, as under VACUUM FULL, move to a new
// file, and that counts as a TRUNCATE.
func (s *shadowPlan) copyRows() []Step {
	w, state := s.on(s.before), s.object("state")
	step := s.batches(w, "copy the rows in batches, each in its own transaction",
		w.F("_state record; _size bigint := coalesce(nullif(current_setting('retrofit.batch_pages', true), '')::bigint, %v); _reported timestamptz := clock_timestamp();", batchPages),
		func(next func(ddl.Text) ddl.Text) (body ddl.Text) {
			if len(s.guards) > 0 {
				checks := LockRetry{Wait: s.lockWait, Locked: inBlock(3, w.collect(func(w *Script) {
					for _, g := range s.guards {
						g.write(w)
					}
				}))}
				body = w.F("\n    %v\n    %v;", next("READ COMMITTED"), checks.Block())
			}
			for _, src := range s.sources {
				statement := s.batchStatement(src)
				if statement == "" {
					continue
				}
				batch := LockRetry{Wait: s.lockWait, Locked: w.F("\n            EXECUTE %v\n            USING format('(%%s,0)', _state.next_page)::tid, format('(%%s,0)', _state.last_page)::tid;", dollar(statement))}
				body += w.F(`
    LOOP
    %[1]v
    PERFORM %[2]v;
    SELECT *, least(pages, next_page + greatest(_size / %[3]v, 1)) AS last_page INTO STRICT _state FROM %[4]v WHERE source = %[5]v;
    EXIT WHEN _state.next_page = _state.pages;
    %[6]v;
    UPDATE %[4]v SET next_page = _state.last_page WHERE source = %[5]v;
    IF _state.last_page = _state.pages AND _state.files <> (SELECT %[7]v) THEN INSERT INTO %[8]v VALUES ('TRUNCATE'); END IF;
    IF _state.last_page = _state.pages OR clock_timestamp() > _reported + interval '5s' THEN
        RAISE NOTICE 'copied %% of %%', 100 * _state.last_page / _state.pages || '%%', %[9]v; _reported := clock_timestamp();
    END IF;
    END LOOP;`, next("READ COMMITTED"), s.object("check")+"("+s.digest+")", max(len(s.leaves(src)), 1), state, src.number, batch.Block(),
					filesOfLeaves+" FROM "+s.leafRows(src), s.object(src.word("log")), w.regclass(src.table))
			}
			return body + "\n    RETURN"
		})
	step.Scans = true
	for _, f := range s.feeds {
		step.Copies = union(step.Copies, f.table)
		for _, l := range f.lookups {
			step.alsoScanning(l.table, AccessShare)
		}
		step.alsoScanning(f.table, AccessShare)
	}
	return w.finish()
}

// batchStatement gives all the shadows of a source the rows between two positions, or is empty if it has none.
func (s *shadowPlan) batchStatement(src *source) ddl.Text {
	var w ddl.Writer
	var parts []ddl.Text
	for i, f := range s.feeds {
		if f.table == src.table {
			position := w.If(len(f.lookups) > 0, ownAlias+".") + "ctid"
			parts = append(parts, w.F("inserted_%v AS (%v)", i+1, s.insert(f, w.F("%[1]v >= $1 AND %[1]v < $2", position))))
		}
	}
	return w.If(len(parts) > 0, "%vSELECT", with(parts))
}

// shadowIndex is an index that is built in one transaction.
type shadowIndex struct {
	name       ddl.Text
	statements []ddl.Text
	// isHelper marks one that only replay needs.
	isHelper bool
}

func (s *shadowPlan) indexes() (indexes []shadowIndex) {
	w := s.on(s.working)
	var request ddl.Request
	for _, e := range s.builtEarly() {
		if e.Kind.Is(schema.AnyIndexed) {
			request.Elements = append(request.Elements, w.Get(e.ID))
		}
	}
	for _, unit := range w.Plan(request) {
		indexes = append(indexes, shadowIndex{name: w.Qualified(unit.Element), statements: unit.Create})
	}
	var built [][]schema.ID
	for _, f := range s.feeds {
		for _, columns := range s.finders(f) {
			if isIndexed(s.working, f.into, columns) || slices.ContainsFunc(built, func(other []schema.ID) bool { return slices.Equal(other, columns) }) {
				continue
			}
			built = append(built, columns)
			name := s.prefix + "finder_" + strconv.Itoa(len(built))
			indexes = append(indexes, shadowIndex{w.F("%v.%v", w.SchemaOf(f.into).Name, name), []ddl.Text{w.F("CREATE INDEX %v ON %v (%v)", name, f.into, columns)}, true})
		}
	}
	return indexes
}

// buildIndexes starts with a replay, since batches from different moments can hold duplicates that the source never had.
func (s *shadowPlan) buildIndexes() []Step {
	w := s.on(s.working)
	s.batches(w, "build the indexes of the shadow tables", "_statement text;", func(next func(ddl.Text) ddl.Text) ddl.Text {
		logs := ddl.List(s.sources, func(src *source) ddl.Text { return s.object(src.word("log")) })
		body := w.F("\n    %v\n    ANALYZE %v;\n    PERFORM %v;", next("READ COMMITTED"), logs, s.replay())
		for _, index := range s.indexes() {
			body += w.F("\n    %v\n    IF to_regclass(%v) IS NULL THEN%v\n    END IF;", next("READ COMMITTED"), ddl.Literal(string(index.name)),
				ddl.Join(index.statements, "", func(sql ddl.Text) ddl.Text { return "\n        " + sql + ";" }))
		}
		if place := s.placeShadows(); place != "" {
			body += w.F("\n    %v\n    %v;", next("READ COMMITTED"), place)
		}
		body += w.F("\n    %v\n    ANALYZE %v;\n    UPDATE %v SET indexed = true;\n    RAISE NOTICE 'built the indexes'", next("READ COMMITTED"), s.shadows, s.object("state"))
		if checks := w.collect(s.checkForeignKeys); len(checks) > 0 {
			retry := LockRetry{Wait: s.lockWait, Locked: w.F("\n            PERFORM %v;%v", s.replay(), inBlock(3, checks))}
			body += w.F(";\n    %v\n    %v;\n    RETURN", next("REPEATABLE READ"), retry.Block())
		}
		return body
	})
	return w.finish()
}

// checkForeignKeys looks, while the old tables are still in use, for rows that would fail the validation after the swap.
func (s *shadowPlan) checkForeignKeys(w *Script) {
	isChanged := func(column schema.ID) bool {
		return slices.ContainsFunc(s.feeds, func(f *feed) bool {
			return f.set(column) != nil && !f.set(column).Exact || f.sets != nil && !s.after.Get(column).Column().Generated.IsZero()
		}) || s.numbered[column]
	}
	for _, e := range s.foreignKeys() {
		fk, old := e.ForeignKey(), s.before.Get(e.ID)
		if fk.Period || old != nil && Alike(old, e) && !slices.ContainsFunc(slices.Concat(fk.Columns, fk.References), isChanged) {
			continue
		}
		rows := unmatched(e.Parent, fk.Table, link{fk.Columns, fk.References}, nonNulls(fk.Columns, "= "+strconv.Itoa(len(fk.Columns))))
		// Validation needs no right to read the other table.
		w.step(nil, w.F(`BEGIN IF EXISTS (%v) THEN RAISE foreign_key_violation USING MESSAGE = %v; END IF;
    EXCEPTION WHEN insufficient_privilege THEN NULL; END`, rows.query(""), ddl.Literal("a row would violate "+s.after.Describe(e))))
	}
}

// catchUp replays until little is left. It also waits for the snapshots that are older than the copy, in which the shadows
// would lack rows.
func (s *shadowPlan) catchUp() []Step {
	w, wait := s.on(s.before), cmp.Or(s.lockWait, DefaultLockWait)
	const snapshots ddl.Text = `FROM pg_stat_activity a JOIN pg_locks l ON l.pid = a.pid AND l.virtualxid = l.virtualtransaction
        WHERE datname = current_database() AND usesysid IS NOT NULL AND backend_xmin IS NOT NULL AND a.pid <> pg_backend_pid()`
	step := w.committing(s.sources[0].table, "replay the logged changes until few are left, and wait for snapshots that are older than the copy",
		"_changes bigint; _fewest bigint; _behind int := 0; _old text[]; _holders text; _began timestamptz := clock_timestamp();", w.F(`
    SELECT array_agg(virtualxid) INTO _old %[1]v;
    LOOP
        %[2]v
        _changes := %[3]v;
        IF _changes > %[4]v THEN
            RAISE NOTICE 'replayed %% changes', _changes;
            _behind := CASE WHEN _changes >= _fewest THEN _behind + 1 ELSE 0 END; _fewest := least(_fewest, _changes);
            CONTINUE WHEN _behind < 5;
            RAISE EXCEPTION 'clients write to %% faster than their changes can be replayed', %[5]v
                USING HINT = 'They still use the old table. Run this again when there are fewer writes, or run: SELECT ' || %[6]v || '()';
        END IF;
        _fewest := NULL;
        SELECT string_agg(a.pid::text, ', ') INTO _holders %[1]v AND virtualxid = ANY (_old);
        EXIT WHEN _holders IS NULL;%[7]v
        %[2]v
        PERFORM pg_sleep(least(0.2, 0.002 + extract(epoch FROM clock_timestamp() - _began) / 4));
    END LOOP;
    %[8]v`, snapshots, nextTransaction("READ COMMITTED"), s.replay(), littleLeft, ddl.Literal(s.sourceNames()), s.literal("abandon"),
			w.If(wait != "0", `
        IF clock_timestamp() > _began + interval %v THEN
            RAISE WARNING 'process %% still has a snapshot that is older than the copy, and will miss rows if it reads the table', _holders;
            EXIT;
        END IF;`, ddl.Literal(wait)), s.stopAtChangedDefinitions()))
	step.Lock, step.Blocking = AccessShare, ddl.Housekeeping("", "PERFORM "+s.replay())
	return w.finish()
}
